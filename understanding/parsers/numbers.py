"""Reads numbers: digits with Babel, and words with Unicode's rules for spelling numbers out."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache

import regex
from babel.numbers import NumberFormatError, get_group_symbol, parse_decimal
from unicode_rbnf import FormatPurpose, RbnfEngine

from cuegraph.understanding.parsers.conventions import locales_for
from cuegraph.understanding.parsers.units import unit_names
from cuegraph.understanding.parsers.words import lower, spans, stands_alone, words, words_around

_DIGITS = regex.compile(r"\d+(?:[.,'’\u00a0\u202f]\d+)*")
_MINUS = regex.compile(r"(?<=([-−]\p{Sc}?))")
_DASH_BEFORE = regex.compile(r"(?<=[-−–] ?\p{Sc}?)")
_SUFFIX = regex.compile(r"[a-z]{2,}")
_LONGEST = 24  # characters; a longer run of digits is an id


def read_digits(text: str, locale: str | None) -> set[Decimal]:
    """Each number that these digits can mean. With no locale, `1,500` has two readings."""
    if not _DIGITS.fullmatch(text) or len(text) > _LONGEST:
        return set()
    if text.isdecimal():  # A leading zero marks a code, which would lose it as a number.
        return {Decimal(text)} if len(text) == 1 or int(text[0]) else set()
    readings = set()
    for each in [locale] if locale else ["en", "de"]:  # a decimal point, and a decimal comma
        group = get_group_symbol(each)
        grouped = regex.sub(r"\s", group, text) if group.isspace() else text
        with suppress(NumberFormatError):
            readings.add(parse_decimal(grouped, each, strict=True))
    return readings


@lru_cache(maxsize=64)
def _speller(language: str) -> RbnfEngine | None:
    known = language in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(language) if known else None


def _spellings(number: int, language: str, *, ordinal: bool = False) -> set[str]:
    speller = _speller(language)
    purpose = FormatPurpose.ORDINAL if ordinal else FormatPurpose.CARDINAL
    try:
        forms = speller.format_number(number, purpose).text_by_ruleset if speller else {}
    except ValueError:  # The language has no rules of this kind.
        return set()
    return {lower(form).replace("\u00ad", "") for form in forms.values()} - {""}


@lru_cache(maxsize=64)
def small_numbers(language: str, *, ordinal: bool = False) -> dict[tuple[str, ...], int]:
    """The numbers up to 100, by their words."""
    return {
        tuple(words(form)): number
        for number in range(101)
        for form in _spellings(number, language, ordinal=ordinal)
    }


@lru_cache(maxsize=64)
def number_words(language: str) -> frozenset[str]:
    """The words that numbers are made of, such as "two", "million" and "minus"."""
    numbers = [*range(-1, 101), *range(200, 1000, 100), *(2 * 10**power for power in range(13))]
    numbers += [10**power for power in range(13)]
    spelled = (words(form) for number in numbers for form in _spellings(number, language))
    # Only the ends: the middle may be a plain "and".
    return frozenset(word for form in spelled if form for word in (form[0], form[-1]))


@lru_cache(maxsize=64)
def _calendar_words(language: str) -> tuple[set[str], set[str]]:
    """The names of the months, and the words for a.m. and p.m."""
    months, halves = set(), set()
    for locale in locales_for(language):
        for width in ("wide", "abbreviated"):
            months |= {words(lower(name))[-1] for name in locale.months["format"][width].values()}
        periods = locale.day_periods["format"]["abbreviated"]
        halves |= {"".join(words(lower(periods.get(half, half)))) for half in ("am", "pm")}
    return {month for month in months if not month.isdecimal()}, halves


class Numbers:
    """The numbers that stand in a text."""

    def __init__(self, text: str, language: str, locale: str | None) -> None:
        self.text = lower(text)
        self._language = language
        self._locale = locale

    def find(self, number: Decimal) -> Iterator[tuple[int, int]]:
        """Where the number stands as itself, and not as part of a date, a time or a larger one."""
        for start, end in self._in_digits.get(number, ()):
            if self._is_whole(start, end, reach=1):
                yield start, end
        # In many languages the word for 1 is also an article or a pronoun: "the red one".
        if 0 <= number < 10**12 and number == int(number) and number != 1:
            for form in _spellings(int(number), self._language):
                for start, end in spans(form, self.text):
                    if self._is_whole(start, end, reach=2):
                        yield start, end

    @cached_property
    def _in_digits(self) -> dict[Decimal, list[tuple[int, int]]]:
        text, found = self.text, defaultdict(list)
        for match in _DIGITS.finditer(text):
            start, end = match.span()
            negative = _MINUS.match(text, start)
            first = negative.start(1) if negative else start
            suffix = _SUFFIX.match(text, end)
            last = suffix.end() if suffix and suffix[0] in unit_names(self._language) else end
            # Any other dash may be a sign, a range or a bullet.
            dashed = text.startswith(("-", "−", "–"), end) or _DASH_BEFORE.match(text, first)
            if not dashed and stands_alone(text, first, last):
                readings = read_digits(match[0], self._locale)
                if len(readings) == 1:
                    found[-readings.pop() if negative else readings.pop()].append((start, end))
        return found

    def _is_whole(self, start: int, end: int, reach: int) -> bool:
        before, after = words_around(self.text, start, end, 2)
        months, halves = _calendar_words(self._language)
        return (
            months.isdisjoint(before + after)
            and halves.isdisjoint([*after[:1], "".join(after), "".join(before[-2:])])
            and number_words(self._language).isdisjoint(before[-reach:] + after[:reach])
        )
