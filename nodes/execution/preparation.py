"""The last checks before a tool's body: its options, its missing fields and its validation."""

from collections.abc import Mapping
from enum import Enum
from typing import Any

from pydantic import BaseModel

from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.work.inquiries import choose, field_inquiry, invalid_value, is_open, reason_for
from cuegraph.state.questions import Option
from cuegraph.state.work import Inquiry, Outcome
from cuegraph.tools import Context
from cuegraph.tools.fields import Field
from cuegraph.tools.results import as_options
from cuegraph.tools.serialization import as_type
from cuegraph.tools.signature import Dependency, parameter_names


def asking(inquiry: Inquiry) -> RunEndedError:
    return RunEndedError(Outcome(status="asking", inquiry=inquiry))


async def prepare(session: ToolSession, ctx: Context, *, recheck: bool = True) -> dict[str, Any]:
    """The function's typed arguments, less its context. A question ends the run instead."""
    job, request, phrases = session.job, session.tool.request, session.turn.phrases
    needs = {it.parameter: _needed(it, session) for it in session.tool.signature.dependencies}
    values = {**(job["agreed"]["generated"] if job["agreed"] else {}), **job["arguments"]}
    for field in request.fields.values():
        wanted = is_open(field, values, job["unclear"])
        reason = job["unclear"].get(field.name, "")
        options: tuple[Option, ...] = ()
        if field.limits_options and recheck and (wanted or field.name in values):
            options = await _options(field, session, helper_arguments(session, ctx, needs))
            if not wanted and (chosen := choose(values[field.name], options, field)):
                values[field.name], session.chosen[field.name] = chosen.value, chosen
            elif not wanted:
                wanted, reason = True, phrases.not_an_option
        if wanted:
            raise asking(field_inquiry(field, phrases, reason, options))

    validated = await request.validate(values, ctx.ai)
    if validated.arguments is not None:
        return {**needs, **validated.arguments}
    name, problem = next(iter(validated.problems.items()))
    if not request.fields:
        raise RunEndedError(Outcome(status="failed", reason=reason_for(problem, phrases)))
    field = request.fields[name or list(values or request.fields)[-1]]
    raise asking(field_inquiry(field, phrases, invalid_value(field, problem, phrases)))


def helper_arguments(session: ToolSession, ctx: Context, known: dict[str, Any]) -> dict[str, Any]:
    """All that a helper, such as a decomposer, may take: the context, and each typed value."""
    tool = session.tool
    whole = known.get(tool.request.parameter or "")
    fields = {
        name: _typed(field, session.job["arguments"], whole)
        for name, field in tool.request.fields.items()
        if name in tool.helpers_take and name not in known
    }
    return {"ctx": ctx, tool.signature.context or "ctx": ctx, **fields, **known}


def _typed(field: Field, given: Mapping[str, Any], request: Any) -> Any:
    if isinstance(request, BaseModel):
        return getattr(request, field.name)
    if field.name in given:
        return as_type(given[field.name], field.annotation)
    return field.schema.get("default")


def _needed(dependency: Dependency, session: ToolSession) -> Any:
    if dependency.parameter not in session.job["needs"]:
        return dependency.default
    key, value = session.job["needs"][dependency.parameter]
    return as_type(value, dependency.annotation, session.turn.context.originals.get(key))


async def _options(
    field: Field, session: ToolSession, available: dict[str, Any]
) -> tuple[Option, ...]:
    choices, rests_on = field.ask.options if field.ask else None, []
    if callable(choices) and not isinstance(choices, type(Enum)):
        rests_on = [name for name in session.job["arguments"] if name in parameter_names(choices)]
        choices = await session.call_helper(choices, available)
    if options := as_options(choices or ()):
        return options
    phrases = session.turn.phrases
    reason = phrases.no_options.format(field=field.label)
    if others := [name for name in rests_on if name != field.name]:  # another day may have slots
        other = session.tool.request.fields[others[-1]]
        raise asking(field_inquiry(other, phrases, reason[0].upper() + reason[1:]))
    raise RunEndedError(Outcome(status="skipped", reason=reason))
