"""The chat graph."""

from collections.abc import Awaitable, Callable
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from cuegraph.graphs.drawing import drawing_itself
from cuegraph.nodes.answer import answer
from cuegraph.nodes.begin import begin
from cuegraph.nodes.clarify import clarify
from cuegraph.nodes.decide import decide
from cuegraph.nodes.names import priority_node, tool_node
from cuegraph.nodes.plan import plan
from cuegraph.nodes.priority import priority
from cuegraph.nodes.read_reply import read_reply
from cuegraph.nodes.route import route
from cuegraph.nodes.run_tool import run_tool
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.turn.setup import Setup
from cuegraph.state.chat import ChatState, Checkpoint, Conversation, HostContext

ChatGraph = CompiledStateGraph[ChatState, HostContext, Conversation, Conversation]
TurnGraph = CompiledStateGraph[ChatState, HostContext, Any, Checkpoint]


def build_chat_graph(setup: Setup) -> ChatGraph:
    """The graph for one assistant's tools, compiled with no checkpointer."""
    graph = StateGraph(
        ChatState, HostContext, input_schema=Conversation, output_schema=Conversation
    )
    return drawing_itself(_compiled(graph.add_edge(START, "route"), setup))


def build_turn_graph(setup: Setup) -> TurnGraph:
    """The same graph for `Assistant`, which stores the state itself: it stops at a question."""
    graph = StateGraph(ChatState, HostContext, output_schema=Checkpoint)
    graph.add_node("begin", _InTurn(begin, setup)).add_edge(START, "begin")
    return _compiled(graph, setup, stop=["clarify"])


def _compiled(
    graph: StateGraph[ChatState, HostContext, Any, Any], setup: Setup, stop: list[str] | None = None
) -> CompiledStateGraph[ChatState, HostContext, Any, Any]:
    registry = setup.registry
    groups = [priority_node(level) for level in registry.priorities]

    # A node with `destinations` chooses among them itself: those are the conditional edges.
    from_plan = ("route", "decide", *groups, "clarify", "answer")
    graph.add_node("route", _InTurn(route, setup), input_schema=Conversation)
    graph.add_node("plan", _InTurn(plan, setup), destinations=from_plan)
    graph.add_node("decide", _InTurn(decide, setup))
    graph.add_node("clarify", clarify)
    graph.add_node("read_reply", _InTurn(read_reply, setup))
    graph.add_node("answer", _InTurn(answer, setup), destinations=("plan", END))

    graph.add_edge("route", "plan")
    graph.add_edge("decide", "plan")
    graph.add_edge("clarify", "read_reply")
    graph.add_edge("read_reply", "plan")

    for level, group in zip(registry.priorities, groups, strict=True):
        tools = tuple(tool_node(t.name) for t in registry.tools.values() if t.priority == level)
        graph.add_node(group, priority, destinations=tools)
        for tool in tools:
            graph.add_node(tool, _InTurn(run_tool, setup))
            graph.add_edge(tool, "plan")

    # Enough for every task to go through every group alone, twice.
    steps = (setup.limits.subtasks + 100) * (6 * len(groups) + 12)
    return graph.compile(name="cuegraph", interrupt_before=stop).with_config(recursion_limit=steps)


class _InTurn:
    """Gives a node its turn, and charges all that the node does to the turn's budget."""

    def __init__(self, node: Callable[[Any, LiveTurn], Awaitable[Any]], setup: Setup) -> None:
        self._node, self._setup = node, setup

    async def __call__(self, state: Any) -> Any:
        turn = LiveTurn.of(self._setup, state.get("turn"))
        turn.budget.raise_if_cancelled()
        with turn.active():
            return await self._node(state, turn)
