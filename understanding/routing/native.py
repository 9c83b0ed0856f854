"""Routing by an endpoint's own tool calling."""

from collections.abc import Sequence

from langchain_core.messages import HumanMessage, SystemMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec
from cuegraph.understanding.routing.request import Request
from cuegraph.understanding.routing.schemas import slim

_CHOOSE = "Call all tools that the last message needs, at once. If none fits, call none."
_FILL = "Call each of these tools for the last message."
_VALUES = "Omit any argument that the user did not give. Never guess or ask."


async def request_natively(
    runner: PromptRunner, specs: Sequence[ToolSpec], request: Request
) -> list[ToolCall]:
    # What changes most often comes last, so that a server can cache all before it.
    task, today = _FILL if request.forced else _CHOOSE, f"Today is {request.today:%a %Y-%m-%d}."
    rules = SystemMessage(f"{task} {_VALUES} {today} {request.instruction}".strip())
    prompt = [rules, *request.history, HumanMessage(request.message)]
    return await runner.request_calls(prompt, [slim(spec) for spec in specs])
