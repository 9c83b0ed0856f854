"""Tells whether the unit or currency beside a number may differ from the one a field wants."""

from collections import defaultdict
from functools import lru_cache

import regex
from babel.core import get_global

from cuegraph.ai.calls import JsonSchema
from cuegraph.understanding.parsers.conventions import locales_for
from cuegraph.understanding.parsers.words import lower, words

Unit = tuple[str, str]
"""What is measured, and in what: ("mass", "pound"), ("money", "EUR")."""

_BEFORE = regex.compile(r"(?<=(\p{Sc}|\b[a-z]{3}) ?)")
_AFTER = regex.compile(r" ?(\p{Sc}|%|°?\p{L}+)")
_ENDING = regex.compile(r"(.*?) ?(\p{L}+)?", regex.DOTALL)
_SIGN = regex.compile(r"\p{Sc}|%")
# In a description, a short symbol counts only at the end of a phrase: "in" is seldom inches.
_IN_DESCRIPTION = regex.compile(r"\p{L}{3,}|\p{Sc}|%|\b\p{L}{1,2}\b(?! \w)")


@lru_cache(maxsize=64)
def unit_names(language: str) -> dict[str, set[Unit]]:
    """The units that each name or symbol can mean, by Unicode's locale data."""
    names: dict[str, set[Unit]] = defaultdict(set)
    territories = get_global("territory_currencies").values()
    in_use = {code for each in territories for code, _, end, tender in each if tender and not end}
    for locale in locales_for(language):
        # Babel's public functions format one unit at a time, and cannot list them.
        for unit, widths in locale._data["unit_patterns"].items():
            measure, _, name = unit.partition("-")
            for width in ("long", "short", "narrow"):
                for pattern in widths.get(width, {}).values():
                    if isinstance(pattern, str):
                        names[lower(pattern.replace("{0}", "").strip())].add((measure, name))
        for code in in_use:
            forms = locale._data["currency_names_plural"].get(code, {}).values()
            nouns = [noun for form in forms for noun in words(form)[-1:]]
            for name in (code, locale.currency_symbols.get(code, code), *nouns):
                names[lower(name)].add(("money", code))
    return dict(names)


def without_own_unit(text: str, field: JsonSchema, language: str) -> str:
    """The text less a measure at its end, if that is the only one that the field names."""
    number, unit = _ENDING.fullmatch(lower(text)).groups("")  # type: ignore[union-attr]
    wanted = {it for it in _units_of(field, language) if it[0] != "money"} if unit else set()
    written = unit_names(language).get(unit, set()) if wanted else set()
    kinds = {measure for measure, _ in written & wanted}
    rivals = {it for it in wanted - written if it[0] in kinds}
    return number if kinds and not rivals else text


def _units_of(field: JsonSchema, language: str) -> set[Unit]:
    title, description = (lower(field.get(key, "")) for key in ("title", "description"))
    found = _IN_DESCRIPTION.findall(f"{' '.join(words(title))}. {description}")
    return {unit for name in found for unit in unit_names(language).get(name, ())}


def may_need_converting(text: str, start: int, end: int, field: JsonSchema, language: str) -> bool:
    """Whether the number at this span may be in another unit than the field's."""
    before, after = _BEFORE.match(text, start), _AFTER.match(text, end)
    if not before and not after:
        return False
    names = unit_names(language)

    def units(found: list[str]) -> set[Unit]:
        return {unit for name in found for unit in names.get(name, ())}

    beside = [match[1] for match in (before, after) if match]
    written = units(beside[-1:] if after else [])
    written |= {unit for unit in units(beside[:1]) if unit[0] == "money"}
    in_title = units(words(lower(field.get("title", "")))[-1:])
    wanted = _units_of(field, language)
    if any(measure != "money" for measure, _ in written & wanted):
        return False
    if not written:
        # It may be a unit that the data lacks, such as "kilos" or "¢".
        return bool(in_title and after) or any(map(_SIGN.match, beside))
    if any(measure != "money" for measure, _ in written):
        return True
    # The data has no names for cents, and whole numbers are how cents are kept.
    if field.get("type") == "integer":
        return True
    return bool(wanted) and not written & wanted
