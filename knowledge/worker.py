"""The threads on which a store does its blocking work."""

import asyncio
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from cuegraph.knowledge.store import Store
from cuegraph.runtime.errors import InvalidInputError, StorageError

T = TypeVar("T")
_Job = tuple["StoreWorker", Callable[[Store], Any], asyncio.Future[Any]]


class StoreWorker:
    """Opens a store at its first use, and serves any number of event loops.

    It has its own small pool, because the hand-over to an executor takes longer than a look-up.
    """

    def __init__(self, connect: Callable[[], Store], threads: int) -> None:
        self._connect = connect
        self._store: Store | None = None
        self._opening = threading.Lock()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._threads = [
            threading.Thread(target=_serve, args=[self._jobs], name="cuegraph-store", daemon=True)
            for _ in range(threads)
        ]
        self._unstarted = self._threads.copy()
        self._unfinished: set[asyncio.Future[Any]] = set()
        self._stop = weakref.finalize(self, self._jobs.put, None)

    async def run(self, job: Callable[[Store], T]) -> T:
        """Cancelling this drops a job that has not started. One that has runs to its end."""
        if not self._stop.alive:
            raise StorageError("This knowledge store has been closed.")
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._unfinished.add(outcome)
        if len(self._unfinished) + len(self._unstarted) > len(self._threads):
            with suppress(IndexError):  # all have started
                self._unstarted.pop().start()
        self._jobs.put((self, job, outcome))
        return await outcome

    async def aclose(self) -> None:
        self._stop()
        await asyncio.to_thread(self._close)

    def _do(self, job: Callable[[Store], Any], outcome: asyncio.Future[Any]) -> None:
        value: Any = None
        error: BaseException | None = None
        try:
            if not outcome.cancelled():
                value = job(self._store or self._open())
        except UnicodeEncodeError as fault:
            error = InvalidInputError(f"{fault.object[:80]!r} is not valid Unicode.")
        except BaseException as fault:
            error = fault
        self._unfinished.discard(outcome)
        with suppress(RuntimeError):  # the caller's loop has closed
            outcome.get_loop().call_soon_threadsafe(_settle, outcome, value, error)

    def _open(self) -> Store:
        with self._opening:
            self._store = self._store or self._connect()
            return self._store

    def _close(self) -> None:
        for thread in self._threads:
            if thread.is_alive():
                thread.join()
        if self._store:
            self._store.close()


def _serve(jobs: SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        StoreWorker._do(*job)
        del job  # an idle thread must not keep its worker alive
    jobs.put(None)


def _settle(outcome: asyncio.Future[Any], value: Any, error: BaseException | None) -> None:
    if outcome.cancelled():
        return
    if error is None:
        outcome.set_result(value)
    else:
        outcome.set_exception(error)
