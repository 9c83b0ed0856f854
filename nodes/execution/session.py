"""The frame around a plugin's code: its context, its time limit, and what its errors become."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from langgraph._internal._constants import CONFIG_KEY_CHECKPOINTER
from langgraph.constants import TAG_NOSTREAM

from cuegraph.ai import InvalidLlmReturnTypeError
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.jobs import ToolJob
from cuegraph.runtime.bridge import invoke
from cuegraph.runtime.budget import Budget
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.runtime.text import well_formed
from cuegraph.state.events import ToolProgress, ToolStarted
from cuegraph.state.questions import Option
from cuegraph.state.steps import Step, StepOutcome
from cuegraph.state.stream import Speaker
from cuegraph.state.work import Outcome
from cuegraph.state.writes import Write
from cuegraph.tools import Context, SubtaskOutcome, ToolError
from cuegraph.tools.prior import Prior
from cuegraph.tools.serialization import as_json
from cuegraph.tools.signature import parameter_names

logger = logging.getLogger("cuegraph")


class RunEndedError(Exception):
    """Carries the outcome of a run that cannot go on."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class ToolSession:
    """One visit to a tool's node. It is also the outlet for the tool's own words."""

    def __init__(self, job: ToolJob, turn: ActiveTurn, speaker: Speaker) -> None:
        self.job = job
        self.turn = turn
        self.speaker = speaker
        self.tool = turn.setup.registry.tools[job["tool"]]
        self.prior = Prior(job["prior"], turn.context.originals)
        self.idempotency_key = job["key"]
        self.write: Write | None = None  # its record, once it has one
        self.chosen: dict[str, Option] = {}  # by field
        self.memory_changes: dict[str, str | None] = {}
        self.has_started = False  # whether the tool's own function has been called
        self.saw_cancel = False
        self._state = {key: json.loads(value) for key, value in job["memory"].items()}
        self._budget = turn.budget
        self._loop = asyncio.get_running_loop()
        self._started = turn.context.seconds

    async def guarded[T](
        self, work: Callable[[Context], Awaitable[T]], *, shield: bool = False
    ) -> T:
        """Runs plugin code under the time limit. Whatever it raises ends this run alone.

        With a `shield`, it goes on when the turn is cancelled.
        """
        limits = self.turn.setup.limits
        seconds = self.tool.declared.timeout or limits.tool_seconds
        budget = self._budget = Budget(limits, shielded=shield)
        budget.raise_if_cancelled()
        try:
            async with asyncio.timeout(seconds) as deadline:
                with budget.active(), _apart_from_the_graph():
                    try:
                        return await work(await self._context())
                    finally:
                        self._note_memory_changes()
        except RunEndedError:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            budget.cancel()  # a sync tool is still running
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            if not shield:
                self.turn.budget.raise_if_cancelled()
            if deadline.expired():
                reason = self.turn.phrases.timed_out.format(seconds=seconds)
                raise RunEndedError(Outcome(status="timed_out", reason=reason)) from None
            raise RunEndedError(self._failure(error)) from None

    async def call_helper(self, function: Callable[..., Any], available: Mapping[str, Any]) -> Any:
        """Calls a helper, such as a decomposer, with the parameters that it names."""
        return await invoke(function, **{n: available.get(n) for n in parameter_names(function)})

    def announce(self) -> None:
        if not self.has_started:
            self.has_started, self._started = True, self.turn.context.seconds
            name, title = self.tool.name, self.tool.declared.title
            self.turn.context.listener(ToolStarted(name, self.shown_arguments, title=title))

    @contextmanager
    def running(self) -> Iterator[None]:
        self.turn.context.running.append(self.tool.name)
        try:
            yield
        finally:
            self.turn.context.running.remove(self.tool.name)

    @property
    def shown_arguments(self) -> dict[str, Any]:
        return self.tool.masked(self.job["arguments"])

    def record(self, status: StepOutcome, outcome: Outcome | None = None) -> None:
        self.turn.record(
            Step(
                tool=self.tool.name,
                arguments=self.shown_arguments,
                outcome=status,
                priority=self.tool.priority,
                started=round(self._started, 6),
                seconds=round(self.turn.context.seconds - self._started, 6),
                reason=outcome.get("reason") if outcome else None,
                group=self.turn.step_number,
                data=outcome.get("data") if outcome else None,
                title=self.tool.declared.title,
            )
        )

    def is_cancelled(self) -> bool:
        self.saw_cancel |= self._budget.cancelled
        return self._budget.cancelled

    def emit(self, text: str) -> None:
        self._on_loop(self.speaker.say, text)

    def segment_break(self) -> None:
        self._on_loop(self.speaker.break_paragraph)

    def progress(self, status: str) -> None:
        self._on_loop(self.turn.context.listener, ToolProgress(self.tool.name, status))

    def _on_loop(self, function: Callable[..., None], *arguments: Any) -> None:
        def deliver() -> None:
            if not (self.speaker.closed or self.turn.budget.cancelled):
                function(*arguments)

        if asyncio._get_running_loop() is self._loop:
            deliver()
        elif not self.speaker.closed:
            self._loop.call_soon_threadsafe(deliver)

    async def _context(self) -> Context:
        job, setup, declared = self.job, self.turn.setup, self.tool.declared
        ctx = Context(
            message=job["prompt"],
            earlier_messages=job["earlier_messages"],
            user=self.turn.context.user,
            thread=self.turn.context.thread,
            state=self._state,
            services=setup.services,
            domain=declared.domain,
            system=declared.system,
            ai=setup.ai,
            knowledge=setup.knowledge,
            prior=self.prior,
            subtasks=[SubtaskOutcome(**summary) for summary in job["subtasks"]],
            idempotency_key=self.idempotency_key,
            _outlet=self,
        )
        if setup.access:  # if it fails, so does the tool
            ctx.knowledge = setup.knowledge.restricted(await invoke(setup.access, ctx))
        return ctx

    def _note_memory_changes(self) -> None:
        before = self.job["memory"]
        after = {key: json.dumps(value) for key, value in as_json(self._state).items()}
        changed = (key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
        self.memory_changes = {key: after.get(key) for key in changed}

    def _failure(self, error: BaseException) -> Outcome:
        if isinstance(error, ToolError):
            return Outcome(status="failed", reason=well_formed(str(error)), recoverable=True)
        may_have_written = self.has_started and self.tool.declared.writes
        if isinstance(error, LimitExceededError) and not may_have_written:
            return Outcome(status="failed", reason=str(error))
        logger.error("Tool %r failed", self.tool.name, exc_info=error)
        self.turn.context.exceptions.append(f"{self.tool.name}: {type(error).__name__}: {error}")
        if any("Timeout" in kind.__name__ for kind in type(error).__mro__):  # each client's own
            return Outcome(status="timed_out")
        if may_have_written:
            return Outcome(status="failed", reason=self.turn.phrases.broke_midway)
        if isinstance(error, InvalidLlmReturnTypeError):
            return Outcome(status="failed", recoverable=True)
        return Outcome(status="failed")


@contextmanager
def _apart_from_the_graph() -> Iterator[None]:
    """A model or a graph that a tool runs shares neither the user's stream nor the checkpoints."""
    config = var_child_runnable_config.get() or {}
    configurable = dict(config.get("configurable", {}))
    configurable.pop(CONFIG_KEY_CHECKPOINTER, None)
    tags = [*config.get("tags", ()), TAG_NOSTREAM]
    token = var_child_runnable_config.set({**config, "tags": tags, "configurable": configurable})
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
