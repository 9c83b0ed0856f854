"""The record that keeps a write from running twice."""

from collections.abc import Collection
from typing import Any, NotRequired, Protocol, TypedDict

from cuegraph.state.work import Outcome


class Write(TypedDict):
    """A run of a writing tool. With no outcome, it started and may or may not have had effect."""

    key: str
    tool: str
    arguments: dict[str, Any]
    outcome: Outcome | None
    message: NotRequired[str]  # the user's message in the turn that started it
    request: NotRequired[str]  # the id of the request that it is part of


class WriteLog(Protocol):
    """One thread's writes. Each change is durable when its call returns."""

    async def untold(self) -> list[Write]:
        """The writes whose ending the user has not heard, as after a crash."""

    async def find(self, key: str) -> Write | None: ...

    async def claim(self, write: Write) -> Write | None:
        """Records the start of a write. If another run got there first, returns its record."""

    async def finish(self, write: Write) -> None:
        """Records its outcome."""

    async def withdraw(self, key: str) -> None:
        """Removes the record of a write that only asked a question, and so had no effect."""

    async def mark_told(self, keys: Collection[str]) -> None: ...
