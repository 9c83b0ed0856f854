"""The prompt that small models learnt tool calling on, with tools in a quarter of the tokens."""

import json
from collections.abc import Sequence
from typing import Any

from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.routing.schemas import described, fields_of, per_spec, required_of

# The wording that SmolLM2 was trained on, from its model card (Hugging Face, Apache-2.0).
# Here the tools come after it, so that a server has all of it cached.
_TRAINED_RULES = (
    "You are an expert in composing functions. "
    "You are given a question and a set of possible functions. \n"
    "Based on the question, you will need to make one or more function/tool calls "
    "to achieve the purpose. \n"
    "If none of the functions can be used, point it out and refuse to answer. \n"
    "If the given question lacks the parameters required by the function, also point it out.\n\n"
    "The output MUST strictly adhere to the following format, and NO other text MUST be included.\n"
    "The example format is as follows. Please make sure the parameter type is correct. "
    "If no function call is needed, please make the tool calls an empty list '[]'.\n"
    "<tool_call>[\n"
    '{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},\n'
    "... (more tool calls as required)\n"
    "]</tool_call>\n\n"
    "You have access to the following tools:\n"
)
_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "object": "dict",
    "array": "list",
}
_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM", "date-time": "YYYY-MM-DDTHH:MM"}


def system_prompt(specs: Sequence[ToolSpec], said: Passage, instruction: str) -> str:
    tools = f"<tools>[{', '.join(map(_signature, specs))}]</tools>"
    return "\n".join(filter(None, [_TRAINED_RULES + tools, *_date_hints(said), instruction]))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


@per_spec
def _signature(spec: ToolSpec) -> str:
    parameters = {
        name: f"{_type(field)}{'' if name in required_of(spec) else ', optional'}. "
        f"{field.get('description', '')}".replace('"', "'")
        for name, field in fields_of(spec).items()
    }
    return as_json({"name": spec.name, "description": described(spec), "parameters": parameters})


def _type(field: JsonSchema) -> str:
    if "enum" in field:
        return "|".join(map(as_json, field["enum"]))
    if "anyOf" in field:
        return "|".join(map(_type, field["anyOf"]))
    if field.get("items"):
        return f"list[{_type(field['items'])}]"
    if inner := field.get("properties"):
        return f"{{{', '.join(f'{as_json(name)}: {_type(each)}' for name, each in inner.items())}}}"
    return _FORMATS.get(field.get("format", "")) or _PYTHON_TYPES.get(field.get("type", ""), "any")


def _date_hints(said: Passage) -> list[str]:
    """A small model cannot count days, so "tomorrow" and "on Friday" are worked out for it."""
    return [
        f'"{said.digits[day.start : day.end]}" is {meant[0]}.'
        for day in said.dates
        if day not in said.calendar_dates and len(meant := day.meant(said.today, past=False)) == 1
    ]
