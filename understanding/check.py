"""The check on the model's values. Each is used as it is, or else asked about."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cuegraph.ai.calls import JsonSchema
from cuegraph.runtime.bridge import in_thread
from cuegraph.state.draft import Found, evidence_in
from cuegraph.tools.fields import Field
from cuegraph.understanding.evidence import Doubt, Evidence, alternatives
from cuegraph.understanding.judgements import Claim, Judgement
from cuegraph.understanding.prompt import Situation

Look = Callable[[Situation, Sequence[Claim]], Awaitable[list[Judgement]]]


@dataclass(frozen=True)
class Proposed:
    """New values for one call."""

    tool: str
    fields: Mapping[str, Field]
    values: Mapping[str, Any]
    known: Mapping[str, Any] = field(default_factory=dict)  # the values that the call has already
    offered: Mapping[str, list[Any]] = field(default_factory=dict)  # the options shown, by field
    unconfirmed: bool = False  # it writes, and the user will not be asked first


@dataclass
class Checked:
    values: dict[str, Any]
    unclear: list[str] = field(default_factory=list)  # the fields to ask about
    unsure: bool = False  # the second look doubted the unconfirmed write as a whole

    def refuse(self, name: str, *, ask: bool = True) -> None:
        del self.values[name]
        self.unclear += [name] if ask else []


async def check_values(
    calls: Sequence[Proposed], situation: Situation, look: Look
) -> list[Checked]:
    """Uses what the conversation holds, and takes one second look at all the rest."""
    checked = [Checked(_in_form(call)) for call in calls]
    if not any(it.values or call.unconfirmed for call, it in zip(calls, checked, strict=True)):
        return checked
    doubted = await in_thread(_doubted_fields, calls, checked, situation)

    claims: list[tuple[Claim, Proposed, Checked]] = []
    for call, result, names in zip(calls, checked, doubted, strict=True):
        claims += [(Claim(call.tool, name, result.values[name]), call, result) for name in names]
        if call.unconfirmed:
            claims.append((Claim(call.tool, None, {**call.known, **result.values}), call, result))
    if not claims:
        return checked
    if any(call.unconfirmed for call in calls):
        situation = _without_documents(situation)
    judgements = await look(situation, [claim for claim, _, _ in claims])
    for (claim, call, result), judgement in zip(claims, judgements, strict=True):
        if judgement == "meant":
            continue
        if claim.field is None:
            result.unsure = True
        else:  # with nothing said of it, a field is as if the model had left it out
            result.refuse(claim.field, ask=judgement == "wrong" or claim.field in call.offered)
    return checked


def _doubted_fields(
    calls: Sequence[Proposed], checked: Sequence[Checked], situation: Situation
) -> list[list[str]]:
    """For each call, the fields for the second look. Those that none can save are refused here."""
    everything = _evidence(situation)
    trusted = _evidence(_without_documents(situation))
    accepted = [pair for found in _results(situation) for pair in found.get("values", {}).items()]
    doubted: list[list[str]] = []
    for call, result in zip(calls, checked, strict=True):
        doubted.append([])
        for name, value in list(result.values.items()):
            schema = {"title": name} | call.fields[name].schema  # the name may hold a unit
            is_default = name not in call.known and schema.get("default", ...) == value
            if is_default or schema.get("x-inferred") or value in call.offered.get(name, ()):
                continue
            if not call.unconfirmed and (name, value) in accepted:
                continue
            own = Evidence(
                [], [call.known.get(name), call.offered.get(name)], situation.conventions
            )
            doubts = _left(everything, own, value, schema)
            from_a_document = call.unconfirmed and _left(trusted, own, value, schema) != doubts
            if from_a_document or any(doubt.near_miss for doubt in doubts):
                result.refuse(name)
            elif doubts or _is_used_twice(name, {**call.known, **result.values}):
                doubted[-1].append(name)
    return doubted


def _is_used_twice(name: str, values: Mapping[str, Any]) -> bool:
    """A name that was said once may have been copied into a second field."""
    value = values[name]
    return isinstance(value, str) and sum(other == value for other in values.values()) > 1


def _left(evidence: Evidence, own: Evidence, value: Any, schema: JsonSchema) -> list[Doubt]:
    """The doubts that the field's earlier value and its options do not settle."""
    doubts = evidence.doubts(value, schema)
    unsettled = {doubt.path for doubt in own.doubts(value, schema)} if doubts else set()
    return [doubt for doubt in doubts if doubt.path in unsettled]


def _evidence(situation: Situation) -> Evidence:
    """The model's own earlier words are no part of it."""
    history = situation.history
    written = [situation.instructions, *(it["said"] for it in history), situation.message]
    # An error often repeats the value that it refused.
    data = [evidence_in(found) for found in _results(situation) if "failed" not in found]
    return Evidence(written, data, situation.conventions)


def _results(situation: Situation) -> list[Found]:
    return [*(found for it in situation.history for found in it["results"]), *situation.results]


def _without_documents(situation: Situation) -> Situation:
    history = [
        exchange | {"results": [it for it in exchange["results"] if "retrieved" not in it]}
        for exchange in situation.history
    ]
    results = [found for found in situation.results if "retrieved" not in found]
    return replace(situation, history=history, results=results)


def _in_form(call: Proposed) -> dict[str, Any]:
    """The values that are new, each as its field's type writes it."""
    values = {
        name: _as_field_writes(value, call.fields[name].schema)
        for name, value in call.values.items()
        if name in call.fields and value is not None
    }
    return {n: v for n, v in values.items() if n in call.offered or call.known.get(n) != v}


def _as_field_writes(value: Any, schema: JsonSchema) -> Any:
    """Models write "5" for 5, a list as JSON text, and a choice by its name or in another case."""
    members = alternatives(schema)
    for member in members:
        choices = member.get("enum", ())
        if value in choices:
            return value
        for choice, label in zip(choices, member.get("x-labels") or choices, strict=True):
            if str(value).casefold() in (str(choice).casefold(), str(label).casefold()):
                return choice
    kinds = [member["type"] or "string" for member in members]
    if isinstance(value, str) and "string" not in kinds:
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=str)
    if kinds == ["string"] and type(value) is int and "format" not in members[0]:
        return str(value)
    return value
