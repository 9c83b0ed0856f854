"""Comparing words: case, accents, inflection and typing slips do not matter."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from cuegraph.understanding.language import vocabulary

# Scripts that put no spaces between words (Thai, kana, Chinese), or glue particles on (Korean).
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LETTER = rf"[^\W\d_{UNSPACED}]"
_ALPHANUMERIC = rf"[^\W_{UNSPACED}]"
# "192.168.0.1" and "12-345" are one word each; "C++", "A-" and "HER2+" keep their signs.
WORD = re.compile(
    rf"{_ALPHANUMERIC}+(?:(?<=\d)[.-](?=\d){_ALPHANUMERIC}+)*"
    r"(?:\+\+|(?<![A-Za-z]{3})[+#-](?![\w(+-]))?"
    rf"|[{UNSPACED}]"
)
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_MARKS = re.compile("[\u0300-\u036f\u200b-\u200f\ufeff]")
_PUNCTUATION = str.maketrans("’‘“”„−–—。、", '\'\'"""---.,')
_HUNGARIAN_ENDING = re.compile(vocabulary.HUNGARIAN_ENDING)
_DOUBLED_DIGRAPH = re.compile(r"(?:c(?=cs)|s(?=sz)|z(?=zs)|[glnt](?=[glnt]y))(..)(?=[ae]l$)")
_VOWELS = frozenset("aeiouy")
_ENGLISH_ENDING = re.compile(vocabulary.ENGLISH_ENDING)


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_PUNCTUATION)


def fold(text: str) -> str:
    return unaccented(text).casefold()


def words_of(text: str) -> list[str]:
    return WORD.findall(fold(text))


def terms_of(text: str) -> list[str]:
    """The words, but pairs of characters where a script has no spaces: one alone says little."""
    folded = fold(text)
    runs = UNSPACED_RUN.findall(folded)
    pairs = [run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))]
    return WORD.findall(UNSPACED_RUN.sub(" ", folded)) + pairs


def any_of(entries: Iterable[str]) -> str:
    """A pattern for the longest entry that is not part of a longer word."""
    ordered = sorted(entries, key=lambda entry: (-len(entry), entry))
    spaced = "|".join(re.escape(entry) for entry in ordered if re.search("[a-z]", entry))
    others = [re.escape(entry) for entry in ordered if not re.search("[a-z]", entry)]
    return "(?:" + "|".join([rf"(?<![a-z])(?:{spaced})(?![a-z])"] * bool(spaced) + others) + ")"


def _american(word: str) -> str:
    if len(word) < 5 or not word.endswith(("our", "tre")):
        return word
    return word[:-3] + ("or" if word.endswith("our") else "ter")


def has_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))


def related(one: str, other: str) -> bool:
    """Whether two words seem to share a stem: "carrier" and "carriers", "rent" and "rental"."""
    if one == other:
        return True
    if one[:3] != other[:3] or has_digit(one) or has_digit(other):
        return False
    shorter = min(len(one), len(other))
    shared = next((at for at in range(3, shorter) if one[at] != other[at]), shorter)
    if shared == shorter == 3:
        return one[3:] + other[3:] in ("s", "es", "ed", "ing")
    inflected = {one[shared:], other[shared:]} <= {"e", "ed", "es", "ing"}
    return shared >= 4 and (inflected or shared >= min(shorter - 1, 6))


def derives(one: str, other: str) -> bool:
    """Whether only a suffix differs: "cardiology" and "cardiologist", but not two drugs' names."""
    return any(
        stem == other.removesuffix(theirs) and len(stem) > 3
        for stem in (one.removesuffix(suffix) for suffix in vocabulary.SUFFIXES)
        for theirs in vocabulary.SUFFIXES
    )


class Words:
    """The words of a text, indexed on demand."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)

    @cached_property
    def words(self) -> list[str]:
        return WORD.findall(self.folded)

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """Where each word stands in `folded`."""
        return [match.span() for match in WORD.finditer(self.folded)]

    @cached_property
    def distinct(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def english(self) -> bool:
        return not self.distinct.isdisjoint(vocabulary.ENGLISH)

    @property
    def negated(self) -> bool:
        return not self.distinct.isdisjoint(vocabulary.NEGATIONS)

    @property
    def plain(self) -> bool:
        """Whether the text has no question mark or other sign that changes what its words say."""
        return not re.search(r"[?<>=*~]|^-|[^\w\s!-~]", self.folded)

    @cached_property
    def _by_opening(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word in self.distinct:
            index[word[:2]].append(word)
        return index

    @cached_property
    def _run_together(self) -> tuple[str, dict[int, int]]:
        """The words with nothing between them, and which word starts at each offset."""
        words = [word[:-1].replace("-", "") + word[-1] for word in self.words]
        offsets = accumulate(map(len, words), initial=0)
        return "".join(words), {offset: index for index, offset in enumerate(offsets)}

    def find(self, phrase: "Words") -> Iterator[tuple[int, int]]:
        """The ranges of whole words that spell the phrase, however it is spaced or punctuated."""
        haystack, starts = self._run_together
        needle = phrase._run_together[0]
        at = haystack.find(needle) if needle else -1
        while at >= 0:
            whole = at in starts and at + len(needle) in starts
            if whole:
                yield starts[at], starts[at + len(needle)]
            at = haystack.find(needle, at + (len(needle) if whole else 1))

    def find_inflected(self, phrase: "Words") -> Iterator[tuple[int, int]]:
        """The ranges that hold the phrase with any ending on its last word."""
        *head, last = phrase.words
        for end, said in enumerate(self.words, 1):
            start = end - len(phrase.words)
            if start >= 0 and self._inflects(last, said) and self.words[start : end - 1] == head:
                yield start, end

    def has(self, phrase: "Words") -> bool:
        return next(self.find(phrase), None) is not None

    def spells(self, word: str) -> bool:
        return word in self.distinct or bool(self.forms(word))

    def forms(self, word: str) -> set[str]:
        """The word as it is here, if inflected or with one slip. A digit allows no slip."""
        if has_digit(word):
            return {word} & self.distinct
        similar = self._by_opening.get(word[:2], ())
        return {said for said in similar if said == word or self._variant(word, said)}

    def _inflects(self, word: str, said: str) -> bool:
        if not self.english:  # Doubling a digraph changes the stem: "Kovács", "Kováccsal".
            said = _DOUBLED_DIGRAPH.sub(r"\1v", said)
        if len(word) < 3 or not said.startswith(word):
            return said == word
        ending = _ENGLISH_ENDING if self.english else _HUNGARIAN_ENDING
        return said == word or ending.fullmatch(said, len(word)) is not None

    def _variant(self, word: str, said: str) -> bool:
        if len(word) < 3 or has_digit(said):
            return False
        if self._inflects(word, said):
            return True
        if word.startswith(said) and _ENGLISH_ENDING.fullmatch(word, len(said)):
            return len(said) > 2
        if _american(word) == _american(said):
            return True
        if min(len(word), len(said)) < 6 or abs(len(word) - len(said)) > 1:
            return False
        # A last vowel or a changed last letter makes another name: Martina, Andres for Andrew.
        if word[-1] != said[-1] and (word[:-1] == said[:-1] or _VOWELS & {word[-1], said[-1]}):
            return False
        from rapidfuzz.distance import OSA

        return OSA.distance(word, said, score_cutoff=1) <= 1

    def relatives(self, word: str) -> list[str]:
        """The words here that share the word's stem or its meaning."""
        if len(word) > 1 and UNSPACED_RUN.match(word):
            return [word] if word in self.folded else []
        found = [said for said in self._by_opening.get(word[:2], ()) if related(word, said)]
        for group in vocabulary.SYNONYMS:
            if word in group:
                found += self.distinct & group
        return found

    def touches(self, words: Iterable[str]) -> bool:
        return any(map(self.relatives, words))
