"""The `clarify` node: the graph's only interrupt."""

from dataclasses import asdict
from uuid import uuid4

from langgraph.config import get_config
from langgraph.types import Command, Interrupt, interrupt

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.boundaries import begin_turn
from cuegraph.nodes.work.inquiries import as_question
from cuegraph.state.chat import ChatState
from cuegraph.state.draft import text_of


async def clarify(state: ChatState, turn: ActiveTurn) -> Command[str]:
    """Waits for the user. LangGraph reruns this node on resume, so it does nothing before that."""
    question = state["question"]
    assert question is not None
    asked = asdict(as_question(question))
    # A host gets a subgraph's messages only when it ends, so all that was said goes along.
    if (so_far := text_of(state.get("reply", {}))) and so_far != question["text"]:
        asked["reply"] = so_far
    reply = interrupt(asked)
    if turn.context.question == question["id"]:
        # This very run asked it. So the reply was resent after a crash, for an earlier question.
        return Command(goto="clarify")
    update = await begin_turn(state, turn, str(reply), uuid4().hex)
    turn.facts["interrupt"] = Interrupt.from_ns(
        None, get_config()["configurable"]["checkpoint_ns"]
    ).id
    # As a dict, the message is not echoed to the `messages` stream.
    said = {"role": "user", "content": turn.facts["message"], "id": turn.facts["message_id"]}
    return Command(goto="read_reply", update=update | {"messages": [said]})
