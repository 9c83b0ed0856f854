"""Checks the model's values against what the user wrote and what the tools returned.

A value that is found there is used at no cost. Any other is a doubt, which the model takes a
second look at. So a miss here only costs a call, and whatever is unclear counts as a miss.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import regex
from pydantic import TypeAdapter
from rapidfuzz import process
from rapidfuzz.distance import OSA

from cuegraph.ai.calls import JsonSchema
from cuegraph.understanding.parsers.conventions import Conventions
from cuegraph.understanding.parsers.moments import Moment, parts_of_day, readings_in
from cuegraph.understanding.parsers.numbers import Numbers
from cuegraph.understanding.parsers.units import may_need_converting
from cuegraph.understanding.parsers.words import (
    BETWEEN_TEXTS,
    fold,
    spans,
    stands_alone,
    words,
    words_around,
)

__all__ = ["Conventions", "Doubt", "Evidence", "alternatives"]

Path = tuple[str | int, ...]

DATED_CHARS = 10_000  # reading dates is slow, so an older one gets the second look

_ID = regex.compile(r"(?=.*\d)[#(]?[a-z\d][a-z\d ()_-]{2,40}")
_ID_OR_ADDRESS = regex.compile(r"[\w.+-]+@[\w.-]+|(?=.*\d)#?[a-z\d_-]{4,}")
_TOKEN = regex.compile(r"[a-z\d](?:[a-z\d_.+@-]*[a-z\d])?")
_NUMERAL = regex.compile(r"-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?")
_YEAR = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_ISO_FORMS: dict[regex.Pattern[str], Callable[[str], Moment]] = {
    regex.compile(r"\d{4}-\d\d-\d\d"): date.fromisoformat,
    regex.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S*"): datetime.fromisoformat,
    regex.compile(r"\d\d:\d\d(?::\d\d)?"): time.fromisoformat,
    regex.compile(r"PT?\d[\d.WDTHMS]*[WDHMS]"): TypeAdapter(timedelta).validate_python,
}


@dataclass(frozen=True)
class Doubt:
    """A value, or a leaf of one, that the evidence does not support."""

    path: Path
    """Where the leaf is inside the value."""
    value: Any
    near_miss: bool = False
    """An id or an e-mail address that is nearly, but not, what was written."""


class Evidence:
    """What values may rest on. It is indexed as far as a question needs, so keep it for the turn.

    `written` holds the user's messages and the instructions. `data` holds JSON values, whose
    strings, keys and numbers count.
    """

    def __init__(
        self, written: Sequence[str], data: Sequence[Any], conventions: Conventions
    ) -> None:
        self._written = BETWEEN_TEXTS.join(written)
        self._data = data
        self._conventions = conventions
        self._language = conventions.base_language

    def doubts(self, value: Any, schema: JsonSchema) -> list[Doubt]:
        """The leaves of one field's value that have no support. With none, it can be used."""
        return list(self._doubts(value, schema, ()))

    def _doubts(self, value: Any, schema: JsonSchema, path: Path) -> Iterator[Doubt]:
        field = _alternative_for(value, schema)
        if value is None or field.get("x-inferred"):
            return
        if isinstance(value, dict) and value:
            named = field.get("properties", {})
            for key, item in value.items():
                if key not in named and not self._has_text(key):
                    yield Doubt((*path, key), item)  # The key of a mapping is a value too.
                else:
                    inner = named.get(key, field.get("additionalProperties"))
                    yield from self._doubts(item, _inside(field, inner, key), (*path, key))
        elif isinstance(value, list | tuple) and value:
            fixed = field.get("prefixItems", ())
            for at, item in enumerate(value):
                inner = fixed[at] if at < len(fixed) else field.get("items")
                yield from self._doubts(item, _inside(field, inner), (*path, at))
        elif not self._supports(value, field):
            yield Doubt(path, value, self._is_near_miss(value, field))

    def _supports(self, value: Any, field: JsonSchema) -> bool:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return False
        labels = zip(field.get("enum", ()), field.get("x-labels", ()), strict=False)
        if any(choice == value and self._has_choice(label, field) for choice, label in labels):
            return True
        if not isinstance(value, str):
            return self._has_number(Decimal(str(value)), field)
        if (moment := _as_moment(value)) is not None:
            return self._has_moment(moment, value)
        if "enum" in field and not _NUMERAL.fullmatch(value):
            return self._has_choice(value, field)
        return (
            self._has_text(value)
            or self._has_id(fold(value))
            or bool(_NUMERAL.fullmatch(value) and self._has_number(Decimal(value), field))
        )

    def _has_text(self, value: str) -> bool:
        phrase = fold(value)
        if len("".join(words(phrase))) < 2:  # A lone letter or mark is in any text.
            return bool(phrase) and any(phrase in _parts(text) for text in self._texts())
        return any(any(spans(phrase, text)) for text in self._texts())

    def _has_choice(self, name: str, field: JsonSchema) -> bool:
        """A choice inside a longer one does not count: "economy" in "basic economy"."""
        phrase = fold(name)
        others = [fold(str(each)) for each in (*field["enum"], *field.get("x-labels", ()))]
        longer = [other for other in others if phrase in other and other != phrase]
        if not longer or not self._has_text(name):
            return self._has_text(name)
        for text in self._texts():
            for other in longer:
                text = text.replace(other, "\0").replace(other.replace("_", " "), "\0")
            if any(spans(phrase, text)):
                return True
        return False

    def _has_id(self, value: str) -> bool:
        """Whether the id is there with other separators: `AB-1042` as `ab 1042` or `#AB1042`."""
        if not _ID.fullmatch(value):
            return False
        bare = "".join(words(value))
        # In a short run of digits, a separator changes the meaning: 10-15 is not 1015.
        gap = "" if bare.isdecimal() and len(bare) < 7 else "[ ()_-]{0,2}"
        if not gap and len(words(value)) > 1:
            return False
        pattern, cuts = regex.compile(gap.join(bare)), _cuts(value)
        return any(
            stands_alone(text, *match.span())
            and (cuts <= _cuts(match[0]) or cuts > _cuts(match[0]))
            for text in self._texts()
            for match in pattern.finditer(text)
        )

    def _has_number(self, number: Decimal, field: JsonSchema) -> bool:
        def stands_in(numbers: Numbers) -> bool:
            return any(
                not may_need_converting(numbers.text, start, end, field, self._language)
                for start, end in numbers.find(number)
            )

        return number.is_finite() and (
            stands_in(self._written_numbers)
            or number in self._data_numbers
            or stands_in(self._numbers_in_data_text)
        )

    def _has_moment(self, moment: Moment, value: str) -> bool:
        if isinstance(moment, time):
            forms = [moment.isoformat(), moment.isoformat().removesuffix(":00")]
            found = any(self._has_clock(form, moment.hour) for form in forms)
        else:
            found = self._has_text(value)
        if isinstance(moment, datetime) and moment.tzinfo:
            with suppress(OverflowError):
                moment = moment.astimezone(self._conventions.now.tzinfo).replace(tzinfo=None)
        return found or moment in self._stamps or moment in self._written_moments

    def _has_clock(self, form: str, hour: int) -> bool:
        """Whether the time is there as it is, with no "pm" or "evening" that could change it."""
        for text in self._texts():
            for start, end in spans(form, text):
                before, after = words_around(text, start, end, 3)
                near = [*before, *after, "".join(before[-2:]), "".join(after[:2])]
                if hour > 12 or parts_of_day(self._language).isdisjoint(near):
                    return True
        return False

    def _is_near_miss(self, value: Any, field: JsonSchema) -> bool:
        is_text = isinstance(value, str) or field.get("type") == "string"
        if not is_text or "enum" in field or _as_moment(str(value)) is not None:
            return False
        if not _ID_OR_ADDRESS.fullmatch(code := fold(str(value))):
            return False
        code = code.removeprefix("#")
        slips = 1 if len(code) < 8 else 2
        near = process.extractOne(code, self._ids, scorer=OSA.distance, score_cutoff=slips)
        return near is not None and near[1] > 0

    def _texts(self) -> Iterator[str]:
        """The folded evidence. The data comes last, since it is large and often not needed."""
        yield self._folded_written
        yield self._folded_data

    @cached_property
    def _folded_written(self) -> str:
        return fold(self._written)

    @cached_property
    def _folded_data(self) -> str:
        return fold(self._data_text)

    @cached_property
    def _leaves(self) -> list[Any]:
        leaves, waiting = [], list(self._data)
        while waiting:
            item = waiting.pop()
            if isinstance(item, dict):
                waiting += [*item, *item.values()]
            elif isinstance(item, list | tuple):
                waiting += item
            elif item is not None and not isinstance(item, bool):
                leaves.append(item)
        return list(dict.fromkeys(leaves))

    @cached_property
    def _data_text(self) -> str:
        return BETWEEN_TEXTS.join(map(str, self._leaves))

    @cached_property
    def _data_numbers(self) -> set[Decimal]:
        return {Decimal(str(leaf)) for leaf in self._leaves if isinstance(leaf, int | float)}

    @cached_property
    def _written_numbers(self) -> Numbers:
        return Numbers(self._written, self._language, self._conventions.locale)

    @cached_property
    def _numbers_in_data_text(self) -> Numbers:
        # A tool need not write numbers as the user does, so the locale does not apply.
        strings = BETWEEN_TEXTS.join(leaf for leaf in self._leaves if isinstance(leaf, str))
        return Numbers(strings, self._language, None)

    @cached_property
    def _ids(self) -> list[str]:
        tokens = {token for text in self._texts() for token in _TOKEN.findall(text)}
        return [token for token in tokens if len(token) > 4 and not token.isalpha()]

    @cached_property
    def _stamps(self) -> set[Moment]:
        """The data's own dates and times, with the day and the time of each timestamp."""
        moments = (_as_moment(leaf) for leaf in self._leaves if isinstance(leaf, str))
        return {part for moment in moments if moment is not None for part in _with_parts(moment)}

    @cached_property
    def _written_moments(self) -> set[Moment]:
        today = self._conventions.now.date()
        other_years = set(_YEAR.findall(self._written)) - {str(today.year)}
        found: set[Moment] = set()
        for reading in readings_in(_latest(self._written, DATED_CHARS), self._conventions):
            if len(reading.values) == 1:
                parts = _with_parts(reading.values[0])
                # With no year, only a day still to come this year is plain, if no other is named.
                past = any(type(part) is date and part < today for part in parts)
                unsure = reading.year_assumed and (past or other_years)
                found.update(part for part in parts if not (unsure and isinstance(part, date)))
        return found


def alternatives(schema: JsonSchema) -> list[JsonSchema]:
    """The plain schemas that a field allows, apart from null. A `const` becomes an `enum`."""
    own = {key: each for key, each in schema.items() if key not in ("anyOf", "oneOf")}
    if union := schema.get("anyOf") or schema.get("oneOf"):
        return [plain | own for each in union for plain in alternatives(each)]
    if "const" in own:
        own["enum"] = [own["const"]]
    kinds = own["type"] if isinstance(own.get("type"), list) else [own.get("type")]
    return [own | {"type": kind} for kind in kinds if kind != "null"]


def _alternative_for(value: Any, schema: JsonSchema) -> JsonSchema:
    kinds = {str: ["string"], int: ["integer", "number"], float: ["number"], dict: ["object"]}

    def fit(field: JsonSchema) -> tuple[bool, bool, int]:
        shared = field.get("properties", {}).keys() & value if isinstance(value, dict) else ()
        right_type = field["type"] in kinds.get(type(value), ["array"])
        return value in field.get("enum", [value]), right_type, len(shared)

    return max(alternatives(schema), key=fit, default={})


def _inside(outer: JsonSchema, inner: Any, key: str | None = None) -> JsonSchema:
    """A member's schema. The items of a list are in the unit that the list's name gives."""
    names = {name: outer[name] for name in ("title", "description") if name in outer}
    return ({"title": key} if key else names) | (inner if isinstance(inner, dict) else {})


def _as_moment(text: str) -> Moment | None:
    for form, read in _ISO_FORMS.items():
        if form.fullmatch(text):
            with suppress(ValueError):
                return read(text)
    return None


def _with_parts(moment: Moment) -> list[Moment]:
    if isinstance(moment, datetime) and not moment.tzinfo:
        return [moment, moment.date(), moment.time()]
    return [moment]


def _latest(text: str, chars: int) -> str:
    """The last whole texts that fit, since half a phrase may say another thing."""
    return text if len(text) <= chars else text[-chars:].partition(BETWEEN_TEXTS)[2]


def _parts(text: str) -> list[str]:
    return text.split(BETWEEN_TEXTS)


def _cuts(code: str) -> set[int]:
    """Where an id has separators. They may be added or left out, but not moved."""
    parts = words(code)
    return {len("".join(parts[:count])) for count in range(1, len(parts))}
