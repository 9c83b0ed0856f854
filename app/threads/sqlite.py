"""Conversations in one SQLite file, which processes on one machine can share."""

import asyncio
import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from cuegraph.runtime.bridge import renew_after_fork
from cuegraph.runtime.errors import StorageError
from cuegraph.threads.database import Sql
from cuegraph.threads.schema import create_tables

BUSY_SECONDS = 30
# On macOS, only `fullfsync` gets data past the drive's own cache.
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")


class SqliteDatabase:
    """One connection, used on one worker thread. With no folder, the database is in memory."""

    def __init__(self, folder: Path | None) -> None:
        self.shared = folder is not None
        self._folder = folder
        self._path = folder / "threads.db" if folder else ":memory:"
        self._connection: sqlite3.Connection | None = None
        self._in_use = threading.Lock()
        self._sign = ExitStack()  # holds this process's sign of life
        self._opened = ExitStack()  # holds the connection
        weakref.finalize(self, self._sign.close)
        weakref.finalize(self, self._opened.close)
        self._start_in_this_process()
        renew_after_fork(self, SqliteDatabase._start_in_this_process)
        _databases.add(self)

    async def transact[T](self, work: Callable[[Sql], T], *, durable: bool = True) -> T:
        """Run `work` in a transaction. A power cut can undo it only if it is not `durable`."""

        def run() -> T:
            self._sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with _transaction(self._connect()):
                return work(self._sql)

        return await self._submit(run)

    async def query(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return await self._submit(lambda: self._sql(statement, *parameters))

    def is_alive(self, sql: Sql, holder: str) -> bool:
        """A process holds a file lock, which the system frees however the process ends."""
        if self._folder is None:
            return True
        try:
            with _life_sign(self._folder, holder):
                return False
        except Timeout:
            return True

    async def purge(self) -> None:
        """Empty the write-ahead log, which still holds copies of deleted rows."""
        await self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    async def aclose(self) -> None:
        """Finish the queued work and disconnect. A later call connects again."""

        def close() -> None:
            self._disconnect()
            self._sign.close()
            self._has_sign = False

        await self._submit(close)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Keep the file closed for a while. It opens again on the next use."""
        with self._in_use:
            if self._folder:
                self._disconnect()
            yield

    def _start_in_this_process(self) -> None:
        self.holder = uuid4().hex
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="cuegraph-threads")
        self._sign.pop_all()  # in a forked child, that sign is the parent's to remove
        self._has_sign = False

    async def _submit[T](self, function: Callable[[], T]) -> T:
        def run() -> T:
            try:
                with self._in_use:
                    return function()
            except (sqlite3.Error, OSError) as error:
                raise StorageError(
                    f"Cannot use the conversations in {self._path}: {error}"
                ) from error

        return await asyncio.get_running_loop().run_in_executor(self._worker, run)

    def _sql(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return self._connect().execute(statement, parameters).fetchall()

    def _connect(self) -> sqlite3.Connection:
        if self._folder and not self._has_sign:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._sign.enter_context(_life_sign(self._folder, self.holder))
            self._has_sign = True
        if self._connection is None:
            connection = sqlite3.connect(
                self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            with ExitStack() as opened:
                opened.callback(connection.close)
                self._set_up(connection)
                self._opened.push(opened.pop_all())
            self._connection = connection
        return self._connection

    def _disconnect(self) -> None:
        self._opened.close()
        self._connection = None

    def _set_up(self, connection: sqlite3.Connection) -> None:
        # Switching to WAL fails at once, instead of waiting, while another process does the same.
        lock = self._folder and FileLock(self._folder / "locks" / "opening", BUSY_SECONDS)
        with lock or nullcontext():
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        with _transaction(connection):
            create_tables(
                lambda statement, *values: connection.execute(statement, values).fetchall(),
                where=str(self._path),
                blob="BLOB",
                serial="INTEGER PRIMARY KEY AUTOINCREMENT",
            )


@contextmanager
def _transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def _life_sign(folder: Path, holder: str) -> Iterator[None]:
    """Hold the lock that says `holder` is alive. Raises `Timeout` if it is."""
    path = folder / "locks" / holder
    with FileLock(path, timeout=0, thread_local=False):
        yield
    with suppress(OSError):
        path.unlink()


# SQLite can corrupt a file that was open across a fork, so each one is closed during it.
_databases: weakref.WeakSet[SqliteDatabase] = weakref.WeakSet()
_forking = threading.Lock()
_paused = ExitStack()


def _before_fork() -> None:
    _paused.enter_context(_forking)
    for database in list(_databases):
        _paused.enter_context(database.paused())


def _after_fork() -> None:
    _paused.pop_all().close()


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
