"""Finding numbers and their units in text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from text_to_num import alpha2digit  # type: ignore[import-untyped]

from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.text import any_of


@dataclass(frozen=True)
class Unit:
    dimension: str
    size: float
    offset: float = 0.0

    def convert(self, amount: float, to: "Unit") -> float:
        return (amount * self.size + self.offset - to.offset) / to.size


UNITS = {
    name: Unit(dimension, size, vocabulary.UNIT_OFFSETS.get(name, 0.0))
    for dimension, sizes in vocabulary.UNITS.items()
    for name, size in sizes.items()
}


@dataclass(frozen=True)
class Number:
    """A number in a text. Two `readings` mean that it is ambiguous, as "1,500" is."""

    start: int
    end: int
    readings: tuple[Decimal, ...]
    written: str
    unit: Unit | None = None
    percent: bool = False
    ordinal: bool = False
    scale: str = ""
    money: bool = False
    # What a model may also take it for: the "5" of "5m", the "-4" of "x - 4".
    alternatives: tuple[Decimal, ...] = ()


_HUNGARIAN_PART = "|".join(sorted(vocabulary.HUNGARIAN_NUMERALS, key=len, reverse=True))
_HUNGARIAN = re.compile(
    rf"\b(?:(?P<ordinal>{'|'.join(vocabulary.HUNGARIAN_ORDINALS)})"
    rf"|(?P<parts>(?:{_HUNGARIAN_PART}|(?<=ezer)-(?=\w)){{1,16}})"
    rf"(?P<ending>{vocabulary.HUNGARIAN_NUMERAL_ENDING})?)\b"
)
# "het" is both "seven" and "week"; "ezer" after digits is their scale.
_HUNGARIAN_NOUN = re.compile(rf"(?:\d|\b(?:jovo|mult|a|e|{_HUNGARIAN_PART})) $")
_CHINESE = re.compile(
    rf"(?P<idiom>{any_of(vocabulary.CHINESE_IDIOMS)}|(?<![午晨{vocabulary.CHINESE_NUMERALS}])一点(?![半钟{vocabulary.CHINESE_NUMERALS}])"
    rf"|(?<=\d)[千万亿])|(?<=[周期拜])[一二三四五六]|(?P<percent>百分之)?"
    rf"(?P<number>(?![百千万亿])[{vocabulary.CHINESE_NUMERALS}]{{1,24}}"
    r"(?:点[零一二三四五六七八九]{1,9}+(?![十分刻]))?)"
)
# Joined to what precedes them, these are not taken for numbers of their own.
_SUFFIXES = re.compile(r"(?<=\d) (?=(?:hundred|thousand|[mb]illion|trillion|second)\b)")
_PRONOUN = re.compile(
    rf"({any_of(vocabulary.BEFORE_ONE)}|\d[snrt][tdh]) one\b(?! hundred| thousand)"
)
_JOINERS = re.compile(r"(?<=[a-z]{3})-(?=[a-z])|(?<!\w)'(?=[a-z])|(?<=[a-z])'(?!\w)")
_FEET_AND_INCHES = re.compile(r"\b(\d)(?:' ?| ?(?:ft|foot|feet) )(\d\d?)(?:\"|''| ?in\b|$)")
_NUMBER = re.compile(
    rf"(?P<minus>(?<![\w)\]])-|(?<=[^\x00-\x7f])-|{any_of(vocabulary.MINUS)} ?)?"
    r"(?P<currency>[$£€¥] ?)?(?P<digits>(?:\d+|(?<![\w.])\.\d+)(?:[.,]\d+|'\d{3}(?!\d))*)"
    r"(?P<exponent>e[-+]?\d{1,3}(?!\w)| ?[x×*] ?10\^-?\d{1,3}(?!\d)|/[1-9]\d?(?![\d/]))?"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?(?P<half> and a half\b| es fel\b)?"
    rf"(?: ?(?P<scale>{any_of(vocabulary.SCALES)})(?![/^\d米克]))?"
    rf"(?:[ -]?(?:degrees? )?(?:(?P<percent>{any_of(vocabulary.PERCENT)})"
    rf"|(?P<unit>{any_of(UNITS)})(?![/^\d]| per )))?"
)
# "1 500" and "1 234 Ft" are one number each, but "101 102" is two.
_SPACED_THOUSANDS = re.compile(
    r"(?<![\d.,:/-])[1-9]\d{0,2}(?: \d{3}){1,5}(?!\d)"
    rf"(?:(?<=0)|(?=,\d| ?{any_of(vocabulary.CURRENCIES)}))"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,'])\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?")
_CURRENCY = re.compile(f" ?{any_of(vocabulary.CURRENCIES)}")
_SOUTH_OR_WEST = re.compile(r"(?:° ?| (?:degrees )?)(?:[sw]|south|west)\b")
_BELOW_ZERO = re.compile(rf"(?:- |{any_of(vocabulary.LOSSES)} ?)$")
# The 2 of "CO2" and of "m^2" counts nothing, unlike that of "4x2".
_STEM = re.compile(r"(?:[a-wyz]|[ms]\^)$")
MAX_DIGITS = 40


def with_digits(folded: str, *, english: bool) -> str:
    """The text with its number words as digits, so that one set of patterns reads both."""
    text = " ".join(folded.split())
    if not english:
        text = _SPACED_THOUSANDS.sub(lambda match: match[0].replace(" ", ""), text)
        text = _HUNGARIAN.sub(_hungarian, re.sub(r"\bmasfel\b", "1 es fel", text))
    text = _PRONOUN.sub(r"\1", text) if " one" in text else text
    text = _FEET_AND_INCHES.sub(r"\1 ft \2 inches", text)
    text = alpha2digit(_SUFFIXES.sub("", _JOINERS.sub(" ", text)), "en", 0)
    return text if text.isascii() else _CHINESE.sub(_chinese, text)


def _hungarian(match: re.Match[str]) -> str:
    if match["ordinal"]:
        return f"{vocabulary.HUNGARIAN_ORDINALS[match['ordinal']]:.0f}th"
    before = match.string[max(0, match.start() - 12) : match.start()]
    ending = match["ending"] or ""
    is_ordinal = "dik" in ending
    noun = match["parts"] in ("het", "ezer", "millio", "milliard") and not is_ordinal
    if noun and _HUNGARIAN_NOUN.search(before):
        return match[0]
    total = group = 0
    for part in re.findall(_HUNGARIAN_PART, match["parts"]):
        value = int(vocabulary.HUNGARIAN_NUMERALS[part])
        if value >= 1000:
            total, group = total + (group or 1) * value, 0
        else:
            group = (group or 1) * value if value == 100 else group + value
    return f"{total + group}{'th' if is_ordinal else ending and '-' + ending}"


def _chinese(match: re.Match[str]) -> str:
    if match["idiom"]:
        return match[0]
    import cn2an  # type: ignore[import-untyped]

    try:
        value = Decimal(str(cn2an.cn2an(match["number"] or match[0], "smart"))).normalize()
    except (ValueError, KeyError):
        return match[0]
    return f" {value:f}{'%' if match['percent'] else ''}"


@cache
def _decimal_mark(locale: str) -> str:
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(locale.replace("-", "_"))


def _readings(digits: str, locale: str | None, *, money: bool) -> tuple[Decimal, ...]:
    grouped = _GROUPED.fullmatch(digits)
    whole = re.fullmatch(r"\d*[.,]?\d+", digits)
    fraction = (Decimal(digits.replace(",", ".")),) if whole else ()
    if not grouped:
        return fraction
    mark, decimals = grouped.groups()
    thousands = (Decimal(digits.replace(mark, "").replace(",", ".")),)
    if decimals or not fraction:
        return thousands
    if locale:
        return fraction if mark == _decimal_mark(locale) else thousands
    # Nobody writes twelve as "12,000", or a price in dollars with a decimal comma.
    if mark == "," and (money or digits.endswith("000")):
        return thousands
    return thousands + fraction


def _number(match: re.Match[str], locale: str | None) -> Number:
    digits, exponent, scale = match["digits"], match["exponent"] or "", match["scale"] or ""
    readings = _readings(digits, locale, money=(match["currency"] or "€").strip() != "€")
    alternatives: tuple[Decimal, ...] = ()
    factor = Decimal(-1 if match["minus"] else 1)
    if exponent.startswith("/"):
        alternatives = (*readings, Decimal(exponent[1:]))
        readings = tuple(reading / Decimal(exponent[1:]) for reading in readings)
    elif exponent:
        factor = factor.scaleb(int(re.split(r"[e^]", exponent)[1]))
    if match["half"]:
        readings = tuple(reading + Decimal("0.5") for reading in readings)
    if factor != 1:
        readings = tuple(reading * factor for reading in readings)
    unit = UNITS.get(match["unit"] or "")
    if scale:
        scaled = tuple(reading * int(vocabulary.SCALES[scale]) for reading in readings)
        if len(scale) > 1 or not scale.isascii() or match["currency"]:
            readings = scaled
        else:  # "5m" and "300k" may be metres and kelvins.
            alternatives, unit = scaled, unit or UNITS.get(scale)
    before = match.string[max(0, match.start() - 16) : match.start()]
    if _BELOW_ZERO.search(before) or _SOUTH_OR_WEST.match(match.string, match.end()):
        alternatives += tuple(-reading for reading in readings)
    percent, ordinal = bool(match["percent"]), bool(match["ordinal"])
    money = bool(match["currency"] or _CURRENCY.match(match.string, match.end()))
    return Number(
        *match.span(), readings, digits, unit, percent, ordinal, scale, money, alternatives
    )


def find_numbers(text: str, locale: str | None) -> Iterator[Number]:
    """The numbers in a text from `with_digits`. "1 hour 30 minutes" is one of 90 minutes."""
    held: Number | None = None
    for match in _NUMBER.finditer(text):
        digits, start = match["digits"], match.start()
        in_a_name = len(digits) < 3 and _STEM.search(text, max(0, start - 2), start)
        if in_a_name or max(map(len, digits.split(","))) > MAX_DIGITS:
            continue
        number = _number(match, locale)
        if held and (joined := _joined(held, number, text[held.end : start])):
            number = joined
        elif held:
            yield held
        held = number
    if held:
        yield held


def _joined(large: Number, small: Number, between: str) -> Number | None:
    if not (large.unit and small.unit and len(large.readings) == len(small.readings) == 1):
        return None
    descends = large.unit.dimension == small.unit.dimension and large.unit.size > small.unit.size
    if not descends or between.strip() not in ("", "and", "es"):
        return None
    converted = Decimal(f"{large.unit.convert(float(large.readings[0]), small.unit):.12g}")
    total = converted + small.readings[0]
    parts = (*large.readings, *small.readings)
    return replace(small, start=large.start, readings=(total,), alternatives=parts)


def plain(number: Decimal) -> int | float:
    """The number as JSON holds it."""
    return int(number) if number == number.to_integral_value() else float(number)
