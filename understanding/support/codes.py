"""Support for short forms: "EUR" for euros, "CA" for California, "New York City" for NYC."""

import re
from functools import cache

from cuegraph.understanding.fields import Field, telling
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.numerals import UNITS
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import Words, fold, words_of

_CODE = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Za-z]{2,4})?")
_TIME_ZONE = re.compile(r"[A-Z][a-z]+(?:/[\w-]+)?/([\w-]+)")
_CLAUSES = re.compile(r"[,;\n]|\.\s|\s(?:and|or)\s")


@cache
def _names(kind: str) -> dict[str, list[str]]:
    """Each CLDR code of this kind with its names, English first."""
    from babel import Locale

    tables = [getattr(Locale(language), kind) for language in ("en", "hu", "zh")]
    return {code: [table[code] for table in tables if code in table] for code in tables[0]}


@cache
def _codes() -> dict[str, tuple[str, str]]:
    """The kind and the code of each English name."""
    kinds = ("currencies", "languages", "territories")
    return {fold(names[0]): (kind, code) for kind in kinds for code, names in _names(kind).items()}


def _spellings(kind: str, code: str) -> list[str]:
    names = _names(kind).get(code, [])
    if kind == "currencies" and names:
        return [*names, code, *(word for word, its in vocabulary.MONEY.items() if its == code)]
    return [*names, *vocabulary.COUNTRIES.get(code, ())] if kind == "territories" else names


def says(passage: Passage, name: str) -> bool:
    """Whether the passage holds the name, if inflected."""
    phrase = Words(name)
    if not phrase.words:
        return name in passage.text
    spaced = len(phrase.words) == len(name.split())
    return passage.has(phrase) or (spaced and all(map(passage.spells, phrase.words)))


def stands_for(text: str, field: Field, passage: Passage) -> bool:
    """Whether the text is a code or another name for something that the passage names."""
    if unit := UNITS.get(fold(text)):
        said = {number.unit for number in passage.numbers}
        if unit in said or any(UNITS.get(word) == unit for word in passage.distinct if word[1:]):
            return True
    if zone := _TIME_ZONE.fullmatch(text):
        return says(passage, zone[1].replace("_", " "))
    return is_abbreviation(text, passage) or any(
        says(passage, name) for name in _standard_names(text, field)
    )


def _standard_names(text: str, field: Field) -> list[str]:
    kinds = [kind for kind, words in vocabulary.CODED.items() if field.mentions(words)]
    if not kinds:
        return []
    if code := _CODE.fullmatch(text):
        spelt = {
            kind: code[1].lower() if kind == "languages" else code[1].upper() for kind in kinds
        }
        return [name for kind in kinds for name in _spellings(kind, spelt[kind])]
    named = _codes().get(fold(text))
    return _spellings(*named) if named and named[0] in kinds else []


def is_abbreviation(text: str, passage: Passage) -> bool:
    """Whether capitals abbreviate a name in the passage, or the passage's abbreviate the text."""
    if text.isupper() and text.isalpha() and 1 < len(text) < 6:
        return _abbreviates(text, passage.cased)
    initials = "".join(word[0] for word in words_of(text)).upper()
    if len(initials) < 2:
        return False
    # "NYC" and "SFO" go on past the initials.
    capitals = (word for word in passage.cased if word.isupper() and len(word) <= len(initials) + 1)
    return any(word.startswith(initials) for word in capitals)


def _abbreviates(code: str, words: list[str]) -> bool:
    names = [
        word if word[0].isupper() and word.lower() not in vocabulary.FUNCTION_WORDS else "-"
        for word in words
    ]
    if code in "".join(name[0] for name in names):
        return True
    # The first word has its capital anyway.
    letters = re.compile(".*".join(code), re.IGNORECASE)
    return len(code) < 4 and any(
        letters.match(name[:20]) for name in names[1:] if name[len(code) :]
    )


def is_explained(code: str, field: Field, passage: Passage) -> bool:
    """Whether the user said what the description gives as the meaning: "2 for ironing"."""
    if code.casefold() not in field.wording.described.distinct:
        return False
    clauses = [words_of(clause) for clause in _CLAUSES.split(field.description)]
    own = [clause for clause in clauses if code.casefold() in clause]
    others = {word for clause in clauses if clause not in own for word in clause}
    escaped = re.escape(code)
    pattern = rf"\b{escaped}\b['\"]? ?{vocabulary.MEANS}\W*([^,;.]+)|([^,;.:]+)\({escaped}\)"
    meanings = ["".join(groups) for groups in re.findall(pattern, field.description)]
    words = telling([word for one in meanings for word in words_of(_CLAUSES.split(one)[0])])
    words -= field.wording.subject
    return passage.touches(words - others) or (bool(words) and all(map(passage.relatives, words)))
