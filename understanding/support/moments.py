"""Support for dates, times and durations."""

import re
from datetime import date, time, timedelta

from pydantic import TypeAdapter, ValidationError

from cuegraph.understanding.fields import Field
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.dates import Day
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.times import Clock
from cuegraph.understanding.support.evidence import Evidence, Mention, Support

FORMATS = ("date", "time", "date-time")
DURATION = TypeAdapter(timedelta)
# What a day's first and last moments look like when the user gave no time.
_WHOLE_DAY = (time(0), time(23, 59), time(23, 59, 59))
_ISO_TIME = re.compile(r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?P<zone>Z|[+-]\d\d:?\d\d)?$")


def without_zone(text: str) -> str:
    """An ISO time's "T" and zone are form rather than content."""
    match = _ISO_TIME.search(text)
    text = text[: match.start("zone")] if match and match["zone"] else text
    return re.sub(r"(?<=\d)T(?=\d)", " ", text)


def written_times(written: Passage) -> list[Clock]:
    """In a model's value, anything with a colon is a time."""
    return [
        one for one in written.times if one.certain or ":" in written.digits[one.start : one.end]
    ]


def mentions_of_day(day: Day, evidence: Evidence) -> list[Mention]:
    """Where the user gave a date that the model wrote. "03/04/2027" gives none: it is asked."""
    return [
        Mention(passage, said.start, said.end)
        for passage in evidence.said
        for said in passage.dates
        if said.kind != "ambiguous" and not set(said.dates).isdisjoint(day.dates)
    ]


def mentions_of_time(clock: Clock, evidence: Evidence) -> list[Mention]:
    return [
        Mention(passage, said.start, said.end)
        for passage in evidence.said
        for said in passage.times
        if not set(clock.times).isdisjoint(said.times + said.alternatives)
    ]


def support_moment(text: str, written: Passage, field: Field, evidence: Evidence) -> Support | None:
    """Check each date and time in the model's text, which `written` has read."""
    if evidence.was_returned(text):
        return Support(text)
    days = [day for day in written.dates if day.calendar or field.format in FORMATS]
    clocks = written.times if field.format == "time" else written_times(written)
    if not days and not clocks:
        return None
    mentions: list[Mention] = []
    for day in days:
        if _ends_a_stay(day, field, evidence.latest):
            continue
        found = mentions_of_day(day, evidence)
        if not found and not evidence.was_returned(*map(date.isoformat, day.dates)):
            return _in_the_right_year(text, day, field, evidence)
        mentions = mentions or found
    for clock in clocks:
        found = mentions_of_time(clock, evidence)
        unstated = days and clock.times[0] in _WHOLE_DAY and _is_a_bound(field)
        if not found and not unstated and not evidence.was_returned(f"{clock.times[0]:%H:%M}"):
            return None
        mentions = found or mentions
    value = _formatted(text, days, clocks, field, evidence) if field.format in FORMATS else text
    return Support(value, mentions) if value else None


def _ends_a_stay(day: Day, field: Field, message: Passage) -> bool:
    """Whether the day is a date of the message plus a length of it: "3 nights from March 3"."""
    if vocabulary.ENDS.isdisjoint(field.wording.name) and "out" not in field.wording.name:
        return False
    starts = {one for said in message.dates if said.kind != "ambiguous" for one in said.dates}
    lengths = {length.days for length in durations(message)} - {0}
    return any((end - start).days in lengths for end in day.dates for start in starts)


def _is_a_bound(field: Field) -> bool:
    """A search from a date starts at midnight, but an appointment does not."""
    return not vocabulary.BOUNDS.isdisjoint(field.wording.name)


def _in_the_right_year(text: str, day: Day, field: Field, evidence: Evidence) -> Support | None:
    """Small models put "March 13" in the year of their training. The year is code's to decide."""
    for said in evidence.latest.calendar_dates:
        meant = said.meant(evidence.today, past=field.about_the_past)
        years = {one.year for one in said.dates} & evidence.latest.years
        meant = tuple(one for one in said.dates if one.year in years) or meant
        if said.kind != "recurring" or day.kind != "exact" or len(meant) != 1:
            continue
        wrong, right = day.dates[0], meant[0]
        if (wrong.month, wrong.day) == (right.month, right.day) and str(wrong.year) in text:
            text = text.replace(str(wrong.year), str(right.year), 1)
            return support_moment(text, evidence.read(without_zone(text)), field, evidence)
    return None


def _formatted(
    text: str, days: list[Day], clocks: list[Clock], field: Field, evidence: Evidence
) -> str | None:
    """The ISO form, where the model copied the user's words: "tomorrow at 3pm"."""
    if field.format != "date" and _ISO_TIME.search(text) and re.match(r"\d{4}-|\d\d:", text):
        return text
    past = field.about_the_past
    dates = [one for day in days for one in day.meant(evidence.today, past=past)]
    times = [one for clock in clocks for one in clock.times]
    if field.format == "time":
        return times[0].isoformat() if len(times) == 1 else None
    if len(dates) != 1 or (field.format == "date-time" and len(times) > 1):
        return None
    if field.format == "date":
        return dates[0].isoformat()
    return f"{dates[0]}T{(times or [time(0)])[0]}" if times or _is_a_bound(field) else None


def durations(passage: Passage) -> dict[timedelta, Mention]:
    return {
        timedelta(seconds=seconds): Mention(passage, number.start, number.end)
        for number in passage.numbers
        if number.unit and number.unit.dimension == "time" and len(number.readings) == 1
        if abs(seconds := float(number.readings[0]) * number.unit.size) < 1e12
    } | {
        timedelta(seconds=unit.size * share): Mention(passage, 0, 0)
        for unit, share in passage.bare_units
        if unit.dimension == "time"
    }


def support_duration(value: object, evidence: Evidence) -> Support | None:
    try:
        lengths = [DURATION.validate_python(value)]
    except ValidationError:
        lengths = list(durations(evidence.read(str(value))))
    if len(lengths) != 1:
        return None
    written = DURATION.dump_python(lengths[0], mode="json")
    said = any(lengths[0] in durations(passage) for passage in evidence.said)
    return Support(written) if said or evidence.was_returned(written) else None
