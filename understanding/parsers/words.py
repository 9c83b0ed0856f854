"""Splits text into words, and finds one text in another as whole words, in any script."""

import unicodedata
from collections.abc import Iterator

import regex

# Scripts in which no space need mark the end of a word.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\W{UNSPACED}]"
_WORD = regex.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ACCENTS = regex.compile("[\u0300-\u036f]+")

# Punctuation between letters or digits joins them into one id, address or number.
_JOINED_BEFORE = regex.compile(
    rf"(?<={_LETTER}[-./:@+^'’]{{0,3}})(?![{UNSPACED}])|(?<=\d,|[-−.])\d|(?<=\d\s)\d{{3}}(?!\d)|(?<=\b\d{{3}}\s)\d{{4}}"
)
_JOINED_AFTER = regex.compile(
    rf"(?<![{UNSPACED}])(?:[-./:@]{{0,3}}{_LETTER}|[+#])|(?<=\d)(?:,\d|\s\d{{3}}(?!\d)|\s\d+/\d)"
)
BETWEEN_TEXTS = " \0 "
"""Joins texts for one search, so that no match runs from one into the next."""


def fold(text: str) -> str:
    """The text without differences of case, accents or spacing."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    return " ".join(text.casefold().split())


def lower(text: str) -> str:
    """The text in lower case, with its accents: Hungarian "hat" is six, and "hát" is not."""
    return unicodedata.normalize("NFC", text).lower()


def words(text: str) -> list[str]:
    """The text's words. In a script without spaces, each character counts as one."""
    return _WORD.findall(text)


def words_around(text: str, start: int, end: int, count: int) -> tuple[list[str], list[str]]:
    """Up to `count` words on each side of a span, from the same text."""
    before = text[max(0, start - 20 * count) : start].rpartition("\0")[2]
    after = text[end : end + 20 * count].partition("\0")[0]
    return words(before)[-count:], words(after)[:count]


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a span is no part of a longer word, number, id or address."""
    return not (_JOINED_BEFORE.match(text, start) or _JOINED_AFTER.match(text, end))


def spans(phrase: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the phrase occurs in the text as whole words."""
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        if stands_alone(text, start, end):
            yield start, end
        start = text.find(phrase, end)
