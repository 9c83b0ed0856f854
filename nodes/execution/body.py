"""Calling a tool's function, and turning what it returns into an outcome."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import astuple
from typing import Any

from cuegraph.nodes.execution.session import RunEndedError, ToolSession, logger
from cuegraph.runtime.bridge import invoke
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.state.work import Inquiry, Outcome
from cuegraph.tools import Context, Result
from cuegraph.tools.serialization import as_json, survives


async def run_body(session: ToolSession, arguments: dict[str, Any]) -> Outcome:
    tool = session.tool

    async def body(ctx: Context) -> Outcome:
        session.announce()
        named = (
            {**arguments, tool.signature.context: ctx} if tool.signature.context else {**arguments}
        )
        positional = [named.pop(name) for name in tool.signature.positional if name in named]
        returned = await invoke(_noted(tool.declared.function, session), *positional, **named)
        if isinstance(returned, AsyncIterator):
            returned = [item async for item in returned]
        elif isinstance(returned, Iterator):
            returned = await invoke(_noted(list, session), returned)
        if not tool.declared.writes:  # it may have returned early, having seen `ctx.cancelled`
            session.turn.budget.raise_if_cancelled()
        return _outcome(returned, session)

    try:
        return await session.guarded(body, shield=tool.declared.writes)
    except RunEndedError as ended:
        return ended.outcome


def _noted(function: Callable[..., Any], session: ToolSession) -> Callable[..., Any]:
    """A sync function outlives a stop, and an async one may, so the turn must know what runs."""

    def run(*positional: Any, **named: Any) -> Any:
        with session.running():
            return function(*positional, **named)

    async def run_async(*positional: Any, **named: Any) -> Any:
        with session.running():
            return await function(*positional, **named)

    return run_async if inspect.iscoroutinefunction(function) else run


def _outcome(returned: Any, session: ToolSession) -> Outcome:
    result = returned if isinstance(returned, Result) else Result.context(returned)
    outcome = _by_mode(result, session)
    if data := _stored(dict(result.data or {}), session):
        outcome["data"] = data
    return outcome


def _by_mode(result: Result, session: ToolSession) -> Outcome:
    if result.mode == "ask":
        return _asking(result, session)
    mode, value = result.mode, _stored(result.value, session)
    if mode == "answered" or (value is None and session.speaker.text):
        mode, value = "answered", session.speaker.text or None
    if value is None or (mode == "answer" and not value):
        return Outcome(status="empty")
    sources = as_json([astuple(source) for source in result.sources])
    outcome = Outcome(status="ok", mode=mode, value=value, sources=sources)
    if mode in ("context", "guaranteed"):
        session.turn.context.originals[session.job["key"]] = result.value
        if not all(survives(value, it.annotation, result.value) for it in session.tool.needed_by):
            outcome["lossy"] = True
    return outcome


def _stored(value: Any, session: ToolSession) -> Any:
    try:
        return as_json(value)
    except ValueError as error:
        problem = ConfigurationError(
            f"Tool {session.tool.name!r} returned a value that is not JSON ({error}). "
            "Return text, numbers, collections, dataclasses or Pydantic models."
        )
        if not session.tool.declared.writes:
            raise problem from error
        logger.error(problem)  # the write has happened, so it must not be reported as failed
        return None


def _asking(result: Result, session: ToolSession) -> Outcome:
    tool = session.tool
    if result.field not in tool.request.fields:
        raise ConfigurationError(
            f"Tool {tool.name!r} asks for {result.field!r}, which is not one of its fields. "
            f"Add the parameter `{result.field}: ... | None = None` to take the answer."
        )
    if result.field in session.job["exhausted"]:
        return Outcome(status="skipped", reason=session.turn.phrases.no_fit)
    options = [(option.label, option.value) for option in result.options or ()]
    inquiry = Inquiry(field=result.field, text=result.value, options=options, by_tool=True)
    return Outcome(status="asking", inquiry=inquiry)
