"""The `plan` node: code, not the model, decides what happens next."""

from uuid import uuid4

from cuegraph.nodes.turn.history import exchanges
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.agenda import Agenda
from cuegraph.nodes.work.inquiries import answer_schema, as_question, options_of
from cuegraph.nodes.work.jobs import decide_job, route_job, tool_job
from cuegraph.nodes.work.tree import Run, current_request
from cuegraph.state.chat import ChatState, Inquiry, Move, PendingQuestion, Update


async def plan(state: ChatState, turn: LiveTurn) -> Update:
    """Do all that can be done without the user, then ask one question, or else answer."""
    limits = turn.setup.limits
    agenda = Agenda(turn)
    agenda.survey(current_request(state, turn.setup.registry))
    history = exchanges(state["messages"], limits.history_turns)
    batch = slice(limits.parallel_tools)

    if agenda.to_route:
        move = Move(
            to="route", jobs=[route_job(*it, history, turn) for it in agenda.to_route[batch]]
        )
    elif agenda.to_decide:
        move = Move(
            to="decide", jobs=[decide_job(*it, history, turn) for it in agenda.to_decide[batch]]
        )
    elif agenda.to_run:
        move = Move(to="run", jobs=[tool_job(run, history, turn) for run in agenda.to_run[batch]])
    elif agenda.to_ask:
        return _ask(*agenda.to_ask[0], state["notice"], turn)
    else:
        move = Move(to="answer", jobs=[])
    return {"move": move}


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
        "move": Move(to="clarify", jobs=[]),
        "question": question,
        "notice": "",
        "messages": [turn.close()],
    }
