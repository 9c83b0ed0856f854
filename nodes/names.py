"""The names of the nodes that an assistant's tools add to the chat graph."""

import re

_RESERVED = re.compile(
    r"(route|plan|decide|(run|skip)_subtask|clarify|read_reply|answer|staff|priority_-?\d+"
    r"|__\w+|checkpoint_\w+|configurable)(_tool)*"
)


def priority_node(priority: int) -> str:
    return f"priority_{priority}"


def tool_node(tool: str) -> str:
    """A tool's node has its name, unless the graph or LangGraph needs that name."""
    return f"{tool}_tool" if _RESERVED.fullmatch(tool) else tool
