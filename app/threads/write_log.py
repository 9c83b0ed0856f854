"""A thread's record of writes, in the conversations' database."""

from collections.abc import Collection
from typing import Self

from cuegraph.state.writes import Write
from cuegraph.threads.database import Database, Sql
from cuegraph.threads.records import decode, encode
from cuegraph.tools.serialization import as_json


class StoredWriteLog:
    """Records stay until the thread is forgotten, since a resent reply may come at any time."""

    def __init__(
        self, database: Database, thread: str, turn: int = 0, request_key: str | None = None
    ) -> None:
        self._database = database
        self._thread = thread
        self._turn = turn
        self._request_key = request_key

    @classmethod
    def for_host(cls, database: Database, thread: str) -> Self:
        """For a thread of a host's graph, whose name no thread of an `Assistant` can have."""
        return cls(database, f"\thost:{thread!a}")

    async def untold(self) -> list[Write]:
        return await self._database.transact(
            lambda sql: untold_writes(sql, self._thread), durable=False
        )

    async def find(self, key: str) -> Write | None:
        return await self._database.transact(lambda sql: self._find(sql, key), durable=False)

    async def claim(self, write: Write) -> Write | None:
        def insert(sql: Sql) -> Write | None:
            self._before_a_change(sql)
            statement = """INSERT INTO cuegraph_writes VALUES (?, ?, ?, 0, ?, ?)
                ON CONFLICT DO NOTHING RETURNING 1"""
            row = (self._thread, write["key"], encode(write), self._turn, self._request_key)
            is_first = sql(statement, *row)
            return None if is_first else self._find(sql, write["key"])

        return await self._database.transact(insert)

    async def finish(self, write: Write) -> None:
        def update(sql: Sql) -> None:
            statement = (
                "UPDATE cuegraph_writes SET record = ?, told = 0 WHERE thread = ? AND key = ?"
            )
            sql(statement, encode(write), self._thread, write["key"])

        await self._database.transact(update)

    async def withdraw(self, key: str) -> None:
        delete = "DELETE FROM cuegraph_writes WHERE thread = ? AND key = ?"
        await self._database.transact(lambda sql: sql(delete, self._thread, key))

    async def mark_told(self, keys: Collection[str]) -> None:
        await self._database.transact(lambda sql: self._mark_told(sql, keys))

    def _before_a_change(self, sql: Sql) -> None:
        """A subclass may refuse the write here."""

    def _find(self, sql: Sql, key: str) -> Write | None:
        select = "SELECT record FROM cuegraph_writes WHERE thread = ? AND key = ?"
        return next((_as_write(record) for (record,) in sql(select, self._thread, key)), None)

    def _mark_told(self, sql: Sql, keys: Collection[str]) -> None:
        for key in set(keys):
            sql(
                "UPDATE cuegraph_writes SET told = 1 WHERE thread = ? AND key = ?",
                self._thread,
                key,
            )


def untold_writes(
    sql: Sql, thread: str, *, or_for: str | None = None, or_after: int = 2**31 - 1
) -> list[Write]:
    """The writes that the user has not heard of, and any made for this key or after this turn."""
    select = """SELECT record FROM cuegraph_writes
        WHERE thread = ? AND (told = 0 OR request_key = ? OR turn > ?) ORDER BY turn, key"""
    return [_as_write(record) for (record,) in sql(select, thread, or_for, or_after)]


def _as_write(record: bytes) -> Write:
    write: Write = as_json(decode(record))
    return write
