"""The record of one tool run."""

from dataclasses import dataclass
from typing import Any, Literal

StepOutcome = Literal[
    "ok", "empty", "asking", "waiting", "skipped", "failed", "timed_out", "unknown", "cancelled"
]


@dataclass(frozen=True, slots=True)
class Step:
    """A tool run. `started` counts seconds from the start of the turn.

    Steps with the same `group` were started together, in parallel.
    """

    tool: str
    arguments: dict[str, Any]
    outcome: StepOutcome
    priority: int
    started: float
    seconds: float
    reason: str | None = None
    group: int = 0
    data: dict[str, Any] | None = None  # what its result carried for a UI
    title: str = ""  # the tool's name for users
