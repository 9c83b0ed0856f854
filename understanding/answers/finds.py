"""The names, dates, times and numbers in a longer reply."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from cuegraph.understanding.answers.questions import OpenQuestion
from cuegraph.understanding.fields import Field
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import Day, blank, is_calendar_word
from cuegraph.understanding.language.numerals import Number, plain
from cuegraph.understanding.language.passage import Passage, words_before
from cuegraph.understanding.language.text import Words, words_of
from cuegraph.understanding.language.times import Clock
from cuegraph.understanding.support.amounts import other_units

_CAPITALISED = r"[A-ZÁÉÍÓÖŐÚÜŰ][\w'’&-]*(?:(?<=\b[A-Z][a-z])\.(?= [A-Z]))?"
_RUN = rf"{_CAPITALISED}(?: (?:(?:of|de|del|la|&|\d+[a-z]{{2}}) )?{_CAPITALISED}| #\d+)*"
_NAME = re.compile(rf"(?<![\w:'’])(?:\d+ (?:\d+[a-z]{{2}} )?)?{_RUN}(?:, {_RUN})?")
_GOES_ON = re.compile(r" (?:in|for) (?P<name>[A-Z]\w+)| \d+(?=$|[,.!] |[.!]$)")
ORDINARY = vocabulary.FUNCTION_WORDS | vocabulary.CARRIERS | vocabulary.NOT_AN_ANSWER
ORDINARY |= vocabulary.POLITE | vocabulary.YES | vocabulary.NO | vocabulary.NEGATIONS
ORDINARY |= vocabulary.NAMED_DAYS.keys()


@dataclass(frozen=True)
class Find:
    """Something in the reply, with the value that it would give a field (None if it cannot)."""

    before: list[str]
    after: list[str]
    value: Callable[[Field], Any]
    # Whether it is surely a value of some field, which "one" and a sentence's first word are not.
    sure: bool = True
    measured: bool = False


def finds_by_kind(said: Passage, asked: OpenQuestion) -> tuple[dict[str, list[Find]], Words]:
    """The finds of each kind, and the rest of the reply."""
    names = list(_names(said, asked))
    # The 84 of "84 Ranch Drive" counts nothing.
    rest = Passage(blank(said.text, (span for span, _ in names)), said.today, said.locale)
    days = [day for day in rest.dates if day.kind != "period"]
    clocks = [clock for clock in rest.times if clock.certain or _leads(clock, rest)]
    spans = [(one.start, one.end) for one in days] + [(one.start, one.end) for one in clocks]
    taken = {at for start, end in spans for at in range(start, end)}
    numbers = [one for one in rest.numbers if not one.ordinal and one.start not in taken]
    finds = {
        "place": [find for _, find in names],
        "date": [_day(day, rest) for day in days],
        "time": [_clock(clock, rest) for clock in clocks],
        "number": [_number(number, rest) for number in numbers],
    }
    return finds, Words(blank(rest.digits, spans + [(one.start, one.end) for one in numbers]))


def _names(said: Passage, asked: OpenQuestion) -> Iterator[tuple[tuple[int, int], Find]]:
    choices = (str(choice) for one in asked.fields.values() for choice in one.choices)
    familiar = Words(" ".join([asked.purpose.text, *choices]))
    end = 0
    for match in _NAME.finditer(said.text):
        start, name, opens = _trimmed(match)
        words = [word for word in words_of(name) if not word[0].isdigit()]
        if all(map(familiar.relatives, words)) or (set(words) <= ORDINARY and not name.isupper()):
            continue
        if opens and Passage(words[0], said.today, None).numbers:  # "Two people"
            continue
        continues = end > 0 and said.text[end:start] in (" in ", " for ")
        end, before = start + len(name), words_before(said.text, start)
        sure = not (opens or continues) and not _may_be_a_part(said.text, before, start, end)
        yield (start, end), Find(before, [], _constant(name), sure)


def _trimmed(match: re.Match[str]) -> tuple[int, str, bool]:
    """Where the name in a run of capitals starts, its text, and whether it opens a sentence."""
    tokens, start = match[0].split(), match.start()
    opens = not re.search(r"\w,? $", match.string[max(0, start - 3) : start])
    if opens and ORDINARY.issuperset(words_of(tokens[0])):
        start, opens = start + len(tokens.pop(0)) + 1, False
    while tokens and (_is_no_name(tokens[-1]) or tokens[-1] in ("of", "de")):
        tokens.pop()
    return start, " ".join(tokens).rstrip(","), opens


def _may_be_a_part(text: str, before: list[str], start: int, end: int) -> bool:
    """Capitals may miss some of a name: "125 crescent Drive", "Museum in Harlem", "Terminal 2"."""
    if len(before) > 1 and before[-2].isdecimal() and before[-1] not in ORDINARY:
        return True
    if goes_on := _GOES_ON.match(text, end):
        return not (goes_on["name"] and _is_no_name(goes_on["name"]))
    following = re.match(r" ([a-z]+)", text[end : end + 20])
    return text[start].isdigit() and following is not None and following[1] not in ORDINARY


def _constant(value: str) -> Callable[[Field], str]:
    return lambda _: value


def _is_no_name(token: str) -> bool:
    first = words_of(token)[:1]
    return first in ([], ["i"], ["pm"], ["am"]) or is_calendar_word(first[0])


def _day(day: Day, said: Passage) -> Find:
    def value(one: Field) -> str:
        meant = day.meant(said.today, past=one.about_the_past)
        # The check turns down the user's own words if they are ambiguous, so they get asked about.
        return meant[0].isoformat() if len(meant) == 1 else said.digits[day.start : day.end]

    return Find(*said.around(day.start, day.end), value)


def _leads(clock: Clock, said: Passage) -> bool:
    """Whether "evening 4" or "at 5" tells the time, rather than counting something."""
    text = said.digits[clock.start : clock.end]
    return not text.isdecimal() or said.around(clock.start, clock.end)[0][-1:] == ["at"]


def _clock(clock: Clock, said: Passage) -> Find:
    text = said.digits[clock.start : clock.end]
    value = f"{clock.times[0]:%H:%M}" if len(clock.times) == 1 else text
    return Find(*said.around(clock.start, clock.end), _constant(value))


def _number(number: Number, said: Passage) -> Find:
    def value(one: Field) -> Any:
        if not number.readings or (number.unit and not one.wording.units):
            return None
        if not number.unit or number.unit in one.wording.units:
            return plain(number.readings[0])
        units = other_units(number, one)
        converted = number.unit.convert(float(number.readings[0]), units[0]) if units else None
        return converted and (round(converted) if one.whole else round(converted, 2))

    before, after = said.around(number.start, number.end)
    # "10 good ones" counts something else, and "find one" nothing.
    ends = not after or after[0] in ORDINARY or bool(number.unit)
    sure = ends and (number.written != "1" or "1" in said.distinct or before[-1:] == ["for"])
    return Find(before, after, value, sure, measured=number.unit is not None)
