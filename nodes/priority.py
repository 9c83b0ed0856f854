"""The `priority_N` nodes, from which a priority group fans out."""

from cuegraph.state.chat import ChatState


async def priority(state: ChatState) -> None:
    """Marks the start of a group. The fan-out is on its edge."""
