"""The `plan` node: code, not the model, decides what happens next."""

from collections.abc import Sequence
from uuid import uuid4

from langgraph.types import Command, Send

from cuegraph.nodes.names import priority_node, tool_node
from cuegraph.nodes.turn.history import exchanges
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.agenda import Agenda
from cuegraph.nodes.work.inquiries import answer_schema, as_question, options_of
from cuegraph.nodes.work.jobs import ToolJob, decide_job, route_job, tool_job
from cuegraph.nodes.work.tree import Branch, Run, current_request
from cuegraph.state.chat import ChatState, Exchange, Inquiry, PendingQuestion, Update
from cuegraph.tools.revival import survives


async def plan(state: ChatState, turn: LiveTurn) -> Command[str]:
    """Do all that can be done without the user, then ask one question, or else answer."""
    limits = turn.setup.limits
    request = current_request(state, turn.setup.registry)
    agenda = Agenda(turn)
    agenda.survey(request)
    history = exchanges(state["messages"], limits.history_turns)
    batch = slice(limits.parallel_tools)

    if due := agenda.to_route[batch]:
        return Command(goto=[Send("route", route_job(*it, history, turn)) for it in due])
    if pending := agenda.to_decide[batch]:
        return Command(goto=[Send("decide", decide_job(*it, history, turn)) for it in pending])
    if ready := agenda.to_run[batch]:
        return Command(goto=_by_priority(ready, history, turn))
    if agenda.to_ask:
        update = _ask(*agenda.to_ask[0], state["notice"], turn)
        return Command(goto="clarify", update={**update, "outcomes": _perishable(request, turn)})
    return Command(goto="answer")


def _by_priority(runs: Sequence[Run], history: list[Exchange], turn: LiveTurn) -> list[Send]:
    """One task has one group ready at a time, but its subtasks may each be at another."""
    if len(runs) == 1 and not turn.bare:  # with no picture to follow, a group of one saves a step
        return [Send(tool_node(runs[0].tool.name), tool_job(runs[0], history, turn))]
    groups: dict[int, list[ToolJob]] = {}
    for run in runs:
        groups.setdefault(run.tool.priority, []).append(tool_job(run, history, turn))
    return [Send(priority_node(level), {"jobs": jobs}) for level, jobs in groups.items()]


def _ask(run: Run, inquiry: Inquiry, notice: str, turn: LiveTurn) -> Update:
    """End the turn with a question. `clarify` then only waits, so resuming repeats nothing."""
    field = inquiry["field"]
    doubting = (p for p in run.places if field and p.names[field] in p.call.get("unclear", ()))
    place = next(doubting, run.places[0])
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
    turn.tell_of_writes()
    turn.voice.say(question["text"])
    turn.question = as_question(question)
    turn.status = "failed" if turn.error else "asking"
    return {
        "question": question,
        "notice": "",
        "messages": [turn.close()],
    }


def _perishable(request: Branch, turn: LiveTurn) -> dict[str, None]:
    """Needed results that JSON would change, such as a secret: they are read anew on resume."""
    return {
        needed.key: None
        for run in request.all_runs()
        if not run.finished
        for link in run.tool.links
        if (needed := run.needs[link.dependency.parameter]).key in turn.originals
        and not survives(needed.value, link.dependency.annotation, turn.originals[needed.key])
    }
