"""The chat graph: the one that `Assistant`, a host's graph and Studio all run."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, cast

from langgraph.graph import END, START
from langgraph.runtime import Runtime
from langgraph.types import Command

from cuegraph.graphs.running import ChatBuilder, ChatGraph
from cuegraph.nodes.answer import answer
from cuegraph.nodes.clarify import clarify
from cuegraph.nodes.decide import decide, run_or_skip, run_subtask, skip_subtask
from cuegraph.nodes.names import priority_node, tool_node
from cuegraph.nodes.plan import plan
from cuegraph.nodes.priority import priority
from cuegraph.nodes.read_reply import read_reply
from cuegraph.nodes.route import route
from cuegraph.nodes.run_tool import run_tool
from cuegraph.nodes.staff import staff
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.setup import Setup
from cuegraph.state.chat import ChatState, Update
from cuegraph.state.context import RunContext


def build_chat_graph(setup: Setup) -> ChatGraph:
    """The graph for one assistant's tools, compiled with no checkpointer."""
    graph, registry = ChatBuilder(setup), setup.registry
    groups = [priority_node(level) for level in registry.priorities]

    def add(name: str, node: Node, *destinations: str) -> None:
        """A node with `destinations` chooses among them itself, by its `Command`."""
        graph.add_node(name, _InTurn(node, setup), destinations=destinations or None)

    add("route", route, "plan", "read_reply", "staff")
    add("plan", plan, "route", "decide", *groups, "clarify", "answer")
    add("decide", decide)
    add("clarify", clarify, "read_reply")
    add("read_reply", read_reply)
    add("answer", answer, "plan", END)
    add("staff", staff)
    graph.add_edge(START, "route")
    graph.add_edge("read_reply", "plan")
    graph.add_edge("staff", "plan")

    graph.add_conditional_edges("decide", run_or_skip, ["run_subtask", "skip_subtask"])
    graph.add_node(run_subtask).add_edge("run_subtask", "plan")
    graph.add_node(skip_subtask).add_edge("skip_subtask", "plan")

    for level, group in zip(registry.priorities, groups, strict=True):
        tools = tuple(tool_node(t.name) for t in registry.tools.values() if t.priority == level)
        graph.add_node(group, priority, destinations=tools)
        for tool in tools:
            add(tool, run_tool)
            graph.add_edge(tool, "plan")
    return graph.compile()


Node = Callable[[Any, ActiveTurn], Awaitable[Update | Command[str]]]


class _InTurn:
    """Gives a node its turn, and adds what the node said, ran and spent to the reply."""

    def __init__(self, node: Node, setup: Setup) -> None:
        self._node, self._setup = node, setup

    async def __call__(
        self, state: ChatState, runtime: Runtime[RunContext]
    ) -> Update | Command[str]:
        context = runtime.context
        context.budget.raise_if_cancelled()
        context.turn = state["turn"]["id"] if "turn" in state else ""
        task = cast(asyncio.Task[Any], asyncio.current_task())
        cancels = task.cancelling()
        with context.budget.active():
            turn = ActiveTurn(self._setup, context, state)
            with turn.budget.active():
                result = await self._node(state, turn)
        if task.cancelling() > cancels:  # a tool has swallowed the cancel
            raise asyncio.CancelledError
        if isinstance(result, Command):
            return replace(result, update={"reply": turn.share} | (result.update or {}))
        return Update(reply=turn.share) | result
