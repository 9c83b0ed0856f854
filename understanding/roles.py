"""Whether a number has the role that prose gives it: "500 patients" is no ground for "500 mg".

A word that mostly stands beside numbers, as a unit or a month does, says what they are of.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

import regex

from cuegraph.understanding.parsers.words import UNSPACED

_TOKEN = regex.compile(rf"\d+(?:[.,:]\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_CELL_END = regex.compile(r"[\n|\0]")
_REACH = 3  # tokens, so that "days" covers both ends of "3 to 5 days"
_STEM = 4  # letters


class Roles:
    """`text` is the folded evidence, with each value on a line of its own."""

    def __init__(self, text: str) -> None:
        self._cells = _CELL_END.split(text)
        self._whole_cells = set(self._cells)

    def misplaced(self, text: str) -> Iterator[str]:
        """The numbers of a folded text that stand beside a word which belongs to other numbers."""
        tokens = _tokens(text)
        for at, number in _numbers(tokens):
            if number in self._whole_cells:  # as in most results, whose prose then goes unread
                continue
            near, bare, all_labels = self._prose
            labels = {word for word, _ in all_labels.intersection(_neighbours(tokens, at))}
            if labels and number in near and number not in bare and labels.isdisjoint(near[number]):
                yield number

    @cached_property
    def _prose(self) -> tuple[dict[str, set[str]], set[str], set[tuple[str, int]]]:
        """The words around each number, the numbers that have none, and the words that label."""
        near: dict[str, set[str]] = defaultdict(set)
        bare: set[str] = set()
        uses, beside = Counter[str](), Counter[tuple[str, int]]()
        for tokens in map(_tokens, self._cells):
            uses.update(tokens)
            for at, number in _numbers(tokens):
                around = set(filter(str.isalpha, tokens[max(at - _REACH, 0) : at + _REACH + 1]))
                near[number] |= around
                bare.update(() if around else (number, *regex.findall(r"\d+", number)))
                beside.update(_neighbours(tokens, at))
        return near, bare, {label for label, count in beside.items() if 2 * count > uses[label[0]]}


def _tokens(text: str) -> list[str]:
    return [it[:_STEM] if it.isalpha() else it.removesuffix(":00") for it in _TOKEN.findall(text)]


def _numbers(tokens: list[str]) -> list[tuple[int, str]]:
    return [(at, token) for at, token in enumerate(tokens) if token[0].isdecimal()]


def _neighbours(tokens: list[str], at: int) -> list[tuple[str, int]]:
    sides = [side for side in (-1, 1) if 0 <= at + side < len(tokens)]
    return [(tokens[at + side], side) for side in sides if tokens[at + side].isalpha()]
