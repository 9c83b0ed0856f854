"""Reading and writing conversations. A turn is one transaction to begin and one to end."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from typing import Any

from cuegraph.state.chat import Checkpoint, Exchange
from cuegraph.state.writes import Journal, Write
from cuegraph.threads.database import Database, Sql
from cuegraph.threads.queue import Ticket, TurnQueue, check_owner
from cuegraph.threads.records import Turn, encode


@dataclass(frozen=True)
class ThreadState:
    """What a turn starts from."""

    turns: int
    history: list[Exchange]
    checkpoint: Checkpoint | None
    writes: list[Write]


class ThreadStore:
    def __init__(self, database: Database, history_turns: int) -> None:
        self.database = database
        self.history_turns = history_turns
        self.queue = TurnQueue(database)

    @asynccontextmanager
    async def hold(
        self, thread: str, user: str | None, on_cancel: Callable[[], None]
    ) -> AsyncIterator["HeldThread"]:
        async with self.queue.hold(
            thread, user, lambda sql: self.load(sql, thread), on_cancel
        ) as ticket:
            assert ticket.loaded is not None
            yield HeldThread(self.database, ticket, ticket.loaded)

    async def history(self, thread: str, user: str | None) -> list[Turn]:
        def read(sql: Sql) -> Any:
            if not check_owner(sql, thread, user):
                return []
            return sql("SELECT record FROM cuegraph_turns WHERE thread = ? ORDER BY number", thread)

        return [Turn.from_bytes(record) for (record,) in await self.database.transact(read)]

    async def forget(self, thread: str, user: str | None) -> bool:
        def delete(sql: Sql) -> None:
            for table in ("threads", "turns", "writes", "forks"):
                sql(f"DELETE FROM cuegraph_{table} WHERE thread = ?", thread)

        await self.queue.cancel(thread, user)
        async with self.hold(thread, user, lambda: None) as held:
            await self.database.transact(delete, durable=True)
        await self.database.purge()
        return held.state.turns > 0

    async def check(self) -> None:
        """Raise `StorageError` unless the database answers."""
        await self.database.query("SELECT version FROM cuegraph_format")

    async def aclose(self) -> None:
        await self.queue.aclose()
        await self.database.aclose()

    def load(self, sql: Sql, thread: str) -> ThreadState:
        latest = sql(
            """SELECT number, memory FROM cuegraph_turns
            WHERE thread = ? ORDER BY number DESC LIMIT ?""",
            thread,
            max(self.history_turns, 1),
        )
        [(checkpoint,)] = sql("SELECT checkpoint FROM cuegraph_threads WHERE thread = ?", thread)
        writes = sql("SELECT record, told FROM cuegraph_writes WHERE thread = ?", thread)
        return ThreadState(
            turns=latest[0][0] if latest else 0,
            history=[json.loads(memory) for _, memory in reversed(latest)],
            checkpoint=checkpoint and json.loads(checkpoint),
            writes=[Write(**json.loads(record) | {"told": bool(told)}) for record, told in writes],
        )


class HeldThread(Journal):
    """A thread while one turn holds it. It is also that turn's durable record of writes."""

    def __init__(self, database: Database, ticket: Ticket[ThreadState], state: ThreadState) -> None:
        super().__init__(state.writes)
        self.state = state
        self._database = database
        self._ticket = ticket
        self._thread = ticket.thread

    async def store(self, write: Write) -> None:
        def upsert(sql: Sql) -> None:
            self._ticket.assert_held(sql)
            sql(
                """INSERT INTO cuegraph_writes (thread, key, record) VALUES (?, ?, ?)
                ON CONFLICT (thread, key) DO UPDATE SET record = excluded.record""",
                self._thread,
                write.key,
                encode(asdict(write)),
            )

        await self._database.transact(upsert, durable=True)

    async def erase(self, write: Write) -> None:
        delete = "DELETE FROM cuegraph_writes WHERE thread = ? AND key = ?"
        await self._database.transact(lambda sql: sql(delete, self._thread, write.key))

    async def last_turn(self) -> Turn | None:
        select = "SELECT record FROM cuegraph_turns WHERE thread = ? AND number = ?"
        rows = await self._database.query(select, self._thread, self.state.turns)
        return Turn.from_bytes(rows[0][0]) if rows else None

    async def commit(self, turn: Turn, memory: Exchange, checkpoint: Checkpoint | None) -> None:
        """Store the turn and what it leaves open, and pass the thread on: all or nothing."""
        await self._commit(turn, memory, checkpoint, also=lambda sql: None)

    async def _commit(
        self,
        turn: Turn,
        memory: Exchange,
        checkpoint: Checkpoint | None,
        also: Callable[[Sql], Any],
    ) -> None:
        thread = self._thread
        row = (thread, self.state.turns + 1, encode(memory), turn.to_bytes())
        paused = encode(checkpoint) if checkpoint else None
        told = [write.key for write in self.writes.values() if write.told]
        # A paused request may yet come to one of them.
        settle = "UPDATE cuegraph_writes SET told = 1" if paused else "DELETE FROM cuegraph_writes"

        def save(sql: Sql) -> None:
            self._ticket.assert_held(sql)
            sql("INSERT INTO cuegraph_turns VALUES (?, ?, ?, ?)", *row)
            if paused or self.state.checkpoint:
                sql("UPDATE cuegraph_threads SET checkpoint = ? WHERE thread = ?", paused, thread)
            for key in told:
                sql(f"{settle} WHERE thread = ? AND key = ?", thread, key)
            also(sql)
            self._ticket.give_back(sql)

        await self._database.transact(save)
        self._ticket.returned = True
