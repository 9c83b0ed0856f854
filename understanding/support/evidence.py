"""What a value may rest on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.language.text import LETTER, fold

_CONTINUED = re.compile(rf"(?:{LETTER}|[\d@]|[.:/-]\d|,\d{{3}}(?!\d)|\.{LETTER})")
_REST_OF_WORD = re.compile(r"[a-z\d]+")
_BEGUN = re.compile(rf"(?:{LETTER}|[\d@]|\d[.:/-]|{LETTER}\.)\Z")


# A value that was said more often than this has enough mentions for every field.
MAX_MENTIONS = 16


@dataclass(kw_only=True)
class Evidence:
    """The user's words and tools' results, never the model's words.

    Make one for a turn and reuse it: each text is read once, and only if it is needed.
    """

    message: str
    earlier: Sequence[str] = ()
    returned: Sequence[str] = ()
    today: date
    locale: str | None = None
    # A capable model may read "store credit" as the choice `voucher`. A small one would guess.
    capable_model: bool = False

    def read(self, text: str) -> Passage:
        return Passage(text, self.today, self.locale)

    @cached_property
    def latest(self) -> Passage:
        return self.read(self.message)

    @cached_property
    def said(self) -> list[Passage]:
        """What the user said, newest first."""
        return [self.latest, *map(self.read, reversed(self.earlier))]

    @cached_property
    def _results(self) -> str:
        # A line break inside a JSON string would otherwise run into the word after it.
        return "\n".join(fold(result).replace("\\n", "\n") for result in self.returned)

    def was_returned(self, *spellings: str) -> bool:
        """Whether a tool returned one of these. Tools write exactly, so nothing is parsed."""
        return bool(self.returned) and any(self._holds(fold(one)) for one in spellings)

    def _holds(self, needle: str) -> bool:
        text = self._results
        at = text.find(needle) if needle.strip() else -1
        while at >= 0:
            end = at + len(needle)
            if not (_BEGUN.search(text, max(0, at - 2), at) or _CONTINUED.match(text, end)):
                return True
            rest = _REST_OF_WORD.match(text, end)
            at = text.find(needle, rest.end() if rest else end)
        return False


@dataclass(frozen=True)
class Mention:
    """Where the user said a value: `start` and `end` count words if `in_words`, else digits."""

    passage: Passage
    start: int
    end: int
    in_words: bool = False

    def neighbours(self) -> tuple[list[str], list[str]]:
        if not self.in_words:
            return self.passage.around(self.start, self.end)
        words = self.passage.words
        return words[max(0, self.start - 5) : self.start], words[self.end : self.end + 2]

    def surroundings(self) -> tuple[str, str]:
        """The text just before and after it, with its punctuation."""
        text, start, end = self.passage.digits, self.start, self.end
        if self.in_words:
            spans = self.passage.spans
            text, start, end = self.passage.folded, spans[start][0], spans[end - 1][1]
        return text[max(0, start - 60) : start], text[end : end + 40]


@dataclass(frozen=True)
class Support:
    """A supported value, in its field's form. No `mentions` means that it has no one place."""

    value: Any
    mentions: Sequence[Mention] = ()
    by_default: bool = False
