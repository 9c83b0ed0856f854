"""Whether a number has the role that prose gives it: "500 patients" is no ground for "500 mg".

A word that mostly stands beside numbers, as a unit or a month does, says what they are of.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import regex

from cuegraph.understanding.parsers.words import UNSPACED

_TOKEN = regex.compile(rf"\d+(?:[.,:]\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
_CELL_END = regex.compile(r"[\n|\0]")
_REACH = 3  # tokens, so that "days" covers both ends of "3 to 5 days"
_STEM = 4  # letters


class Roles:
    """`text` is the folded evidence, with each value on a line of its own."""

    def __init__(self, text: str) -> None:
        self._near: dict[str, set[str]] = defaultdict(set)  # the words around each number
        self._bare: set[str] = set()  # numbers with no words, as in a field or a table's cell
        uses, beside = Counter[str](), Counter[tuple[str, int]]()
        for tokens in map(_tokens, _CELL_END.split(text)):
            uses.update(tokens)
            for at, number in _numbers(tokens):
                around = {
                    it for it in tokens[max(at - _REACH, 0) : at + _REACH + 1] if it.isalpha()
                }
                self._near[number] |= around
                self._bare.update(() if around else (number, *regex.findall(r"\d+", number)))
                beside.update(_neighbours(tokens, at))
        self._labels = {label for label, count in beside.items() if 2 * count > uses[label[0]]}

    def misplaced(self, text: str) -> Iterator[str]:
        """The numbers of a folded text that stand beside a word which belongs to other numbers."""
        tokens = _tokens(text)
        for at, number in _numbers(tokens):
            labels = {word for word, _ in self._labels.intersection(_neighbours(tokens, at))}
            is_in_prose = number in self._near and number not in self._bare
            if labels and is_in_prose and labels.isdisjoint(self._near[number]):
                yield number


def _tokens(text: str) -> list[str]:
    return [it[:_STEM] if it.isalpha() else it.removesuffix(":00") for it in _TOKEN.findall(text)]


def _numbers(tokens: list[str]) -> list[tuple[int, str]]:
    return [(at, token) for at, token in enumerate(tokens) if token[0].isdecimal()]


def _neighbours(tokens: list[str], at: int) -> list[tuple[str, int]]:
    sides = [side for side in (-1, 1) if 0 <= at + side < len(tokens)]
    return [(tokens[at + side], side) for side in sides if tokens[at + side].isalpha()]
