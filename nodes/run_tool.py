"""The node behind every tool's name."""

from asyncio import CancelledError
from functools import partial

from cuegraph.nodes.execution.admission import admit, run_guards
from cuegraph.nodes.execution.body import run_body
from cuegraph.nodes.execution.confirmation import ApprovalNeededError
from cuegraph.nodes.execution.decomposition import decompose
from cuegraph.nodes.execution.preparation import prepare
from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.execution.writing import find_record, recorded_outcome, run_write
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.jobs import FAILURES, ToolJob
from cuegraph.runtime.errors import TurnCancelledError
from cuegraph.runtime.tracing import add_content, mark_failed, span
from cuegraph.state.chat import Update
from cuegraph.state.work import Outcome, Remembered, Task
from cuegraph.tools import GuardedCall
from cuegraph.tools.documents import SEARCH_DOCUMENTS


async def run_tool(job: ToolJob, turn: ActiveTurn) -> Update:
    """Takes one run as far as it can go: to its end, to a question, or to its subtasks."""
    update = Update()
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": job["tool"]}
    with span(f"execute_tool {job['tool']}", attributes) as traced, turn.speaking() as speaker:
        session = ToolSession(job, turn, speaker)
        subtasks: dict[str, Task] = {}
        try:
            outcome = await _admitted(session, subtasks)
        except ApprovalNeededError as needed:
            outcome, update["approvals"] = needed.outcome, {needed.approval["id"]: needed.approval}
        except RunEndedError as ended:
            outcome = ended.outcome
        except CancelledError, TurnCancelledError:
            turn.context.stream.silence()
            _record_interruption(session)
            raise
        add_content(traced, "gen_ai.tool.call.arguments", session.shown_arguments)
        add_content(traced, "gen_ai.tool.call.result", outcome.get("value"))
        traced.set_attribute("cuegraph.outcome", outcome["status"])
        if outcome["status"] in FAILURES:
            mark_failed(traced, outcome["status"])
    _record(session, outcome)
    return update | _changes(session, outcome) | Update(tasks={**subtasks})


async def _admitted(session: ToolSession, subtasks: dict[str, Task]) -> Outcome:
    """Nobody is asked for a dependency's field if a guard refuses the call that needs it."""
    try:
        outcome = await _advance(session, subtasks)
    except RunEndedError as ended:
        if ended.outcome["status"] != "asking":
            raise
        outcome = ended.outcome
    if outcome["status"] == "asking" and (dependant := session.job["only_for"]):
        await session.guarded(partial(run_guards, session, call=GuardedCall(**dependant)))
    return outcome


async def _advance(session: ToolSession, subtasks: dict[str, Task]) -> Outcome:
    job = session.job
    record = await find_record(session)
    if record and (outcome := recorded_outcome(session, record)):
        return outcome
    if reason := job["skip_because"]:
        return Outcome(status="skipped", reason=reason)

    await session.guarded(partial(admit, session))
    # A write that is tried again may have used up the very option that it chose.
    arguments = await session.guarded(partial(prepare, session, recheck=record is None))
    if job["split_key"]:
        subtasks |= await session.guarded(partial(decompose, session, arguments=arguments))
        return Outcome(status="split", subtasks=list(subtasks))
    if session.tool.declared.writes:
        return await run_write(session, arguments, record)
    return await run_body(session, arguments)


def _changes(session: ToolSession, outcome: Outcome) -> Update:
    job = session.job
    update = Update(memory=outcome.get("memory", session.memory_changes))
    if outcome["status"] == "split":
        return update | Update(outcomes={str(job["split_key"]): outcome})

    outcome = outcome | {"rests_on": sorted(session.prior.read)}
    earlier = job["earlier_outcome"]
    if earlier and "told" in earlier and earlier.get("value") == outcome.get("value"):
        outcome["told"] = True  # it ran again, and found nothing new
    if session.write:
        outcome["write"] = session.write["key"]
        update["writes"] = {session.write["key"]: session.write}
        if job["open_approval"]:  # it was asked for again, and no longer needed one
            update["approvals"] = {job["open_approval"]: None}
    if session.tool.declared.remember and _is_a_value(outcome, session):
        kept = None if "lossy" in outcome else outcome
        update["remembered"] = {job["tool"]: Remembered(arguments=job["request"], outcome=kept)}
    return update | Update(outcomes={job["key"]: outcome})


def _is_a_value(outcome: Outcome, session: ToolSession) -> bool:
    """An answer such as "No such customer." in place of the type that others need is none."""
    if outcome.get("mode") in ("answer", "answered"):
        return all(dependency.takes_text for dependency in session.tool.needed_by)
    return outcome.get("mode") in ("context", "guaranteed")


def _record(session: ToolSession, outcome: Outcome) -> None:
    status = outcome["status"]
    if status == "split" or (status == "asking" and not session.has_started):
        return
    if status == "empty" and session.tool.name == SEARCH_DOCUMENTS:
        return  # every declined turn tries it
    session.record(status, outcome)


def _record_interruption(session: ToolSession) -> None:
    if session.write:
        _record(session, session.write["outcome"] or Outcome(status="unknown"))
    elif session.has_started:
        session.record("cancelled")
