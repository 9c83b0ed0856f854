"""Text as search terms. Both stores index these, so that both find the same pages."""

import re
import unicodedata
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from typing import Any

from cuegraph.knowledge.stopwords import CHINESE, ENGLISH, HUNGARIAN

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_ACRONYM = re.compile(r"\b(?:IT|US|WHO|ALL|CAN)\b")  # marked, so as not to pass for stop words
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_CHINESE_FILLER = re.compile("|".join(sorted(CHINESE, key=len, reverse=True)))
_ENGLISH_ALONE = ENGLISH - HUNGARIAN
_WORD_CHARS = 64
_PREFIX_CHARS = 6

Word = tuple[str, ...]
"""The terms that one word of a query may be found under. The first is its plain form."""


def page_terms(heading: str, text: str) -> tuple[str, str]:
    """The terms of a page's heading and of its text, each joined by spaces."""
    words = _words(text)
    english = (heading + text).isascii() or _sounds_english(words)
    terms = _english_terms if english else _foreign_terms
    head, body = (" ".join(filter(None, map(terms, part))) for part in (_words(heading), words))
    return head, body


def query_words(query: str) -> list[Word]:
    """The words of a query that say what it is about, each once."""
    words = _words(_CHINESE_FILLER.sub(" ", query))
    # "mint" and "van" are Hungarian grammar, but English nouns.
    english = _sounds_english(words) or (query.isascii() and len(words) < 3)
    found: list[Word] = []
    for word in words:
        if _IS_UNSPACED(word):
            found += [(pair,) for pair in _pairs(word) or [word]]
        elif word not in ENGLISH and (english or word not in HUNGARIAN):
            found.append(tuple(_foreign_terms(word).split()))
    return [word for word in dict.fromkeys(found) if word]


def without_seams(words: Sequence[Word], known: Container[str]) -> list[Word]:
    """Drop the pairs of Chinese characters that merely straddle a known word and its neighbour."""
    terms = ["", *(word[0] for word in words), ""]
    return [
        word
        for word, before, term, after in zip(words, terms, terms[1:], terms[2:], strict=False)
        if term in known
        or not _IS_UNSPACED(term)
        or not (
            (before[1:] == term[0] and before in known)
            or (after[:1] == term[1:] and after in known)
        )
    ]


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("\u00ad", ""))
    if not text.isupper():
        text = _ACRONYM.sub(r"\g<0>0", text)
    return _WORD.findall(_THOUSANDS.sub("", text.casefold()))


def _sounds_english(words: Sequence[str]) -> bool:
    return sum(map(_ENGLISH_ALONE.__contains__, words)) * 8 > len(words)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


@lru_cache(maxsize=1 << 17)
def _english_terms(word: str) -> str:
    if _IS_UNSPACED(word):
        return " ".join([*word, *_pairs(word)])
    return "" if word in ENGLISH else _stem("english", _unaccented(word[:_WORD_CHARS]))


@lru_cache(maxsize=1 << 17)
def _foreign_terms(word: str) -> str:
    """Also the Hungarian stem, and a prefix, which stands in for a stem in any other language."""
    plain = _english_terms(word)
    if not plain or _IS_UNSPACED(word) or not word.isalpha():
        return plain
    roots = {_unaccented(_stem("hungarian", word)), _unaccented(word)}
    return " ".join([plain, *sorted({f"·{root[:_PREFIX_CHARS]}" for root in roots})])


def _unaccented(word: str) -> str:
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def _stem(language: str, word: str) -> str:
    return str(_stemmer(language).stem_word(word))


@cache
def _stemmer(language: str) -> Any:
    from py_rust_stemmers import SnowballStemmer  # type: ignore[import-untyped]

    return SnowballStemmer(language)
