"""The check on arguments: a value that nothing supports never reaches a tool."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from cuegraph.ai.calls import JsonSchema
from cuegraph.understanding.fields import Field
from cuegraph.understanding.language.text import Words
from cuegraph.understanding.support import moments
from cuegraph.understanding.support.amounts import support_amount
from cuegraph.understanding.support.choices import (
    as_choice,
    is_a_switch,
    says_more,
    support_choice,
)
from cuegraph.understanding.support.codes import is_explained
from cuegraph.understanding.support.doubt import is_in_doubt
from cuegraph.understanding.support.evidence import Evidence, Support
from cuegraph.understanding.support.names import support_text
from cuegraph.understanding.support.sharing import borrowed
from cuegraph.understanding.support.withdrawal import is_withdrawn

__all__ = ["Checked", "Evidence", "check_arguments"]

_purpose = lru_cache(maxsize=1024)(Words)
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Checked:
    """The supported arguments, and the optional fields to ask about rather than default."""

    values: dict[str, Any]
    unclear: tuple[str, ...] = ()


def check_arguments(
    schema: JsonSchema, arguments: Mapping[str, Any], evidence: Evidence, *, purpose: str = ""
) -> Checked:
    """Keep the arguments that the evidence supports, in the schema's types.

    `purpose` is the tool's name and description. Its words explain why the tool was picked, so
    they say nothing about a choice: "refund" does not bear on the refund's method.
    """
    check = _Check(evidence, _purpose(purpose.replace("_", " ")), arguments)
    return check.fields_of(Field("", schema, schema), arguments)


@dataclass(frozen=True)
class _Check:
    evidence: Evidence
    purpose: Words
    arguments: Mapping[str, Any]

    def fields_of(self, parent: Field, arguments: Mapping[str, Any]) -> Checked:
        properties = parent.get("properties") or {}
        required = set(parent.get("required") or ())
        fields = {name: Field(name, schema, parent.root) for name, schema in properties.items()}
        given = {name: arguments[name] for name in fields if arguments.get(name) is not None}
        found = {name: self.support(given[name], fields[name], name in required) for name in given}
        supported = {name: support for name, support in found.items() if support}
        lost = borrowed(supported, fields, required) if len(supported) > 1 else set()
        kept = {name: support for name, support in supported.items() if name not in lost}
        values = {name: support.value for name, support in kept.items()}
        unclear = []
        for name, field in fields.items():
            if name in required or (name in kept and not kept[name].by_default):
                continue
            if name in lost:
                doubted = supported[name].value not in values.values()
            else:
                doubted = is_in_doubt(field, given.get(name), kept, self.evidence, self.purpose)
            if doubted:
                unclear.append(name)
                values.pop(name, None)
        return Checked(values, tuple(unclear))

    def support(self, value: Any, field: Field, required: bool) -> Support | None:
        if value is None:
            return None
        if field.get("x-inferred"):
            return Support(value)
        if isinstance(value, Mapping):
            return self.support_object(value, field)
        if isinstance(value, list | tuple) or field.types == {"array"}:
            return self.support_array(value, field, required)
        found = self.support_single(value, field, required)
        return None if found and is_withdrawn(found, field, self.evidence, self.purpose) else found

    def support_single(self, value: Any, field: Field, required: bool) -> Support | None:
        if field.types == {"object"} or (isinstance(value, float) and not math.isfinite(value)):
            return None
        if field.choices and (choices := as_choice(value, field.choices)):
            return self.support_choice(choices[0], field, required)
        if field.types == {"boolean"} or isinstance(value, bool):
            switch = _SWITCHES.get(str(value).casefold())
            if switch is None or not ("boolean" in field.types or not field.types):
                return None
            return self.support_choice(switch, field, required)
        if field.closed:
            return None
        return self.support_scalar(value, field) or _default(value, field)

    def support_scalar(self, value: Any, field: Field) -> Support | None:
        evidence = self.evidence
        if field.format == "duration":
            return moments.support_duration(value, evidence)
        if field.format in moments.FORMATS:
            written = evidence.read(moments.without_zone(str(value)))
            return moments.support_moment(str(value), written, field, evidence)
        as_text = "string" in field.types or not field.types
        if field.numeric or (not field.types and not isinstance(value, str)):
            amount = _amount(value, evidence, strictly=as_text)
            if amount is not None:
                found = self.support_number(amount, field)
                keep = found and as_text and isinstance(value, str)  # A Decimal stays exact.
                return Support(value, found.mentions) if found and keep else found
        if not as_text:
            return None
        found = support_text(str(value), field, evidence)
        explained = not found and is_explained(str(value), field, evidence.latest)
        return Support(str(value)) if explained else found

    def support_number(self, amount: Decimal, field: Field) -> Support | None:
        found = support_amount(amount, field, self.evidence)
        whole = amount == amount.to_integral_value()
        if not found and whole and is_explained(str(int(amount)), field, self.evidence.latest):
            return Support(int(amount))
        return found

    def support_choice(self, choice: Any, field: Field, required: bool) -> Support | None:
        if not is_a_switch(choice) and str(choice).replace(".", "", 1).isdecimal():
            found = self.support_number(Decimal(str(choice)), field)
            return Support(choice, found.mentions) if found else _default(choice, field)

        def leeway() -> bool:
            trusted = self.evidence.capable_model or not required
            return trusted and says_more(self.evidence, self.purpose, self.arguments)

        found = support_choice(choice, field, self.evidence, self.purpose, leeway=leeway)
        return found or _default(choice, field)

    def support_array(self, value: Any, field: Field, required: bool) -> Support | None:
        """One invented item spoils the list: without it, the list would say something else."""
        items = value if isinstance(value, list | tuple) else [value]
        if field.types and "array" not in field.types:
            return self.support(items[0], field, required) if len(items) == 1 else None
        if not items:
            return Support([]) if self.evidence.latest.negated else _default([], field)
        found = [
            self.support(item, field.item(index), required)
            for index, item in enumerate(items)
            if item is not None
        ]
        values = [one.value for one in found if one]
        mentions = [mention for one in found if one for mention in one.mentions]
        return Support(values, mentions) if values and all(found) else _default(items, field)

    def support_object(self, value: Mapping[str, Any], field: Field) -> Support | None:
        if field.types and "object" not in field.types:
            return None
        shapes = [branch for branch in field.branches if "properties" in branch]
        each = field.get("additionalProperties")
        shapes = shapes or [{"properties": dict.fromkeys(value, each), "required": list(value)}]
        # Of a union's models, the one that has most of these fields is meant.
        shape = max(shapes, key=lambda shape: _fit(shape, value))
        checked = self.fields_of(Field(field.name, shape, field.root), value)
        dropped = {name for name in value if value[name] is not None} - checked.values.keys()
        if (
            checked.unclear
            or not checked.values
            or not dropped.isdisjoint(shape.get("required", ()))
        ):
            return _default(value, field)
        return Support(checked.values)


def _default(value: Any, field: Field) -> Support | None:
    """The tool's own default needs no other support."""
    return Support(value, by_default=True) if value == field.get("default") else None


def _fit(shape: JsonSchema, value: Mapping[str, Any]) -> int:
    fields = shape["properties"]
    tags = (
        isinstance(one, dict) and one.get("const", ...) == value.get(name)
        for name, one in fields.items()
    )
    return len(fields.keys() & value.keys()) + 100 * sum(tags)


def _amount(value: Any, evidence: Evidence, *, strictly: bool) -> Decimal | None:
    """The number that the model wrote, be it as 5, "5" or, unless `strictly`, "5 nights"."""
    if not isinstance(value, str):
        return Decimal(str(value))
    numbers = evidence.read(value).numbers
    if len(numbers) != 1 or not numbers[0].readings:
        return None
    if strictly and numbers[0].written != value.strip().removeprefix("-"):
        return None
    return numbers[0].readings[-1 if "." in value else 0]
