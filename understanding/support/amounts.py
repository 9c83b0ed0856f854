"""Support for numbers."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from cuegraph.understanding.fields import Field
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.numerals import Number, Unit, plain
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import Words, any_of
from cuegraph.understanding.support.evidence import MAX_MENTIONS, Evidence, Mention, Support

_IMPLYING = re.compile(any_of(vocabulary.IMPLIED))
_SERIES = re.compile(r"\d+,\d\d? and \d+(?![.,]?\d)|\d{4,},\d{4}")
_FREQUENT = re.compile(any_of(vocabulary.FREQUENCIES))
_COUNTED = {
    Decimal(count): re.compile(rf"\b(?:{words}) (\w+(?: \w+)?)")
    for count, words in enumerate(["no|without|nincs", "an?"])
}


def support_amount(amount: Decimal, field: Field, evidence: Evidence) -> Support | None:
    value = plain(amount)
    mentions = [
        Mention(passage, number.start, number.end)
        for passage in evidence.said
        for number in islice(_stating(amount, field, passage), MAX_MENTIONS)
    ]
    if mentions:
        return Support(value, mentions)
    if _implied(amount, field, evidence.latest):
        return Support(value)
    if any(_in_a_date(amount, field, passage) for passage in evidence.said):
        return Support(value)
    # After "refund half", the order's total is the one amount that is surely wrong.
    if evidence.returned and not (field.is_an_amount and evidence.latest.asks_for_a_part):
        spellings = {f"{amount:{form}}" for form in ("f", ",f", ".0f", ".1f", ".2f", ",.2f")}
        exact = (text for text in spellings if Decimal(text.replace(",", "")) == amount)
        if evidence.was_returned(*exact):
            return Support(value)
    return None


def other_units(number: Number, field: Field) -> list[Unit]:
    """The field's units, if the number is in another unit of the same dimension."""
    if number.unit is None or number.unit in field.wording.units:
        return []
    return [unit for unit in field.wording.units if unit.dimension == number.unit.dimension]


def _stating(amount: Decimal, field: Field, passage: Passage) -> Iterator[Number]:
    for number in passage.numbers_by_value.get(amount, ()):
        clear = field.listed or _is_clear(amount, number, field)
        if clear and _is_of_the_kind(number, field, passage):
            yield number
    for number in passage.list_items.get(amount, ()) if "," in passage.digits else ():
        # A comma separates in "[200,300]", "2,3,4", "1042,1043" and "1,5 and 10".
        if field.listed or not number.readings or _SERIES.match(passage.digits, number.start):
            yield number
    if field.wording.units:
        yield from (number for number in passage.numbers if _converts(amount, number, field))
    if scale := field.wording.scale:
        yield from passage.numbers_by_value.get(amount * scale, ())


def _is_of_the_kind(number: Number, field: Field, passage: Passage) -> bool:
    """Whether the number can be the field's as it stands: "150 lb" is no weight in kilograms."""
    if number.ordinal and number.written in ("1", "2", "3") and not field.listed:
        # "First, ..." counts nothing, unlike "the first floor".
        after = Words(" ".join(passage.around(number.start, number.end)[1][:1]))
        return after.touches(field.wording.topic)
    if (
        number.percent
        and not field.in_percent
        and (field.wording.named_units or field.is_an_amount)
    ):
        return False
    if number.unit and field.wording.named_units:
        return number.unit in field.wording.units
    return not other_units(number, field)


def _is_clear(amount: Decimal, number: Number, field: Field) -> bool:
    """Whether the amount is the number's only sensible reading, which for "1,500" it is not."""
    if number.scale and number.alternatives and amount in number.readings:
        # "5k" and "2m" are 5 and 2 only as a measure, such as kelvins or metres.
        measure = number.unit or field.wording.units or "temperature" in field.wording.topic
        if field.is_an_amount or not measure:
            return False
    if len(number.readings) < 2:
        return True
    if field.whole and not number.scale:
        return abs(amount) >= 1000
    # In running text "3.142" is a decimal, while the zeros of "1.500" suggest thousands.
    decimal_point = "." in number.written and not number.written.endswith("0")
    return decimal_point and amount != number.readings[0]


def _converts(amount: Decimal, number: Number, field: Field) -> bool:
    if number.unit is None or len(number.readings) != 1:
        return False
    # A model may round to the digits that it wrote, but not 6 months to 0 or 1 year.
    rounding = 0.5 * 10.0 ** min(0, int(amount.normalize().as_tuple().exponent))
    for unit in other_units(number, field):
        exact = number.unit.convert(float(number.readings[0]), unit)
        error = abs(exact - float(amount))
        close = max(min(rounding, 0.05 * abs(exact)), 0.015 * abs(exact))
        if error <= (rounding if unit.offset else close):
            return True
    return False


def _implied(amount: Decimal, field: Field, passage: Passage) -> bool:
    """Whether words stand for the amount: "half", "alone", "no children", "an hour"."""
    wanted = float(amount)
    if wanted / 100 in passage.fractions and field.in_percent:
        return True
    if wanted in passage.fractions:  # "Refund half" is not a refund of 0.50.
        return not field.is_an_amount
    if any(vocabulary.IMPLIED[word] == wanted for word in _IMPLYING.findall(passage.folded)):
        return True
    rates = _FREQUENT.findall(passage.folded) if field.mentions(vocabulary.RATES) else ()
    if any(vocabulary.FREQUENCIES[word] == wanted for word in rates):
        return True
    first_page = vocabulary.FIRST_PAGE.get(field.name.casefold()) == wanted
    return first_page or _counted(amount, field, passage)


def _counted(amount: Decimal, field: Field, passage: Passage) -> bool:
    for unit, share in passage.bare_units if field.wording.units else ():
        number = Number(0, 0, (Decimal(share),), "", unit)
        if (amount == share and unit in field.wording.units) or _converts(amount, number, field):
            return True
    nouns = _COUNTED[amount].findall(passage.folded) if amount in _COUNTED else []
    if amount == 1 and vocabulary.COUNTS.isdisjoint(field.wording.name):
        return False
    return bool(nouns) and (field.listed or Words(" ".join(nouns)).touches(field.wording.subject))


def _in_a_date(amount: Decimal, field: Field, passage: Passage) -> bool:
    """Whether a field such as `year` or `hour` takes its value from a date or a time."""
    for part in vocabulary.DATE_PARTS & {*field.wording.name, field.name.removesuffix("s")}:
        moments: list[object] = [one for day in passage.dates for one in day.dates]
        moments += [one for clock in passage.times for one in clock.times + clock.alternatives]
        if any(getattr(moment, part, None) == amount for moment in moments):
            return True
    return False
