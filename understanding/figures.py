"""Finds the numbers, ids and links in a model's text that nothing in the conversation supports."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import regex

from cuegraph.ai import ToolSpec
from cuegraph.state.draft import evidence_in
from cuegraph.understanding.parsers.conventions import Conventions
from cuegraph.understanding.parsers.moments import parts_of_day
from cuegraph.understanding.parsers.numbers import read_digits, small_numbers
from cuegraph.understanding.parsers.words import fold, words
from cuegraph.understanding.prompt import Situation
from cuegraph.understanding.roles import Roles

_LINK = regex.compile(
    r"(?:https?://|www\.)[\x21-\x7e--[<>\"'()\[\]`*]]+|[\w.+-]+@[\w-]+\.[\w.-]+", regex.V1
)
_ID = regex.compile(r"(?<![A-Za-z\d])(?:[A-Za-z]+_?\d|\d+[A-Za-z]+\d)[A-Za-z\d_]*")
_NUMBER = regex.compile(r"\d+(?:[.,\u00a0\u202f]\d+)*")
_LIST_MARK = regex.compile(r"^[ \t*#>-]*\d{1,2}[.)](?!\d)", regex.MULTILINE)
_CLOCK = regex.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?!\d)")
_LOOSE_CLOCK = regex.compile(r"(?<![\d:])(\d\d?)(?:[:.h]([0-5]\d)| ?(\p{L}\.\p{L}|\p{L}+))")


def may_hold_figures(text: str) -> bool:
    return bool(_NUMBER.search(text) or _LINK.search(text))


class Figures:
    """The figures of some evidence: texts and JSON values.

    With None for the evidence, anything passes.
    """

    def __init__(self, evidence: Sequence[Any] | None, conventions: Conventions) -> None:
        self._evidence = evidence
        self._conventions = conventions
        self._language = conventions.base_language
        self._narrower: dict[frozenset[str], Figures] = {}

    @classmethod
    def of(cls, situation: Situation, specs: Sequence[ToolSpec]) -> Self:
        """All that the model was shown. Its earlier replies count too, having passed this check."""
        history, conventions = situation.history, situation.conventions
        if situation.from_memory and not situation.results:
            return cls(None, conventions)
        results = [*(found for it in history for found in it["results"]), *situation.results]
        evidence = [
            *(situation.instructions, situation.message, f"{situation.now:%Y-%m-%d %H:%M}"),
            *(text for it in history for text in (it["said"], it["replied"])),
            *(*situation.open_requests, *situation.notes),
            *(spec.description for spec in specs),
            *(value for found in results for value in found.get("values", {}).values()),
            *map(evidence_in, results),
        ]
        return cls(evidence, conventions)

    def unsupported(self, text: str) -> list[str]:
        """The figures that the evidence lacks, or has in another role."""
        if self._evidence is None:
            return []
        prose = _ID.sub(" ", _without_links(text))
        return [*self._missing(text), *self._roles.misplaced(fold(prose))]

    def missing_without(self, passages: Collection[str], text: str) -> list[str]:
        """The figures that only these passages hold."""
        if (key := frozenset(passages)) not in self._narrower:
            leaves = [it for it in self._leaves if it not in key]
            self._narrower[key] = Figures(leaves, self._conventions)
        return self._narrower[key]._missing(text)

    def _missing(self, text: str) -> list[str]:
        links = [link.rstrip(".,;:!?/") for link in _LINK.findall(text)]
        text = _without_links(text)
        prose = _ID.sub(" ", text)
        return [
            *(link for link in links if fold(link.partition("://")[2] or link) not in self._text),
            *(id_ for id_ in _ID.findall(text) if "".join(words(fold(id_))) not in self._joined),
            *(it for it in _NUMBER.findall(_CLOCK.sub(" ", prose)) if not self._has_number(it)),
            *(it[0] for it in _CLOCK.finditer(prose) if not self._has_time(*it.groups())),
        ]

    def _has_time(self, hour: str, minute: str) -> bool:
        time = _on_a_dial(hour, minute)
        if time[1] == 0 and len(self._times) < 2:  # only now has a time, so "9 to 5" will do
            return not self._numbers.isdisjoint([time[0], int(hour)])
        return time in self._times

    def _has_number(self, written: str) -> bool:
        if readings := _readings(written):
            # An amount may be kept in cents, and a share as a fraction.
            scaled = {it * 100 for it in readings if it.as_tuple().exponent == -2}
            scaled |= {it / 100 for it in readings if it / 100 in self._fractions}
            return not self._numbers.isdisjoint(readings | scaled)
        parts = regex.findall(r"\d+", written)  # a date, a version or a list
        return written in self._text or all(Decimal(part) in self._numbers for part in parts)

    @cached_property
    def _leaves(self) -> list[Any]:
        distinct = {(type(it), it): it for it in _leaves(list(self._evidence or ()))}  # 1 == True
        return list(distinct.values())

    @cached_property
    def _text(self) -> str:
        return fold("\n".join(map(str, self._leaves)))

    @cached_property
    def _roles(self) -> Roles:
        lines = (line for leaf in self._leaves for line in str(leaf).splitlines())
        return Roles("\n".join(map(fold, lines)))

    @cached_property
    def _joined(self) -> str:
        return regex.sub(r"[\W_]+", "", self._text)

    @cached_property
    def _times(self) -> set[tuple[int, int]]:
        """Those written with their minutes, and each hour before a word such as "pm"."""
        halves = parts_of_day(self._language)
        return {
            _on_a_dial(hour, minute or "0")
            for hour, minute, word in _LOOSE_CLOCK.findall(self._text)
            if minute or word.replace(".", "") in halves
        }

    @cached_property
    def _fractions(self) -> set[Decimal]:
        return {Decimal(str(it)) for it in self._leaves if isinstance(it, float) and 0 < it < 1}

    @cached_property
    def _numbers(self) -> set[Decimal]:
        numbers = {Decimal(0), *(Decimal(hour) for hour, _ in self._times)}
        for written in set(_NUMBER.findall(self._text)):
            readings = _readings(written)
            # A float such as 53.040000000000006 is fairly told as 53.04.
            numbers |= readings | {round(it, 2) for it in readings if 6 < len(written) < 24}
            if not readings or "," in written:
                numbers.update(map(Decimal, regex.findall(r"\d+", written)))
        listed, spelled = words(self._text), small_numbers(self._language)
        phrases = {*zip(listed, strict=True), *pairwise(listed)}
        return numbers | {Decimal(spelled[it]) for it in phrases & spelled.keys()}


def _without_links(text: str) -> str:
    """Nor is the number of a list's item a figure."""
    return _LIST_MARK.sub(" ", _LINK.sub(" ", text))


def _on_a_dial(hour: str, minute: str) -> tuple[int, int]:
    return int(hour) % 12 or 12, int(minute)


def _readings(written: str) -> set[Decimal]:
    if written.isdecimal():
        return {Decimal(written)}
    if regex.fullmatch(r"\d+\.\d+", written) and not regex.fullmatch(
        r"[1-9]\d{0,2}\.\d{3}", written
    ):
        return {Decimal(written)}
    return read_digits(written, None) or read_digits(written, "fr")  # which groups with spaces


def _leaves(value: Any) -> Iterator[Any]:
    """Each key and plain value, and the length of each collection, since a count is a figure."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            if isinstance(item, dict | list):
                yield len(item)
            yield from _leaves(item)
    elif value is not None:
        yield value
