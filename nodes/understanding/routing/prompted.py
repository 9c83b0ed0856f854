"""Routing by prompt."""

import json
from collections.abc import Sequence
from datetime import date

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec
from cuegraph.nodes.understanding.routing.schemas import plain

_RULES = """You are an expert in composing functions. Make the function calls that the user needs.
Answer in this format, with an empty list if no function fits:
<tool_call>[{"name": "func_name1", "arguments": {"argument1": "value1"}}]</tool_call>"""


async def request_by_prompt(
    runner: PromptRunner,
    specs: Sequence[ToolSpec],
    message: str,
    *,
    history: Sequence[BaseMessage],
    instruction: str,
    forced: bool,
    today: date,
) -> list[ToolCall]:
    tools = [
        {
            "name": s.name,
            "description": s.description,
            "parameters": plain(s.parameters, s.parameters),
        }
        for s in specs
    ]
    system = f"{_RULES}\n\nYou have access to the following tools:\n<tools>{json.dumps(tools)}</tools>\n{instruction}"
    prompt = [SystemMessage(system), *history, HumanMessage(message)]
    text = (await runner.complete(prompt, temperature=0, max_tokens=400)).text
    try:
        calls, _ = json.JSONDecoder().raw_decode(text[text.index("[") :])
        return [ToolCall(call["name"], dict(call["arguments"])) for call in calls]
    except (ValueError, KeyError, TypeError):
        return []
