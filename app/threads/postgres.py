"""Conversations in PostgreSQL, which replicas on any number of machines can share."""

import asyncio
import secrets
import selectors
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from cuegraph.runtime.errors import ConfigurationError, StorageError, needs_extra
from cuegraph.threads.database import Sql, create_tables

with needs_extra("postgres", "Keeping conversations in PostgreSQL"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

T = TypeVar("T")
Connection = psycopg.Connection[tuple[Any, ...]]

WORKERS = 4
SETUP_LOCK = int.from_bytes(b"cuegraph")
_CANNOT_USE = "Cannot use the conversations in PostgreSQL"

# With these, each side notices within some 15 seconds that the other's machine has vanished.
_CLIENT_DEFAULTS = {
    "application_name": "cuegraph",
    "client_encoding": "utf8",
    "connect_timeout": 5,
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


class PostgresDatabase:
    """A few worker threads with a connection each, and one more connection as a sign of life.

    That one holds the advisory lock numbered `holder`, which the server frees when it closes.
    """

    shared = True

    def __init__(self, url: str) -> None:
        self.holder = str(secrets.randbits(63))
        self._parameters: dict[str, Any] = {**_CLIENT_DEFAULTS, **_parse(url)}
        self._workers = ThreadPoolExecutor(WORKERS, thread_name_prefix="cuegraph-postgres")
        self._idle: list[Connection] = []
        self._life: list[Connection] = []  # none or one
        self._reviving = threading.Lock()
        self._timed_out = 0.0  # when a connection last did
        weakref.finalize(self, _close, self._idle, self._life)

    async def transact(self, work: Callable[[Sql], T], *, durable: bool = False) -> T:
        def run(connection: Connection) -> T:
            with connection.transaction():  # every commit is durable here
                return work(partial(_execute, connection))

        return await self._submit(run)

    async def query(self, statement: str, *parameters: Any) -> Sequence[Sequence[Any]]:
        return await self._submit(lambda connection: _execute(connection, statement, *parameters))

    def is_alive(self, sql: Sql, holder: str) -> bool:
        # Shared, so that two replicas that look at once do not take each other for the holder.
        return not sql("SELECT pg_try_advisory_xact_lock_shared(?::bigint)", holder)[0][0]

    async def purge(self) -> None:
        """The server's files are its own to vacuum."""

    async def aclose(self) -> None:
        workers = self._workers
        self._workers = ThreadPoolExecutor(WORKERS, thread_name_prefix="cuegraph-postgres")
        await asyncio.to_thread(workers.shutdown)
        _close(self._idle, self._life)

    async def _submit(self, function: Callable[[Connection], T]) -> T:
        submitted = time.monotonic()

        def run() -> T:
            if submitted < self._timed_out:  # or all that is queued would wait for it in turn
                raise StorageError(f"{_CANNOT_USE}: connection timeout expired")
            try:
                self._stay_alive()
                with self._borrowed() as connection:
                    return function(connection)
            except psycopg.Error as error:
                if isinstance(error, psycopg.errors.ConnectionTimeout):
                    self._timed_out = time.monotonic()
                reason = str(error).partition("\n")[0]  # later lines may quote a row
                raise StorageError(f"{_CANNOT_USE}: {reason}") from None

        return await asyncio.get_running_loop().run_in_executor(self._workers, run)

    def _stay_alive(self) -> None:
        """Set up on first use, and again once the server has restarted."""
        with self._reviving, ExitStack() as undo:
            if self._life and _is_open(self._life[0]):
                return
            _close(self._life, self._idle)
            connection = self._connect()
            undo.callback(connection.close)
            sql = partial(_execute, connection)
            with connection.transaction():
                sql("SELECT pg_advisory_xact_lock(?)", SETUP_LOCK)  # replicas start together
                serial = "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"
                create_tables(sql, where="PostgreSQL", blob="BYTEA", serial=serial)
            sql("SELECT pg_advisory_lock(?::bigint)", self.holder)
            self._life.append(connection)
            undo.pop_all()

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        connection = next(filter(_is_open, _drain(self._idle)), None) or self._connect()
        try:
            yield connection
        finally:
            self._idle.append(connection)

    def _connect(self) -> Connection:
        connection = psycopg.connect(autocommit=True, **self._parameters)
        with ExitStack() as undo:
            undo.callback(connection.close)
            _execute(  # an older server lacks some of them
                connection,
                """SELECT set_config(name, value, false) FROM pg_settings
                JOIN unnest(?::text[], ?::text[]) AS wanted (name, value) USING (name)""",
                list(_SESSION_SETTINGS),
                list(_SESSION_SETTINGS.values()),
            )
            undo.pop_all()
        return connection


def _execute(connection: Connection, statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    cursor = connection.execute(statement.replace("?", "%s"), parameters or None, binary=True)
    return [] if cursor.rownumber is None else cursor.fetchall()


def _is_open(connection: Connection) -> bool:
    """This costs no round trip as a rule: a server speaks unasked only to say goodbye."""
    with suppress(psycopg.OperationalError), selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            connection.execute("SELECT 1")
        return True
    connection.close()
    return False


def _drain(connections: list[Connection]) -> Iterator[Connection]:
    with suppress(IndexError):  # another worker may take the last one
        while True:
            yield connections.pop()


def _close(*lists: list[Connection]) -> None:
    for connections in lists:
        for connection in _drain(connections):
            connection.close()


def _parse(url: str) -> dict[str, Any]:
    """libpq's own errors would quote the password, or take a part of it for the host."""
    with suppress(psycopg.ProgrammingError):
        parts = conninfo_to_dict(url)
        place = "".join(str(parts.get(name, "")) for name in ("host", "port", "dbname"))
        if "@" not in place:
            return parts
    raise ConfigurationError(
        "The setting 'database' must be a URL like postgresql://user:password@host:5432/name, "
        "with any @, / or % in the password written as %40, %2F or %25."
    )
