"""Reads the few replies that need no model: an option, or a value with nothing around it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import regex
from pydantic_core import to_jsonable_python

from cuegraph.ai.calls import JsonSchema
from cuegraph.state.questions import Option
from cuegraph.understanding.evidence import alternatives
from cuegraph.understanding.parsers.conventions import Conventions
from cuegraph.understanding.parsers.moments import read_moment
from cuegraph.understanding.parsers.numbers import read_digits, small_numbers
from cuegraph.understanding.parsers.units import without_own_unit
from cuegraph.understanding.parsers.words import fold, lower, words

_MOMENTS = {"date": date, "time": time, "date-time": datetime, "duration": timedelta}
_EMAIL = regex.compile(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", regex.ASCII)
_ONLY_WORDS = regex.compile(r"\w+(?:[ -]\w+)*")
_LONGEST = 254  # characters, as in an e-mail address


@dataclass(frozen=True)
class Parsed:
    """The reply's value, in its JSON form."""

    value: Any


@dataclass(frozen=True)
class Ambiguous:
    """The reply has several readings, and only the user can say which is meant."""

    readings: list[str]


def read_whole_reply(
    reply: str, schema: JsonSchema, options: Sequence[Option], conventions: Conventions
) -> Parsed | Ambiguous | None:
    """What the reply gives for the field, or None if the model has to read it."""
    text = reply.strip()
    text = text[:-1] if text.endswith((".", "。")) else text
    if named := _with_label(text, options):
        return Parsed(named[0].value) if len(named) == 1 else None
    if not text or len(text) > _LONGEST or regex.search("[?？؟¿]", text):
        return None
    fields = alternatives(schema)
    if options and (place := _place(text, conventions.base_language)) is not None:
        if any(_holds_number(option.label, conventions.base_language) for option in options):
            return None
        return Parsed(options[place - 1].value) if 1 <= place <= len(options) else None
    if len(fields) != 1:
        return None
    readings = _readings(text, fields[0], conventions)
    allowed = [option.value for option in options] or fields[0].get("enum")
    if len(readings) > 1:
        return Ambiguous([str(reading) for reading in readings])
    return Parsed(readings[0]) if readings and (not allowed or readings[0] in allowed) else None


def _with_label(text: str, options: Sequence[Option]) -> list[Option]:
    exact = [option for option in options if option.label == text]
    return exact or [each for each in options if fold(each.label).rstrip(".。") == fold(text) != ""]


def _place(text: str, language: str) -> int | None:
    if text.isdecimal():
        return int(text)
    number = _spelled(text, language)
    return _spelled(text, language, ordinal=True) if number is None else number


def _spelled(text: str, language: str, *, ordinal: bool = False) -> int | None:
    if not _ONLY_WORDS.fullmatch(text):
        return None
    return small_numbers(language, ordinal=ordinal).get(tuple(words(lower(text))))


def _holds_number(label: str, language: str) -> bool:
    return any(char.isnumeric() for char in label) or any(
        _place(word, language) is not None for word in words(label)
    )


def _readings(text: str, field: JsonSchema, conventions: Conventions) -> list[Any]:
    form = field.get("format", "")
    if field["type"] in ("integer", "number"):
        bare = without_own_unit(text, field, conventions.base_language)
        numbers = _numbers(bare or text, conventions)
        values = [int(each) if each == int(each) else float(each) for each in numbers]
        fits = field["type"] == "number" or any(isinstance(value, int) for value in values)
        return values if fits else []
    if form in _MOMENTS:
        reading = read_moment(text, conventions)
        if not reading or reading.year_assumed or type(reading.values[0]) is not _MOMENTS[form]:
            return []
        return [to_jsonable_python(value) for value in reading.values]
    if form == "email":
        return [text] if _EMAIL.fullmatch(text) else []
    if form.startswith("uuid"):
        with suppress(ValueError):
            return [str(UUID(text))]
    # A loose pattern also fits "no idea" or "cancel", so the reply has to look like a code.
    if "pattern" in field and regex.fullmatch(r"\S*\d\S*", text):
        return [text] if regex.fullmatch(field["pattern"], text) else []
    return []


def _numbers(text: str, conventions: Conventions) -> list[Decimal]:
    if (number := _spelled(text, conventions.base_language)) is not None:
        return [Decimal(number)]
    sign, digits = (-1, text[1:]) if text[0] in "-−" else (1, text)
    # Spaces count only where the locale groups digits with them.
    digits = digits.replace(" ", "\u00a0")
    return sorted(sign * reading for reading in read_digits(digits, conventions.locale))
