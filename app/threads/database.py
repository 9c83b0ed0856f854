"""What the thread store needs of a database."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol


class Sql(Protocol):
    """Runs one statement, with `?` for each parameter, and gives its rows."""

    def __call__(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]: ...


class Database(Protocol):
    """SQLite or Postgres. A failure of either is a `StorageError`."""

    holder: str  # this process's name on its tickets
    shared: bool  # whether other processes can reach it

    async def transact[T](self, work: Callable[[Sql], T], *, durable: bool = True) -> T:
        """Run `work` off the loop, in a transaction. Only `durable` ones survive a power cut."""

    async def query(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        """Read, without holding up any writer."""

    def is_alive(self, sql: Sql, holder: str) -> bool:
        """Whether the process behind a ticket still runs."""

    async def purge(self) -> None:
        """Leave no trace of deleted rows in files that we manage."""

    async def aclose(self) -> None: ...
