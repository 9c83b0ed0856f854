"""A thread while one turn holds it. All that the turn leaves behind is one transaction."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from cuegraph.state.chat import Exchange
from cuegraph.state.writes import Write
from cuegraph.threads.database import Database, Sql
from cuegraph.threads.listing import note_mishaps
from cuegraph.threads.queue import Ticket
from cuegraph.threads.records import Approval, Turn, encode, timestamp, title_of
from cuegraph.threads.saver import Saved, store_checkpoint
from cuegraph.threads.write_log import StoredWriteLog

# The transcript has these parts of the state already, or they ended with the turn.
_NOT_STORED = ("messages", "history", "reply", "turn", "writes")


@dataclass(frozen=True)
class ThreadState:
    """What a turn starts from."""

    turns: int
    history: list[Exchange]
    checkpoint: bytes | None
    untold: list[Write]


class HeldThread(StoredWriteLog):
    """Also the turn's write log. A write counts as told to the user once the turn is stored."""

    def __init__(
        self,
        database: Database,
        ticket: Ticket[ThreadState],
        request_key: str | None,
        also_keep: Callable[[Sql, int, Turn, Saved | None], None] | None = None,
    ) -> None:
        assert ticket.loaded is not None
        self.state = state = ticket.loaded
        super().__init__(database, ticket.thread, state.turns + 1, request_key)
        self.saved = None if state.checkpoint is None else Saved.from_bytes(state.checkpoint)
        self.told: set[str] = set()
        self._ticket = ticket
        self._also_keep = also_keep

    async def untold(self) -> list[Write]:
        return self.state.untold

    async def mark_told(self, keys: Collection[str]) -> None:
        self.told.update(keys)

    async def turn(self, number: int) -> Turn | None:
        select = "SELECT record FROM cuegraph_turns WHERE thread = ? AND number = ?"
        rows = await self._database.query(select, self._thread, number)
        return Turn.from_bytes(rows[0][0]) if rows else None

    async def answered_in(self) -> int | None:
        """The number of the turn that has already answered this request's key."""
        select = "SELECT number FROM cuegraph_keys WHERE key = ?"
        rows = await self._database.query(select, self._request_key) if self._request_key else []
        return rows[0][0] if rows else None

    async def mark_turn_told(self, number: int) -> None:
        update = "UPDATE cuegraph_writes SET told = 1 WHERE thread = ? AND turn = ?"
        await self._database.transact(lambda sql: sql(update, self._thread, number))

    async def commit(
        self, turn: Turn, memory: Exchange, saved: Saved | None, opened: list[Approval]
    ) -> None:
        """Stores the turn and what it leaves open, and passes the thread on: all or nothing."""
        thread, number = self._thread, self._turn
        if saved:
            saved = saved.with_values(
                {k: v for k, v in saved.values.items() if k not in _NOT_STORED}
            )
        values = saved.values if saved else {}
        handover = None if values.get("handover") is None else encode(values["handover"])

        def save(sql: Sql) -> None:
            self._ticket.assert_held(sql)
            insert = "INSERT INTO cuegraph_turns VALUES (?, ?, ?, ?)"
            sql(insert, thread, number, encode(memory), turn.to_bytes())
            update = """UPDATE cuegraph_threads
                SET title = COALESCE(title, ?), status = ?, at = ?, handover = ? WHERE thread = ?"""
            summary = (title_of(turn.message), turn.reply.status, timestamp(turn.at), handover)
            sql(update, *summary, thread)
            if saved:
                store_checkpoint(sql, saved, thread)
            if self._also_keep:
                self._also_keep(sql, number, turn, saved)
            if turn.idempotency_key is not None:
                sql("UPDATE cuegraph_keys SET number = ? WHERE key = ?", number, self._request_key)
            note_mishaps(sql, thread, turn)
            self._index_approvals(sql, values.get("approvals", {}), opened)
            self._mark_told(sql, self.told)
            self._ticket.give_back(sql)

        await self._database.transact(save)
        self._ticket.returned = True

    def _index_approvals(
        self, sql: Sql, still_open: Mapping[str, Any], opened: list[Approval]
    ) -> None:
        for (id_,) in sql("SELECT id FROM cuegraph_approvals WHERE thread = ?", self._thread):
            if id_ not in still_open:
                sql("DELETE FROM cuegraph_approvals WHERE id = ?", id_)
        for it in opened:
            upsert = """INSERT INTO cuegraph_approvals VALUES (?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE
                SET role = excluded.role, at = excluded.at, record = excluded.record"""
            at = timestamp(it.at)
            sql(upsert, it.id, it.thread, it.role, at, encode(vars(it) | {"at": at}))

    def _before_a_change(self, sql: Sql) -> None:
        self._ticket.assert_held(sql)
