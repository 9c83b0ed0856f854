"""Lists of threads and approvals, a page at a time."""

from datetime import datetime
from typing import Any

from cuegraph.threads.database import Database
from cuegraph.threads.records import Approval, ThreadSummary, decode, timestamp


class Listing:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def threads(
        self,
        user: str | None,
        everyone: bool,
        status: str | None,
        since: datetime | None,
        limit: int,
        after: ThreadSummary | None,
    ) -> list[ThreadSummary]:
        conditions: dict[str, list[Any]] = {"at IS NOT NULL": []}  # it has a turn
        if not everyone:
            conditions |= {"owner IS NULL": []} if user is None else {"owner = ?": [user]}
        if status:
            conditions["status = ?"] = [status]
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
        self, role: str | None, limit: int, after: Approval | None
    ) -> list[Approval]:
        conditions: dict[str, list[Any]] = {"1 = 1": []} if role is None else {"role = ?": [role]}
        if after:
            conditions["(at, id) > (?, ?)"] = [timestamp(after.at), after.id]
        select = "SELECT record, at FROM cuegraph_approvals"
        rows = await self._page(select, conditions, "at, id", limit)
        return [Approval(**decode(it) | {"at": datetime.fromisoformat(at)}) for it, at in rows]

    async def thread_of_approval(self, id_: str) -> str | None:
        rows = await self._database.query("SELECT thread FROM cuegraph_approvals WHERE id = ?", id_)
        return rows[0][0] if rows else None

    async def _page(
        self, select: str, conditions: dict[str, list[Any]], order: str, limit: int
    ) -> Any:
        values = [value for listed in conditions.values() for value in listed]
        statement = f"{select} WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT ?"
        return await self._database.query(statement, *values, limit)
