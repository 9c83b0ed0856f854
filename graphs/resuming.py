"""Resuming in a host's graph, where LangGraph alone may give the wrong question a reply.

It matches a resume value to whichever interrupt comes next, and keeps that value after a crash.
"""

from dataclasses import dataclass
from typing import Any, Self

from langgraph._internal._config import recast_checkpoint_ns
from langgraph._internal._constants import (
    CONFIG_KEY_RESUME_MAP,
    CONFIG_KEY_RESUMING,
    CONFIG_KEY_SCRATCHPAD,
    INTERRUPT,
    NULL_TASK_ID,
    RESUME,
)
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command

Configurable = dict[str, Any]


@dataclass(frozen=True)
class LastRun:
    """How the thread's last run of this graph ended."""

    values: dict[str, Any]
    pending: list[tuple[str, str, Any]]  # a task's id, a channel and a value

    @classmethod
    async def load(cls, saver: BaseCheckpointSaver[Any], configurable: Configurable) -> Self:
        namespace = recast_checkpoint_ns(configurable.get("checkpoint_ns", ""))
        place = {"thread_id": configurable.get("thread_id"), "checkpoint_ns": namespace}
        saved = await saver.aget_tuple({"configurable": place})
        return (
            cls(saved.checkpoint["channel_values"], saved.pending_writes or [])
            if saved
            else cls({}, [])
        )

    @property
    def has_open_question(self) -> bool:
        return bool((self.values.get("before") or self.values).get("question"))

    @property
    def unasked_question(self) -> str | None:
        """The id of a question that was stored just before a crash, and never put to the user."""
        question = None if self.values.get("before") else self.values.get("question")
        return question["id"] if question and not self._pending(INTERRUPT) else None

    def new_reply(self, given: Any, configurable: Configurable) -> str | None:
        """The resume value, if it takes the place of a reply whose turn was cut short.

        LangGraph would drop it and go on with the old one: "yes", Stop and "no" would write.
        """
        if not self.has_open_question:
            return None
        if self.values.get("before"):
            old, asked_by = self.values["turn"]["message"], self.values["turn"].get("interrupt")
        elif (kept := self._pending(RESUME)) and (waiting := self._pending(INTERRUPT)):
            old, asked_by = (
                kept[-1][0] if isinstance(kept[-1], list) else kept[-1],
                waiting[-1][0].id,
            )
        else:
            return None
        value = _resume_value(given, configurable)
        value = value.get(asked_by) if isinstance(value, dict) else value
        return None if value is None or str(value) == str(old) else str(value)

    def _pending(self, channel: str) -> list[Any]:
        return [value for _, written, value in self.pending if written == channel]


def is_resuming(given: Any, configurable: Configurable) -> bool:
    return bool(configurable.get(CONFIG_KEY_RESUMING, given is None or isinstance(given, Command)))


async def use_up_resume_value(saver: BaseCheckpointSaver[Any], configurable: Configurable) -> None:
    """A host stays at one checkpoint through all our questions, and keeps its last resume value.

    A retry with no input would hand that value to the next question, and so confirm a write.
    """
    root = {"thread_id": configurable["thread_id"], "checkpoint_ns": ""}
    root["checkpoint_id"] = configurable["checkpoint_map"][""]
    await saver.aput_writes({"configurable": root}, [(RESUME, None)], NULL_TASK_ID)


def _resume_value(given: Any, configurable: Configurable) -> Any:
    """A reply, or replies by the id of their interrupt. A subgraph gets them through its config."""
    if isinstance(given, Command):
        return given.resume
    scratchpad = configurable.get(CONFIG_KEY_SCRATCHPAD)
    by_id = configurable.get(CONFIG_KEY_RESUME_MAP)
    return by_id or (scratchpad.get_null_resume(False) if scratchpad else None)
