"""The schema, and a connection for each thread."""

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

from cuegraph.knowledge.documents import derive_id
from cuegraph.knowledge.store import FORMAT_VERSION, check_format
from cuegraph.runtime.errors import StorageError

_BUSY_SECONDS = 120

# `n` is a row's number, for compact joins; `id` is derived from content, and the same everywhere.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS domains (
    name TEXT PRIMARY KEY, pages INTEGER DEFAULT 0, revision INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS documents (
    id TEXT PRIMARY KEY, domain TEXT, system TEXT, source TEXT, fingerprint TEXT, text TEXT
);
CREATE INDEX IF NOT EXISTS documents_listed ON documents (domain, source, system, fingerprint, id);
CREATE TABLE IF NOT EXISTS pages (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, document TEXT, position INTEGER, number INTEGER,
    model TEXT, heading TEXT, text TEXT
);
CREATE INDEX IF NOT EXISTS pages_of_document ON pages (document, model, id);
CREATE TABLE IF NOT EXISTS vectors (
    n INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER UNIQUE, domain TEXT, model TEXT, vector BLOB
);
CREATE INDEX IF NOT EXISTS vectors_of_model ON vectors (domain, model);
CREATE TABLE IF NOT EXISTS origins (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, domain TEXT, system TEXT, producer TEXT, version TEXT,
    document TEXT, page TEXT
);
CREATE INDEX IF NOT EXISTS origins_of_producer ON origins (domain, system, producer);
CREATE INDEX IF NOT EXISTS origins_of_document ON origins (document, page);
CREATE TABLE IF NOT EXISTS concepts (
    n INTEGER PRIMARY KEY, domain TEXT, name TEXT, type TEXT, key TEXT, spelling TEXT,
    UNIQUE (domain, name, type)
);
CREATE TABLE IF NOT EXISTS mentions (
    concept INTEGER, spelling TEXT, origin INTEGER, PRIMARY KEY (concept, spelling, origin)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mentions_of_origin ON mentions (origin) WHERE origin > 0;
CREATE TABLE IF NOT EXISTS relations (
    source INTEGER, type TEXT, target INTEGER, origin INTEGER,
    PRIMARY KEY (source, type, target, origin)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS relations_reversed ON relations (target, type);
CREATE INDEX IF NOT EXISTS relations_of_origin ON relations (origin) WHERE origin > 0;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

EACH = "(SELECT value FROM json_each(?))"
"""A list of any length as one parameter, made by `listed`."""


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def terms_table(domain: str) -> str:
    """Each domain has its own full-text table, so that no other's words weigh on its ranking."""
    return f"terms_{derive_id(domain)}"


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
                table = terms_table(domain)
                db.execute(f"CREATE VIRTUAL TABLE {table} USING fts5(head, body, tokenize=ascii)")
                db.execute(f"CREATE VIRTUAL TABLE {table}_counts USING fts5vocab({table}, row)")
            yield db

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
            self._path or ":memory:", _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._connections.append(db)
        (version,) = db.execute("PRAGMA user_version").fetchone()
        check_format(version, self._path)
        if not version:
            _enable_wal(db)
            db.executescript(_SCHEMA)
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
