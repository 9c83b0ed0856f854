"""The LangGraph checkpointer behind `Assistant`.

A thread needs a checkpoint only while a question is open, and then only the latest, without the
messages, which the transcript has. So the graph saves into memory, and the turn stores that one
checkpoint as JSON in the same transaction as its transcript.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)


@dataclass
class Slot:
    """One run's latest checkpoint."""

    config: RunnableConfig
    latest: dict[str, Any] | None
    messages: list[AnyMessage]


class TurnCheckpointer(BaseCheckpointSaver[int]):
    def __init__(self) -> None:
        super().__init__()
        self._slots: dict[str, Slot] = {}

    @contextmanager
    def slot(
        self, run: str, stored: dict[str, Any] | None, messages: list[AnyMessage]
    ) -> Iterator[Slot]:
        slot = self._slots[run] = Slot({"configurable": {"thread_id": run}}, stored, messages)
        try:
            yield slot
        finally:
            del self._slots[run]

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        slot = self._slot_of(config)
        if slot is None or slot.latest is None:
            return None
        stored = slot.latest["checkpoint"]
        values = {**stored["channel_values"], "messages": slot.messages}
        checkpoint = cast(Checkpoint, {**stored, "channel_values": values})
        return CheckpointTuple(
            _at(config, checkpoint), checkpoint, slot.latest["metadata"], None, []
        )

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        if slot := self._slot_of(config):
            values = {k: v for k, v in checkpoint["channel_values"].items() if k != "messages"}
            slot.latest = {
                "checkpoint": {**checkpoint, "channel_values": values},
                "metadata": metadata,
            }
        return _at(config, checkpoint)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        """The only write pending at a pause is the question, which is in the state too."""

    def _slot_of(self, config: RunnableConfig) -> Slot | None:
        """None for a graph that a tool runs, which inherits this checkpointer but never pauses."""
        address = config["configurable"]
        return None if address.get("checkpoint_ns") else self._slots.get(address["thread_id"])

    # A sync tool may run a graph of its own, synchronously.
    def get_tuple(self, config: RunnableConfig) -> None: ...
    def put_writes(self, *args: Any, **kwargs: Any) -> None: ...
    def put(
        self, config: RunnableConfig, checkpoint: Checkpoint, *_: Any, **__: Any
    ) -> RunnableConfig:
        return _at(config, checkpoint)


def _at(config: RunnableConfig, checkpoint: Checkpoint) -> RunnableConfig:
    address = config["configurable"]
    return {
        "configurable": {
            "thread_id": address["thread_id"],
            "checkpoint_ns": address.get("checkpoint_ns", ""),
            "checkpoint_id": checkpoint["id"],
        }
    }
