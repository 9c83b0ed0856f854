"""A thread's open approvals as the model sees them, and takes them back for the user."""

from collections.abc import Sequence

from cuegraph.ai import ToolCall
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.state.work import Call, Task
from cuegraph.understanding.steering import WITHDRAW


def approval_notes(turn: ActiveTurn) -> list[str]:
    numbered = enumerate(turn.state["approvals"].values(), 1)
    return [f"Request {n} still waits for approval: {it['shown']['text']}" for n, it in numbered]


def withdrawals(proposed: Sequence[ToolCall], turn: ActiveTurn) -> list[Call]:
    """A dropped call for each approval that the model names. An only one needs no number."""
    approvals = list(turn.state["approvals"].values())
    numbers = [str(it.arguments.get("number")) for it in proposed if it.name == WITHDRAW.name]
    return [
        Call(tool=it["tool"], arguments={}, role="routed", ended="dropped", withdraws=it["id"])
        for number, it in enumerate(approvals, 1)
        if str(number) in numbers or (numbers and len(approvals) == 1)
    ]


def withdrawn_by(task: Task | None) -> dict[str, None]:
    """The change to the state's `approvals`."""
    calls = task["calls"] if task else []
    return {call["withdraws"]: None for call in calls if "withdraws" in call}
