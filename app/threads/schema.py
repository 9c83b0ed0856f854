"""The conversations' tables, and the version of their format."""

from cuegraph.runtime.errors import StorageError
from cuegraph.threads.database import Sql
from cuegraph.threads.migration import convert_format_1, convert_format_2

FORMAT_VERSION = 3

_FORMAT_1 = (
    "CREATE TABLE cuegraph_threads (thread TEXT PRIMARY KEY, owner TEXT, checkpoint {blob})",
    # `memory` is the short form of a turn that later turns read; `record` is all of it.
    """CREATE TABLE cuegraph_turns (
        thread TEXT NOT NULL, number INTEGER NOT NULL, memory {blob} NOT NULL,
        record {blob} NOT NULL, PRIMARY KEY (thread, number))""",
    # The queue: a thread's lowest ticket is the turn that runs. `holder` names a process.
    """CREATE TABLE cuegraph_tickets (
        ticket {serial}, thread TEXT NOT NULL, holder TEXT NOT NULL,
        cancelled INTEGER NOT NULL DEFAULT 0, UNIQUE (thread, ticket))""",
    """CREATE TABLE cuegraph_writes (
        thread TEXT NOT NULL, key TEXT NOT NULL, record {blob} NOT NULL,
        told INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (thread, key))""",
    # The turns of chats whose client keeps the transcript, and how a request finds them.
    """CREATE TABLE cuegraph_forks (
        id {serial}, thread TEXT NOT NULL, number INTEGER NOT NULL, address TEXT NOT NULL,
        mark TEXT UNIQUE, checkpoint {blob}, writes {blob},
        UNIQUE (thread, number), UNIQUE (address, id))""",
    "INSERT INTO cuegraph_format VALUES (1)",
)
_ADDED_IN_2 = (
    """CREATE TABLE cuegraph_checkpoints (
        thread TEXT NOT NULL, namespace TEXT NOT NULL, saved {blob} NOT NULL,
        PRIMARY KEY (thread, namespace))""",
    # An index of the open approvals. Each thread's checkpoint holds its own.
    """CREATE TABLE cuegraph_approvals (
        id TEXT PRIMARY KEY, thread TEXT NOT NULL, role TEXT NOT NULL, at TEXT NOT NULL,
        record {blob} NOT NULL, UNIQUE (role, at, id), UNIQUE (at, id), UNIQUE (thread, id))""",
    "ALTER TABLE cuegraph_threads ADD title TEXT",
    "ALTER TABLE cuegraph_threads ADD status TEXT",
    "ALTER TABLE cuegraph_threads ADD at TEXT",
    "ALTER TABLE cuegraph_threads ADD handover {blob}",
    "CREATE INDEX cuegraph_threads_by_time ON cuegraph_threads (at, thread)",
    "CREATE INDEX cuegraph_threads_by_owner ON cuegraph_threads (owner, at, thread)",
    "CREATE INDEX cuegraph_threads_by_status ON cuegraph_threads (status, at, thread)",
    "ALTER TABLE cuegraph_writes ADD turn INTEGER NOT NULL DEFAULT 0",
)
_DROPPED_IN_2 = (
    "ALTER TABLE cuegraph_threads DROP checkpoint",
    "ALTER TABLE cuegraph_forks DROP writes",
    "UPDATE cuegraph_format SET version = 2",
)
_ADDED_IN_3 = (
    # Idempotency keys and their requests, as digests. `number` is the turn that has answered one.
    """CREATE TABLE cuegraph_keys (
        key TEXT PRIMARY KEY, request TEXT NOT NULL, thread TEXT NOT NULL, number INTEGER,
        UNIQUE (thread, key))""",
    "ALTER TABLE cuegraph_writes ADD request_key TEXT",
    "ALTER TABLE cuegraph_tickets ADD message {blob}",
    "ALTER TABLE cuegraph_threads ADD created TEXT",
    # What staff look for: the threads in which some turn failed, was declined or was given up.
    """CREATE TABLE cuegraph_mishaps (
        kind TEXT NOT NULL, thread TEXT NOT NULL, PRIMARY KEY (kind, thread),
        UNIQUE (thread, kind))""",
    """CREATE INDEX cuegraph_threads_handed_over ON cuegraph_threads (at, thread)
        WHERE handover IS NOT NULL""",
    "CREATE TABLE cuegraph_probe (filler {blob})",  # a health check writes here
    "UPDATE cuegraph_format SET version = 3",
)


def create_tables(sql: Sql, *, where: str, blob: str, serial: str) -> None:
    """Brings a store to today's format. A new one takes the same steps as an old one."""

    def run(statements: tuple[str, ...]) -> None:
        for statement in statements:
            sql(statement.format(blob=blob, serial=serial))

    sql("CREATE TABLE IF NOT EXISTS cuegraph_format (version INTEGER NOT NULL)")
    [(version,)] = sql("SELECT version FROM cuegraph_format") or [(0,)]
    if version > FORMAT_VERSION:
        raise StorageError(
            f"The conversations in {where} are in format {version}, and this cuegraph reads "
            f"format {FORMAT_VERSION}. Upgrade cuegraph."
        )
    if version < 1:
        run(_FORMAT_1)
    if version < 2:
        run(_ADDED_IN_2)
        convert_format_1(sql)
        run(_DROPPED_IN_2)
    if version < 3:
        run(_ADDED_IN_3)
        convert_format_2(sql)
