"""The `decide` node: whether a conditional subtask runs."""

from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.turn.live import LiveTurn
from cuegraph.nodes.work.jobs import DecideJob
from cuegraph.runtime.bridge import invoke
from cuegraph.state.chat import Update
from cuegraph.tools import Context, Subtask


async def decide(job: DecideJob, turn: LiveTurn) -> Update:
    """Ask the parent tool's decider, which sees the results of the subtask's earlier siblings."""
    session = ToolSession(job, turn)
    task = job["subtask"].copy()
    subtask = Subtask(task["prompt"], task.get("forced"), task.get("arguments"), conditional=True)

    async def is_wanted(ctx: Context) -> bool:
        decider = session.tool.declared.decider
        return decider is None or bool(await invoke(decider, subtask, ctx))

    try:
        if await session.guarded(is_wanted):
            task["status"] = "routed" if task["calls"] else "unrouted"
        else:
            task["status"], task["calls"] = "skipped", []
    except RunEndedError as ended:
        task["status"], task["calls"] = "failed", []
        task["reason"] = ended.outcome.get("reason", "")
    finally:
        session.speaker.close()
    return {"tasks": {job["subtask_id"]: task}}
