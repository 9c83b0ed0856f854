"""Reading and erasing conversations. A turn is one transaction to begin and one to end."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

from cuegraph.runtime.bridge import renew_after_fork
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.chat import thread_of
from cuegraph.state.preferences import Preferences
from cuegraph.threads.database import Database, Sql
from cuegraph.threads.held import HeldThread, ThreadState
from cuegraph.threads.listing import Listing
from cuegraph.threads.message import Message
from cuegraph.threads.queue import TurnQueue, check_owner
from cuegraph.threads.records import ThreadUpdate, Turn, decode
from cuegraph.threads.saver import Saved, stored_checkpoint
from cuegraph.threads.write_log import untold_writes

ROOM_BYTES = 2**20  # after a failure, the health check must be able to write this much
_TABLES = ("threads", "turns", "checkpoints", "writes", "approvals", "forks", "keys", "mishaps")


class ThreadStore:
    def __init__(self, database: Database, history_turns: int) -> None:
        self.database = database
        self.history_turns = history_turns
        self.listing = Listing(database)
        self._start_queue()
        renew_after_fork(self, ThreadStore._start_queue)

    @asynccontextmanager
    async def hold(
        self, message: Message, on_cancel: Callable[[], None]
    ) -> AsyncIterator[HeldThread]:
        thread, key = message.thread, message.request_key

        def load(sql: Sql) -> ThreadState:
            select = (
                "SELECT memory FROM cuegraph_turns WHERE thread = ? ORDER BY number DESC LIMIT ?"
            )
            history = [decode(memory) for (memory,) in sql(select, thread, self.history_turns)]
            for exchange in history:  # here the record of writes alone says what has been told
                exchange.pop("told", None)
            turns, checkpoint = self.count_turns(sql, thread), stored_checkpoint(sql, thread)
            untold = untold_writes(sql, thread, or_for=key)
            return ThreadState(turns, history[::-1], checkpoint, untold)

        async with self.queue.hold(
            thread, message.user, load, on_cancel, message.as_running
        ) as ticket:
            yield HeldThread(self.database, ticket, key)

    def count_turns(self, sql: Sql, thread: str) -> int:
        return sql("SELECT MAX(number) FROM cuegraph_turns WHERE thread = ?", thread)[0][0] or 0

    async def owner(self, thread: str) -> str | None:
        select = "SELECT owner FROM cuegraph_threads WHERE thread = ? AND at IS NOT NULL"
        if not (rows := await self.database.query(select, thread)):
            raise InvalidInputError(f"There is no thread {thread!r}.")
        return rows[0][0]  # type: ignore[no-any-return]

    async def preferences(self, thread: str) -> Preferences:
        data = await self.database.transact(
            lambda sql: stored_checkpoint(sql, thread), durable=False
        )
        return thread_of(Saved.from_bytes(data).values if data else {})["preferences"]

    async def catch_up(self, thread: str, user: str | None, after: int, limit: int) -> ThreadUpdate:
        def read(sql: Sql) -> tuple[ThreadUpdate, Sequence[Sequence[Any]]]:
            if not check_owner(sql, thread, user):
                return ThreadUpdate(None, 0, [], [], None), []
            # Read before the turns, so that one that ends meanwhile is not missing from both.
            running, count = self.queue.running(sql, thread), self.count_turns(sql, thread)
            select = """SELECT record FROM cuegraph_turns
                WHERE thread = ? AND number > ? AND number <= ? ORDER BY number"""
            records = sql(select, thread, min(after, count), min(after + limit, count))
            select = "SELECT created, handover FROM cuegraph_threads WHERE thread = ?"
            [(created, handover)] = sql(select, thread) or [(None, None)]
            created = created and datetime.fromisoformat(created)
            return ThreadUpdate(created, count, [], running, handover and decode(handover)), records

        update, records = await self.database.transact(read, durable=False)
        for (record,) in records:
            update.turns.append(Turn.from_bytes(record))
            await asyncio.sleep(0)  # a long thread must not hold up the others
        return update

    async def forget(self, thread: str, user: str | None) -> bool:
        """Erases the thread, even a damaged one. Returns whether it had any turns."""
        await self.queue.cancel(thread, user)
        async with self.queue.hold(thread, user, lambda sql: self.count_turns(sql, thread)) as held:
            await self.database.transact(lambda sql: erase(sql, thread))
        await self.database.purge()
        return bool(held.loaded)

    async def check(self) -> None:
        """Raises `StorageError` unless the database takes a write.

        A full disk may still take a small one, so a failed turn calls for a large one.
        """
        filler = os.urandom(ROOM_BYTES if self.queue.has_failed else 1)

        def probe(sql: Sql) -> None:
            sql("DELETE FROM cuegraph_probe")
            sql("INSERT INTO cuegraph_probe VALUES (?)", filler)

        await self.database.transact(probe, durable=False)
        self.queue.has_failed &= len(filler) < ROOM_BYTES

    def _start_queue(self) -> None:
        """A server may fork its workers after making the assistant. Each needs its own queue."""
        self.queue = TurnQueue(self.database)


def erase(sql: Sql, thread: str) -> None:
    for table in _TABLES:
        sql(f"DELETE FROM cuegraph_{table} WHERE thread = ?", thread)
