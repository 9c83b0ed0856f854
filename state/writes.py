"""The record that keeps a writing tool from running twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cuegraph.state.chat import Outcome


@dataclass(slots=True)
class Write:
    """A run of a writing tool. With no outcome, it started and may or may not have had effect."""

    key: str
    tool: str
    arguments: dict[str, Any]
    outcome: Outcome | None = None
    told: bool = False  # whether the user has heard how it ended


class Journal:
    """A turn's writes, and those that a crash left behind. `Assistant`'s subclass stores them."""

    def __init__(self, earlier: Iterable[Write] = ()) -> None:
        self.writes = {write.key: write for write in earlier}
        self.told_earlier = {write.key for write in self.writes.values() if write.told}
        self._orphans = [write for write in self.writes.values() if not write.told]

    def find(self, key: str, tool: str, arguments: dict[str, Any]) -> Write | None:
        """The record of this run. A message resent after a crash makes it under a new key."""
        if key not in self.writes:
            for orphan in self._orphans:
                if (orphan.tool, orphan.arguments) == (tool, arguments):
                    self._orphans.remove(orphan)
                    self.writes[key] = self.writes.pop(orphan.key)
                    break
        return self.writes.get(key)

    async def start(self, write: Write) -> None:
        self.writes[write.key] = write
        await self.store(write)

    async def withdraw(self, write: Write) -> None:
        """The tool only asked a question, so it had no effect."""
        self.writes = {key: other for key, other in self.writes.items() if other is not write}
        await self.erase(write)

    async def store(self, write: Write) -> None:
        """Make the record durable before returning."""

    async def erase(self, write: Write) -> None:
        """Remove the durable record."""
