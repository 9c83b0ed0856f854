"""The last checks before a tool's body: its options, its missing fields and its validation."""

from enum import Enum
from typing import Any

from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.work.inquiries import field_inquiry, is_open, match_option
from cuegraph.state.chat import Inquiry, Outcome
from cuegraph.state.questions import Option
from cuegraph.tools import Context
from cuegraph.tools.fields import Field
from cuegraph.tools.prior import revive
from cuegraph.tools.results import as_options


def asking(inquiry: Inquiry) -> RunEndedError:
    return RunEndedError(Outcome(status="asking", inquiry=inquiry))


async def prepare(session: ToolSession, ctx: Context, *, recheck: bool = True) -> dict[str, Any]:
    """The function's typed arguments, less its context. A question ends the run instead."""
    job, request, phrases = session.job, session.tool.request, session.turn.phrases
    needs = {
        d.parameter: revive(job["needs"][d.parameter], d.annotation)
        if d.parameter in job["needs"]
        else d.default
        for d in session.tool.signature.dependencies
    }
    values = dict(job["arguments"])
    for field in request.fields.values():
        wanted = is_open(field, values, job["unclear"])
        reason = job["unclear"].get(field.name, "")
        options: tuple[Option, ...] = ()
        if field.limits_options and recheck and (wanted or field.name in values):
            options = await _options(field, session, helper_arguments(session, ctx, needs))
            if not wanted and (option := match_option(values[field.name], options)):
                values[field.name] = option.value
            elif not wanted:
                wanted, reason = True, phrases.not_an_option
        if wanted:
            raise asking(field_inquiry(field, phrases, reason, options))

    validated = await request.validate(values, ctx.ai)
    if validated.arguments is not None:
        return {**needs, **validated.arguments}
    name, reason = next(iter(validated.problems.items()))
    if not request.fields:
        raise RunEndedError(Outcome(status="failed", reason=reason))
    field = request.fields[name or list(values or request.fields)[-1]]
    reason = phrases.invalid.format(field=field.label, reason=reason)
    raise asking(field_inquiry(field, phrases, reason))


def helper_arguments(session: ToolSession, ctx: Context, known: dict[str, Any]) -> dict[str, Any]:
    """All that a decomposer or an options function may take: the context, and each typed value."""
    request, given = session.tool.request, session.job["arguments"]
    whole = known.get(request.parameter or "")
    fields = {
        name: getattr(whole, name)
        if hasattr(type(whole), "model_fields")
        else revive(given[name], field.annotation)
        if name in given
        else field.schema.get("default")
        for name, field in request.fields.items()
        if name not in known and name in session.tool.helpers_take
    }
    return {"ctx": ctx, session.tool.signature.context or "ctx": ctx, **fields, **known}


async def _options(
    field: Field, session: ToolSession, available: dict[str, Any]
) -> tuple[Option, ...]:
    choices = field.ask.options if field.ask else None
    if callable(choices) and not isinstance(choices, type(Enum)):
        choices = await session.call_helper(choices, available)
    if options := as_options(choices or ()):
        return options
    reason = session.turn.phrases.no_options.format(field=field.label)
    raise RunEndedError(Outcome(status="skipped", reason=reason))
