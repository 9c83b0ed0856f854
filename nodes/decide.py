"""The `decide` node, and the conditional edge by which a subtask then runs or is skipped."""

from typing import Annotated, TypedDict

from langgraph.types import Send

from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.jobs import DecideJob
from cuegraph.runtime.bridge import invoke
from cuegraph.state.chat import Update, Verdict, latest
from cuegraph.tools import Context, Subtask


async def decide(job: DecideJob, turn: ActiveTurn) -> Update:
    """Asks the parent tool's decider, which sees the results of the subtask's earlier siblings."""
    task = job["subtask"]
    subtask = Subtask(task["prompt"], task.get("forced"), task.get("arguments"), conditional=True)
    verdict = Verdict(subtask_id=job["subtask_id"], subtask=task, runs=False, failure=None)

    async def is_wanted(ctx: Context) -> bool:
        decider = session.tool.declared.decider
        return decider is None or bool(await invoke(decider, subtask, ctx))

    with turn.speaking() as speaker:
        session = ToolSession(job, turn, speaker)
        try:
            verdict["runs"] = await session.guarded(is_wanted)
        except RunEndedError as ended:
            verdict["failure"] = ended.outcome.get("reason", "")
    return Update(verdict=verdict, memory=session.memory_changes)


class Decided(TypedDict):
    verdict: Annotated[Verdict | None, latest]


def run_or_skip(state: Decided) -> Send:
    """An edge sees its own node's update, so parallel decisions do not mix."""
    verdict = state["verdict"]
    assert verdict is not None
    return Send("run_subtask" if verdict["runs"] else "skip_subtask", verdict)


async def run_subtask(state: Verdict) -> Update:
    task = state["subtask"].copy()
    task["status"] = "routed" if task["calls"] else "unrouted"
    return Update(tasks={state["subtask_id"]: task}, verdict=None)


async def skip_subtask(state: Verdict) -> Update:
    task = state["subtask"] | {"status": "skipped", "calls": []}
    if state["failure"] is not None:
        task["status"], task["reason"] = "failed", state["failure"]
    return Update(tasks={state["subtask_id"]: task}, verdict=None)
