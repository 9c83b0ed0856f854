"""The threads on which a store does its blocking work."""

import asyncio
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from cuegraph.knowledge.store import Store
from cuegraph.runtime.errors import InvalidInputError, StorageError

_THREADS = 8
type _Job = tuple[StoreWorker, Callable[[Store], Any], asyncio.Future[Any]]


class StoreWorker:
    """Opens a store at its first use, and serves any number of event loops.

    It has its own small pool, because the hand-over to an executor takes longer than a look-up.
    """

    def __init__(self, connect: Callable[[], Store], *, in_memory: bool) -> None:
        self._connect = connect
        self._in_memory = in_memory
        self._store: Store | None = None
        self._opening = threading.Lock()
        self._prepare_threads()
        _workers.add(self)

    def _prepare_threads(self) -> None:
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        # A thread holds its lock during a job. Memory has one connection, so it gets one thread.
        self._busy = [threading.Lock() for _ in range(1 if self._in_memory else _THREADS)]
        self._threads = [
            threading.Thread(None, _serve, "cuegraph-store", [self._jobs, busy], daemon=True)
            for busy in self._busy
        ]
        self._unstarted = self._threads.copy()
        self._unfinished: set[asyncio.Future[Any]] = set()
        self._stop = weakref.finalize(self, self._jobs.put, None)

    async def run[T](self, job: Callable[[Store], T]) -> T:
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

    def _pause(self) -> None:
        """Wait for the running jobs, and disconnect. The next job connects again."""
        for busy in self._busy:
            busy.acquire()
        if self._store and not self._in_memory:
            self._store.close()
            self._store = None


_workers: weakref.WeakSet[StoreWorker] = weakref.WeakSet()
_paused: list[StoreWorker] = []
_forking = threading.Lock()


def _before_fork() -> None:
    """A child must inherit no connection: it would share its sockets, and lack its file locks."""
    _forking.acquire()
    for worker in list(_workers):
        _paused.append(worker)
        worker._pause()


def _after_fork(*, in_child: bool) -> None:
    while _paused:
        worker = _paused.pop()
        for busy in worker._busy:
            busy.release()
        if in_child and worker._stop.detach():  # a fork copies no threads
            worker._prepare_threads()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )


def _serve(jobs: SimpleQueue[_Job | None], busy: threading.Lock) -> None:
    while job := jobs.get():
        with busy:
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
