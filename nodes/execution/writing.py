"""Running a tool that writes: confirmed first, recorded on both sides, and never run twice."""

from typing import Any

from cuegraph.nodes.execution.body import run_body
from cuegraph.nodes.execution.preparation import asking
from cuegraph.nodes.execution.session import ToolSession
from cuegraph.nodes.wording.notices import describe
from cuegraph.state.chat import Inquiry, Outcome
from cuegraph.state.writes import Write


def find_record(session: ToolSession) -> Write | None:
    """The record that a crashed turn left of this very run."""
    job = session.job
    if not session.tool.declared.writes:
        return None
    write = session.turn.journal.find(job["key"], job["tool"], job["request"])
    if write:
        write.told, session.idempotency_key = False, write.key
    return write


def recorded_outcome(session: ToolSession, write: Write) -> Outcome | None:
    """The outcome on record. None means that the write is safe to try again."""
    if write.outcome is None and not session.tool.declared.idempotent:
        return Outcome(status="unknown")
    return write.outcome


async def run_write(
    session: ToolSession, arguments: dict[str, Any], write: Write | None
) -> Outcome:
    job, declared, journal = session.job, session.tool.declared, session.turn.journal
    if write is None:
        if declared.confirm and not job["confirmed"]:
            raise asking(_confirmation(session))
        write = Write(job["key"], job["tool"], job["request"])
        await journal.start(write)

    outcome = await run_body(session, arguments)
    if outcome["status"] == "timed_out" and declared.idempotent:
        outcome = await run_body(session, arguments)
        if outcome["status"] not in ("ok", "empty"):  # the first attempt may still have worked
            return Outcome(status="unknown")
    if outcome["status"] == "timed_out":
        return Outcome(status="unknown")
    if outcome["status"] == "empty":  # it may have returned early, having seen `ctx.cancelled`
        session.turn.budget.raise_if_cancelled()
    if outcome["status"] == "asking":
        await journal.withdraw(write)
    else:
        write.outcome = outcome
        await journal.store(write)
    return outcome


def _confirmation(session: ToolSession) -> Inquiry:
    """Shows every value that the write will use, defaults included."""
    given, phrases = session.job["request"], session.turn.phrases
    values = {
        name: value
        for name, field in session.tool.call_fields.items()
        if (value := given.get(name, field.schema.get("default"))) is not None
    }
    for name, value in values.items():
        if option := session.chosen.get(name):
            # An id beside its label tells namesakes apart.
            is_an_id = isinstance(option.value, int) and str(option.value) not in option.label
            values[name] = f"{option.label} ({option.value})" if is_an_id else option.label
        elif isinstance(value, bool):
            values[name] = phrases.yes if value else phrases.no
    text = phrases.confirm.format(request=describe(session.tool.name, values))
    return Inquiry(field=None, text=text, options=[])
