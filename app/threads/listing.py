"""Lists of threads and approvals, a page at a time."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from cuegraph.threads.database import Database, Sql
from cuegraph.threads.records import Approval, ThreadSummary, Turn, decode, timestamp

Having = Literal["failed", "declined", "given_up", "handover"]


class Place(NamedTuple):
    """All that paging needs of a page's last item."""

    at: datetime
    id: str


class Listing:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def threads(
        self,
        user: str | None,
        everyone: bool,
        status: str | None,
        having: Having | None,
        since: datetime | None,
        limit: int,
        after: ThreadSummary | Place | None,
    ) -> list[ThreadSummary]:
        conditions: dict[str, list[Any]] = {"at IS NOT NULL": []}  # it has a turn
        if not everyone:
            conditions |= {"owner IS NULL": []} if user is None else {"owner = ?": [user]}
        if status:
            conditions["status = ?"] = [status]
        if having == "handover":
            conditions["handover IS NOT NULL"] = []
        elif having:
            conditions["thread IN (SELECT thread FROM cuegraph_mishaps WHERE kind = ?)"] = [having]
        if since:
            conditions["at >= ?"] = [timestamp(since)]
        if after:
            conditions["(at, thread) < (?, ?)"] = [timestamp(after.at), after.id]
        select = "SELECT thread, title, status, at, owner, handover FROM cuegraph_threads"
        rows = await self._page(select, conditions, "at DESC, thread DESC", limit)
        return [
            ThreadSummary(
                id_, title, ended, datetime.fromisoformat(at), owner, held and decode(held)
            )
            for id_, title, ended, at, owner, held in rows
        ]

    async def approvals(
        self, role: str | None, limit: int, after: Approval | Place | None
    ) -> list[Approval]:
        conditions: dict[str, list[Any]] = {"1 = 1": []} if role is None else {"role = ?": [role]}
        if after:
            conditions["(at, id) > (?, ?)"] = [timestamp(after.at), after.id]
        return await self._approvals(conditions, limit)

    async def approval(self, id_: str) -> Approval | None:
        return next(iter(await self._approvals({"id = ?": [id_]}, 1)), None)

    async def _approvals(self, conditions: dict[str, list[Any]], limit: int) -> list[Approval]:
        select = "SELECT record, at FROM cuegraph_approvals"
        rows = await self._page(select, conditions, "at, id", limit)
        return [Approval(**decode(it) | {"at": datetime.fromisoformat(at)}) for it, at in rows]

    async def _page(
        self, select: str, conditions: dict[str, list[Any]], order: str, limit: int
    ) -> Any:
        values = [value for listed in conditions.values() for value in listed]
        statement = f"{select} WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT ?"
        return await self._database.query(statement, *values, limit)


def note_mishaps(sql: Sql, thread: str, turn: Turn) -> None:
    """Indexes a turn for `having=`. A tool's failure counts even if the rest was answered."""
    reply = turn.reply
    broke = any(step.outcome in ("timed_out", "unknown") for step in reply.steps)
    gave_up = reply.cause == "given_up"
    mishaps = {
        "failed": reply.status == "failed" or bool(turn.exceptions) or broke,
        "declined": reply.status == "declined" and not gave_up and turn.by is None,
        "given_up": gave_up,
    }
    for kind in filter(mishaps.get, mishaps):
        sql("INSERT INTO cuegraph_mishaps VALUES (?, ?) ON CONFLICT DO NOTHING", kind, thread)
