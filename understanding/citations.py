"""The passages that an answer cites, numbered as `Reply.sources` lists them."""

import re
from collections.abc import Sequence
from typing import Any

from cuegraph.state.draft import Found
from cuegraph.state.sources import Source
from cuegraph.understanding.parsers.words import fold, words

_MARK = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3})*)\]")
_LEADING_MARKS = re.compile(rf"^(?:\s*{_MARK.pattern})+")  # they belong to the sentence before
SHARED_WORDS = 0.5  # of an answer with no mark, for a passage to count as its source
SHARED_IF_SIFTED = 0.2


def passages_in(results: Sequence[Found]) -> list[list[Any]]:
    """The fields of each passage's `Source`. The model knows the first as [1]."""
    return [passage for found in results for passage in found.get("passages", ())]


class Citations:
    """With no passages, a number in brackets is ordinary text."""

    def __init__(self, results: Sequence[Found], cited: Sequence[list[Any]]) -> None:
        self._passages = passages_in(results)
        self.cited = list(cited)

    def unknown_in(self, text: str) -> list[str]:
        return [f"[{n}]" for n in self._numbers(text) if not 1 <= n <= len(self._passages)]

    def passed_over_by(self, sentence: str) -> set[str]:
        """If the sentence cites, the text of each passage that the answer has not cited so far."""
        numbers = self._numbers(_LEADING_MARKS.sub("", sentence))
        if not numbers:
            return set()
        own = [it for n, it in enumerate(self._passages, 1) if n in numbers]
        quotes = {Source(*it).quote or "" for it in self._passages}
        return quotes - {Source(*it).quote for it in (*self.cited, *own)}

    def removed_from(self, text: str) -> str:
        return _MARK.sub(" ", text) if self._passages else text

    def renumbered(self, text: str) -> str:
        def renumber(mark: re.Match[str]) -> str:
            passages = [self._passages[int(n) - 1] for n in mark[1].split(",")]
            return "".join(f"[{self._cite(passage)}]" for passage in passages)

        return _MARK.sub(renumber, text) if self._passages else text

    def attribute(self, answer: str, question: str, *, is_sifted: bool) -> None:
        """A small model may cite nothing. Then the passage with most of its words is cited.

        Passages that a look has sifted are known to answer, so fewer words will do.
        """
        own = {word for word in words(fold(answer)) if len(word) > 3 or not word.isascii()}
        own -= set() if is_sifted else set(words(fold(question)))
        enough = (SHARED_IF_SIFTED if is_sifted else SHARED_WORDS) * len(own)
        shared = [
            len(own.intersection(words(fold(Source(*it).quote or "")))) for it in self._passages
        ]
        if not self.cited and own and max(shared, default=0) >= enough:
            self._cite(self._passages[shared.index(max(shared))])

    def _numbers(self, text: str) -> list[int]:
        marks = _MARK.findall(text) if self._passages else []
        return [int(number) for mark in marks for number in mark.split(",")]

    def _cite(self, passage: list[Any]) -> int:
        if passage not in self.cited:
            self.cited.append(passage)
        return self.cited.index(passage) + 1
