"""Reading the reply to a question in code, with no model call.

A reply is taken only if it holds one value and nothing else that matters.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from cuegraph.ai.calls import JsonSchema
from cuegraph.state.questions import Option
from cuegraph.understanding.answers.bare import (
    adds_nothing,
    bare_text,
    runs_the_other_way,
    trimmed,
    wavers,
    yes_or_no,
)
from cuegraph.understanding.fields import Field, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import Day, blank
from cuegraph.understanding.language.numerals import Number, plain
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import WORD, Words, any_of, fold
from cuegraph.understanding.support.choices import is_a_switch
from cuegraph.understanding.support.moments import DURATION, durations

# Anything longer says more than one value.
_LONGEST = 300
_ABANDON = re.compile(
    rf"\W*(?:{any_of(vocabulary.HESITATIONS | vocabulary.POLITE)}\W*){{0,3}}"
    rf"(?P<phrase>{any_of(vocabulary.ABANDON)})"
    rf"(?:\W*{any_of(vocabulary.POLITE | vocabulary.ABANDON_PADDING)})*"
)


@dataclass(frozen=True)
class Parsed:
    """The reply is this JSON value."""

    value: Any


@dataclass(frozen=True)
class Ambiguous:
    """The reply has several readings, each spelt so that typing it back settles the matter."""

    readings: tuple[str, ...]


def parse_reply(
    reply: str,
    field: JsonSchema,
    *,
    options: Sequence[Option] = (),
    today: date,
    locale: str | None = None,
) -> Parsed | Ambiguous | None:
    """Read a reply as a value of the field. None means that a model must read it."""
    return parse_value(reply, Field(field.get("title", ""), field, field), options, today, locale)


def parse_value(
    reply: str, field: Field, options: Sequence[Option], today: date, locale: str | None
) -> Parsed | Ambiguous | None:
    if exact := [option for option in options if option.label == reply.strip()]:
        return _one_option(exact, options)
    if not reply.strip() or len(reply) > _LONGEST or (field.types == {"boolean"} and wavers(reply)):
        return None
    said = Passage(trimmed(reply), today, locale)
    if options:
        # An option that is one of the field's own choices also goes by that name.
        values = [
            Option(str(one.value), one.value) for one in options if one.value in field.choices
        ]
        return _option(said, field, options) or _option(said, field, values, numbered=False)
    if field.types == {"array"}:
        return _items(said, field)
    if field.choices:
        labelled = [Option(str(choice), choice) for choice in field.choices]
        # With no list on show, "3" among the choices 2, 4 and 6 is not the third.
        found = _option(said, field, labelled, numbered=not field.numeric)
        if found or field.closed:
            return found
    return _scalar(said, field)


def _scalar(said: Passage, field: Field) -> Parsed | Ambiguous | None:
    if "boolean" in field.types and (answer := yes_or_no(said)) is not None:
        # To "Do you mind ...?", people say yes and no with either meaning.
        return None if "you mind" in field.wording.described.folded else Parsed(answer)
    if field.format == "duration":
        lengths = durations(said)
        rest = blank(said.digits, ((number.start, number.end) for number in said.numbers))
        if len(lengths) == len(said.numbers) == 1 and adds_nothing(rest, field):
            return Parsed(DURATION.dump_python(next(iter(lengths)), mode="json"))
        return None
    if field.moment:
        return _moment(said, field, field.moment)
    if field.numeric:
        found = _number(said, field)
        if found or "string" not in field.types or field.get("pattern"):
            return found
    if field.types and "string" not in field.types:
        return None
    text = bare_text(said, field)
    return None if text is None else Parsed(text)


def _alone(said: Passage, field: Field, spans: Sequence[tuple[int, int]]) -> bool:
    """Whether the reply says nothing but what these spans hold, and says it of this field."""
    before = WORD.findall(said.digits[: min(spans)[0]])
    return adds_nothing(blank(said.digits, spans), field) and not runs_the_other_way(before, field)


def _one_of(readings: Sequence[Any], spellings: Iterable[str]) -> Parsed | Ambiguous | None:
    if len(readings) > 1:
        return Ambiguous(tuple(spellings))
    return Parsed(readings[0]) if readings else None


def _number(said: Passage, field: Field) -> Parsed | Ambiguous | None:
    if len(said.numbers) != 1:
        return None
    number = said.numbers[0]
    if not _alone(said, field, [(number.start, number.end)]) or not _fits(number, said, field):
        return None
    # "Order 1043" does not say how many items of the order are meant.
    label = telling(said.around(number.start, number.end)[0][-1:]) - vocabulary.CARRIERS
    if label - set(field.wording.name) and not field.is_an_identifier:
        return None
    readings = number.readings
    if number.percent and (field.get("maximum") or field.get("exclusiveMaximum")) == 1:
        readings = tuple(reading / 100 for reading in readings)
    if field.whole and len(readings) > 1:
        readings = tuple(one for one in readings if one == one.to_integral_value())[:1]
    values = [f"{one:f}" if "string" in field.types else plain(one) for one in readings]
    return _one_of(values, map(_unmistakable, readings))


def _fits(number: Number, said: Passage, field: Field) -> bool:
    """Whether the number is in the field's own unit, as far as can be told."""
    abbreviated = number.scale and number.alternatives
    if number.ordinal or (abbreviated and number.unit not in field.wording.units):
        return False
    if number.percent:
        bounded = (field.get("maximum") or field.get("exclusiveMaximum")) in (1, 100)
        return bounded or field.in_percent
    forints = "Ft" in said.cased and not field.wording.units
    return number.unit is None or number.unit in field.wording.units or forints


def _unmistakable(number: Decimal) -> str:
    """Three decimals could be thousands again, so they get a fourth."""
    text = f"{number.normalize():f}"
    return text + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text


def _moment(said: Passage, field: Field, kind: str) -> Parsed | Ambiguous | None:
    if kind == "date-time" and re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)?", said.text):
        return Parsed(said.text)
    days = [] if kind == "time" else said.dates
    dated = [range(day.start, day.end) for day in days]
    clocks = [] if kind == "date" else said.times
    clocks = [one for one in clocks if one.certain or not any(one.start in span for span in dated)]
    spans = [(day.start, day.end) for day in days] + [(one.start, one.end) for one in clocks]
    if len(days) == 2 and _is_its_weekday(days[1], days[0], said):
        days = days[:1]
    if len(days) != (kind != "time") or len(clocks) != (kind != "date"):
        return None
    if not _alone(said, field, spans) or any(day.kind == "period" for day in days):
        return None
    past = field.about_the_past
    dates = [one.isoformat() for day in days for one in day.meant(said.today, past=past)] or [""]
    if kind == "date":
        return _one_of(dates, dates)
    pairs = [(day, time) for day in dates for time in clocks[0].times]
    # Only a typed field is known to take seconds.
    precision = "seconds" if field.format else "minutes"
    values = [f"{day}T{time.isoformat(precision)}".lstrip("T") for day, time in pairs]
    return _one_of(values, (f"{day} {time:%H:%M}".strip() for day, time in pairs))


def _is_its_weekday(weekday: Day, day: Day, said: Passage) -> bool:
    """ "Wednesday, 3 March" is one date, provided that it is a Wednesday."""
    meant = day.meant(said.today, past=False) if day.calendar else ()
    named = weekday.kind == "recurring" and len({one.weekday() for one in weekday.dates}) == 1
    return named and [one.weekday() for one in meant] == [weekday.dates[0].weekday()]


def _option(
    said: Passage, field: Field, options: Sequence[Option], *, numbered: bool = True
) -> Parsed | Ambiguous | None:
    labels = [Words(option.label.replace("_", " ")) for option in options]
    pairs = list(zip(options, labels, strict=True))
    # Under the label "yes", a value such as "carrier" is the option's real name.
    pairs += [
        (o, Words(o.value)) for o in options if is_a_switch(o.label) and isinstance(o.value, str)
    ]
    same = [option for option, label in pairs if label.folded == said.folded]
    if not same and said.plain and said.words:
        same = [option for option, label in pairs if label.words == said.words]
    if same:
        return _one_option(same, options)
    switches = {fold(one.label) in vocabulary.YES: one for one in options if is_a_switch(one.label)}
    if (answer := yes_or_no(said)) in switches:
        return Parsed(switches[answer].value)
    if answer and len(options) == 1:
        return Parsed(options[0].value)
    if len(said.numbers) == 1 and len(said.numbers[0].readings) == 1:
        number = said.numbers[0]
        text, rest = f"{number.readings[0]:f}", blank(said.digits, [(number.start, number.end)])
        if found := [option for option in options if option.label == text and not number.ordinal]:
            fits = _alone(said, field, [(number.start, number.end)]) and _fits(number, said, field)
            return _one_option(found, options) if fits else None
        bare = not number.unit and set(WORD.findall(rest)) <= vocabulary.OPTION_WORDS
        if numbered and bare and text.isdecimal() and 0 < int(text) <= len(options):
            return Parsed(options[int(text) - 1].value)
    return _mentioned_option(said, field, pairs)


def _mentioned_option(
    said: Passage, field: Field, pairs: list[tuple[Option, Words]]
) -> Parsed | Ambiguous | None:
    """The option that a short sentence names: "by card, please", "utalványt kérek"."""
    found = []
    for option, label in pairs:
        if not label.words or vocabulary.CARRIERS.issuperset(label.words) or label.text.isdecimal():
            continue
        for start, end in said.find_inflected(label):
            rest = " ".join(said.words[:start] + said.words[end:])
            if adds_nothing(rest, field) and not runs_the_other_way(said.words[:start], field):
                found.append(option)
    return Parsed(found[0].value) if len(found) == 1 and said.plain else None


def _one_option(found: list[Option], options: Sequence[Option]) -> Parsed | Ambiguous:
    """Two patients may share a name; their numbers in the list tell them apart."""
    if all(option.value == found[0].value for option in found):
        return Parsed(found[0].value)
    return Ambiguous(tuple(str(at) for at, option in enumerate(options, 1) if option in found))


def _items(said: Passage, field: Field) -> Parsed | None:
    """A list of numbers or choices. In a list of names, "and" may be part of one."""
    item = field.item(0)
    if not (item.numeric or item.closed):
        parts = [said.text] if len(said.words) == 1 else []
    else:
        parts = re.split(r",? (?:and|és) |[,;] |[、，;和]", said.text)
    if item.numeric and any("," in part for part in parts):
        return None
    found = [parse_value(part, item, (), said.today, said.locale) for part in parts]
    values = [one.value for one in found if isinstance(one, Parsed)]
    return Parsed(values) if values and len(values) == len(parts) else None


def split_abandonment(reply: str) -> str | None:
    """What follows "never mind", or None if the reply does not give up the request."""
    text = reply.strip()
    # Folded letter by letter, so that offsets still hold.
    opening = "".join((fold(letter) or " ")[0] for letter in text[:80])
    match = _ABANDON.match(opening)
    if not match:
        return None
    rest = text[match.end() :]
    pause = re.match(r"\s*(?:$|(?:[,.!;:，。！；…—–]|-+\s)+\s*)", rest)
    if not pause and match["phrase"] not in vocabulary.ABANDON_ALWAYS:
        return None
    rest = rest[pause.end() :] if pause else rest.strip()
    return "" if len(rest) < 80 and split_abandonment(rest) == "" else rest
