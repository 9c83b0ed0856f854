"""What happens during a turn, as it happens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from cuegraph.state.reply import Reply
from cuegraph.state.steps import Step


@dataclass(frozen=True, slots=True)
class TurnStarted:
    """Always the first event. It names the thread, which may be new."""

    thread: str
    type: Literal["turn_started"] = "turn_started"


@dataclass(frozen=True, slots=True)
class TextDelta:
    """The next piece of the reply. The pieces join to `Reply.text`."""

    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class ToolStarted:
    tool: str
    arguments: dict[str, Any]
    type: Literal["tool_started"] = "tool_started"
    title: str = ""  # the tool's name for users


@dataclass(frozen=True, slots=True)
class ToolProgress:
    tool: str
    status: str
    type: Literal["tool_progress"] = "tool_progress"


@dataclass(frozen=True, slots=True)
class ToolFinished:
    step: Step
    type: Literal["tool_finished"] = "tool_finished"


@dataclass(frozen=True, slots=True)
class TurnFinished:
    """Always the last event. By now the turn is stored."""

    reply: Reply
    type: Literal["turn_finished"] = "turn_finished"


Event = TurnStarted | TextDelta | ToolStarted | ToolProgress | ToolFinished | TurnFinished
Listener = Callable[[Event], None]
