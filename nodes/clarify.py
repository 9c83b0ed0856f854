"""The `clarify` node: the graph's only interrupt."""

from dataclasses import asdict

from langgraph.types import interrupt

from cuegraph.nodes.work.inquiries import as_question
from cuegraph.state.chat import ChatState, Update


async def clarify(state: ChatState) -> Update:
    """Wait for the user. LangGraph reruns this node on resume, so it does nothing else."""
    assert state["question"] is not None
    reply = str(interrupt(asdict(as_question(state["question"]))))
    # As a dict, the message is not echoed to the `messages` stream.
    return {"reply": reply, "turn": None, "messages": [{"role": "user", "content": reply}]}
