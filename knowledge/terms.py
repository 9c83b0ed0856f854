"""Text as search terms. Both stores index these, so that both find the same pages."""

import re
import string
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+"
# A token is a word, a compound such as KT-310 or max_open_files, or a name such as C++.
_TOKEN = re.compile(rf"[{_UNSPACED}]+|{_LETTERS}(?:[-_‐–]{_LETTERS})*(?:(?:\+\+|#)(?!\w))?")
_INSIDE_TOKEN = re.compile(r"[-_‐–+#]+|(?<=[a-z]{2})(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
_JOINED = str.maketrans("+#", "＋＃", "-_‐–")  # the indexes take no ASCII signs
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_AFTER_APOSTROPHE = re.compile(r"(?<=\w)['’][a-z]{1,2}\b")  # so the d of "he'd" is no vitamin D
_WORD_CHARS = 64
_PREFIX_CHARS = 6
_ACRONYM_CHARS = (2, 3)

is_unspaced = re.compile(f"[{_UNSPACED}]").match
"""Whether a word is in a script that puts no spaces between words."""

OTHER_FORMS = "¦"
"""In a page's terms, this stands between its words in order and their other forms."""


def page_terms(heading: str, text: str) -> tuple[str, str]:
    """The terms of a page's heading and of its text, each joined by spaces."""
    head, body = tokens(heading), tokens(text)
    accented = sum(not token.isascii() for token in head + body)
    foreign = accented * 50 > len(head) + len(body)
    return _terms(head, foreign), _terms(body, foreign)


def name_terms(label: str) -> str:
    """The terms of a concept's label: its words, and all of them as one."""
    words = name_words(label)
    return " ".join(dict.fromkeys([*words, "".join(words)]))


def name_words(label: str) -> list[str]:
    """The words of a label, without case, accents and punctuation."""
    found = (word for token in tokens(label.casefold()) for word in re.split("[-_‐–]", token))
    return [_unaccented(joined(word)) for word in found]


def tokens(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("\u00ad", ""))
    return _TOKEN.findall(_AFTER_APOSTROPHE.sub("", _THOUSANDS.sub("", text)))


def parts(token: str) -> list[str]:
    """The words in a token, in lower case: `maxOpenFiles` has three."""
    return [part.casefold() for part in _INSIDE_TOKEN.split(token) if part]


def joined(token: str) -> str:
    return token.translate(_JOINED).casefold()


def acronym(token: str) -> str | None:
    """A term that tells `IT` from `it`, if the token is a short one in capitals."""
    is_one = len(token) in _ACRONYM_CHARS and token.isalpha() and token.isupper()
    return f"ˆ{token.casefold()}" if is_one else None


def pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def stem(word: str) -> str:
    return str(_stemmer("english").stem_word(_unaccented(word[:_WORD_CHARS])))


def prefixes(word: str) -> list[str]:
    """The start of a word and of its Hungarian stem. It stands in for a stem in any language."""
    if not word.isalpha():
        return []
    roots = {_unaccented(_stemmer("hungarian").stem_word(word)), _unaccented(word)}
    return sorted({f"·{root[:_PREFIX_CHARS]}" for root in roots})


def near_spellings(word: str) -> set[str]:
    """Every spelling with one letter dropped, added, changed or swapped. Digits never change."""
    letters = {*string.ascii_lowercase, *filter(str.isalpha, word)}
    found: set[str] = set()
    for start, rest in ((word[:cut], word[cut:]) for cut in range(len(word) + 1)):
        found.update(start + letter + rest for letter in letters)
        if rest[:1].isalpha():
            found.update(start + letter + rest[1:] for letter in ("", *letters))
            found.add(start + rest[1:2] + rest[0] + rest[2:])
    return found


def _terms(found: Sequence[str], foreign: bool) -> str:
    forms = [_forms(token, foreign) for token in found]
    return " ".join(filter(None, [*(f[0] for f in forms), OTHER_FORMS, *(f[1] for f in forms)]))


@lru_cache(maxsize=1 << 14)  # a larger one is no faster, and slows every full garbage collection
def _forms(token: str, foreign: bool) -> tuple[str, str]:
    """The stems of a token's words, and the other terms that it is found under."""
    if is_unspaced(token):
        return " ".join([*token, *pairs(token)]), ""
    words = parts(token)
    others = [acronym(token), None if words == [joined(token)] else stem(joined(token))]
    if foreign:
        others += [prefix for word in words for prefix in prefixes(word)]
    return " ".join(map(stem, words)), " ".join(filter(None, others))


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


@cache
def _stemmer(language: str) -> Any:
    from py_rust_stemmers import SnowballStemmer  # type: ignore[import-untyped]

    return SnowballStemmer(language)
