"""The frame around a plugin's code: its context, its time limit, and what its errors become."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM

from cuegraph.ai import InvalidLlmReturnTypeError
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.turn.voice import Speaker
from cuegraph.nodes.work.jobs import ToolJob
from cuegraph.runtime.bridge import invoke
from cuegraph.runtime.budget import Budget
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import Outcome
from cuegraph.state.events import ToolProgress, ToolStarted
from cuegraph.state.questions import Option
from cuegraph.state.steps import Step, StepOutcome
from cuegraph.tools import Context, SubtaskOutcome, ToolError
from cuegraph.tools.prior import Prior
from cuegraph.tools.signature import parameter_names

T = TypeVar("T")

logger = logging.getLogger("cuegraph")


class RunEndedError(Exception):
    """Carries the outcome of a run that cannot go on."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class ToolSession:
    """One visit to a tool's node. It is also the outlet for the tool's own words."""

    def __init__(self, job: ToolJob, turn: LiveTurn) -> None:
        self.job = job
        self.turn = turn
        self.tool = turn.setup.registry.tools[job["tool"]]
        self.speaker = Speaker(turn.voice)
        self.prior = Prior(job["prior"], turn.originals)
        self.idempotency_key = job["key"]
        self.chosen: dict[str, Option] = {}  # by field
        self.announced = False
        self._loop = asyncio.get_running_loop()
        self._started = turn.seconds

    async def guarded(self, work: Callable[[Context], Awaitable[T]]) -> T:
        """Run plugin code under the time limit. Whatever it raises ends this run alone."""
        self.turn.budget.raise_if_cancelled()
        seconds = self.tool.declared.timeout or self.turn.setup.limits.tool_seconds
        budget = Budget(self.turn.setup.limits)
        try:
            async with asyncio.timeout(seconds) as deadline:
                with budget.active(), _unstreamed():
                    return await work(self._context(budget))
        except RunEndedError:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            budget.cancel()  # a sync tool is still running
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            self.turn.budget.raise_if_cancelled()
            if deadline.expired():
                reason = self.turn.phrases.timed_out.format(seconds=seconds)
                raise RunEndedError(Outcome(status="timed_out", reason=reason)) from None
            raise RunEndedError(self._failure(error)) from None

    async def call_helper(self, function: Callable[..., Any], available: Mapping[str, Any]) -> Any:
        """Call a decomposer or an options function with the parameters that it names."""
        return await invoke(function, **{n: available.get(n) for n in parameter_names(function)})

    def announce(self) -> None:
        if not self.announced:
            self.announced, self._started = True, self.turn.seconds
            self.turn.report(ToolStarted(self.tool.name, self.job["arguments"]))

    def record(self, outcome: StepOutcome, reason: str | None = None) -> None:
        self.turn.record(
            Step(
                tool=self.tool.name,
                arguments=self.job["arguments"],
                outcome=outcome,
                priority=self.tool.priority,
                started=round(self._started, 6),
                seconds=round(self.turn.seconds - self._started, 6),
                reason=reason,
                group=get_config()["metadata"]["langgraph_step"],
            )
        )

    def emit(self, text: str) -> None:
        self._on_loop(self.speaker.say, text)

    def segment_break(self) -> None:
        self._on_loop(self.speaker.break_paragraph)

    def progress(self, status: str) -> None:
        self._on_loop(self.turn.report, ToolProgress(self.tool.name, status))

    def _on_loop(self, function: Callable[..., None], *arguments: Any) -> None:
        def deliver() -> None:
            if not (self.speaker.closed or self.turn.budget.cancelled):
                function(*arguments)

        if asyncio._get_running_loop() is self._loop:
            deliver()
        elif not self.speaker.closed:
            self._loop.call_soon_threadsafe(deliver)

    def _context(self, budget: Budget) -> Context:
        job, setup, declared = self.job, self.turn.setup, self.tool.declared
        return Context(
            message=job["prompt"],
            earlier_messages=job["earlier_messages"],
            user=self.turn.user,
            services=setup.services,
            domain=declared.domain,
            system=declared.system,
            ai=setup.ai,
            knowledge=setup.knowledge,
            prior=self.prior,
            subtasks=[SubtaskOutcome(**summary) for summary in job["subtasks"]],
            idempotency_key=self.idempotency_key,
            _budget=budget,
            _outlet=self,
        )

    def _failure(self, error: BaseException) -> Outcome:
        if isinstance(error, ToolError | LimitExceededError):
            return Outcome(status="failed", reason=str(error))
        logger.error("Tool %r failed", self.tool.name, exc_info=error)
        if isinstance(error, InvalidLlmReturnTypeError):
            return Outcome(status="failed", replan=True)
        if any(
            "Timeout" in kind.__name__ for kind in type(error).__mro__
        ):  # each client has its own
            return Outcome(status="timed_out")
        if self.announced and self.tool.declared.writes:
            return Outcome(status="failed", reason=self.turn.phrases.broke_midway)
        return Outcome(status="failed")


@contextmanager
def _unstreamed() -> Iterator[None]:
    """Keep the tokens of a LangChain model that a tool calls out of the `messages` stream."""
    config = var_child_runnable_config.get() or {}
    token = var_child_runnable_config.set(
        {**config, "tags": [*config.get("tags", ()), TAG_NOSTREAM]}
    )
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
