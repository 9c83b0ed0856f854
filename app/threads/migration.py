"""Converts conversations that were stored in an earlier format. It runs inside one transaction."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from cuegraph.runtime.errors import StorageError
from cuegraph.state.work import Shown
from cuegraph.threads.database import Sql
from cuegraph.threads.listing import note_mishaps
from cuegraph.threads.records import Turn, encode, timestamp, title_of
from cuegraph.threads.saver import Saved
from cuegraph.tools.serialization import as_json

_DAMAGE = (ValueError, LookupError, TypeError)


def convert_format_1(sql: Sql) -> None:
    """Converts to format 2. A damaged row is left as it is, and blocks no other thread."""
    for thread, checkpoint in sql("SELECT thread, checkpoint FROM cuegraph_threads"):
        times = _convert_turns(sql, thread)
        if checkpoint:
            upsert = "INSERT INTO cuegraph_checkpoints VALUES (?, '', ?)"
            sql(upsert, thread, _checkpoint(checkpoint, max(times.values(), default=0)))
        _convert_forks(sql, thread, times)


def convert_format_2(sql: Sql) -> None:
    """The second step from format 1: it dates each thread, and indexes its mishaps.

    These turns do not say whether a request was given up, so such a one counts as declined.
    """
    sql("UPDATE cuegraph_threads SET created = ?", timestamp(datetime.now(UTC)))
    for (thread,) in sql("SELECT thread FROM cuegraph_threads"):
        for (record,) in sql("SELECT record FROM cuegraph_turns WHERE thread = ?", thread):
            with suppress(StorageError):
                note_mishaps(sql, thread, Turn.from_bytes(record))


def _convert_turns(sql: Sql, thread: str) -> dict[int, float]:
    """Returns when each turn was taken."""
    times = {}
    select = "SELECT number, memory, record FROM cuegraph_turns WHERE thread = ? ORDER BY number"
    for number, memory, record in sql(select, thread):
        with suppress(*_DAMAGE):
            old, turn = _read(memory), _read(record)
            # It is not known which results came from documents, so all count as retrieved.
            found = {"call": "earlier results", "value": old["returned"], "retrieved": True}
            results = [found] if old["returned"].strip() else []
            exchange = {"said": old["said"], "replied": old["replied"], "results": results}
            update = "UPDATE cuegraph_turns SET memory = ? WHERE thread = ? AND number = ?"
            sql(update, encode(exchange), thread, number)

            at = datetime.fromisoformat(turn["at"])
            times[number] = at.timestamp()
            update = """UPDATE cuegraph_threads SET title = COALESCE(title, ?), status = ?, at = ?
                WHERE thread = ?"""
            sql(update, title_of(turn["message"]), turn["reply"]["status"], timestamp(at), thread)
    return times


def _convert_forks(sql: Sql, thread: str, times: dict[int, float]) -> None:
    select = (
        "SELECT number, checkpoint, writes FROM cuegraph_forks WHERE thread = ? ORDER BY number"
    )
    for number, checkpoint, writes in sql(select, thread):
        if checkpoint:
            update = "UPDATE cuegraph_forks SET checkpoint = ? WHERE thread = ? AND number = ?"
            sql(update, _checkpoint(checkpoint, times.get(number, 0)), thread, number)
        with suppress(*_DAMAGE):
            for write in _read(writes) if writes else ():
                upsert = """INSERT INTO cuegraph_writes VALUES (?, ?, ?, 1, ?)
                    ON CONFLICT (thread, key) DO UPDATE SET turn = excluded.turn"""
                sql(upsert, thread, write["key"], encode(write), number)


def _checkpoint(data: bytes, asked_at: float) -> bytes:
    """Format 1's state as a checkpoint. It has no interrupt, so a reply comes as plain input."""
    try:
        state = _read(data)
        inquiry = state["question"]["inquiry"]
        if inquiry["field"] is None:
            inquiry["shown"] = Shown(text=inquiry["text"], at=asked_at, generated={})
        state["outcomes"] = {  # any other confirmation is worded anew
            key: outcome
            for key, outcome in state["outcomes"].items()
            if outcome.get("inquiry", {}).get("field", "") is not None
        }
    except _DAMAGE:
        return data
    return Saved.of(state).to_bytes()


def _read(data: bytes) -> Any:
    """Format 1 could hold half an emoji, which no model takes."""
    return as_json(json.loads(data))
