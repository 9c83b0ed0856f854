"""What one run of the graph gets through LangGraph's `Runtime`. None of it is checkpointed."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict

from cuegraph.runtime.budget import Budget
from cuegraph.state.events import Listener, TextDelta
from cuegraph.state.preferences import Preferences
from cuegraph.state.stream import ReplyStream
from cuegraph.state.writes import Write, WriteLog


class StaffAction(TypedDict):
    """What a member of staff does to a thread, in place of a message from its user."""

    action: Literal["approve", "reject", "post", "hand_back"]
    by: NotRequired[str]
    id: NotRequired[str]  # the approval's
    text: NotRequired[str]  # the message, or the reason for a rejection


class HostContext(TypedDict, total=False):
    """What a host may pass as a run's `context`, in a dict or as attributes of its own object."""

    user: str
    language: str
    locale: str
    timezone: str
    staff_action: StaffAction


@dataclass(eq=False, kw_only=True)
class RunContext:
    """Who a run is for, what it may spend, and what its parallel nodes share while it lasts."""

    budget: Budget
    listener: Listener
    thread: str | None = None
    user: str | None = None
    preferences: Preferences = field(default_factory=Preferences)
    staff_action: StaffAction | None = None
    write_log: WriteLog | None = None  # None if there is nowhere safe to keep one
    streams: bool = True  # whether anyone reads the text as it comes
    confirms_writes: bool = False  # even those with `confirm=False`
    question_unseen: bool = False  # the message was written without sight of the open question
    before_asking: Callable[[], Awaitable[None]] | None = None

    started: float = field(default_factory=time.perf_counter)
    turn: str = ""  # the id of the turn, and of its reply's message
    question: str | None = None  # the id of a question that this very run has asked
    subtasks: int = 0
    originals: dict[str, Any] = field(default_factory=dict)  # results that are more than JSON
    writing: set[asyncio.Future[Any]] = field(default_factory=set)  # writes under way
    written: dict[str, Write] = field(default_factory=dict)
    running: list[str] = field(default_factory=list)  # the tools whose functions have not returned
    exceptions: list[str] = field(default_factory=list)  # what tools raised, for staff
    told: list[str] = field(default_factory=list)  # the writes that its finished reply tells of
    stream: ReplyStream = field(init=False)

    def __post_init__(self) -> None:
        self.stream = ReplyStream(lambda text: self.listener(TextDelta(text)))

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started
