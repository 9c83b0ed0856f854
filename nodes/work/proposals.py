"""From the calls that the model proposes to new calls, or to changes in those that are open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cuegraph.ai import ToolCall
from cuegraph.nodes.turn.active import ActiveTurn
from cuegraph.nodes.turn.consulting import Consultation
from cuegraph.nodes.work.approvals import withdrawals
from cuegraph.nodes.work.calls import valid_call
from cuegraph.nodes.work.inquiries import answer_schema, options_of
from cuegraph.nodes.work.revision import OpenCall
from cuegraph.nodes.work.tree import Branch
from cuegraph.state.work import Call
from cuegraph.tools.linking import LinkedTool
from cuegraph.tools.serialization import as_json
from cuegraph.understanding.check import Proposed
from cuegraph.understanding.steering import WITHDRAW
from cuegraph.understanding.trimming import verbatim

Values = dict[str, Any]


@dataclass
class Adopted:
    calls: list[Call] = field(default_factory=list)  # the new ones
    revised: bool = False  # whether the model gave an open call any new value, good or bad


def described(pending: Sequence[OpenCall]) -> list[str]:
    return [f"{it.tool.name} {verbatim(it.tool.masked(it.call['arguments']))}" for it in pending]


async def new_calls(consultation: Consultation, proposed: Sequence[ToolCall]) -> list[Call]:
    return (await adopt(consultation, proposed, [])).calls


async def adopt(
    consultation: Consultation, proposed: Sequence[ToolCall], pending: Sequence[OpenCall]
) -> Adopted:
    """Checks every value, revises the `pending` calls, and returns the calls that are new."""
    turn, tools = consultation.turn, consultation.tools
    calls = [
        ToolCall(it.name, as_json(_with_siblings(tools[it.name], it.arguments, proposed)))
        for it in proposed
        if it.name in tools
    ]
    revisions, others = _paired(calls, pending)
    to_check = [_revision(target, values, turn) for target, values in revisions.items()]
    to_check += [_proposed(tools[it.name], it.arguments, turn) for it in others]
    checked = await consultation.check(to_check)

    adopted = Adopted(withdrawals(proposed, turn) if WITHDRAW in consultation.specs else [])
    for (target, values), result in zip(revisions.items(), checked, strict=False):
        if result.unsure:
            target.call["must_confirm"] = True
        if left_out := _left_out(target, values):
            target.leave_out(left_out)
        if result.values or result.unclear:
            await target.take(result.values, result.unclear)
        adopted.revised |= bool(left_out or result.values or result.unclear)
    for other, result in zip(others, checked[len(revisions) :], strict=True):
        call = await valid_call(tools[other.name], result.values, turn, unclear=result.unclear)
        if result.unsure:
            call["must_confirm"] = True
        if call not in adopted.calls:
            adopted.calls.append(call)
    return adopted


def add_round(request: Branch, calls: Sequence[Call], turn: ActiveTurn) -> bool:
    """Adds the calls that repeat no earlier one, and returns whether there were any."""
    earlier = request.task["calls"]
    epoch = sum(
        it.tool.declared.writes and it.status in ("ok", "empty") for it in request.all_runs()
    )
    round_ = 1 + max((call.get("round", 0) for call in earlier), default=0)
    # After a write, a lookup or a refused write may well end otherwise. Any other write stands.
    repeated: list[Mapping[str, Any]] = [
        earlier[index]
        for index, run in request.called.items()
        if earlier[index].get("epoch", 0) == epoch
        or (run.tool.declared.writes and "recoverable" not in (run.outcome or {}))
    ]
    repeated += [
        write
        for write in turn.state["writes"].values()
        if write["key"] in turn.context.written and "recoverable" not in (write["outcome"] or {})
    ]
    same = turn.setup.registry.is_same_call
    new = [call for call in calls if not any(same(call, other) for other in repeated)]
    earlier += [call | {"round": round_, "epoch": epoch} for call in new]
    return bool(new)


def _paired(
    calls: Sequence[ToolCall], pending: Sequence[OpenCall]
) -> tuple[dict[OpenCall, Values], list[ToolCall]]:
    """Gives each open call the proposal that is most like it. The rest are new calls."""
    candidates = [
        (_distance(values, target), position, target, values)
        for position, call in enumerate(calls)
        for target in pending
        if (values := _as_values_of(call, target)) is not None
    ]
    revisions: dict[OpenCall, Values] = {}
    used = set()
    for _, position, target, values in sorted(candidates, key=lambda it: it[:2]):
        if target not in revisions and position not in used:
            revisions[target] = values
            used.add(position)
    return revisions, [call for position, call in enumerate(calls) if position not in used]


def _as_values_of(call: ToolCall, target: OpenCall) -> Values | None:
    """What a proposal would give an open call, or None if it cannot be meant for that one."""
    conflicts = _distance(call.arguments, target)[0]
    if call.name == target.tool.name:
        # Only the user changes a value, and they have not spoken since this request's last step.
        is_current = target.question is None and target.request_id == target.work.requests[-1]
        is_read_now = target.work.turn.state["question"] is not None
        return None if conflicts and is_current and not is_read_now else call.arguments
    if target.field is None or target.asker.tool.name != call.name:
        return None
    place = next(place for run, place in target.places() if run.key == target.asker.key)
    return {place.names[n]: value for n, value in call.arguments.items() if n in place.names}


def _distance(values: Mapping[str, Any], target: OpenCall) -> tuple[int, int]:
    """How many of the call's values these would change, and how many they leave unmentioned."""
    known = target.call["arguments"]
    changed = sum(values.get(name) not in (None, value) for name, value in known.items())
    return changed, len(known.keys() - values.keys())


def _left_out(target: OpenCall, values: Values) -> list[str]:
    """The optional fields that a null removes: the one asked for, or any at a confirmation."""
    if target.question is None:
        return []
    fields = target.tool.call_fields
    removable = [target.field] if target.field else list(target.call["arguments"])
    return [
        name
        for name in removable
        if values.get(name, ...) is None and name in fields and not fields[name].required
    ]


def _proposed(tool: LinkedTool, values: Values, turn: ActiveTurn) -> Proposed:
    declared = tool.declared
    unconfirmed = declared.writes and not declared.confirm
    return Proposed(tool.name, tool.open_fields(turn.remembered), values, unconfirmed=unconfirmed)


def _revision(target: OpenCall, values: Values, turn: ActiveTurn) -> Proposed:
    offered = {}
    if target.question and target.field:
        inquiry = target.question["inquiry"]
        options = options_of(inquiry, answer_schema(inquiry, target.asker.tool), turn.phrases)
        offered[target.field] = [it for option in options for it in (option.value, option.label)]
    proposed = _proposed(target.tool, values, turn)
    return replace(proposed, known=target.call["arguments"], offered=offered)


def _with_siblings(
    tool: LinkedTool, arguments: Mapping[str, Any], proposed: Sequence[ToolCall]
) -> Values:
    """A model may give a dependency's arguments in a call to it. Just one such call is no guess."""
    filled = dict(arguments)
    for link in tool.links:
        if any(filled.get(name) is not None for name in link.names.values()):
            continue
        siblings = [other.arguments for other in proposed if other.name == link.tool.name]
        if len(siblings) <= 1:
            inherited = _with_siblings(link.tool, siblings[0] if siblings else {}, proposed)
            filled.update(
                {to: inherited[name] for name, to in link.names.items() if name in inherited}
            )
    return filled
