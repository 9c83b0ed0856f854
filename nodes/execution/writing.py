"""Running a write: on record before its effect, never twice, and to its end."""

import asyncio
from functools import partial
from typing import Any

from cuegraph.nodes.execution.body import run_body
from cuegraph.nodes.execution.confirmation import require_consent
from cuegraph.nodes.execution.session import ToolSession, logger
from cuegraph.runtime.bridge import to_its_end
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.state.work import Outcome
from cuegraph.state.writes import Write, WriteLog

NOWHERE_TO_RECORD = (
    "this graph's checkpoints outlive the process, so a crash could repeat a write. Give it a "
    "place for their records: build_graph(data=...) or database=, or compile the host graph "
    "with a durable store=."
)


async def find_record(session: ToolSession) -> Write | None:
    """The record that an earlier turn left of this very run."""
    job, log = session.job, session.turn.context.write_log
    if log is None or not session.tool.declared.writes:
        return None
    # A message that is resent after a crash makes the same write under a new key.
    message = job["turn"]["message"]
    resent = (it for it in job["untold_twins"] if it.get("message", message) == message)
    record = await log.find(job["key"])
    if record is None and not job["agreed"]:
        record = next(resent, None)
    if record:
        _adopt(session, record)
    return record


def recorded_outcome(session: ToolSession, write: Write) -> Outcome | None:
    """The outcome on record. None means that the write is safe to try again."""
    if write["outcome"] is None and not session.tool.declared.idempotent:
        return Outcome(status="unknown")
    return write["outcome"]


async def run_write(
    session: ToolSession, arguments: dict[str, Any], record: Write | None
) -> Outcome:
    context = session.turn.context
    if context.write_log is None:
        logger.error("Tool %r was refused: %s", session.tool.name, NOWHERE_TO_RECORD)
        session.turn.fail(ConfigurationError(f"A write was refused: {NOWHERE_TO_RECORD}"))
        return Outcome(status="failed", reason=NOWHERE_TO_RECORD)
    if record is None:
        await session.guarded(partial(require_consent, session, arguments=arguments))

    session.turn.budget.raise_if_cancelled()
    writing = asyncio.ensure_future(_write(session, arguments, record, context.write_log))
    context.writing.add(writing)
    writing.add_done_callback(context.writing.discard)
    try:
        return await asyncio.shield(writing)
    except asyncio.CancelledError:
        session.turn.budget.cancel()  # the write sees this as `ctx.cancelled`
        await to_its_end(writing)
        raise


async def _write(
    session: ToolSession, arguments: dict[str, Any], write: Write | None, log: WriteLog
) -> Outcome:
    job, idempotent = session.job, session.tool.declared.idempotent
    if write is None:
        write = Write(
            key=job["key"],
            tool=job["tool"],
            arguments=job["request"],
            outcome=None,
            message=job["turn"]["message"],
            request=job["request_id"],
        )
        rival = await log.claim(write)
        _adopt(session, write := rival or write)
        if rival:  # another run of the thread is at the same point
            return write["outcome"] or Outcome(status="unknown")

    outcome = await run_body(session, arguments)
    if outcome["status"] == "timed_out" and idempotent:
        outcome = await run_body(session, arguments)
        if outcome["status"] not in ("ok", "empty"):  # the first attempt may still have worked
            return Outcome(status="unknown")
    # One that saw a cancel and returned nothing may have stopped halfway.
    if outcome["status"] == "timed_out" or (outcome["status"] == "empty" and session.saw_cancel):
        return Outcome(status="unknown")
    if outcome["status"] == "asking":
        del session.turn.context.written[write["key"]]
        session.write = None
        await log.withdraw(write["key"])
    else:
        write["outcome"] = outcome = outcome | {"memory": session.memory_changes}
        await log.finish(write)
    return outcome


def _adopt(session: ToolSession, write: Write) -> None:
    session.idempotency_key = write["key"]
    session.write = session.turn.context.written[write["key"]] = write
