"""Finding times of day in text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import time

from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.text import any_of


@dataclass(frozen=True)
class Clock:
    """A time in a text: the `times` it most likely means, and others that a model may choose.

    `certain` says that its digits are no quantities, which "at 5" leaves open.
    """

    start: int
    end: int
    times: tuple[time, ...]
    alternatives: tuple[time, ...] = ()
    certain: bool = True


_PART = any_of(vocabulary.DAY_PARTS)
_CLOCK = re.compile(
    rf"(?:(?P<before>{any_of(vocabulary.DAY_PARTS.keys() - {'am', 'pm'})}) ?(?:at )?)?"
    rf"(?:(?P<fraction>{any_of(vocabulary.HOUR_FRACTIONS)}) |(?P<past>\d\d?) (?:minutes )?past )?"
    r"(?<![\d.,:$])(?P<hour>\d\d?)"
    r"(?:(?P<mark>[:. ])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?)?(?!\d|[.,]\d)"
    r"(?P<oclock> ?o[' \"]?clock| orakor|-?kor\b|[点时](?:钟|整|(?P<half>半)"
    r"| ?(?P<quarters>[13])刻| ?(?P<minutes>[0-5]?\d)分?)?)?"
    rf"(?: ?(?:(?P<link>in the |at |in )|this )?(?P<after>{_PART}))?"
)
_NAMED = re.compile(any_of(vocabulary.NAMED_TIMES))
_LEADS_IN = re.compile(r"(?:^|\b(?:at|by|around|about|from|to|until|till|before|after|for) )$")


def _clock(match: re.Match[str]) -> Clock | None:
    part = match["after"] or match["before"]
    # "5 pm" and "5 at night" are times, while "2 tonight" and "1 night" need not be.
    told = match["after"] and (match["link"] or match["after"].replace(".", "") in ("am", "pm"))
    worded = bool(told or match["oclock"] or match["fraction"] or match["past"])
    if match["mark"] != ":" and not worded and not match["before"]:
        before = match.string[max(0, match.start() - 8) : match.start()]
        if match["mark"] == " " or not _LEADS_IN.search(before):
            return None
    hour, second = int(match["hour"]), int(match["second"] or 0)
    minutes = int(match["minute"] or match["minutes"] or match["past"] or 0)
    minutes += 30 * bool(match["half"]) + 15 * int(match["quarters"] or 0)
    minutes += int(vocabulary.HOUR_FRACTIONS.get(match["fraction"], 0))
    if hour > 24:
        return None

    def at(hour: int) -> time:
        return time(*divmod((hour * 60 + minutes) % (24 * 60), 60), second)

    # "John 3:16" may be no time at all.
    certain = worded or (match["mark"] == ":" and minutes % 5 == 0)
    if hour > 12 or hour == 0 or (match["hour"].startswith("0") and not part):
        return Clock(*match.span(), (at(hour),), certain=certain)
    both = (hour % 12, hour % 12 + 12)
    if part:
        middle = vocabulary.DAY_PARTS[part] - 0.25
        nearest = min(both, key=lambda hour: min((hour - middle) % 24, (middle - hour) % 24))
        return Clock(*match.span(), (at(nearest),), certain=certain)
    if hour == 12 or (match["mark"] == ":" and hour > 6):
        return Clock(*match.span(), (at(hour),), (at(hour + 12),), certain)
    return Clock(*match.span(), (at(hour), at(hour + 12)), certain=certain)


def find_times(text: str) -> Iterator[Clock]:
    """The times in a text from `with_digits`."""
    covered: set[int] = set()
    for match in _CLOCK.finditer(text):
        if clock := _clock(match):
            covered.update(range(clock.start, clock.end))
            yield clock
    for match in _NAMED.finditer(text):
        if match.start() not in covered:
            yield Clock(*match.span(), (time(int(vocabulary.NAMED_TIMES[match[0]])),))
