"""What the thread store needs of a database, and the tables that it keeps there."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from cuegraph.runtime.errors import StorageError

T = TypeVar("T")

FORMAT_VERSION = 1

_TABLES = (
    # `checkpoint` is set only while a question is open.
    "cuegraph_threads (thread TEXT PRIMARY KEY, owner TEXT, checkpoint {blob})",
    # `memory` is the short form of a turn that later turns read; `record` is all of it.
    """cuegraph_turns (
        thread TEXT NOT NULL, number INTEGER NOT NULL, memory {blob} NOT NULL,
        record {blob} NOT NULL, PRIMARY KEY (thread, number))""",
    # The queue: a thread's lowest ticket is the turn that runs. `holder` names a process.
    """cuegraph_tickets (
        ticket {serial}, thread TEXT NOT NULL, holder TEXT NOT NULL,
        cancelled INTEGER NOT NULL DEFAULT 0, UNIQUE (thread, ticket))""",
    """cuegraph_writes (
        thread TEXT NOT NULL, key TEXT NOT NULL, record {blob} NOT NULL,
        told INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (thread, key))""",
    # The turns of chats whose client keeps the transcript, and how a request finds them.
    """cuegraph_forks (
        id {serial}, thread TEXT NOT NULL, number INTEGER NOT NULL, address TEXT NOT NULL,
        mark TEXT UNIQUE, checkpoint {blob}, writes {blob},
        UNIQUE (thread, number), UNIQUE (address, id))""",
)


class Sql(Protocol):
    """Runs one statement, with `?` for each parameter, and gives its rows."""

    def __call__(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]: ...


class Database(Protocol):
    """SQLite or Postgres. A failure of either is a `StorageError`."""

    holder: str  # this process's name on its tickets
    shared: bool  # whether other processes can reach it

    async def transact(self, work: Callable[[Sql], T], *, durable: bool = False) -> T:
        """Run `work` off the loop, in a transaction. `durable` ones survive a power cut too."""

    async def query(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        """Read, without holding up any writer."""

    def is_alive(self, sql: Sql, holder: str) -> bool:
        """Whether the process behind a ticket still runs."""

    async def purge(self) -> None:
        """Leave no trace of deleted rows in files that we manage."""

    async def aclose(self) -> None: ...


def create_tables(sql: Sql, *, where: str, blob: str, serial: str) -> None:
    """Set up a new store, or check that this version can read an existing one."""
    sql("CREATE TABLE IF NOT EXISTS cuegraph_format (version INTEGER NOT NULL)")
    if not (rows := sql("SELECT version FROM cuegraph_format")):
        for table in _TABLES:
            sql(f"CREATE TABLE {table.format(blob=blob, serial=serial)}")
        sql("INSERT INTO cuegraph_format VALUES (?)", FORMAT_VERSION)
    elif rows[0][0] > FORMAT_VERSION:
        raise StorageError(
            f"The conversations in {where} are in format {rows[0][0]}, and this cuegraph reads "
            f"format {FORMAT_VERSION}. Upgrade cuegraph."
        )
