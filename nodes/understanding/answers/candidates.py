"""What code can find in a longer reply, so that a small model need only choose among it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from cuegraph.nodes.understanding.answers.bare import runs_the_other_way
from cuegraph.nodes.understanding.answers.questions import OpenQuestion
from cuegraph.nodes.understanding.fields import Field
from cuegraph.nodes.understanding.language import vocabulary
from cuegraph.nodes.understanding.language.dates import Day, blank, is_calendar_word
from cuegraph.nodes.understanding.language.numerals import Number, plain
from cuegraph.nodes.understanding.language.passage import Passage
from cuegraph.nodes.understanding.language.text import Words, words_of
from cuegraph.nodes.understanding.language.times import Clock
from cuegraph.nodes.understanding.support.amounts import other_units
from cuegraph.nodes.understanding.support.choices import bearing, is_a_switch, naming

_CAPITALISED = r"[A-ZÁÉÍÓÖŐÚÜŰ][\w'’&-]*(?:(?<=\b[A-Z][a-z])\.(?= [A-Z]))?"
_RUN = rf"{_CAPITALISED}(?: (?:(?:of|de|del|la|&|\d+[a-z]{{2}}) )?{_CAPITALISED}| #\d+)*"
_NAME = re.compile(rf"(?<![\w:'’])(?:\d+ (?:\d+[a-z]{{2}} )?)?{_RUN}(?:, {_RUN})?")
_ORDINARY = vocabulary.FUNCTION_WORDS | vocabulary.CARRIERS | vocabulary.NOT_AN_ANSWER
_ORDINARY |= vocabulary.POLITE | vocabulary.YES | vocabulary.NO | vocabulary.NAMED_DAYS.keys()


@dataclass
class Candidates:
    """The values that code has `settled`, and for other fields the values `open` to the model.

    None in `open` leaves the wording to the model.
    """

    settled: dict[str, Any] = field(default_factory=dict)
    open: dict[str, list[Any] | None] = field(default_factory=dict)


@dataclass(frozen=True)
class _Find:
    """Something in the reply, with the value that it would give a field (None if it cannot)."""

    before: list[str]
    after: list[str]
    value: Callable[[Field], Any]
    # Whether it is surely a value of some field, which "one" and a sentence's first word are not.
    sure: bool = True
    fits: Callable[[Field], bool] = lambda _: False


def find_candidates(said: Passage, asked: OpenQuestion) -> Candidates:
    found, kinds = Candidates(), dict[str, list[Field]]()
    for one in asked.fields.values():
        kinds.setdefault(_kind(one), []).append(one)
    for one in kinds.get("choice", ()):
        _choose(one, said, asked, found)
    names = list(_names(said, asked))
    rest = Passage(blank(said.text, (span for span, _ in names)), said.today, said.locale)
    finds = {
        "place": [find for _, find in names],
        "date": [_day(day, rest) for day in rest.dates if day.kind != "period"],
        "time": [
            _clock(clock, rest) for clock in rest.times if clock.certain or _leads(clock, rest)
        ],
        "number": [_number(number, rest) for number in rest.numbers if not number.ordinal],
    }
    for kind, its_finds in finds.items():
        _assign(its_finds, kinds.get(kind, []), asked, found)
    for one in asked.fields.values():
        if one.name in found.settled or one.name in found.open or _kind(one) == "choice":
            continue
        named = _kind(one) == "other" and said.touches(_own_words(one, asked))
        if named or (one.name == asked.field and not found.settled):
            found.open[one.name] = None
    if any(word.lower() in vocabulary.DOUBTS for word in said.cased if not word.isupper()):
        found.open |= {name: [value] for name, value in found.settled.items()}
        found.settled = {}
    return found


def _kind(one: Field) -> str:
    if one.closed or one.types == {"boolean"}:
        return "choice"
    if one.moment in ("date", "time"):
        return one.moment
    if one.numeric:
        return "number"
    return "place" if one.is_a_place and "string" in one.types else "other"


def _own_words(one: Field, asked: OpenQuestion) -> set[str]:
    others = (other.wording.name for other in asked.fields.values() if other is not one)
    words = set(one.wording.subject or one.wording.name).difference(*others)
    return {word for word in words if not asked.purpose.relatives(word)} or words


def _choose(one: Field, said: Passage, asked: OpenQuestion, found: Candidates) -> None:
    choices = one.choices or [True, False]
    shares = [0 if is_a_switch(choice) else naming(choice, one, said) for choice in choices]
    best = [choice for choice, share in zip(choices, shares, strict=True) if share == max(shares)]
    negated = not said.distinct.isdisjoint(vocabulary.NEGATIONS)
    if max(shares) == 1 and len(best) == 1 and not negated:
        found.settled[one.name] = best[0]
    elif one.name == asked.field or max(shares) or said.touches(_own_words(one, asked)):
        if one.name == asked.field or max(shares) or bearing(one, said, asked.purpose):
            found.open[one.name] = choices


def _names(said: Passage, asked: OpenQuestion) -> Iterator[tuple[tuple[int, int], _Find]]:
    labels = Words(" ".join(str(choice) for one in asked.fields.values() for choice in one.choices))
    for match in _NAME.finditer(said.text):
        tokens, start = match[0].split(), match.start()
        opens = not re.search(r"\w,? $", said.text[max(0, start - 3) : start])
        while tokens and opens and _ORDINARY.issuperset(words_of(tokens[0])):
            start, opens = start + len(tokens.pop(0)) + 1, False
        while tokens and (_is_no_name(tokens[-1]) or tokens[-1] in ("of", "de")):
            tokens.pop()
        name = " ".join(tokens).rstrip(",")
        words = [word for word in words_of(name) if not word[0].isdigit()]
        if (
            not words
            or labels.distinct.issuperset(words)
            or all(map(asked.purpose.relatives, words))
        ):
            continue
        if not name.isupper() and _ORDINARY.issuperset(words):
            continue
        if opens and Passage(words[0], said.today, None).numbers:
            continue
        end = start + len(name)
        before = words_of(said.text[max(0, start - 60) : start])[-5:]
        # In "125 crescent Drive" the capitals are only a part of the name.
        partial = len(before) > 1 and before[-2].isdecimal() and before[-1] not in _ORDINARY
        sure = not opens and not partial
        yield (start, end), _Find(before, [], _constant(name), sure)


def _constant(value: str) -> Callable[[Field], str]:
    return lambda _: value


def _is_no_name(token: str) -> bool:
    first = words_of(token)[:1]
    return first in ([], ["i"], ["pm"], ["am"]) or is_calendar_word(first[0])


def _day(day: Day, said: Passage) -> _Find:
    def value(one: Field) -> str:
        meant = day.meant(said.today, past=one.about_the_past)
        # The check turns down the user's own words if they are ambiguous, so they get asked about.
        return meant[0].isoformat() if len(meant) == 1 else said.digits[day.start : day.end]

    return _Find(*said.around(day.start, day.end), value)


def _leads(clock: Clock, said: Passage) -> bool:
    """Whether "evening 4" or "at 5" tells the time, rather than counting something."""
    text = said.digits[clock.start : clock.end]
    return not text.isdecimal() or said.around(clock.start, clock.end)[0][-1:] == ["at"]


def _clock(clock: Clock, said: Passage) -> _Find:
    text = said.digits[clock.start : clock.end]
    value = f"{clock.times[0]:%H:%M}" if len(clock.times) == 1 else text
    return _Find(*said.around(clock.start, clock.end), _constant(value))


def _number(number: Number, said: Passage) -> _Find:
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
    ends = not after or after[0] in _ORDINARY or bool(number.unit)
    sure = ends and (number.written != "1" or "1" in said.distinct or before[-1:] == ["for"])
    return _Find(before, after, value, sure, lambda one: bool(number.unit and one.wording.units))


def _is_cued(find: _Find, one: Field, asked: OpenQuestion) -> bool:
    own = _own_words(one, asked)
    lead = [word for word in find.before if word not in vocabulary.ARTICLES][-1:]
    for group in (vocabulary.STARTS, vocabulary.ENDS):
        if not group.isdisjoint(own | set(one.wording.name)) and not group.isdisjoint(lead):
            return True
    own -= vocabulary.STARTS | vocabulary.ENDS
    return find.fits(one) or Words(" ".join(find.after[:1] or find.before[-3:])).touches(own)


def _assign(
    finds: list[_Find], fields: list[Field], asked: OpenQuestion, found: Candidates
) -> None:
    """Give each find to the field that the words beside it point to, else to one that is open."""
    left: list[tuple[_Find, list[Field]]] = []
    for find in finds:
        if not vocabulary.REJECTING.isdisjoint(find.before[-2:]):
            continue
        able = [one for one in fields if find.value(one) is not None]
        able = [one for one in able if not runs_the_other_way(find.before, one)]
        cued = [one for one in able if _is_cued(find, one, asked)]
        if len(cued) == 1 and cued[0].name not in found.settled:
            found.settled[cued[0].name] = find.value(cued[0])
        else:
            left.append((find, able))
    left = [(find, [one for one in able if one.name not in found.settled]) for find, able in left]
    sure = [(find, able) for find, able in left if find.sure and able]
    wanted = [one for one in fields if one.name == asked.field or one.name not in asked.known]
    wanted = [one for one in wanted if one.name not in found.settled] or fields
    if len(sure) == 1:
        wanted = [one for one in wanted if one.name == asked.field] or wanted
    pairs = list(zip(sure, wanted, strict=False))
    if sure and len(sure) == len(wanted) and all(one in able for (_, able), one in pairs):
        found.settled |= {one.name: find.value(one) for (find, _), one in pairs}
        return
    for find, able in left:
        for one in able:
            if one.is_a_place and not find.sure and one.name == asked.field:
                found.open[one.name] = None
            elif find.sure or one.name == asked.field:
                found.open[one.name] = [*(found.open.get(one.name) or ()), find.value(one)]
