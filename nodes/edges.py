"""The functions on the chat graph's conditional edges, and the names of the nodes they lead to."""

import re

from langgraph.graph import END
from langgraph.types import Send

from cuegraph.state.chat import ChatState
from cuegraph.tools.registry import Registry

_OWN_NODES = re.compile(
    r"(route|plan|decide|clarify|read_reply|answer|priority_-?\d+|__\w+__|checkpoint_\w+|configurable)(_tool)*"
)


def priority_node(priority: int) -> str:
    return f"priority_{priority}"


def tool_node(tool: str) -> str:
    """A tool's node has its name, unless one of the graph's own nodes does."""
    return f"{tool}_tool" if _OWN_NODES.fullmatch(tool) else tool


async def after_plan(state: ChatState, *, registry: Registry) -> list[Send | str]:
    move = state["move"]
    assert move is not None
    if move["to"] == "run":
        priorities = {registry.tools[job["tool"]].priority for job in move["jobs"]}
        return [priority_node(priority) for priority in sorted(priorities)]
    return [Send(move["to"], job) for job in move["jobs"]] or [move["to"]]


async def fan_out(state: ChatState, *, registry: Registry, priority: int) -> list[Send]:
    jobs = state["move"]["jobs"] if state["move"] else []
    group = [job for job in jobs if registry.tools[job["tool"]].priority == priority]
    return [Send(tool_node(job["tool"]), job) for job in group]


async def after_answer(state: ChatState) -> str:
    """A request that interrupted another one leads back to that one's question."""
    return "plan" if state["requests"] else END
