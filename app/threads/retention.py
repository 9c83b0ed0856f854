"""Erasing the threads that have been idle for longer than `retention_days`.

A thread with an open approval or hand-over is kept, since staff have yet to deal with it.
"""

import asyncio
import contextvars
import logging
from datetime import UTC, datetime, timedelta
from functools import partial

from cuegraph.runtime.errors import StorageError
from cuegraph.threads.database import Sql
from cuegraph.threads.records import timestamp
from cuegraph.threads.store import ThreadStore, erase

SWEEP_SECONDS = 3600.0
BATCH = 500

# A thread whose first turn crashed has no `at`, but may hold the record of a write.
_IDLE = """(at < ? OR (at IS NULL AND created < ?)) AND handover IS NULL AND NOT EXISTS (
    SELECT 1 FROM cuegraph_approvals WHERE cuegraph_approvals.thread = cuegraph_threads.thread)"""

logger = logging.getLogger("cuegraph")


class Retention:
    """Sweeps in the background. Replicas may sweep at once."""

    def __init__(self, store: ThreadStore, days: float | None) -> None:
        self._store = store
        self._days = days
        self._sweeper: asyncio.Task[None] | None = None

    def start(self) -> None:
        """Does nothing if it has started, or if threads are kept for ever."""
        if self._days and (self._sweeper is None or not self._sweeper.get_loop().is_running()):
            sweeps = self._sweep_for_ever(timedelta(days=self._days))
            self._sweeper = asyncio.create_task(sweeps, context=contextvars.Context())

    async def aclose(self) -> None:
        sweeper, self._sweeper = self._sweeper, None
        if sweeper and sweeper.get_loop() is asyncio.get_running_loop():
            sweeper.cancel()
            await asyncio.wait([sweeper])
        elif sweeper and sweeper.get_loop().is_running():  # that of sync callers
            sweeper.get_loop().call_soon_threadsafe(sweeper.cancel)

    async def _sweep_for_ever(self, age: timedelta) -> None:
        while True:
            try:
                await self._sweep(datetime.now(UTC) - age)
            except StorageError as error:
                logger.error("Old threads could not be erased: %s", error)
            await asyncio.sleep(SWEEP_SECONDS)

    async def _sweep(self, cutoff: datetime) -> None:
        database, before = self._store.database, timestamp(cutoff)

        def erase_if_idle(thread: str, sql: Sql) -> bool:
            # In Postgres this locks the row, which a new turn takes first.
            lock = f"""UPDATE cuegraph_threads SET owner = owner
                WHERE thread = ? AND {_IDLE} RETURNING 1"""
            if not sql(lock, thread, before, before) or self._store.queue.first(sql, thread):
                return False
            erase(sql, thread)
            return True

        select = f"SELECT thread FROM cuegraph_threads WHERE {_IDLE} LIMIT ?"
        while True:
            rows = await database.query(select, before, before, BATCH)
            erased = [
                await database.transact(partial(erase_if_idle, thread), durable=False)
                for (thread,) in rows
            ]
            if not any(erased):
                return
            await database.purge()
