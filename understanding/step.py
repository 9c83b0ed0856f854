"""The model step. Routing, reading a reply and wording an answer are all this one call."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import to_json

from cuegraph.ai import (
    ContextOverflowError,
    PromptRunner,
    ToolCall,
    ToolSpec,
    ToolsUnsupportedError,
    estimate_tokens,
)
from cuegraph.ai.connect import is_local
from cuegraph.runtime.budget import current_budget
from cuegraph.tools.calculator import calculate
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.schema_step import step_by_schema
from cuegraph.understanding.schemas import per_spec, slim
from cuegraph.understanding.steering import (
    AGREE,
    DECLINE,
    DROP,
    FIND,
    GO_ON,
    STEERING,
    with_steering,
)

ANSWER_TOKENS = 4_096
LOCAL_TOKENS = 1_024  # a small model may ramble until its context is full, which takes an hour


@dataclass(frozen=True)
class Proposal:
    """What the model wants. Nothing in it has been checked."""

    text: str
    calls: list[ToolCall]
    agrees: bool = False
    drops: bool = False
    declines: bool = False
    goes_on: bool = False  # it wants another step, even if these calls leave nothing to word


async def take_step(
    runner: PromptRunner,
    situation: Situation,
    specs: Sequence[ToolSpec],
    on_text: Callable[[str], None] | None = None,
) -> Proposal:
    """Puts the situation and the tools to the model. Its text goes to `on_text` as it comes."""
    if is_local(runner.options.model) and not runner.options.max_tokens:
        runner = runner.with_max_tokens(LOCAL_TOKENS)
    offered = with_steering(specs)
    steering = offered[len(specs) :]
    room = await room_for_prompt(runner, offered)
    try:
        text, calls = await _ask(runner, situation, offered, room, on_text)
    except ContextOverflowError:  # tokens are only estimated, and the window may be a guess
        text, calls = await _ask(runner, situation, offered, room // 4, on_text)
    called = [spec for spec in steering if any(call.name == spec.name for call in calls)]
    return Proposal(
        text=text if text.strip() else "",
        calls=[call for call in calls if all(call.name != spec.name for spec in steering)],
        agrees=AGREE in called,
        drops=DROP in called,
        declines=DECLINE in called,
        goes_on=GO_ON in called,
    )


async def calls_natively(runner: PromptRunner) -> bool:
    """The models that llama.cpp runs are mostly small, and do far better held to a schema."""
    by_choice = runner.options.native_tools or not await runner.gives_probabilities()
    return by_choice and await runner.has_native_tools()


def as_sent(specs: Sequence[ToolSpec]) -> list[ToolSpec]:
    """The tools that every step has come first, where a provider's cache can serve them."""
    always = {calculate.name, FIND.name, *(spec.name for spec in STEERING)}
    return [slim(spec) for spec in sorted(specs, key=lambda spec: spec.name not in always)]


async def room_for_prompt(runner: PromptRunner, specs: Sequence[ToolSpec]) -> int:
    """The tokens left for messages. One step never takes more than half of the turn's."""
    await runner.has_native_tools()  # this connects, and so learns the context's size
    window = runner.context_window
    if budget := current_budget():
        window = min(window, budget.tokens_left // 2)
    return window - min(ANSWER_TOKENS, window // 4) - sum(map(_tokens, specs))


async def _ask(
    runner: PromptRunner,
    situation: Situation,
    specs: Sequence[ToolSpec],
    room: int,
    on_text: Callable[[str], None] | None,
) -> tuple[str, list[ToolCall]]:
    if not specs or await calls_natively(runner):
        with suppress(ToolsUnsupportedError):
            reply = await runner.offer_tools(
                situation.messages(room), as_sent(specs), on_text=on_text
            )
            return reply.text, reply.calls
    return await step_by_schema(runner, situation, room, specs, on_text)


@per_spec
def _tokens(spec: ToolSpec) -> int:
    sent = slim(spec)
    return estimate_tokens(sent.name + sent.description + to_json(sent.parameters).decode())
