"""Conversations in one SQLite file, which processes on one machine can share."""

import asyncio
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from filelock import FileLock, Timeout

from cuegraph.runtime.errors import StorageError
from cuegraph.threads.database import Sql, create_tables

T = TypeVar("T")

BUSY_SECONDS = 30


class SqliteDatabase:
    """One connection on one worker thread. With no folder, it lives in memory."""

    def __init__(self, folder: Path | None) -> None:
        self.holder = uuid4().hex
        self.shared = folder is not None
        self._folder = folder
        self._path = folder / "threads.db" if folder else ":memory:"
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="cuegraph-threads")
        self._connection: sqlite3.Connection | None = None
        self._resources = ExitStack()
        weakref.finalize(self, self._resources.close)

    async def transact(self, work: Callable[[Sql], T], *, durable: bool = False) -> T:
        def run() -> T:
            with self._syncing(durable), _transaction(self._connect()):
                return work(self._sql)

        return await self._submit(run)

    async def query(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return await self._submit(lambda: self._sql(statement, *parameters))

    def is_alive(self, sql: Sql, holder: str) -> bool:
        """A process holds a file lock for as long as it lives, however it dies."""
        if holder == self.holder or self._folder is None:
            return True
        try:
            with _life_sign(self._folder, holder):
                return False
        except Timeout:
            return True

    async def purge(self) -> None:
        await self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    async def aclose(self) -> None:
        def close() -> None:
            self._resources.close()
            self._connection = None

        await asyncio.get_running_loop().run_in_executor(self._worker, close)

    async def _submit(self, function: Callable[[], T]) -> T:
        def run() -> T:
            try:
                return function()
            except (sqlite3.Error, OSError) as error:
                raise StorageError(
                    f"Cannot use the conversations in {self._path}: {error}"
                ) from error

        return await asyncio.get_running_loop().run_in_executor(self._worker, run)

    def _sql(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return self._connect().execute(statement, parameters).fetchall()

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            with ExitStack() as resources:
                if self._folder:
                    self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    resources.enter_context(_life_sign(self._folder, self.holder))
                connection = sqlite3.connect(
                    self._path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
                resources.callback(connection.close)
                self._set_up(connection)
                self._resources.push(resources.pop_all())
                self._connection = connection
        return self._connection

    def _set_up(self, connection: sqlite3.Connection) -> None:
        # Switching to WAL fails at once, instead of waiting, while another process does the same.
        lock = self._folder and FileLock(self._folder / "locks" / "opening", BUSY_SECONDS)
        with lock or nullcontext():
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
        with _transaction(connection):
            create_tables(
                lambda statement, *values: connection.execute(statement, values).fetchall(),
                where=str(self._path),
                blob="BLOB",
                serial="INTEGER PRIMARY KEY AUTOINCREMENT",
            )

    @contextmanager
    def _syncing(self, durable: bool) -> Iterator[None]:
        if durable:
            self._sql("PRAGMA synchronous = FULL")
        try:
            yield
        finally:
            if durable:
                self._sql("PRAGMA synchronous = NORMAL")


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
