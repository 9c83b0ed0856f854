"""The `read_reply` node: what the user's reply to a question means. Code reads it if it can."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from cuegraph.ai import ModelError
from cuegraph.ai.calls import ToolCall
from cuegraph.nodes.route import with_always
from cuegraph.nodes.turn.history import clip, exchanges, for_prompt
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.calls import checked_calls, evidence_for, supported
from cuegraph.nodes.work.inquiries import answer_schema, is_boolean, options_of
from cuegraph.nodes.work.revision import Asker, dropped
from cuegraph.nodes.work.tree import Branch, current_request, forgotten
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import TABLES, Call, ChatState, Task, Update
from cuegraph.understanding import reply_reader
from cuegraph.understanding.check import Evidence
from cuegraph.understanding.replies import Ambiguous, Parsed, parse_reply, split_abandonment


async def read_reply(state: ChatState, turn: LiveTurn) -> Update:
    try:
        turn.setup.limits.check_message(state["reply"])
        update = await _read(state["reply"].strip(), state, turn)
    except (ModelError, LimitExceededError) as error:
        update = {"notice": turn.fail(error)}  # the question stays open
    return {"turn": turn.id, "question": None, "reply": "", **update}


async def _read(reply: str, state: ChatState, turn: LiveTurn) -> Update:
    question, phrases = state["question"], turn.phrases
    assert question is not None
    request = current_request(state, turn.setup.registry)
    asker = Asker.find(question, request, state, turn)
    if asker:
        schema = answer_schema(asker.inquiry, asker.run.tool)
        options = options_of(asker.inquiry, schema, phrases)
        if labelled := [option for option in options if option.label == reply]:
            return await _answer(asker, labelled[0].value)
    if (rest := split_abandonment(reply)) is not None:
        return _drop(request, rest, state, turn)
    if asker is None:
        return _push(_unrouted(reply), state, turn) if _is_question(reply) else {}
    if not reply:
        return asker.retry(phrases.not_understood)
    field = asker.run.tool.request.fields.get(asker.inquiry["field"] or "")
    if field and not field.required and reply.casefold().strip(".。") == phrases.skip:
        return asker.omit()

    # Yes and no have too many spellings to be read as two labels.
    choices = () if is_boolean(schema) and not asker.inquiry["options"] else options
    parse = partial(parse_reply, reply, schema, today=turn.today, locale=turn.setup.locale)
    parsed = parse(options=choices)
    if parsed is None and choices and field and field.schema.get("format"):
        parsed = parse()  # a date or a time, in another form than its label's
    match parsed:
        case Parsed(value):
            return await _answer(asker, value)
        case Ambiguous(readings):
            return asker.retry(phrases.ambiguous.format(readings=phrases.either_or.join(readings)))
    open_question = reply_reader.OpenQuestion(
        asker.called.tool.spec, asker.field, question["text"], asker.called.arguments, choices
    )
    return await _read_by_model(reply, open_question, asker, state, turn)


async def _answer(asker: Asker, value: Any) -> Update:
    if asker.field:
        return await asker.take({asker.field: value}, {})
    if value:
        return asker.confirm()
    started_before_a_crash = asker.run.key in asker.turn.journal.writes
    return asker.end("dropped" if started_before_a_crash else "refused")


async def _read_by_model(
    reply: str, asked: reply_reader.OpenQuestion, asker: Asker, state: ChatState, turn: LiveTurn
) -> Update:
    setup = turn.setup
    runner = setup.ai.with_default_llm()
    history = exchanges(state["messages"], setup.limits.history_turns)
    reading = await reply_reader.read_reply(
        setup.router,
        runner,
        reply,
        asked=asked,
        history=for_prompt(history, runner.context_window),
        today=turn.today,
        locale=setup.locale,
    )
    evidence = await evidence_for(reply, history, turn)
    values, others = _fold_in_dependencies(reading.other, asker, evidence)
    values |= reading.values
    calls = await checked_calls(others, setup.registry.offered, evidence, turn)

    if reading.abandoned:
        update = _drop(asker.request, "", state, turn)
    elif values or reading.unclear:
        update = await asker.take(values, dict.fromkeys(reading.unclear, ""))
    elif reading.confirmed is not None and asker.field is None:
        update = await _answer(asker, reading.confirmed)
    elif calls or _is_question(reply):
        update = {}
    else:
        return asker.retry(turn.phrases.not_understood)
    if calls or not update:
        return _joined(update, _push(await _routed(reply, calls, turn), state, turn))
    return update


def _fold_in_dependencies(
    proposed: Sequence[ToolCall], asker: Asker, evidence: Evidence
) -> tuple[dict[str, Any], list[ToolCall]]:
    """A statement that names one of the request's dependencies corrects it; a question is new."""
    values, others = {}, []
    for call in proposed:
        places = [(run, place) for run, place in asker.places() if run.tool.name == call.name]
        if len(places) == 1 and not _is_question(evidence.message):
            run, place = places[0]
            checked = supported(run.tool, call.arguments, evidence)
            values.update({place.names[name]: value for name, value in checked.values.items()})
        else:
            others.append(call)
    return values, others


def _is_question(reply: str) -> bool:
    """A hesitant "42?" or "yes?" asks nothing."""
    return ("?" in reply or "？" in reply) and not re.fullmatch(r"\W*[a-zA-Z\d.,]*\W*", reply)


def _unrouted(message: str) -> Task:
    return Task(prompt=message, status="unrouted", calls=[], ancestors=[])


async def _routed(message: str, calls: list[Call], turn: LiveTurn) -> Task:
    task = _unrouted(message)
    task["status"], task["calls"] = "routed", await with_always(calls, task, turn)
    return task


def _push(task: Task, state: ChatState, turn: LiveTurn) -> Update:
    """A different request goes first. The open question comes back after it."""
    requests = [*state["requests"], turn.id]
    if len(requests) <= turn.setup.limits.open_requests:
        return {"requests": requests, "tasks": {turn.id: task}}
    oldest = Branch(requests[0], state["tasks"], state["outcomes"], turn.setup.registry)
    turn.voice.say(turn.phrases.displaced.format(request=clip(oldest.task["prompt"], 80)))
    return _joined(forgotten(oldest, state), {"requests": requests[1:], "tasks": {turn.id: task}})


def _joined(first: Update, second: Update) -> Update:
    tables = {name: {**first.get(name, {}), **second.get(name, {})} for name in TABLES}
    return {**first, **second, **tables}


def _drop(request: Branch, rest: str, state: ChatState, turn: LiveTurn) -> Update:
    """Drop the request. What else the user said is a new one, answered after the farewell."""
    if not rest:
        return {"tasks": {request.id: dropped(request)}}
    return {
        "requests": [*state["requests"][:-1], turn.id, request.id],
        "tasks": {request.id: dropped(request), turn.id: _unrouted(rest)},
    }
