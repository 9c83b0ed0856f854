"""The threads on which a store does its blocking work."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from cuegraph.knowledge.store import Store
from cuegraph.state.errors import InvalidInputError, StorageError

T = TypeVar("T")


class StoreWorker:
    """Opens a store at its first use, and serves any number of event loops."""

    def __init__(self, connect: Callable[[], Store], threads: int) -> None:
        self._connect = connect
        self._pool = ThreadPoolExecutor(threads, "cuegraph-knowledge")
        self._opening = threading.Lock()
        self._store: Store | None = None
        self._closed = False

    async def run(self, job: Callable[[Store], T]) -> T:
        if self._closed:
            raise StorageError("This knowledge store has been closed.")
        return await asyncio.get_running_loop().run_in_executor(self._pool, self._do, job)

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._close)

    def _do(self, job: Callable[[Store], T]) -> T:
        with self._opening:
            store = self._store = self._store or self._connect()
        try:
            return job(store)
        except UnicodeEncodeError as error:
            raise InvalidInputError(f"{error.object[:80]!r} is not valid Unicode.") from error

    def _close(self) -> None:
        self._pool.shutdown()
        if self._store:
            self._store.close()
