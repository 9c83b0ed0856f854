"""Erasing the threads that have been idle for longer than `retention_days`."""

import asyncio
import contextvars
import logging
from datetime import UTC, datetime, timedelta

from cuegraph.runtime.errors import StorageError
from cuegraph.threads.records import timestamp
from cuegraph.threads.store import ThreadStore

SWEEP_SECONDS = 3600.0
BATCH = 500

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
        # A thread whose first turn crashed has no `at`, but may hold the record of a write.
        select = """SELECT thread FROM cuegraph_threads
            WHERE at < ? OR (at IS NULL AND created < ?) LIMIT ?"""
        database, before = self._store.database, timestamp(cutoff)
        while True:
            rows = await database.query(select, before, before, BATCH)
            erased = [await self._store.forget_if_idle(thread, cutoff) for (thread,) in rows]
            if not any(erased):
                return
            await database.purge()
