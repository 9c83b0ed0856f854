"""What a turn has spent, and whether it may go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from cuegraph.runtime.errors import LimitExceededError, TurnCancelledError
from cuegraph.runtime.limits import Limits


@dataclass(slots=True)
class Usage:
    """Model calls and their tokens. `cached_tokens` is the part of the input that was cached."""

    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


_current: ContextVar[Budget | None] = ContextVar("cuegraph_budget", default=None)


def current_budget() -> Budget | None:
    """The budget of the turn that the caller runs in, at any depth of tools and subagents."""
    return _current.get()


class Budget:
    """Counts a turn's model calls, and stops new work once it is spent or cancelled.

    A budget made inside another also charges that one, and is cancelled with it. A `shielded` one
    reports such a cancel but lets its work go on, as a write that has begun must.
    """

    def __init__(self, limits: Limits, *, shielded: bool = False) -> None:
        self.limits = limits
        self.usage = Usage()
        self._shielded = shielded
        self._cancelled = False
        outer = current_budget()
        self._outer: tuple[Budget, ...] = outer._chain if outer else ()

    @property
    def _chain(self) -> tuple[Budget, ...]:
        return (self, *self._outer)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Charge every model call made inside the block to this budget."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @property
    def cancelled(self) -> bool:
        return any(budget._cancelled for budget in self._chain)

    @property
    def tokens_left(self) -> int:
        return min(budget.limits.tokens - budget.usage.tokens for budget in self._chain)

    def cancel(self) -> None:
        self._cancelled = True

    def raise_if_cancelled(self) -> None:
        for budget in self._chain:
            if budget._cancelled:
                raise TurnCancelledError("The turn was cancelled.")
            if budget._shielded:
                return

    def start_model_call(self) -> None:
        """Count a call that is about to be sent, or refuse it."""
        self.raise_if_cancelled()
        for budget in self._chain:
            limits, usage = budget.limits, budget.usage
            if usage.model_calls >= limits.model_calls:
                raise LimitExceededError(
                    f"This turn has used its {limits.model_calls} model calls (limits.model_calls)."
                )
            if usage.tokens >= limits.tokens:
                raise LimitExceededError(
                    f"This turn has used its {limits.tokens:,} tokens (limits.tokens)."
                )
        for budget in self._chain:
            budget.usage.model_calls += 1

    def record_tokens(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> None:
        for budget in self._chain:
            budget.usage.input_tokens += input_tokens
            budget.usage.output_tokens += output_tokens
            budget.usage.cached_tokens += cached_tokens
