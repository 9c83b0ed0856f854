"""A turn while it runs: what parallel nodes must share and a checkpoint need not hold."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from datetime import date
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AIMessageChunk
from langgraph.graph.message import push_message
from langgraph.runtime import get_runtime

from cuegraph.nodes.turn.setup import Setup
from cuegraph.nodes.turn.voice import Voice
from cuegraph.nodes.wording.notices import write_notice
from cuegraph.runtime.budget import Budget
from cuegraph.runtime.errors import CuegraphError, LimitExceededError
from cuegraph.state.events import Event, Listener, TextDelta, ToolFinished
from cuegraph.state.questions import Question
from cuegraph.state.reply import Status
from cuegraph.state.sources import Source
from cuegraph.state.steps import Step
from cuegraph.state.writes import Journal

_current: ContextVar["LiveTurn | None"] = ContextVar("cuegraph_turn", default=None)

# The turns of graphs that run without an Assistant. A cancelled one never closes, hence the bound.
_bare: dict[str, "LiveTurn"] = {}
MAX_BARE_TURNS = 4096


class LiveTurn:
    """A turn's budget, voice and write record, and the reply as it takes shape."""

    def __init__(
        self,
        setup: Setup,
        *,
        user: str | None = None,
        listener: Listener | None = None,
        journal: Journal | None = None,
    ) -> None:
        self.id = uuid4().hex
        self.setup = setup
        self.phrases = setup.phrases
        self.user = user
        self.today = date.today()
        self.budget = Budget(setup.limits)
        self.journal = journal or Journal()
        self.voice = Voice(listener)
        self.status: Status = "answered"
        self.question: Question | None = None
        self.error: str | None = None
        self.steps: list[Step] = []
        self.sources: dict[Source, None] = {}
        self.returned = ""
        self.subtasks = 0
        self.originals: dict[str, Any] = {}  # by run: results that are more than their JSON
        self._begun = False
        self._started = time.perf_counter()

    @classmethod
    def of(cls, setup: Setup, turn_id: str | None) -> "LiveTurn":
        """The turn that a node belongs to. A node with no `turn_id` is the first of its turn."""
        outer = _current.get()
        if outer and (outer.id == turn_id or not outer._begun):  # an Assistant prepared it
            outer._begun = True
            return outer
        if turn_id in _bare:
            return _bare[turn_id]
        # A bare graph's new turn, or one that a host resumes after a crash.
        turn = cls(setup, user=outer.user if outer else _context_user())
        turn.id, turn._begun = turn_id or turn.id, True
        if outer is None:  # or else it is a subagent's, whose words are for its caller
            turn.voice.listener = turn._stream_through_langgraph
        if len(_bare) >= MAX_BARE_TURNS:
            _bare.pop(next(iter(_bare)), None)
        _bare[turn.id] = turn
        return turn

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            with self.budget.active():
                yield
        finally:
            _current.reset(token)

    @property
    def bare(self) -> bool:
        """Whether a host or Studio runs the graph itself, rather than an Assistant."""
        return self.id in _bare

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def report(self, event: Event) -> None:
        if self.voice.listener:
            self.voice.listener(event)

    def record(self, step: Step) -> None:
        self.steps.append(step)
        self.report(ToolFinished(step))

    def fail(self, error: CuegraphError) -> str:
        """Fail the turn, and give what the user may know of why."""
        self.status, self.error = "failed", str(error)
        return str(error) if isinstance(error, LimitExceededError) else self.phrases.broke_off

    def tell_of_writes(self) -> None:
        """However a turn ends, the user hears of every write that the reply has not covered."""
        for write in self.journal.writes.values():
            if not write.told:
                write.told = True
                self.voice.say(write_notice(write, self.phrases))

    def close(self) -> AIMessage:
        """End the turn with its one message, which has the id that its chunks had."""
        _bare.pop(self.id, None)
        notes = {
            "status": self.status,
            "error": self.error,
            "sources": [asdict(source) for source in self.sources],
            "returned": self.returned,
        }
        return AIMessage(self.voice.text, id=self.id, response_metadata=notes)

    def _stream_through_langgraph(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            push_message(AIMessageChunk(content=event.text, id=self.id), state_key=None)
        get_runtime().stream_writer(asdict(event))


def _context_user() -> str | None:
    """The `user` of the run's context, which may be a host graph's own."""
    context: Any = get_runtime().context
    return context.get("user") if isinstance(context, Mapping) else getattr(context, "user", None)
