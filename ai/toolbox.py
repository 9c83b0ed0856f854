"""Functions, marked methods and LangChain tools, as tools that a runner's model may call."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints
from uuid import uuid4

from pydantic import (
    ConfigDict,
    Field,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic_core import to_json

from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.ai.messages import Json
from cuegraph.ai.validation import Validator, violations_of
from cuegraph.runtime.bridge import invoke
from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

type ToolLike = Callable[..., Any] | BaseTool | RunnerTool

_MARK = "__cuegraph_llm_tool__"


class BadArgumentsError(Exception):
    """Told to the model, which may call again."""


@dataclass(frozen=True)
class RunnerTool:
    """`run` takes the model's unchecked arguments and Pydantic's validation context."""

    spec: ToolSpec
    run: Callable[[Json, Mapping[str, Any]], Awaitable[Any]]


def llm_tool[F: Callable[..., Any]](method: F) -> F:
    """Mark a method, so that `with_tool_object` offers it to the model."""
    setattr(getattr(method, "__func__", method), _MARK, True)
    return method


def tools_of(owner: object) -> Iterator[RunnerTool]:
    # Looked up statically, so that no property of the object runs.
    names = [
        name
        for name, member in inspect.getmembers_static(owner)
        if getattr(getattr(member, "__func__", member), _MARK, False) is True
    ]
    if not names:
        raise ConfigurationError(
            f"{type(owner).__name__} offers no tools. Mark its methods with @llm_tool."
        )
    return (as_tool(getattr(owner, name)) for name in names)


def as_tool(tool: ToolLike) -> RunnerTool:
    if isinstance(tool, RunnerTool):
        return tool
    if hasattr(tool, "tool_call_schema"):
        return _from_langchain(tool)
    if not callable(tool) or not getattr(tool, "__name__", "").isidentifier():
        raise ConfigurationError(
            f"{tool!r} is not a tool. Pass a named function, a LangChain tool, "
            "or Subagent.of(graph).consuming(Input)."
        )
    is_method = inspect.ismethod(tool)
    spec, validator, parameters = _describe(getattr(tool, "__func__", tool), is_method)
    return RunnerTool(spec, partial(_call_function, tool, validator, parameters))


async def checked(validator: Validator[Any], arguments: Any, context: Mapping[str, Any]) -> Any:
    try:
        return await validator.validate(arguments, context)
    except ValidationError as error:
        raise BadArgumentsError("; ".join(violations_of(error))) from None


async def _call_function(
    function: Callable[..., Any],
    validator: Validator[Any],
    parameters: list[inspect.Parameter],
    arguments: Json,
    context: Mapping[str, Any],
) -> Any:
    request = await checked(validator, arguments, context)
    values = dict(zip((p.name for p in parameters), vars(request).values(), strict=True))
    positional = [values.pop(p.name) for p in parameters if p.kind is p.POSITIONAL_ONLY]
    return await invoke(function, *positional, **values)


@lru_cache(maxsize=512)
def _describe(
    function: Callable[..., Any], is_method: bool
) -> tuple[ToolSpec, Validator[Any], list[inspect.Parameter]]:
    name = function.__name__
    try:
        parameters = [
            parameter
            for parameter in list(inspect.signature(function).parameters.values())[is_method:]
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        hints = get_type_hints(function, include_extras=True)
        # Aliased, since a parameter may be named like an attribute of BaseModel.
        fields: dict[str, Any] = {
            f"field{place}": (
                Annotated[hints.get(p.name, Any), Field(alias=p.name)],
                ... if p.default is p.empty else p.default,
            )
            for place, p in enumerate(parameters)
        }
        adapter = TypeAdapter(create_model(name, __config__=ConfigDict(extra="forbid"), **fields))
        schema = adapter.json_schema()
    except (NameError, PydanticUserError) as error:
        reason = str(error).splitlines()[0]
        raise ConfigurationError(
            f"A model cannot fill the parameters of {name}: {reason}"
        ) from error
    return ToolSpec(name, inspect.getdoc(function) or "", schema), Validator(adapter), parameters


async def call_langchain_tool(tool: Any, arguments: Json) -> Any:
    """The tool's `ToolMessage`. Only a whole tool call gets one, with its status and artifact."""
    call = {"type": "tool_call", "id": uuid4().hex, "name": tool.name, "args": arguments}
    return await tool.ainvoke(call)


def text_of_result(message: Any) -> str:
    """A `ToolMessage` as text. An MCP tool may give nothing but structured content."""
    artifact = message.artifact if isinstance(message.artifact, dict) else {}
    parts = [message.content] if isinstance(message.content, str) else message.content
    texts = (part if isinstance(part, str) else part.get("text", "") for part in parts)
    if text := "\n".join(filter(None, texts)):
        return text
    data = artifact.get("structured_content")
    return "" if data is None else to_json(data).decode()


def _from_langchain(tool: Any) -> RunnerTool:
    schema: JsonSchema | Any = tool.tool_call_schema
    if not isinstance(schema, dict):
        schema = schema.model_json_schema()

    async def run(arguments: Json, _: Mapping[str, Any]) -> Any:
        from langchain_core.tools import ToolException

        try:
            return text_of_result(await call_langchain_tool(tool, arguments))
        except ValidationError as error:
            raise BadArgumentsError("; ".join(violations_of(error))) from None
        except ToolException as error:  # written for the model to read
            return f"Error: {error}"

    parameters = {keyword: value for keyword, value in schema.items() if keyword != "description"}
    return RunnerTool(ToolSpec(tool.name, tool.description, parameters), run)
