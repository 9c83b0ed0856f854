"""A LangGraph checkpointer that keeps only each thread's latest checkpoint.

LangGraph's own savers keep every one, which grows with the square of a thread's length.
"""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    empty_checkpoint,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.serde.types import INTERRUPT

from cuegraph.threads.database import Database, Sql
from cuegraph.threads.records import encode, reading_stored_data

STAGE = "__cuegraph_stage"  # the key of a run's `Stage` in its `configurable`

_serializer = JsonPlusSerializer()


@dataclass(frozen=True)
class Saved:
    """A checkpoint. A write is a checkpoint's id, a task's id, an index, a channel and a value.

    LangGraph may send a checkpoint's writes before that checkpoint, so later ones wait here too.
    """

    checkpoint: Checkpoint
    metadata: CheckpointMetadata
    parent: str | None = None
    writes: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """A checkpoint with this state, and no node waiting to run."""
        checkpoint = empty_checkpoint()
        checkpoint["channel_values"] = dict(values)
        checkpoint["channel_versions"] = dict.fromkeys(values, 1)
        return cls(checkpoint, {"source": "update", "step": 0, "parents": {}})

    @property
    def pending(self) -> list[tuple[str, str, Any]]:
        own = (write for write in self.writes if write[0] == self.checkpoint["id"])
        return [(task, channel, value) for _, task, _, channel, value in own]

    @property
    def is_interrupted(self) -> bool:
        return any(channel == INTERRUPT for _, channel, _ in self.pending)

    @property
    def values(self) -> dict[str, Any]:
        return self.checkpoint["channel_values"]

    def with_values(self, values: dict[str, Any]) -> Self:
        return replace(self, checkpoint=self.checkpoint | {"channel_values": values})

    def to_bytes(self) -> bytes:
        try:
            checkpoint = _serializer.dumps_typed(self.checkpoint)
        except TypeError:  # MessagePack has no integers beyond 64 bits
            checkpoint = ("json", encode(self.checkpoint))
        return _serializer.dumps_typed(vars(self) | {"checkpoint": checkpoint})[1]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with reading_stored_data():
            fields = _serializer.loads_typed(("msgpack", data))
            return cls(**fields | {"checkpoint": _serializer.loads_typed(fields["checkpoint"])})


_NOTHING_YET = Saved(empty_checkpoint() | {"id": ""}, {})


@dataclass
class Stage:
    """Holds a run's checkpoint in memory, so that it can be committed together with its turn.

    Stored apart from it, a crash could leave a confirmation open that the user never saw.
    """

    saved: Saved | None


class LatestCheckpointSaver(BaseCheckpointSaver[int]):
    """On SQLite or Postgres, and async only. It has no history, so it offers no time travel."""

    def __init__(self, database: Database) -> None:
        super().__init__(serde=_serializer)
        self._database = database

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        place = _place(config)
        if stage := config["configurable"].get(STAGE):
            saved = stage.saved
        else:
            saved = await self._database.transact(lambda sql: _load(sql, *place), durable=False)
        latest = saved.checkpoint["id"] if saved else ""
        is_wanted = latest and get_checkpoint_id(config) in (None, latest)
        return _as_tuple(saved, *place) if saved and is_wanted else None

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        given = config["configurable"] if config else {}
        columns = {"thread": given.get("thread_id"), "namespace": given.get("checkpoint_ns")}
        wanted = {column: str(value) for column, value in columns.items() if value is not None}
        where = "".join(f" AND {column} = ?" for column in wanted)
        select = f"SELECT saved, thread, namespace FROM cuegraph_checkpoints WHERE 1 = 1{where}"
        rows = await self._database.query(select, *wanted.values())
        found = [_as_tuple(Saved.from_bytes(data), *place) for data, *place in rows]
        found.sort(key=lambda it: it.checkpoint["id"], reverse=True)
        newest = get_checkpoint_id(before) if before else None
        for one in [
            it
            for it in found
            if it.checkpoint["id"]
            and (filter or {}).items() <= it.metadata.items()
            and given.get("checkpoint_id") in (None, it.checkpoint["id"])
            and (not newest or it.checkpoint["id"] < newest)
        ][:limit]:
            yield one

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        def put(old: Saved | None) -> Saved:
            writes = [it for it in (old.writes if old else ()) if it[0] >= checkpoint["id"]]
            described = get_checkpoint_metadata(config, metadata)
            return Saved(checkpoint, described, get_checkpoint_id(config), writes)

        await self._change(config, put)
        return _config(*_place(config), checkpoint["id"])

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        def add(saved: Saved | None) -> Saved:
            saved = saved or _NOTHING_YET
            known = {tuple(write[:3]): write[3:] for write in saved.writes}
            for position, (channel, value) in enumerate(writes):
                # An interrupt or an error replaces the task's last. Any other write stays.
                key = (get_checkpoint_id(config), task_id, WRITES_IDX_MAP.get(channel, position))
                if channel in WRITES_IDX_MAP or key not in known:
                    known[key] = [channel, value]
            return replace(saved, writes=[[*key, *rest] for key, rest in known.items()])

        await self._change(config, add)

    async def adelete_thread(self, thread_id: str) -> None:
        delete = "DELETE FROM cuegraph_checkpoints WHERE thread = ?"
        await self._database.transact(lambda sql: sql(delete, str(thread_id)))

    async def _change(
        self, config: RunnableConfig, change: Callable[[Saved | None], Saved]
    ) -> None:
        def in_database(sql: Sql) -> None:
            # This locks the row in Postgres, so that parallel tasks lose none of their writes.
            lock = """INSERT INTO cuegraph_checkpoints VALUES (?, ?, ?)
                ON CONFLICT (thread, namespace) DO UPDATE SET thread = excluded.thread"""
            sql(lock, *place, _NOTHING_YET.to_bytes())
            store_checkpoint(sql, change(_load(sql, *place)), *place)

        place = _place(config)
        if stage := config["configurable"].get(STAGE):
            stage.saved = change(stage.saved)
        else:
            await self._database.transact(in_database)


def stored_checkpoint(sql: Sql, thread: str, namespace: str = "") -> bytes | None:
    select = "SELECT saved FROM cuegraph_checkpoints WHERE thread = ? AND namespace = ?"
    return next((cast(bytes, data) for (data,) in sql(select, thread, namespace)), None)


def store_checkpoint(sql: Sql, saved: Saved, thread: str, namespace: str = "") -> None:
    upsert = """INSERT INTO cuegraph_checkpoints VALUES (?, ?, ?)
        ON CONFLICT (thread, namespace) DO UPDATE SET saved = excluded.saved"""
    sql(upsert, thread, namespace, saved.to_bytes())


def _load(sql: Sql, thread: str, namespace: str) -> Saved | None:
    data = stored_checkpoint(sql, thread, namespace)
    return None if data is None else Saved.from_bytes(data)


def _place(config: RunnableConfig) -> tuple[str, str]:
    given = config["configurable"]
    return str(given["thread_id"]), given.get("checkpoint_ns", "")


def _config(thread: str, namespace: str, checkpoint: str) -> RunnableConfig:
    place = {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}
    return {"configurable": place}


def _as_tuple(saved: Saved, thread: str, namespace: str) -> CheckpointTuple:
    return CheckpointTuple(
        config=_config(thread, namespace, saved.checkpoint["id"]),
        checkpoint=saved.checkpoint,
        metadata=saved.metadata,
        parent_config=_config(thread, namespace, saved.parent) if saved.parent else None,
        pending_writes=saved.pending,
    )
