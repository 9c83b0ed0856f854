"""The node behind every tool's name."""

from asyncio import CancelledError
from functools import partial

from cuegraph.nodes.execution.body import run_body
from cuegraph.nodes.execution.decomposition import decompose
from cuegraph.nodes.execution.preparation import prepare
from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.execution.writing import find_record, recorded_outcome, run_write
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.jobs import FAILURES, ToolJob
from cuegraph.runtime.errors import TurnCancelledError
from cuegraph.runtime.tracing import add_content, mark_failed, span
from cuegraph.state.chat import Outcome, Update
from cuegraph.tools.documents import SEARCH_DOCUMENTS


async def run_tool(job: ToolJob, turn: LiveTurn) -> Update:
    """Take one run as far as it can go: to its end, to a question, or to its subtasks."""
    session = ToolSession(job, turn)
    update: Update = {"outcomes": {}}
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": job["tool"]}
    with span(f"execute_tool {job['tool']}", attributes) as traced:
        try:
            outcome = await _advance(session, update)
        except RunEndedError as ended:
            outcome = ended.outcome
        except (CancelledError, TurnCancelledError):
            turn.voice.hush()
            _record_interruption(session)
            raise
        finally:
            session.speaker.close()
        add_content(traced, "gen_ai.tool.call.arguments", job["arguments"])
        add_content(traced, "gen_ai.tool.call.result", outcome and outcome.get("value"))
        traced.set_attribute("cuegraph.outcome", outcome["status"] if outcome else "split")
        if outcome and outcome["status"] in FAILURES:
            mark_failed(traced, outcome["status"])
    if outcome:
        update["outcomes"][job["key"]] = {**outcome, "rests_on": sorted(session.prior.read)}
        _record(session, outcome)
    return update


async def _advance(session: ToolSession, update: Update) -> Outcome | None:
    job = session.job
    if reason := job["skip_because"]:
        return Outcome(status="skipped", reason=reason)
    write = find_record(session)
    if write and (outcome := recorded_outcome(session, write)):
        return outcome

    # A write that is tried again may have used up the very option that it chose.
    arguments = await session.guarded(partial(prepare, session, recheck=write is None))
    if split_key := job["split_key"]:
        update["tasks"] = await session.guarded(partial(decompose, session, arguments=arguments))
        update["outcomes"][split_key] = Outcome(status="split", subtasks=list(update["tasks"]))
        if update["tasks"]:
            return None
    if session.tool.declared.writes:
        return await run_write(session, arguments, write)
    return await run_body(session, arguments)


def _record(session: ToolSession, outcome: Outcome) -> None:
    status = outcome["status"]
    if status == "split" or (status == "asking" and not session.announced):
        return
    if status == "empty" and session.tool.name == SEARCH_DOCUMENTS:
        return  # every declined turn tries it
    session.record(status, outcome.get("reason"))


def _record_interruption(session: ToolSession) -> None:
    if write := session.turn.journal.writes.get(session.job["key"]):
        if write.outcome:
            _record(session, write.outcome)
        else:
            session.record("unknown")
    elif session.announced:
        session.record("cancelled")
