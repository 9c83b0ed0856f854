"""Finding dates in text. Names of months and days, and a locale's order, come from CLDR."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Literal

from dateutil.relativedelta import relativedelta

from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.numerals import UNITS
from cuegraph.understanding.language.text import any_of, fold

# exact: one date. ambiguous: "03/04/2027". loose: "next Friday", which people use both ways.
# recurring: "3 March" or "Friday", with its dates around today. period: the ends of "last month".
Kind = Literal["exact", "ambiguous", "loose", "recurring", "period"]
_Found = tuple[Kind, Iterable[date]]
_LANGUAGES = ("en", "hu", "zh")
_DAY = r"(?<![\d.,:])(?P<day>\d{1,2})(?![\d:]|[.,]\d\b)(?:st|nd|rd|th|\.?-[aeijn]{1,4}g?\b|\.)?"
_YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)(?!\d)"


@dataclass(frozen=True)
class Day:
    """A date in a text. `calendar` says that its digits are no quantities."""

    start: int
    end: int
    kind: Kind
    dates: tuple[date, ...]
    calendar: bool = False

    def meant(self, today: date, *, past: bool) -> tuple[date, ...]:
        """The date that is most likely meant, or those that are about as likely."""
        if self.kind != "recurring":
            return self.dates
        behind = tuple(day for day in self.dates if day <= today)[-1:]
        ahead = tuple(day for day in self.dates if day >= today)[:1]
        if past or not ahead:
            return behind or ahead
        just_passed = (ahead[0] - today).days > 300
        return behind + ahead if just_passed else ahead


@cache
def _names() -> tuple[dict[str, int], dict[str, int]]:
    from babel import Locale

    locales = [Locale("en"), Locale("hu")]
    months = {
        fold(name).rstrip("."): number
        for locale in locales
        for width in ("wide", "abbreviated")
        for number, name in locale.months["format"][width].items()
    }
    days = {fold(name): n for lang in locales for n, name in lang.days["format"]["wide"].items()}
    return months | {"sept": 9}, days


def is_weekday(word: str) -> bool:
    return word in _names()[1]


def is_calendar_word(word: str) -> bool:
    return any(word in names for names in _names())


@cache
def _day_first(locale: str) -> bool | None:
    """None where the year comes first, since such a locale does not settle "03/04/2027"."""
    from babel.dates import get_date_format

    pattern = get_date_format("short", locale.replace("-", "_")).pattern
    return {"d": True, "M": False}.get(pattern[0])


def _valid(candidates: Iterable[tuple[int, int, int]]) -> Iterator[date]:
    for candidate in candidates:
        with suppress(ValueError):
            yield date(*candidate)


class _Reader:
    """Reads the matches of one text, whose other dates may supply a year, a month or an order."""

    def __init__(self, text: str, today: date, locale: str | None) -> None:
        self.text, self.today, self.locale = text, today, locale
        self.years = set(list({int(year) for year in re.findall(rf"\b{_YEAR}", text)})[:8])
        self.months: set[tuple[int, int]] = set()
        pairs = re.findall(r"(?<![\d./-])(\d\d?)[./-](\d\d?)[./-]\d{4}", text)
        self.orders = {int(one) > 12 for one, two in pairs if max(int(one), int(two)) > 12}

    def written(self, match: re.Match[str]) -> _Found:
        name, year = match["month"], match["year"] or match.groupdict().get("year_first")
        month, day = int(name) if name.isdigit() else _names()[0][name], int(match["day"])
        if year:
            return "exact", _valid([(int(year), month, day)])
        return "recurring", _valid((year, month, day) for year in self._near_years())

    def _near_years(self) -> set[int]:
        return self.years | {self.today.year + shift for shift in (-1, 0, 1)}

    def numeric(self, match: re.Match[str]) -> _Found:
        one, two = int(match["one"]), int(match["two"])
        written = match.groupdict().get("year")
        years = {int(written)} if written else self._near_years()
        if written and len(written) == 2:
            years = {(self.today.year + 10) - (self.today.year + 10 - int(written)) % 100}
        day_first = self.locale and _day_first(self.locale)
        if len(self.orders) == 1:
            (day_first,) = self.orders
        orders = {(one, two), (two, one)}
        if max(one, two) > 12:
            orders = {(min(one, two), max(one, two))}
        elif day_first is not None:
            orders = {(two, one) if day_first else (one, two)}
        if len(orders) > 1:
            years = years if written else {self.today.year}
            return "ambiguous", _valid((year, *order) for year in years for order in orders)
        (order,) = orders
        return "exact" if written else "recurring", _valid((year, *order) for year in years)

    def day_of_month(self, match: re.Match[str]) -> _Found:
        shift = match["shift"] or match["shift_first"]
        shifts = [int(vocabulary.SHIFTS[shift])] if shift else [-1, 0, 1]
        firsts = [self.today + relativedelta(months=shift) for shift in shifts]
        months = {(first.year, first.month) for first in firsts} | (set() if shift else self.months)
        dates = _valid((year, month, int(match["day"])) for year, month in months)
        return "exact" if shift else "recurring", dates

    def weekday(self, match: re.Match[str]) -> _Found:
        if match["name"]:
            weekday = _names()[1][match["name"]]
        else:
            weekday = int(match["number"]) - 1 if match["number"].isdigit() else 6
        this_week = self.today + timedelta(weekday - self.today.weekday())
        before, after = this_week - timedelta(7), this_week + timedelta(7)
        shift = match["after"] or match["before"]
        if not shift:
            return "recurring", (before, this_week, after)
        weeks = int(vocabulary.SHIFTS[shift])
        if match["after"] or match["week"] or not match["name"] or shift in ("jovo", "mult"):
            return "exact", [this_week + timedelta(weeks=weeks)]
        if weeks == 0:
            return "recurring", (this_week, after)
        dates = (this_week, after) if weeks > 0 else (before, this_week)
        return "loose", [day for day in dates if (day - self.today).days * weeks > 0]

    def named(self, match: re.Match[str]) -> _Found:
        return "exact", [self.today + timedelta(vocabulary.NAMED_DAYS[match[0]])]

    def offset(self, match: re.Match[str]) -> _Found:
        seconds = UNITS[match["unit"]].size
        count = int(match["count"]) if match["count"].isdigit() else 1
        if match["ago"] or vocabulary.SHIFTS.get(match["shift"], 0) < 0:
            count = -count
        elif not (match["in"] or match["later"] or match["shift"]):
            return "exact", ()
        months, rest = divmod(seconds, UNITS["month"].size)
        days = int(count * seconds / UNITS["day"].size)
        step = relativedelta(days=days) if rest else relativedelta(months=int(months) * count)
        if match["shift"]:
            return "period", (self.today, self.today + step)
        return "exact", [self.today + step]

    def period(self, match: re.Match[str]) -> _Found:
        unit = next(unit for unit, names in vocabulary.PERIODS.items() if match["unit"] in names)
        shift = int(vocabulary.SHIFTS[match["shift"]])
        if unit in ("weeks", "weekend"):
            moved = self.today + timedelta(weeks=shift)
            monday = moved - timedelta(moved.weekday())
            days = (5, 6) if unit == "weekend" else (0, moved.weekday(), 4, 6)
            return "period", (monday + timedelta(day) for day in days)
        moved = self.today + relativedelta(months=shift * (12 if unit == "years" else 1))
        return "period", (moved, *_ends(moved.year, moved.month if unit == "months" else None))

    def month_or_year(self, match: re.Match[str]) -> _Found:
        month = _names()[0].get(match["month"] or match["alone"])
        years = [int(match["year"])] if match["year"] else self._near_years()
        return "period", (end for year in years for end in _ends(year, month))


def _ends(year: int, month: int | None) -> tuple[date, date]:
    return date(year, month or 1, 1), date(year, month or 12, 1) + relativedelta(day=31)


_Rule = tuple[re.Pattern[str], Callable[[_Reader, re.Match[str]], _Found]]


@cache
def _rules() -> tuple[list[_Rule], list[_Rule]]:
    """Calendar dates, then the rest. Each rule reads what the earlier ones left."""
    months, weekdays = _names()
    month = rf"(?P<month>{any_of(months)})(?! be\b)\.?"
    shift, week = any_of(vocabulary.SHIFTS), any_of(vocabulary.PERIODS["weeks"])
    a_month = any_of(vocabulary.PERIODS["months"])
    span = any_of(name for name, unit in UNITS.items() if unit.dimension == "time" and name != "s")
    year_after = rf"(?:,? ?(?:of )?{_YEAR})?"
    calendar = [
        (
            r"(?<![\d.])(?P<year>\d{4}) ?[-./年] ?(?P<month>\d\d?) ?[-./月] ?(?P<day>\d\d?)(?!\d)"
            r"(?:\.?-[aeijn]{1,4}g?\b|[.日号])?",
            _Reader.written,
        ),
        (
            r"(?<![\d./-])(?P<one>\d\d?)(?P<mark>[-./]) ?(?P<two>\d\d?)(?P=mark) ?"
            r"(?P<year>\d{4}|(?<=/)\d\d)(?![\d/])",
            _Reader.numeric,
        ),
        (
            rf"{_DAY}(?: |-(?=[a-z]+-))?(?:of )?(?:this )?{month}(?! \d\d?[snrt])-?{year_after}",
            _Reader.written,
        ),
        (
            rf"(?:(?P<year_first>\d{{4}})\.? )?{month} ?(?:the )?"
            + _DAY.replace(r"(?<![\d.,:])", "")
            + year_after,
            _Reader.written,
        ),
        (r"(?P<year>)(?<!\d)(?P<month>\d\d?)月 ?(?P<day>\d\d?)[日号]?", _Reader.written),
    ]
    others = [
        (r"(?<![\d/])(?P<one>\d\d?)/(?P<two>\d\d?)(?![\d/])", _Reader.numeric),
        (
            rf"(?:(?P<shift_first>{shift}) ?{a_month} ?)?(?<!\d)(?P<day>\d\d?)"
            rf"(?:(?:st|nd|rd|th|-[aeij]{{1,3}}n)\b|[日号])(?: (?:of )?(?P<shift>{shift}) month)?",
            _Reader.day_of_month,
        ),
        (
            rf"(?:(?P<before>{shift}) ?(?P<week>{week},? (?:on )?)?)?"
            rf"(?:\b(?P<name>{'|'.join(weekdays)})(?:s|[eo]?n|r[ae]|ig|tol|i)?\b"
            rf"|(?:周|星期|礼拜) ?(?P<number>[1-6日天]))(?:,? (?:of )?(?P<after>{shift}) week\b)?",
            _Reader.weekday,
        ),
        (
            rf"(?:(?P<in>\bin )|(?P<shift>{shift}) )?(?P<count>(?<![\d.,])\d{{1,3}}|\ban?) ?"
            rf"(?P<unit>{span}) ?(?:(?P<later>{any_of(vocabulary.LATER)})"
            rf"|(?P<ago>{any_of(vocabulary.AGO)}))?",
            _Reader.offset,
        ),
        (any_of(vocabulary.NAMED_DAYS), _Reader.named),
        (
            rf"(?P<shift>{shift}) ?(?P<unit>{any_of(set().union(*vocabulary.PERIODS.values()))})",
            _Reader.period,
        ),
        (
            rf"(?:{month},? )?\b{_YEAR}|\b(?:in|for|of) (?P<alone>{any_of(months)})",
            _Reader.month_or_year,
        ),
    ]
    return (
        [(re.compile(pattern), read) for pattern, read in calendar],
        [(re.compile(pattern), read) for pattern, read in others],
    )


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with these spans struck out, and everything else where it was."""
    pieces, at = [], 0
    for start, end in sorted(spans):
        start = max(start, at)
        pieces += [text[at:start], "|" * (end - start)]
        at = max(end, at)
    return "".join(pieces) + text[at:]


def _apply(rules: list[_Rule], reader: _Reader, *, calendar: bool) -> list[Day]:
    found: list[Day] = []
    for pattern, read in rules:
        days = []
        for match in pattern.finditer(reader.text):
            with suppress(ValueError, OverflowError):  # Past the calendar's last year.
                kind, candidates = read(reader, match)
                if dates := tuple(sorted(set(candidates))):
                    days.append(Day(*match.span(), kind, dates, calendar))
        if days:
            reader.text = blank(reader.text, ((day.start, day.end) for day in days))
            found += days
    return found


def find_calendar_dates(text: str, today: date, locale: str | None) -> list[Day]:
    """The dates with a day and a month in a text from `with_digits`."""
    return _apply(_rules()[0], _Reader(text, today, locale), calendar=True)


def find_other_dates(text: str, calendar: list[Day], today: date, locale: str | None) -> list[Day]:
    """The relative and partial dates. If the text says what day it is, they count from that."""
    for day in calendar:
        before = text[max(0, day.start - 32) : day.start]
        if day.kind == "exact" and re.search(f"{vocabulary.TODAY_IS}$", before):
            today = day.dates[0]
    reader = _Reader(blank(text, ((day.start, day.end) for day in calendar)), today, locale)
    reader.months = {(one.year, one.month) for day in calendar[:4] for one in day.dates}
    for month, year in re.findall(rf"\b([a-z]{{3,10}}),? {_YEAR}", reader.text)[:4]:
        if month in _names()[0]:
            reader.months.add((int(year), _names()[0][month]))
    return _apply(_rules()[1], reader, calendar=False)


def find_foreign_dates(text: str, today: date, locale: str | None) -> list[tuple[str, date]]:
    """The dates in the locale's language, if that has no rules here, each with its wording."""
    language = re.split("[-_]", locale or "en")[0]
    if language in _LANGUAGES:
        return []
    from datetime import datetime

    from dateparser.search import search_dates

    now = datetime(today.year, today.month, today.day)
    settings = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": "future"}
    try:
        found = search_dates(text[:1000], languages=[language], settings=settings) or []
    except ValueError:  # A language that dateparser does not know.
        return []
    return [(wording, moment.date()) for wording, moment in found if not wording.isdigit()]
