"""Whether a tool may be offered, and whether a call may go ahead: `visible=` and the guards."""

from copy import deepcopy

from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.jobs import idle_job
from cuegraph.runtime.bridge import invoke
from cuegraph.state.stream import Speaker
from cuegraph.tools import Context, GuardedCall, ToolError
from cuegraph.tools.linking import LinkedTool


async def is_visible(tool: LinkedTool, turn: ActiveTurn) -> bool:
    """A `visible=` function that fails hides its tool."""
    if (visible := tool.declared.visible) is None:
        return True
    mute = Speaker(turn.context.stream)
    mute.close()
    try:
        session = ToolSession(idle_job(tool, turn), turn, mute)
        return bool(await session.guarded(lambda ctx: invoke(visible, ctx)))
    except RunEndedError:
        return False


async def admit(session: ToolSession, ctx: Context) -> None:
    """Raises unless the run may go on, however it was reached."""
    declared = session.tool.declared
    if declared.visible and not await invoke(declared.visible, ctx):
        raise ToolError(session.turn.phrases.unavailable)
    for guard in session.turn.setup.registry.guards:
        call = GuardedCall(declared.name, deepcopy(session.job["request"]), declared.writes)
        if await invoke(guard, call, ctx) is False:  # it surely did not mean "go ahead"
            raise ToolError(session.turn.phrases.unavailable)
