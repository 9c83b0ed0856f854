"""Reads dates, times and durations.

dateparser translates a phrase of any of its languages into one normal form, such as
"5 march 2027 5 pm" or "in 1 day". Left to itself it would then guess whatever is missing, so only
the forms that leave nothing to guess are read here.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

import regex
from babel import Locale
from dateutil.parser import parse, parserinfo

from cuegraph.understanding.parsers.conventions import Conventions, locales_for
from cuegraph.understanding.parsers.numbers import number_words
from cuegraph.understanding.parsers.words import UNSPACED, fold, words

Moment = date | time | datetime | timedelta

_CLOCK = regex.compile(r"(?<![\d:./-])(\d\d?)(?:(?::\d\d){0,2} ?([ap]m)|(?::\d\d){1,2})(?!\S)")
_DAYS_AWAY = regex.compile(r"in (\d{1,3}) day|(\d{1,3}) day ago")
_YEAR_FIRST = regex.compile(r"(\d{4})[-./ ]+(\d\d?)[-./ ]+(\d\d?)")
_YEAR_LAST = regex.compile(r"(\d\d?)[-./] ?(\d\d?)[-./] ?(\d{4})")
_NAMED_MONTH = regex.compile(
    r"(?:[12]\d{3} )?(?:\d\d? \L<month>|\L<month> \d\d?)(?: [12]\d{3})?",
    month=[names[-1].lower() for names in parserinfo.MONTHS],
)
_LENGTH = regex.compile(r"(\d{1,5}(?:\.\d\d?)?) (week|day|hour|minute|second) ?")
_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}!?;()\"，。！？]+|\S")
_LONGEST = 80  # characters in a phrase


@dataclass(frozen=True)
class Reading:
    """What a phrase says. It has several `values` if the order of day and month is open."""

    values: tuple[Moment, ...]
    year_assumed: bool = False


def read_moment(phrase: str, conventions: Conventions) -> Reading | None:
    """The date, time, both or duration that the whole phrase gives."""
    form = _normal_form(phrase, conventions.base_language) if len(phrase) <= _LONGEST else ""
    if not form:
        return None
    if not _LENGTH.sub("", form):
        lengths = _LENGTH.findall(form)
        counts = {f"{unit}s": float(count) for count, unit in lengths}
        return Reading((timedelta(**counts),)) if len(counts) == len(lengths) else None
    clock = _CLOCK.search(form)
    at = _time(clock) if clock else None
    if not (rest := _CLOCK.sub("", form, count=1).strip(" .-")):
        return Reading((at,)) if at else None
    days = _dates(rest, conventions)
    # A day's midnight may be its start or its end.
    if not days or (clock and not at) or (at == time() and "0:00" not in phrase):
        return None
    values = tuple(datetime.combine(day, at) if at else day for day in days)
    return Reading(values, not (_DAYS_AWAY.fullmatch(rest) or regex.search(r"\d{4}", rest)))


def readings_in(text: str, conventions: Conventions) -> Iterator[Reading]:
    """Reads each longest run of calendar words, so "22 Jun 74" never counts as "22 Jun"."""
    for phrase in dict.fromkeys(_phrases(text, conventions.base_language)):
        reading = read_moment(phrase, conventions)
        # "An hour" may be the end of "half an hour".
        if reading and (regex.search(r"\d", phrase) or type(reading.values[0]) is not timedelta):
            yield reading


@lru_cache(maxsize=64)
def parts_of_day(language: str) -> set[str]:
    """Words that say which half of the day is meant, such as "pm" and "evening"."""
    return {
        "".join(words(fold(name)))
        for locale in locales_for(language)
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for name in locale.day_periods[context][width].values()
    }


def _time(clock: regex.Match[str]) -> time | None:
    hour, half = clock.groups()
    if half or hour.startswith("0") or int(hour) > 12:  # A bare 5:30 may be in the afternoon.
        with suppress(ValueError):
            return parse(clock[0]).time()
    return None


def _dates(form: str, conventions: Conventions) -> list[date]:
    today, orders = conventions.now.date(), []
    if match := _DAYS_AWAY.fullmatch(form):
        return [today + timedelta(days=int(match[1] or f"-{match[2]}"))]
    if match := _YEAR_FIRST.fullmatch(form):
        orders = [match.groups()]
    elif match := _YEAR_LAST.fullmatch(form):
        first, second, year = match.groups()
        orders = [(year, second, first), (year, first, second)]
        if conventions.locale:
            pattern = Locale.parse(conventions.locale).date_formats["short"].pattern
            if not pattern.startswith("y"):
                orders = orders[:1] if pattern.index("d") < pattern.index("M") else orders[1:]
    elif _NAMED_MONTH.fullmatch(named := " ".join(words(form))):
        with suppress(ValueError):
            # dateutil takes a number too large to be a day as the year, and invents the day.
            one, other = (parse(named, default=datetime(today.year, 1, day)) for day in (1, 2))
            return [one.date()] if one == other else []
    days = set()
    for order in orders:
        with suppress(ValueError):
            days.add(date(*map(int, order)))
    return sorted(days)


def _phrases(text: str, language: str) -> Iterator[str]:
    pieces = [match.span() for match in _PIECE.finditer(text)]
    first = at = 0
    while at <= len(pieces):
        # Some terms have several words, which mean something else alone: "day after tomorrow".
        terms = [text[pieces[at][0] : end] for _, end in pieces[at : at + 3]]
        known = [size for size, term in enumerate(terms, 1) if _is_calendar_term(term, language)]
        if not known:
            if first < at:
                yield text[pieces[first][0] : pieces[at - 1][1]]
            first = at + 1
        at += max(known, default=1)


@lru_cache(maxsize=4096)
def _is_calendar_term(term: str, language: str) -> bool:
    from dateparser.timezone_parser import word_is_tz

    if len(term) > _LONGEST or not (parts := words(term.lower())):
        return False
    # These can change what the words beside them mean, so they belong to the phrase.
    if number_words(language).issuperset(parts) or (len(parts) == 1 and word_is_tz(term)):
        return True
    return bool(_normal_form(term, language))


def _normal_form(phrase: str, language: str) -> str:
    """The phrase in dateparser's normal form, or "" if it has a word that dateparser lacks.

    Mere filler, such as "at", gives a space.
    """
    from dateparser.conf import settings

    translator, phrase = _translator(language), fold(phrase).rstrip(".,")
    if not translator.is_applicable(phrase, settings=settings):
        return ""
    form = " ".join(translator.translate(phrase, settings=settings).split())
    # With no hour before it, "am" is a word that was left untranslated.
    return form.removeprefix("am ") or " "


@lru_cache(maxsize=64)
def _translator(language: str) -> Any:
    from dateparser.data.languages_info import language_order
    from dateparser.languages.loader import default_loader

    return default_loader.get_locale(language if language in language_order else "en")
