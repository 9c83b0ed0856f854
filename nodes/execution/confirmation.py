"""A write runs only as it was shown: to the user and, if it needs one, to an approver."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from cuegraph.nodes.execution.preparation import asking, helper_arguments
from cuegraph.nodes.execution.session import RunEndedError, ToolSession
from cuegraph.nodes.wording.notices import as_text, describe
from cuegraph.nodes.work.inquiries import options_of
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.runtime.text import well_formed
from cuegraph.state.work import Inquiry, Outcome, PendingApproval, Shown
from cuegraph.tools import Context
from cuegraph.tools.fields import Field
from cuegraph.tools.serialization import as_json

_NUMERAL = re.compile(r"-?\d+(\.\d+)?")  # JSON holds a Decimal as text


class ApprovalNeededError(RunEndedError):
    def __init__(self, approval: PendingApproval) -> None:
        super().__init__(Outcome(status="waiting"))
        self.approval = approval


async def require_consent(session: ToolSession, ctx: Context, arguments: dict[str, Any]) -> None:
    """Returns if the write may run now. Otherwise ends the run with a question or an approval."""
    job, declared = session.job, session.tool.declared
    agreed, approved_by = job["agreed"], job["approved_by"]
    asks_user = bool(declared.confirm or job["must_confirm"] or job["untold_twins"] or agreed)
    asks_user |= session.turn.context.confirms_writes
    if not (asks_user or declared.approver):
        return
    available = helper_arguments(session, ctx, arguments)
    shown = await _as_shown(session, available, arguments)
    if agreed:
        shown = _still_holding(agreed, shown, session)
    elif asks_user:
        raise _asking_to_confirm(shown)

    role = declared.approver
    role = await session.call_helper(role, available) if callable(role) else role
    if role and role != approved_by:
        raise ApprovalNeededError(
            PendingApproval(
                id=job["open_approval"] or job["key"],
                role=str(role),
                user=ctx.user,
                prompt=job["prompt"],
                tool=job["tool"],
                arguments=job["request"],
                shown=shown,
            )
        )


def _still_holding(agreed: Shown, shown: Shown, session: ToolSession) -> Shown:
    """What was agreed to, if it is still true and recent. Otherwise the user is asked again."""
    phrases, limits = session.turn.phrases, session.turn.setup.limits
    if shown["text"] != agreed["text"]:
        raise _asking_to_confirm(shown, phrases.changed if agreed["text"] else "")
    then, now = agreed.get("figures", shown["figures"]), shown["figures"]
    changed = {path for path in then.keys() | now.keys() if then.get(path) != now.get(path)}
    # A figure that has changed twice in a row is one such as a timestamp, which always will.
    if changed.difference(agreed.get("changed", ())):
        raise _asking_to_confirm(shown | {"changed": sorted(changed)}, phrases.changed)
    if time.time() - agreed["at"] > limits.confirmation_seconds and not session.job["approved_by"]:
        raise _asking_to_confirm(shown, phrases.expired)
    return shown | {"changed": sorted(changed), "generated": agreed["generated"]}


def _asking_to_confirm(shown: Shown, reason: str = "") -> RunEndedError:
    text = f"{reason} {shown['text']}".lstrip()
    return asking(Inquiry(field=None, text=text, options=[], shown=shown))


async def _as_shown(
    session: ToolSession, available: dict[str, Any], arguments: dict[str, Any]
) -> Shown:
    job, tool = session.job, session.tool
    values = _values(session, arguments)
    generated = {
        name: values[name]
        for name, field in tool.request.fields.items()
        if name not in job["arguments"] and "default" not in field.schema and name in values
        if tool.masked({name: []}) == {name: []}  # a secret is not kept
    }
    if callable(confirm := tool.declared.confirm):
        text, figures = await session.call_helper(confirm, available), {}
        if not (isinstance(text, str) and text.strip()):
            raise ConfigurationError(f"confirm= of tool {tool.name!r} must return the question.")
    else:
        # The dependencies' results are private, but the write's amounts may come from them.
        figures = dict(_figures({name: value for name, (_, value) in job["needs"].items()}))
        worded = {name: _worded(name, value, session) for name, value in values.items()}
        text = session.turn.phrases.confirm.format(request=describe(tool.title, worded))
    return Shown(text=well_formed(text), at=time.time(), figures=figures, generated=generated)


def _values(session: ToolSession, arguments: dict[str, Any]) -> dict[str, Any]:
    """Every value that the write will use, defaults included, with stars for secrets."""
    tool, given = session.tool, session.job["request"]
    whole = arguments.get(tool.request.parameter or "", arguments)
    typed = dict(whole) if isinstance(whole, BaseModel | dict) else {}
    values = {}
    for name, field in tool.open_fields(session.turn.remembered).items():
        value = given.get(name, field.schema.get("default"))
        if name in tool.request.fields and name in typed:
            with suppress(ValueError):  # a validator may have made it into anything
                value = as_json(typed[name])
        if value is not None:
            values[name] = value
    return tool.masked(values)


def _worded(name: str, value: Any, session: ToolSession) -> Any:
    if option := session.chosen.get(name):
        # An id beside its label tells namesakes apart.
        is_an_id = isinstance(option.value, int) and str(option.value) not in option.label
        return f"{option.label} ({option.value})" if is_an_id else option.label
    field: Field = session.tool.call_fields[name]
    no_options = Inquiry(field=name, text="", options=[])
    labels = (
        it.label
        for it in options_of(no_options, field.schema, session.turn.phrases)
        if it.value == value
    )
    return next(labels, as_text(value) if isinstance(value, str) else value)


def _figures(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        yield path, len(value)
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _figures(item, f"{path}/{key}")
    elif type(value) in (int, float) or (isinstance(value, str) and _NUMERAL.fullmatch(value)):
        yield path, str(value)
