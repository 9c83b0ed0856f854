"""Routing by an endpoint's own tool calling."""

from collections.abc import Sequence
from datetime import date
from weakref import WeakKeyDictionary

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec
from cuegraph.nodes.understanding.routing.schemas import optional_throughout, plain

_CHOOSE = "Call all tools that the last message needs, at once. If none fits, call none."
_FILL = "Call each of these tools for the last message."
_VALUES = "Omit any argument that the user did not give. Never guess or ask."

_slim_specs: WeakKeyDictionary[ToolSpec, ToolSpec] = WeakKeyDictionary()


async def request_natively(
    runner: PromptRunner,
    specs: Sequence[ToolSpec],
    message: str,
    *,
    history: Sequence[BaseMessage],
    instruction: str,
    forced: bool,
    today: date,
) -> list[ToolCall]:
    # What changes most often comes last, so that a server can cache all before it.
    rules = (_FILL if forced else _CHOOSE, _VALUES, f"Today is {today:%a %Y-%m-%d}.", instruction)
    prompt = [SystemMessage(" ".join(rules).strip()), *history, HumanMessage(message)]
    return await runner.request_calls(prompt, [_slim(spec) for spec in specs])


def _slim(spec: ToolSpec) -> ToolSpec:
    if (slim := _slim_specs.get(spec)) is None:
        description = spec.description
        if spec.examples:
            description += f" Examples: {' | '.join(spec.examples[:3])}"
        parameters = optional_throughout(plain(spec.parameters, spec.parameters))
        parameters.pop("description", None)
        slim = _slim_specs[spec] = ToolSpec(spec.name, description, parameters)
    return slim
