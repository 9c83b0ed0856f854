"""What surrounds each run of the chat graph: its context, and its memory inside a host's graph."""

from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from copy import copy
from dataclasses import asdict
from functools import partial
from typing import Any, cast

from langchain_core.messages import AIMessageChunk, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph._internal._config import ensure_config
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_RESUMING,
    CONFIG_KEY_RUNTIME,
    NULL_TASK_ID,
    RESUME,
)
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES, push_message
from langgraph.runtime import get_runtime
from langgraph.store.memory import InMemoryStore

from cuegraph.graphs.drawing import DrawnGraph
from cuegraph.nodes.turn.setup import Setup
from cuegraph.runtime.budget import Budget, current_budget
from cuegraph.state.chat import ChatState, Conversation
from cuegraph.state.context import HostContext, RunContext
from cuegraph.state.events import Event, TextDelta
from cuegraph.state.preferences import checked_preferences
from cuegraph.state.store_log import StoreWriteLog
from cuegraph.state.writes import WriteLog


class ChatBuilder(StateGraph[ChatState, Any, Conversation, Conversation]):
    def __init__(self, setup: Setup) -> None:
        super().__init__(
            ChatState, HostContext, input_schema=Conversation, output_schema=Conversation
        )
        self.setup = setup

    def compile(self, *args: Any, **options: Any) -> "ChatGraph":
        options.setdefault("name", "cuegraph")
        graph = super().compile(*args, **options)
        graph.__class__ = ChatGraph  # `compile` offers no choice of class
        limits, groups = self.setup.limits, len(self.setup.registry.priorities)
        # Enough for every task and round to go through every group alone, twice.
        steps = (limits.subtasks + limits.rounds + 100) * (6 * groups + 12)
        return cast(ChatGraph, graph.with_config(recursion_limit=steps))


class ChatGraph(DrawnGraph):
    """Every way of running a graph comes down to `astream`."""

    builder: ChatBuilder

    async def astream(
        self,
        input: Any,
        config: RunnableConfig | None = None,
        *,
        context: Any = None,
        **options: Any,
    ) -> AsyncIterator[Any]:
        graph, configurable = self, ensure_config(self.config, config)["configurable"]
        if not isinstance(context, RunContext):
            context = await self._context_for_host(context, configurable)
        if configurable.get(CONFIG_KEY_CHECKPOINTER) and configurable.get("checkpoint_ns"):
            # A subgraph starts each run empty, unless it has `checkpointer=True`. That is refused
            # at the root, so it is set here. The messages are still the host's to keep or trim.
            graph = copy(self)
            graph.checkpointer = True
            input = _replacing_messages(input)
            if configurable.get(CONFIG_KEY_RESUMING):
                context.before_asking = partial(_use_up_resume_value, configurable)
        run = super(ChatGraph, graph).astream(input, config, context=context, **options)
        async with aclosing(cast(Any, run)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def _context_for_host(self, given: Any, configurable: dict[str, Any]) -> RunContext:
        """From the run's own `context`, or else from that of the graph or tool that it is in."""
        outer = configurable.get(CONFIG_KEY_RUNTIME)
        given = getattr(outer, "context", None) if given is None else given
        is_in_a_tool = current_budget() is not None
        fields = given if isinstance(given, Mapping) else _attributes(given)
        if isinstance(given, RunContext):
            fields = {"user": given.user, **given.preferences}

        def to_langgraph(event: Event) -> None:
            if is_in_a_tool:  # its words are for its caller
                return
            if isinstance(event, TextDelta):
                push_message(AIMessageChunk(content=event.text, id=context.turn), state_key=None)
            get_runtime().stream_writer(asdict(event))

        thread = configurable.get("thread_id")
        context = RunContext(
            budget=Budget(self.builder.setup.limits),
            listener=to_langgraph,
            thread=None if thread is None else str(thread),
            user=fields.get("user"),
            preferences=await checked_preferences(fields),
            staff_action=fields.get("staff_action"),
            write_log=self._write_log(configurable, getattr(outer, "store", None) or self.store),
        )
        return context

    def _write_log(self, configurable: dict[str, Any], store: Any) -> WriteLog | None:
        """A place for the record of writes that lasts as long as the checkpoints do."""
        setup, saver = self.builder.setup, configurable.get(CONFIG_KEY_CHECKPOINTER)
        saver, thread = saver or self.checkpointer, str(configurable.get("thread_id"))
        if not saver:  # nothing can resume
            return StoreWriteLog(InMemoryStore(), thread)
        if setup.write_log:
            return setup.write_log(thread)
        if isinstance(saver, InMemorySaver):
            return StoreWriteLog(store or setup.memory_store, thread)
        is_durable = store is not None and not isinstance(store, InMemoryStore)
        return StoreWriteLog(store, thread) if is_durable else None


async def _use_up_resume_value(configurable: dict[str, Any]) -> None:
    """A host stays at one checkpoint through all our questions, and keeps its last resume value.

    A retry with no input would hand that value to the next question, and so confirm a write.
    """
    root = {"thread_id": configurable["thread_id"], "checkpoint_ns": ""}
    root["checkpoint_id"] = configurable["checkpoint_map"][""]
    saver = configurable[CONFIG_KEY_CHECKPOINTER]
    await saver.aput_writes({"configurable": root}, [(RESUME, None)], NULL_TASK_ID)


def _attributes(context: Any) -> dict[str, Any]:
    return {name: getattr(context, name, None) for name in HostContext.__annotations__}


def _replacing_messages(given: Any) -> Any:
    """A host's state, as input that takes the place of the messages from the last run."""
    messages = (
        given.get("messages") if isinstance(given, dict) else getattr(given, "messages", None)
    )
    if messages is None:
        return given
    listed = messages if isinstance(messages, list) else [messages]
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *listed]}
