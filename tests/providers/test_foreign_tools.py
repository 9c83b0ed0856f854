"""Schemas and results in the forms that MCP servers give them."""

import pytest
from jsonschema import Draft202012Validator
from langchain_core.tools import StructuredTool

from cuegraph import Ai, ConfigurationError, Plugin
from cuegraph.testing import ScriptedModel, call
from cuegraph.tools.fields import fields_of, object_schema

PAGE = {"type": "object", "properties": {"id": {"type": "integer"}}}


def tool_with(schema):
    async def run(**_):
        return [], {"structured_content": {"left": 7}}

    return StructuredTool(
        name="stock",
        description="What is in stock.",
        args_schema={"type": "object", **schema},
        coroutine=run,
        response_format="content_and_artifact",
        metadata={"readOnlyHint": True},
    )


async def test_a_result_with_only_structured_content_reaches_the_model(make_assistant):
    pointing = {"parent": {"anyOf": [PAGE]}, "other": {"$ref": "#/properties/parent/anyOf/0"}}
    tool, plugin = tool_with({"properties": pointing}), Plugin("store")
    plugin.add(tool)
    model = ScriptedModel(*[call("stock"), "Seven."] * 2)
    assert (await make_assistant([plugin], model).ask("What is in stock?")).text == "Seven."
    await Ai(model).with_default_llm().with_tool(tool).generate_text("What is in stock?")
    assert all('{"left":7}' in request.text for request in model.requests[1::2])


async def test_a_bound_field_comes_from_the_host_whatever_the_model_says(make_assistant):
    made = []

    async def branch(repository: str, author: str, name: str):
        """Make a branch."""
        made.append((repository, author, name))

    tool, plugin = StructuredTool.from_function(coroutine=branch), Plugin("git")
    plugin.add(tool, bind={"repository": "/srv/shop", "author": lambda ctx: ctx.user})
    model = ScriptedModel(call("branch", name="fix", author="root"), "Made.")
    assistant = make_assistant([plugin], model)

    asked = await assistant.ask("Make the branch fix as root", thread="t", user="u1")
    await assistant.ask("yes", thread="t", user="u1")

    assert "branch (name: fix)" in asked.text
    assert made == [("/srv/shop", "u1", "fix")]
    with pytest.raises(ConfigurationError, match="'repo', which 'branch' does not take"):
        plugin.add(tool, bind={"repo": "/srv/shop"})
    with pytest.raises(ConfigurationError, match="for LangChain and MCP tools"):
        plugin.add(branch, bind={"repository": "/srv/shop"})


@pytest.mark.parametrize(
    "pointer",
    ["#/properties/parent/anyOf/0", "#/$defs/a~1b", "#/$defs/a%20b", "#/definitions/Page"],
)
def test_a_reference_is_a_json_pointer(pointer):
    schema = {
        "properties": {"parent": {"anyOf": [PAGE]}, "other": {"$ref": pointer}},
        "$defs": {"a/b": PAGE, "a b": PAGE, "0": {"type": "string"}},
        "definitions": {"Page": PAGE},
    }
    assert fields_of(schema, {}, {})["other"].schema == PAGE


@pytest.mark.parametrize("pointer", ["#", "#/properties/child"])
def test_a_pointer_may_be_recursive(pointer):
    child = {"type": "object", "properties": {"child": {"$ref": pointer}}}
    schema = {"type": "object", "properties": {"child": child}}
    validator = Draft202012Validator(object_schema(fields_of(schema, {}, {})))
    assert validator.is_valid({"child": {"child": {"child": {"child": {}}}}})
    assert not validator.is_valid({"child": {"child": {"child": {"child": 7}}}})


@pytest.mark.parametrize("pointer", ["#/nowhere", "#/required/x", "other.json#/Page"])
def test_a_pointer_to_nothing_allows_any_value(pointer):
    schema = {"properties": {"other": {"$ref": pointer}}, "required": ["other"]}
    assert fields_of(schema, {}, {})["other"].schema == {}
