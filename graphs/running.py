"""What surrounds each run of the chat graph: its context, and its memory inside a host's graph."""

from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from copy import copy
from dataclasses import asdict
from functools import partial
from typing import Any, cast

from langchain_core.messages import AIMessageChunk, HumanMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph._internal._config import ensure_config, patch_configurable
from langgraph._internal._constants import (
    CONFIG_KEY_CHECKPOINTER,
    CONFIG_KEY_RESUMING,
    CONFIG_KEY_RUNTIME,
)
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES, push_message
from langgraph.runtime import get_runtime
from langgraph.store.memory import InMemoryStore

from cuegraph.graphs.drawing import DrawnGraph
from cuegraph.graphs.resuming import LastRun, is_resuming, use_up_resume_value
from cuegraph.nodes.turn.setup import Setup
from cuegraph.runtime.bridge import to_its_end
from cuegraph.runtime.budget import Budget, current_budget
from cuegraph.state.chat import ChatState, Conversation
from cuegraph.state.context import HostContext, RunContext
from cuegraph.state.events import Event, TextDelta
from cuegraph.state.preferences import checked_preferences
from cuegraph.state.store_log import StoreWriteLog
from cuegraph.state.writes import WriteLog

_NO_MESSAGES = RemoveMessage(id=REMOVE_ALL_MESSAGES)


class ChatBuilder(StateGraph[ChatState, Any, Conversation, Conversation]):
    def __init__(self, setup: Setup) -> None:
        super().__init__(
            ChatState, HostContext, input_schema=Conversation, output_schema=Conversation
        )
        self.setup = setup

    def compile(self, *args: Any, **options: Any) -> ChatGraph:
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
        graph = self
        if not isinstance(context, RunContext):  # `Assistant` brings its own, and its own storage
            graph, input, config, context = await self._for_a_host(input, config, context)
        run = super(ChatGraph, graph).astream(input, config, context=context, **options)
        try:
            async with aclosing(cast(Any, run)) as chunks:
                async for chunk in chunks:
                    yield chunk
        finally:  # only now is the reply that tells of them in a checkpoint
            if context.write_log and context.told:
                await to_its_end(context.write_log.mark_told(context.told))

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Any:
        """A host adds our messages after its own. If a question belongs between those, ours win."""
        output = await super().ainvoke(input, config, **options)
        if _is_nested(ensure_config(self.config, config)["configurable"]) and "messages" in output:
            theirs = [getattr(message, "id", None) for message in _messages_of(input)]
            ours = [message.id for message in output["messages"]]
            if all(theirs) and theirs != ours[: len(theirs)] and {*theirs} <= {*ours}:
                output["messages"] = [_NO_MESSAGES, *output["messages"]]
        return output

    async def aclose(self) -> None:
        """Closes the connections to its model and its databases."""
        await self.builder.setup.aclose()

    async def _for_a_host(
        self, given: Any, config: RunnableConfig | None, host_context: Any
    ) -> tuple[ChatGraph, Any, RunnableConfig | None, RunContext]:
        """The graph, input, config and context with which to run from a host's checkpoints."""
        graph, configurable = self, ensure_config(self.config, config)["configurable"]
        context = await self._context_for_host(host_context, configurable)
        saver = configurable.get(CONFIG_KEY_CHECKPOINTER) or self.checkpointer
        is_nested, resumes = _is_nested(configurable), is_resuming(given, configurable)
        if not (isinstance(saver, BaseCheckpointSaver) and (is_nested or resumes)):
            return graph, given, config, context
        if is_nested:
            # A subgraph starts each run empty, unless it has this. At the root it is refused.
            graph = copy(self)
            graph.checkpointer = True
        last = await LastRun.load(saver, configurable)
        if resumes:
            context.question = last.unasked_question
            if is_nested:
                context.before_asking = partial(use_up_resume_value, saver, configurable)
            if (reply := last.new_reply(given, configurable)) is not None:
                given = {"messages": [HumanMessage(reply)]}
                config = patch_configurable(config, {CONFIG_KEY_RESUMING: False})
        elif not last.has_open_question:  # so the host has all our messages, and may trim them
            given = {"messages": [_NO_MESSAGES, *_messages_of(given)]}
        return graph, given, config, context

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


def _is_nested(configurable: dict[str, Any]) -> bool:
    return bool(configurable.get(CONFIG_KEY_CHECKPOINTER) and configurable.get("checkpoint_ns"))


def _attributes(context: Any) -> dict[str, Any]:
    return {name: getattr(context, name, None) for name in HostContext.__annotations__}


def _messages_of(state: Any) -> list[Any]:
    messages = (
        state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", [])
    )
    return messages if isinstance(messages, list) else [messages]
