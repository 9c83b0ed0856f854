"""Reading and erasing conversations. A turn is one transaction to begin and one to end."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from cuegraph.runtime.bridge import renew_after_fork
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.threads.database import Database, Sql
from cuegraph.threads.held import HeldThread, ThreadState
from cuegraph.threads.listing import Listing
from cuegraph.threads.queue import TurnQueue, check_owner
from cuegraph.threads.records import Turn, decode
from cuegraph.threads.saver import stored_checkpoint
from cuegraph.threads.write_log import untold_writes


class ThreadStore:
    def __init__(self, database: Database, history_turns: int) -> None:
        self.database = database
        self.history_turns = history_turns
        self.listing = Listing(database)
        self._start_queue()
        renew_after_fork(self, ThreadStore._start_queue)

    @asynccontextmanager
    async def hold(
        self, thread: str, user: str | None, on_cancel: Callable[[], None]
    ) -> AsyncIterator[HeldThread]:
        def load(sql: Sql) -> ThreadState:
            select = (
                "SELECT memory FROM cuegraph_turns WHERE thread = ? ORDER BY number DESC LIMIT ?"
            )
            history = [decode(memory) for (memory,) in sql(select, thread, self.history_turns)]
            turns, checkpoint = self.count_turns(sql, thread), stored_checkpoint(sql, thread)
            return ThreadState(turns, history[::-1], checkpoint, untold_writes(sql, thread))

        async with self.queue.hold(thread, user, load, on_cancel) as ticket:
            yield HeldThread(self.database, ticket)

    def count_turns(self, sql: Sql, thread: str) -> int:
        return sql("SELECT MAX(number) FROM cuegraph_turns WHERE thread = ?", thread)[0][0] or 0

    async def owner(self, thread: str) -> str | None:
        select = "SELECT owner FROM cuegraph_threads WHERE thread = ? AND at IS NOT NULL"
        if not (rows := await self.database.query(select, thread)):
            raise InvalidInputError(f"There is no thread {thread!r}.")
        return rows[0][0]  # type: ignore[no-any-return]

    async def history(self, thread: str, user: str | None) -> list[Turn]:
        def read(sql: Sql) -> Any:
            if not check_owner(sql, thread, user):
                return []
            return sql("SELECT record FROM cuegraph_turns WHERE thread = ? ORDER BY number", thread)

        rows = await self.database.transact(read, durable=False)
        return [Turn.from_bytes(record) for (record,) in rows]

    async def forget(self, thread: str, user: str | None) -> bool:
        """It reads nothing of the thread, so it works on a damaged one too."""

        def delete(sql: Sql) -> None:
            for table in ("threads", "turns", "checkpoints", "writes", "approvals", "forks"):
                sql(f"DELETE FROM cuegraph_{table} WHERE thread = ?", thread)

        await self.queue.cancel(thread, user)
        async with self.queue.hold(
            thread, user, lambda sql: self.count_turns(sql, thread), lambda: None
        ) as ticket:
            await self.database.transact(delete)
        await self.database.purge()
        return bool(ticket.loaded)

    async def check(self) -> None:
        """Raises `StorageError` unless the database answers."""
        await self.database.query("SELECT version FROM cuegraph_format")

    def _start_queue(self) -> None:
        """A server may fork its workers after making the assistant. Each needs its own queue."""
        self.queue = TurnQueue(self.database)
