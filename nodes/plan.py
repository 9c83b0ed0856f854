"""The `plan` node: code, not the model, decides what happens next."""

import time
from collections.abc import Sequence
from uuid import uuid4

from langgraph.types import Command, Send

from cuegraph.nodes.names import priority_node
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.boundaries import end_turn
from cuegraph.nodes.wording.news import News
from cuegraph.nodes.work.agenda import Agenda
from cuegraph.nodes.work.inquiries import answer_schema, options_of
from cuegraph.nodes.work.jobs import ToolJob, decide_job, route_job, tool_job
from cuegraph.nodes.work.tree import Branch, Run
from cuegraph.state.chat import ChatState, Update
from cuegraph.state.work import Inquiry, PendingQuestion


async def plan(state: ChatState, turn: ActiveTurn) -> Command[str]:
    """Does all that can be done without the user, says what was found, and only then asks."""
    if not state["requests"]:
        return Command(goto="answer")
    request = Branch(state["requests"][-1], state, turn.setup.registry)
    agenda = Agenda.of(request, turn)
    batch = slice(turn.setup.limits.parallel_tools)

    if request.handover is not None:
        return Command(goto="answer")
    if due := agenda.to_route[batch]:
        return Command(goto=[Send("route", route_job(branch, turn)) for branch in due])
    if pending := agenda.to_decide[batch]:
        return Command(goto=[Send("decide", decide_job(*pair, turn)) for pair in pending])
    if ready := agenda.to_run[batch]:
        return Command(goto=_by_priority(ready, turn))
    may_ask = agenda.to_ask and state["handover"] is None
    if may_ask and not News(request, turn, waiting=True).endings:
        return Command(goto="clarify", update=await _ask(*agenda.to_ask[0], state["notice"], turn))
    return Command(goto="answer")


def _by_priority(runs: Sequence[Run], turn: ActiveTurn) -> list[Send]:
    """One task has one group ready at a time, but its subtasks may each be at another."""
    groups: dict[int, list[ToolJob]] = {}
    for run in runs:
        groups.setdefault(run.tool.priority, []).append(tool_job(run, turn))
    return [Send(priority_node(level), {"jobs": jobs}) for level, jobs in groups.items()]


async def _ask(run: Run, inquiry: Inquiry, notice: str, turn: ActiveTurn) -> Update:
    """Ends the turn with a question. `clarify` then only waits, so resuming repeats nothing."""
    field = inquiry["field"]
    doubting = (p for p in run.places if field and p.names[field] in p.call.get("unclear", ()))
    place = next(doubting, run.places[0])
    if "shown" in inquiry:
        inquiry = inquiry | {"shown": inquiry["shown"] | {"at": time.time()}}
    options = options_of(inquiry, answer_schema(inquiry, run.tool), turn.phrases)
    question = PendingQuestion(
        id=uuid4().hex,
        tool=run.tool.name,
        inquiry=inquiry,
        text=f"{notice} {inquiry['text']}".lstrip(),
        options=[option.label for option in options],
        task=run.branch.id,
        call=place.index,
        call_field=place.names[field] if field else None,
        run=run.key,
    )
    turn.context.question = question["id"]
    if turn.context.before_asking:
        await turn.context.before_asking()
    turn.add({"data": run.outcome.get("data", {}) if run.outcome else {}})
    turn.tell_of_writes()
    turn.say(question["text"])
    return await end_turn(turn, "asking") | Update(question=question)
