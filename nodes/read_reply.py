"""The `read_reply` node: what the user's reply to a question means."""

from typing import Any

from cuegraph.ai import ModelError
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.consulting import Consultation, available_tools
from cuegraph.nodes.work.approvals import approval_notes, withdrawn_by
from cuegraph.nodes.work.calls import with_always
from cuegraph.nodes.work.editing import Work, new_task
from cuegraph.nodes.work.inquiries import answer_schema, is_boolean, options_of
from cuegraph.nodes.work.proposals import adopt, described
from cuegraph.nodes.work.revision import OpenCall, open_calls
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import LimitExceededError
from cuegraph.state.chat import ChatState, Update
from cuegraph.state.questions import Option
from cuegraph.state.work import PendingQuestion
from cuegraph.understanding.judgements import Agreement
from cuegraph.understanding.looks import look_at_agreement
from cuegraph.understanding.trimming import verbatim
from cuegraph.understanding.whole_reply import Ambiguous, Parsed, read_whole_reply

SKIP = object()


async def read_reply(state: ChatState, turn: ActiveTurn) -> Update:
    """Whatever stays unanswered, `plan` asks again."""
    work, question, reply = Work(turn), state["question"], turn.facts["message"]
    assert question is not None
    # A replay from an earlier checkpoint finds its write on record, and has not heard of it.
    log = turn.context.write_log if question["inquiry"]["field"] is None else None
    record = await log.find(question["run"]) if log and "spent" not in question else None
    found = {record["key"]: record} if record else {}
    turn.state = {**state, "writes": state["writes"] | found}
    try:
        turn.setup.limits.check_message(reply)
        await _read(reply.strip(), question, work, turn)
    except (ModelError, LimitExceededError) as error:
        work.notice = turn.fail(error)
    withdrawn = withdrawn_by(work.tasks.get(turn.facts["id"]))
    return work.update() | Update(question=None, writes={**found}, approvals={**withdrawn})


async def _read(reply: str, question: PendingQuestion, work: Work, turn: ActiveTurn) -> None:
    asked = OpenCall.that_asked(question, work)
    reading = await _without_a_model(reply, question, asked, turn)
    if asked is None:  # a deploy has removed the tool or the field
        if reading is None and reply:
            work.push(new_task(reply))
    elif _led_to_a_write(question, work, turn):
        await _after_a_write(reply, reading, asked, turn)
    elif isinstance(reading, Parsed):
        await _answer(asked, reading.value)
    elif isinstance(reading, Ambiguous):
        readings = turn.phrases.either_or.join(reading.readings)
        asked.retry(turn.phrases.ambiguous.format(readings=readings))
    elif reply:
        await _read_by_model(reply, asked, turn)
    else:
        asked.retry(turn.phrases.not_understood)


async def _without_a_model(
    reply: str, question: PendingQuestion, asked: OpenCall | None, turn: ActiveTurn
) -> Parsed | Ambiguous | None:
    inquiry, phrases = question["inquiry"], turn.phrases
    schema = answer_schema(inquiry, asked.asker.tool) if asked else {"type": "number"}
    options = options_of(inquiry, schema, phrases)
    if not asked:
        options = [Option(label, label) for label in question["options"]]
    words = options if is_boolean(schema) and not inquiry["options"] else []
    if asked and asked.may_skip:
        words = [*words, Option(phrases.skip, SKIP)]
    # Yes, no and skip count as words alone: "1" is no yes.
    typed = reply.casefold().rstrip(".!。！ ")
    if all(option.label.casefold() != typed for option in options if option not in words):
        for word in words:
            if word.label.casefold() == typed:
                return Parsed(word.value)
    choices = [option for option in options if option not in words]
    return await in_thread(read_whole_reply, reply, schema, choices, turn.conventions)


async def _answer(asked: OpenCall, value: Any) -> None:
    if value is SKIP and asked.question and asked.question["inquiry"].get("by_tool"):
        asked.end("dropped")  # the tool would only ask again
    elif value is SKIP:
        asked.leave_out([str(asked.field)])
    elif asked.field:
        await asked.take({asked.field: value})
    elif value:
        asked.confirm()
    else:
        asked.end("refused")


def _led_to_a_write(question: PendingQuestion, work: Work, turn: ActiveTurn) -> bool:
    """Whether an earlier reply to it began a write, in a turn that crashed or was stopped."""
    request, writes = work.requests[-1], turn.untold
    began = question["run"] in writes or any(it.get("request") == request for it in writes.values())
    return began or question.get("spent", False)


async def _after_a_write(
    reply: str, reading: Parsed | Ambiguous | None, asked: OpenCall, turn: ActiveTurn
) -> None:
    """The same reply again goes on to the write's record. Any other finds the request closed."""
    is_resent = any(write.get("message", "").strip() == reply for write in turn.untold.values())
    if asked.field is None and (is_resent or reading == Parsed(True)):
        asked.confirm(recheck=False)
    elif is_resent and isinstance(reading, Parsed):
        await _answer(asked, reading.value)
    elif is_resent:
        await _read_by_model(reply, asked, turn)
    else:
        asked.work.forget(asked.request)
        if reading is None:
            asked.work.push(new_task(reply))


async def _read_by_model(reply: str, asked: OpenCall, turn: ActiveTurn) -> None:
    work, question = asked.work, asked.question
    assert question is not None
    agreement: Agreement = "other"
    if asked.field is None:
        runner = turn.setup.ai.with_default_llm()
        agreement = await look_at_agreement(runner, question["inquiry"]["text"], reply)
        if agreement == "agrees":
            asked.confirm()
            return

    pending = open_calls(work, asked)
    tools = {**await available_tools(turn), asked.tool.name: asked.tool}
    consultation = await Consultation.about(
        turn,
        tools,
        keep=[it.tool.name for it in pending],
        open_requests=described(pending),
        notes=[*approval_notes(turn), _what_was_asked(asked, question, agreement)],
        is_a_reply=True,
        may_withdraw=True,
        may_agree=agreement == "adds",
    )
    proposal = await consultation.step()
    adopted = await adopt(consultation, proposal.calls, [] if proposal.drops else pending)

    # A write needs both judgements, and a reply that changes nothing.
    agrees = proposal.agrees and agreement == "adds" and not (adopted.revised or proposal.drops)
    if proposal.drops:
        work.drop(asked.request)
    elif agrees:
        asked.confirm()
    elif not (adopted.revised or adopted.calls or proposal.text or proposal.declines):
        asked.retry(turn.phrases.not_understood)
    if proposal.text:
        turn.add({"endings": ["content"]})
    if adopted.calls or (proposal.declines and not proposal.text):
        task = new_task(reply) | {"status": "routed", "goes_on": proposal.goes_on}
        task["calls"] = await with_always(adopted.calls, task, turn)
        work.push(task, second=proposal.drops or (agrees and len(pending) == 1))


def _what_was_asked(asked: OpenCall, question: PendingQuestion, agreement: Agreement) -> str:
    if asked.field is None:
        verdict = "" if agreement == "adds" else ", and has not agreed"
        return f"The user was asked to confirm {asked.tool.name}{verdict}."
    options = question["inquiry"]["options"]
    if not options and is_boolean(answer_schema(question["inquiry"], asked.asker.tool)):
        return (
            f"The user was asked if {asked.field} of {asked.tool.name} is true. A yes means true."
        )
    listed = f" The options, as label and value: {verbatim(options)}" if options else ""
    return f"The user was asked for {asked.field} of {asked.tool.name}.{listed}"
