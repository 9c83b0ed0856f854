"""A connection for each thread, transactions, and the pieces that queries share."""

import json
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from cuegraph.knowledge.metadata import Filter
from cuegraph.knowledge.sqlite.schema import create_terms_table, upgrade
from cuegraph.knowledge.store import FORMAT_VERSION, check_format
from cuegraph.knowledge.terms import name_terms
from cuegraph.runtime.errors import StorageError

_BUSY_SECONDS = 120

EACH = "(SELECT value FROM json_each(?))"
"""A list of any length as one parameter, made by `listed`."""


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def passes(document: str, where: Filter) -> str:
    """SQL for whether the document with this id passes. Tags are hashes, so safe to inline."""
    groups = (", ".join(f"'{tag}'" for tag in group) for group in where)
    has_one = "EXISTS (SELECT 1 FROM tags WHERE tags.document = {} AND +tag IN ({}))"
    return " AND ".join(has_one.format(document, group) for group in groups) or "1"


class Database:
    """A file that any number of threads and processes share, or memory for one thread at a time."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._local = threading.local() if path else SimpleNamespace()
        self._connections: list[sqlite3.Connection] = []
        self._writing = threading.Lock()
        self.close = weakref.finalize(self, _close_all, self._connections)
        self.close.atexit = False  # a thread may still be using its connection then

    def read(self, sql: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        try:
            return self._connection().execute(sql, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several reads see one state, whatever other processes write."""
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def write(self, domain: str) -> Iterator[sqlite3.Connection]:
        with self._writing, self._transaction("BEGIN IMMEDIATE") as db:
            if db.execute("INSERT OR IGNORE INTO domains (name) VALUES (?)", [domain]).rowcount:
                create_terms_table(db, domain)
            db.execute("UPDATE domains SET writes = writes + 1 WHERE name = ?", [domain])
            yield db

    def empty_log(self) -> None:
        """Drop the write-ahead log, which holds copies of what was deleted."""
        self.read("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection() as db:
                db.execute(begin)
                yield db
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StorageError:
        return StorageError(f"The knowledge in {self._path or 'memory'} cannot be used: {error}.")

    def _connection(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None:
            db = self._local.db = self._connect()
        return db

    def _connect(self) -> sqlite3.Connection:
        if self._path:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(
            self._path or ":memory:",
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        self._connections.append(db)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        check_format(version, self._path)
        db.create_function("name_terms", 1, name_terms, deterministic=True)
        db.execute("PRAGMA secure_delete = ON")
        if version < FORMAT_VERSION:
            _enable_wal(db)
            upgrade(db)
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")
        return db


def _enable_wal(db: sqlite3.Connection) -> None:
    # When two processes create the file at once, this one statement ignores the busy timeout.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _close_all(connections: list[sqlite3.Connection]) -> None:
    for db in connections:
        db.close()
