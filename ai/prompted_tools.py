"""Tool calling in plain text, for models whose chat template has none."""

import re
from collections.abc import Sequence

from pydantic_core import to_json

from cuegraph.ai.calls import ToolCall, ToolSpec
from cuegraph.ai.completion import Completion
from cuegraph.ai.json_text import json_values
from cuegraph.ai.messages import Json, assistant, user
from cuegraph.ai.wire_tools import real_name, wire_tool

_CALLS = re.compile(r"<tool_call>(.*?)(?:</tool_call>|$)", re.DOTALL)


def tools_instruction(specs: Sequence[ToolSpec]) -> str:
    """Uses the tags that most open models were trained on."""
    tools = to_json([wire_tool(spec) for spec in specs]).decode()
    return (
        f"You have access to the following tools:\n<tools>{tools}</tools>\n\n"
        "To call tools, reply in exactly this format, with no other text:\n"
        '<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>\n'
        "When you need no tool, or have the results that you need, answer the user."
    )


def read_calls(completion: Completion, specs: Sequence[ToolSpec]) -> None:
    """Move the calls in the completion's text to its `calls`."""
    blocks = _CALLS.findall(completion.text)
    names = {spec.name for spec in specs}
    for block in blocks or [completion.text]:
        values = json_values(block)
        if blocks and not values:
            completion.add_call("", block)
        for value in values:
            for call in value if isinstance(value, list) else [value]:
                if isinstance(call, dict) and isinstance(call.get("name"), str):
                    name = real_name(call["name"], specs)
                    if blocks or (name in names and "arguments" in call):
                        completion.add_call(name, call.get("arguments"))
    if blocks and not completion.calls:
        completion.text = _CALLS.sub("", completion.text).strip()


def calls_message(calls: Sequence[ToolCall]) -> Json:
    """In plain words: shown its own tags, a small model only writes them again."""
    made = (f"{call.name} with {to_json(call.arguments).decode()}" for call in calls)
    return assistant(f"I am calling {', and '.join(made)}.")


def results_message(results: Sequence[str]) -> Json:
    listed = "\n".join(f"<tool_response>{result}</tool_response>" for result in results)
    return user(f"{listed}\nUse this to answer my request.")
