"""How many turns may run at once, in all and for each user."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from cuegraph.runtime.errors import ConfigurationError
from cuegraph.server.errors import HttpError

MAX_TURNS = 512
SHARES = 8  # by default, it takes this many users to fill the server


class Capacity:
    """Counts turns until their last byte is sent, so slow readers are bounded too."""

    def __init__(self, most: int, share: int | None) -> None:
        self._most = most
        self._share = max(most // SHARES, 1) if share is None else share
        self._taken: Counter[str | None] = Counter()
        for name, value in (("max_turns", most), ("max_turns_per_user", self._share)):
            if value < 1:
                raise ConfigurationError(f"{name} must be at least 1, not {value}.")

    @contextmanager
    def taken_by(self, user: str | None) -> Iterator[None]:
        if self._taken.total() >= self._most:
            raise _busy(f"The server is at its limit of {self._most} turns at once.")
        if self._taken[user] >= self._share:
            raise _busy(f"You are at your limit of {self._share} turns at once.")
        self._taken[user] += 1
        try:
            yield
        finally:
            self._taken[user] -= 1
            if not self._taken[user]:
                del self._taken[user]


def _busy(reason: str) -> HttpError:
    return HttpError(429, "busy", f"{reason} Try again soon.", {"Retry-After": "1"})
