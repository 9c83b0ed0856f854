"""How a tool is offered, and whether a call may go ahead: `visible=` and the guards."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

from cuegraph.ai import ToolSpec
from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.work.jobs import idle_job
from cuegraph.runtime.bridge import invoke
from cuegraph.state.stream import Speaker
from cuegraph.tools import Context, GuardedCall, ToolError
from cuegraph.tools.linking import LinkedTool


async def is_visible(tool: LinkedTool, turn: ActiveTurn) -> bool:
    """A `visible=` function that fails hides its tool."""
    visible = tool.declared.visible
    return visible is None or bool(await _outside_a_run(visible, tool, turn))


async def spec_for(tool: LinkedTool, turn: ActiveTurn) -> ToolSpec:
    """The tool as the model sees it in this thread, at this time."""
    spec, details = tool.spec_without(turn.remembered), tool.declared.field_details
    if details is None or not (added := await _outside_a_run(details, tool, turn)):
        return spec
    fields = {name: it | added.get(name, {}) for name, it in spec.parameters["properties"].items()}
    return replace(spec, parameters=spec.parameters | {"properties": fields})


async def _outside_a_run(function: Callable[..., Any], tool: LinkedTool, turn: ActiveTurn) -> Any:
    """What a function of `ctx` returns, or None if it fails."""
    mute = Speaker(turn.context.stream)
    mute.close()
    try:
        return await ToolSession(idle_job(tool, turn), turn, mute).guarded(
            partial(invoke, function)
        )
    except RunEndedError:
        return None


async def admit(session: ToolSession, ctx: Context) -> None:
    """Raises unless the run may go on, however it was reached."""
    declared = session.tool.declared
    if declared.visible and not await invoke(declared.visible, ctx):
        raise ToolError(session.turn.phrases.unavailable)
    await run_guards(
        session, ctx, GuardedCall(declared.name, session.job["request"], declared.writes)
    )


async def run_guards(session: ToolSession, ctx: Context, call: GuardedCall) -> None:
    for guard in session.turn.setup.registry.guards:
        if await invoke(guard, deepcopy(call), ctx) is False:  # it surely did not mean "go ahead"
            raise ToolError(session.turn.phrases.unavailable)
