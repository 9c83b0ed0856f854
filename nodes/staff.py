"""The `staff` node: a decision on an approval, and the time while a person has the thread."""

from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.editing import Work, new_task
from cuegraph.runtime.errors import ApprovalError
from cuegraph.runtime.text import well_formed
from cuegraph.state.chat import ChatState, Update
from cuegraph.state.context import StaffAction
from cuegraph.state.work import Call, PendingApproval, Task


async def staff(state: ChatState, turn: ActiveTurn) -> Update:
    """With no action, the user has written to the person, and the message only joins the history.

    A question that was open is asked again afterwards, so that an "ok" to staff answers nothing.
    """
    action, work, update = turn.context.staff_action, Work(turn), Update(question=None)
    if action is None:
        return update
    if action["action"] == "post":
        turn.say(well_formed(action.get("text", "")))
    elif action["action"] == "hand_back":
        update["handover"] = None
        turn.say(turn.phrases.handed_back)
    else:
        approval = _open_approval(action, state)
        update["approvals"] = {approval["id"]: None}
        _decide(approval, action, work, turn)
    return work.update() | update


def _decide(approval: PendingApproval, action: StaffAction, work: Work, turn: ActiveTurn) -> None:
    # A write on record was approved by a turn that then crashed, and that decision stands.
    began = any(write.get("request") == approval["id"] for write in turn.untold.values())
    if action["action"] == "approve" or began:
        turn.context.user = approval["user"]  # the write is still theirs
        work.requests.append(approval["id"])
        work.tasks[approval["id"]] = _approved(approval)
        return
    rejected = turn.phrases.rejected.format(tool=turn.setup.registry.title(approval["tool"]))
    turn.say(f"{rejected} {well_formed(action.get('text', ''))}".strip())
    turn.add({"endings": ["declined"]})


def _open_approval(action: StaffAction, state: ChatState) -> PendingApproval:
    approval = state["approvals"].get(action.get("id", ""))
    if approval is None:
        raise ApprovalError("That approval is not open: it is unknown, or was already decided.")
    if not action.get("by"):
        raise ApprovalError("A decision must say whom it is by.")
    if action["action"] == "approve" and action["by"] == approval["user"]:
        raise ApprovalError("Nobody can approve their own request.")
    return approval


def _approved(approval: PendingApproval) -> Task:
    """A new request, so its dependencies and guards run again."""
    call = Call(
        tool=approval["tool"],
        arguments=approval["arguments"],
        role="routed",
        agreed=approval["shown"],
        approved_by=approval["role"],
    )
    return new_task(approval["prompt"]) | {"status": "routed", "calls": [call], "fallen_back": True}
