"""The one model call for a reply that code cannot read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from langchain_core.messages import BaseMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec
from cuegraph.nodes.understanding.check import Evidence, check_arguments
from cuegraph.nodes.understanding.routing import Router
from cuegraph.state.questions import Option


@dataclass(frozen=True)
class OpenQuestion:
    """The asking tool, the field asked for (None for a confirmation), and the values so far."""

    spec: ToolSpec
    field: str | None
    text: str
    known: dict[str, Any]
    options: Sequence[Option] = ()


@dataclass(frozen=True)
class Reading:
    values: dict[str, Any] = field(default_factory=dict)
    other: list[ToolCall] = field(default_factory=list)
    abandoned: bool = False
    confirmed: bool | None = None
    unclear: tuple[str, ...] = ()


async def read_reply(
    router: Router,
    runner: PromptRunner,
    reply: str,
    *,
    asked: OpenQuestion,
    history: Sequence[BaseMessage] = (),
    today: date,
    locale: str | None = None,
) -> Reading:
    others = [spec for spec in await router.shortlist(reply) if spec.name != asked.spec.name]
    calls = await router.request(runner, [asked.spec, *others], reply, history=history, today=today)
    own = {k: v for call in calls if call.name == asked.spec.name for k, v in call.arguments.items()}
    new = {name: value for name, value in own.items() if asked.known.get(name) != value}
    checked = check_arguments(
        asked.spec.parameters, new, Evidence(message=reply, today=today, locale=locale)
    )
    return Reading(checked.values, [call for call in calls if call.name != asked.spec.name])
