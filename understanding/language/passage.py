"""A text with the words, numbers, dates and times in it, each found when first needed."""

import re
from collections import defaultdict
from datetime import date
from decimal import Decimal
from functools import cached_property

from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import (
    Day,
    blank,
    find_calendar_dates,
    find_foreign_dates,
    find_other_dates,
)
from cuegraph.understanding.language.numerals import (
    UNITS,
    Number,
    Unit,
    find_numbers,
    with_digits,
)
from cuegraph.understanding.language.text import (
    WORD,
    Words,
    any_of,
    fold,
    unaccented,
    words_of,
)
from cuegraph.understanding.language.times import Clock, find_times

_CLAUSE_END = re.compile(r"[,.;!?](?!\d)")
_DIGIT = re.compile(r"\d")
# Dates and times cost more to find than this, and most texts with a number hold neither.
_MAY_BE_DATED = re.compile(r"(?<!\d)\d\d?(?!\d)")
_FRACTION = re.compile(
    rf"(?<!and a )(?<!first )(?<!second )(?<![点á-ű])({any_of(vocabulary.FRACTIONS)})"
    rf"(?![á-ű]| past| after| to \d| \d| ?(?:an? )?{any_of(UNITS)}| \w+kor\b)"
)
_PARTIAL = re.compile(any_of(vocabulary.PARTIAL))
_WITHDRAWING = re.compile(f"{vocabulary.RULING_OUT}|{vocabulary.TAKING_BACK}")
_BARE_UNIT = re.compile(rf"(?:(half an? |\bfel |半)|{any_of(vocabulary.ONE_OF)} )({any_of(UNITS)})")


class Passage(Words):
    """Spans of numbers, dates and times are offsets into `digits`."""

    def __init__(self, text: str, today: date, locale: str | None) -> None:
        super().__init__(text)
        self.today, self.locale = today, locale

    @cached_property
    def digits(self) -> str:
        # Without its accent, the Hungarian for "already" would be the month of March.
        folded = fold(re.sub(r"\b[Mm]ár\b", "", self.text)) if "ár" in self.text else self.folded
        return with_digits(folded, english=self.english)

    @cached_property
    def cased(self) -> list[str]:
        """The words with their capitals."""
        return WORD.findall(unaccented(self.text))

    @cached_property
    def calendar_dates(self) -> list[Day]:
        if not _MAY_BE_DATED.search(self.digits):
            return []
        return find_calendar_dates(self.digits, self.today, self.locale)

    @cached_property
    def dates(self) -> list[Day]:
        found = find_other_dates(self.digits, self.calendar_dates, self.today, self.locale)
        if not self.calendar_dates:
            for wording, day in find_foreign_dates(self.text, self.today, self.locale):
                start = max(0, self.digits.find(fold(wording)))
                end = start + len(wording)
                found = [other for other in found if other.end <= start or other.start >= end]
                found.append(Day(start, end, "exact", (day,)))
        return self.calendar_dates + found

    @cached_property
    def _undated(self) -> str:
        return blank(self.digits, ((day.start, day.end) for day in self.calendar_dates))

    @cached_property
    def times(self) -> list[Clock]:
        return list(find_times(self._undated))

    @cached_property
    def numbers(self) -> list[Number]:
        """The numbers that are no part of a date or a time."""
        if not _DIGIT.search(self.digits):
            return []
        times = self.times if _MAY_BE_DATED.search(self._undated) else []
        text = blank(self._undated, ((time.start, time.end) for time in times if time.certain))
        return list(find_numbers(text, self.locale))

    @cached_property
    def numbers_by_value(self) -> dict[Decimal, list[Number]]:
        index = defaultdict(list)
        for number in self.numbers:
            values = {*number.readings, *number.alternatives}
            if number.percent:
                values |= {reading / 100 for reading in number.readings}
            for value in values:
                index[value].append(number)
        return dict(index)

    @cached_property
    def list_items(self) -> dict[Decimal, list[Number]]:
        """The numbers that "3,4" and "200,300" hold if their commas separate items."""
        index = defaultdict(list)
        for number in self.numbers:
            items = number.written.split(",")
            if self.digits[number.start] == "-":
                items[0] = f"-{items[0]}"
            for item in set(items) if len(items) > 1 else ():
                if item.count(".") < 2 and "'" not in item:
                    index[Decimal(item)].append(number)
        return dict(index)

    @cached_property
    def years(self) -> set[int]:
        return {int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", self.digits)}

    @cached_property
    def bare_units(self) -> set[tuple[Unit, float]]:
        """The amounts that have no number: "an hour", "half a day", "next week"."""
        return {(UNITS[unit], 0.5 if half else 1) for half, unit in _BARE_UNIT.findall(self.folded)}

    @cached_property
    def fractions(self) -> set[float]:
        """What "half" and "a quarter" stand for, unless they are part of a time or a measure."""
        return {vocabulary.FRACTIONS[word] for word in _FRACTION.findall(self.text.lower())}

    @cached_property
    def asks_for_a_part(self) -> bool:
        return bool(self.fractions or _PARTIAL.search(self.text.lower()))

    @cached_property
    def may_withdraw(self) -> bool:
        return _WITHDRAWING.search(self.folded) is not None

    def around(self, start: int, end: int) -> tuple[list[str], list[str]]:
        """The few words of its clause before and after a span of `digits`."""
        after = _CLAUSE_END.split(self.digits[end : end + 30])[0]
        return words_before(self.digits, start), WORD.findall(after)[:2]


def words_before(text: str, at: int) -> list[str]:
    return words_of(_CLAUSE_END.split(text[max(0, at - 60) : at])[-1])[-5:]
