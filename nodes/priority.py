"""The `priority_N` nodes, from which a priority group fans out."""

from typing import TypedDict

from langgraph.types import Command, Send

from cuegraph.nodes.names import tool_node
from cuegraph.nodes.work.jobs import ToolJob


class Group(TypedDict):
    jobs: list[ToolJob]


async def priority(state: Group) -> Command[str]:
    return Command(goto=[Send(tool_node(job["tool"]), job) for job in state["jobs"]])
