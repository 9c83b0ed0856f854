"""Conversations in PostgreSQL, which replicas on any number of machines can share."""

import asyncio
import os
import secrets
import selectors
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

from cuegraph.runtime.bridge import renew_after_fork
from cuegraph.runtime.errors import ConfigurationError, StorageError, needs_extra
from cuegraph.threads.database import Sql
from cuegraph.threads.schema import create_tables

with needs_extra("postgres", "Keeping conversations in PostgreSQL"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import ConnectionPool, PoolTimeout

Connection = psycopg.Connection[tuple[Any, ...]]

WORKERS = 4
CONNECT_SECONDS = 5
SETUP_LOCK = int.from_bytes(b"cuegraph")
_CANNOT_USE = "Cannot use the conversations in PostgreSQL"

# With these, each side notices within some 15 seconds that the other's machine has vanished.
_CLIENT_DEFAULTS = {
    "application_name": "cuegraph",
    "client_encoding": "utf8",
    "connect_timeout": CONNECT_SECONDS,
    "keepalives_idle": 5,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_SESSION_SETTINGS = {
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "3",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "15s",
    "idle_session_timeout": "0",
    "idle_in_transaction_session_timeout": "30s",
    "statement_timeout": "60s",
    "default_transaction_isolation": "read committed",  # the queue's row locks rely on it
}


class _Session:
    """A pool of connections, and one more whose advisory lock shows that this process is alive.

    The server frees the lock when that connection closes, however the process ends.
    """

    def __init__(self, parameters: dict[str, Any], holder: str) -> None:
        with ExitStack() as opened:
            # Made outside the pool, which would retry in the background and hide the reason.
            self.life = opened.enter_context(closing(psycopg.connect(**parameters)))
            _configure(self.life)
            sql = partial(_execute, self.life)
            with self.life.transaction():
                sql("SELECT pg_advisory_xact_lock(?)", SETUP_LOCK)  # replicas may start together
                serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
                create_tables(sql, where="PostgreSQL", blob="BYTEA", serial=serial)
            sql("SELECT pg_advisory_lock(?::bigint)", holder)
            self.pool: ConnectionPool[Connection] = ConnectionPool(
                kwargs=parameters,
                min_size=1,
                max_size=WORKERS,
                open=True,
                configure=_configure,
                check=_check,
                timeout=CONNECT_SECONDS,
                num_workers=1,
            )
            opened.callback(self.pool.close)
            self.close = weakref.finalize(self, opened.pop_all().close)

    def is_open(self) -> bool:
        with suppress(psycopg.OperationalError):
            _check(self.life)
        return not self.life.closed

    def disown(self) -> None:
        """In a forked child: leave the parent's connections open, but stop keeping it "alive"."""
        if self.close.detach() and not self.life.closed:
            os.close(self.life.fileno())


class PostgresDatabase:
    """Runs statements on a few worker threads, so that any event loop can use it."""

    shared = True
    _workers: ThreadPoolExecutor

    def __init__(self, url: str) -> None:
        self._parameters: dict[str, Any] = {**_CLIENT_DEFAULTS, **_parse(url), "autocommit": True}
        self._session: _Session | None = None
        self._last_timeout = 0.0
        self._start_in_this_process()
        renew_after_fork(self, PostgresDatabase._start_in_this_process)

    async def transact[T](self, work: Callable[[Sql], T], *, durable: bool = True) -> T:
        """Run `work` in a transaction. Here every commit is durable."""

        def run(connection: Connection) -> T:
            with connection.transaction():
                return work(partial(_execute, connection))

        return await self._submit(run)

    async def query(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return await self._submit(lambda connection: _execute(connection, statement, *parameters))

    def is_alive(self, sql: Sql, holder: str) -> bool:
        # A shared lock, so that two replicas that look at once do not see each other as the holder.
        return not sql("SELECT pg_try_advisory_xact_lock_shared(?::bigint)", holder)[0][0]

    async def purge(self) -> None:
        """Does nothing: the server vacuums its own files."""

    async def aclose(self) -> None:
        """Finish the queued work and disconnect. A later call connects again."""
        workers = self._workers
        self._workers = _new_workers()
        await asyncio.to_thread(workers.shutdown)
        if self._session:
            await asyncio.to_thread(self._session.close)

    def _start_in_this_process(self) -> None:
        if self._session:
            self._session.disown()
        self._session = None
        self.holder = str(secrets.randbits(63))
        self._workers = _new_workers()
        self._connecting = threading.Lock()

    async def _submit[T](self, function: Callable[[Connection], T]) -> T:
        submitted = time.monotonic()

        def run() -> T:
            try:
                with self._live_session(submitted).pool.connection() as connection:
                    return function(connection)
            except psycopg.Error as error:
                if isinstance(error, PoolTimeout):
                    self._last_timeout = time.monotonic()
                reason = str(error).partition("\n")[0]  # later lines may quote a row
                raise StorageError(f"{_CANNOT_USE}: {reason}") from None

        return await asyncio.get_running_loop().run_in_executor(self._workers, run)

    def _live_session(self, submitted: float) -> _Session:
        """Connect on first use, and again whenever the server has dropped the session."""
        with self._connecting:
            # Work that queued behind a timeout fails with it, instead of each waiting in turn.
            if submitted < self._last_timeout:
                raise StorageError(f"{_CANNOT_USE}: connection timeout expired")
            if self._session and self._session.is_open():
                return self._session
            if self._session:
                self._session.close()
            try:
                self._session = _Session(self._parameters, self.holder)
            except psycopg.errors.ConnectionTimeout:
                self._last_timeout = time.monotonic()
                raise
            return self._session


def _new_workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(WORKERS, thread_name_prefix="cuegraph-postgres")


def _configure(connection: Connection) -> None:
    """Apply those of the session settings that this version of the server has."""
    _execute(
        connection,
        """SELECT set_config(name, value, false) FROM pg_settings
        JOIN unnest(?::text[], ?::text[]) AS wanted (name, value) USING (name)""",
        list(_SESSION_SETTINGS),
        list(_SESSION_SETTINGS.values()),
    )


def _execute(connection: Connection, statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    cursor = connection.execute(statement.replace("?", "%s"), parameters or None, binary=True)
    return [] if cursor.rownumber is None else cursor.fetchall()


def _check(connection: Connection) -> None:
    """Raise if the server has hung up. Only a socket with unread data costs a round trip."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            connection.execute("SELECT 1")


def _parse(url: str) -> dict[str, Any]:
    """Split the URL. libpq's own errors would quote the password, or a part of it as the host."""
    with suppress(psycopg.ProgrammingError):
        parts = conninfo_to_dict(url)
        place = "".join(str(parts.get(name, "")) for name in ("host", "port", "dbname"))
        if "@" not in place:
            return parts
    raise ConfigurationError(
        "The setting 'database' must be a URL like postgresql://user:password@host:5432/name, "
        "with any @, / or % in the password written as %40, %2F or %25."
    )
