"""What a running tool can reach."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from cuegraph.ai import Ai
from cuegraph.knowledge import Knowledge
from cuegraph.runtime.bridge import wait
from cuegraph.runtime.text import well_formed
from cuegraph.tools.prior import Prior
from cuegraph.tools.results import SubtaskOutcome


class Outlet(Protocol):
    """A running tool's line to its turn."""

    def is_cancelled(self) -> bool: ...
    def emit(self, text: str) -> None: ...
    def segment_break(self) -> None: ...
    def progress(self, status: str) -> None: ...


@dataclass(kw_only=True, repr=False)
class Context:
    """Annotate a tool's parameter with this class to get it. The model never sees it."""

    message: str  # the user's request, or the subtask's prompt
    earlier_messages: Sequence[str]  # what the user said before, oldest first
    user: str | None
    thread: str | None  # None only on a bare graph that has no thread
    state: dict[str, Any]  # JSON that lasts as long as the thread; the model never sees it
    services: Any
    domain: str
    system: str
    ai: Ai
    knowledge: Knowledge
    prior: Prior
    subtasks: Sequence[SubtaskOutcome]
    idempotency_key: str  # the same for every attempt at this run
    _outlet: Outlet = field(repr=False)

    @property
    def cancelled(self) -> bool:
        """Whether the turn was cancelled or this run timed out. A long tool should then return."""
        return self._outlet.is_cancelled()

    def emit(self, text: str) -> None:
        """Stream the next piece of this tool's own answer."""
        self._outlet.emit(well_formed(str(text)))

    def segment_break(self) -> None:
        """Start a new paragraph in the streamed answer."""
        self._outlet.segment_break()

    def progress(self, status: str) -> None:
        """Tell the user what the tool is doing. This is no part of the answer."""
        self._outlet.progress(well_formed(str(status)))

    def wait[T](self, awaitable: Awaitable[T]) -> T:
        """In a sync tool, get the result of an async call."""
        return wait(awaitable)
