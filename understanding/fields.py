"""What a field's JSON Schema says about the values that it takes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cuegraph.ai.calls import JsonSchema
from cuegraph.understanding.language import vocabulary
from cuegraph.understanding.language.numerals import UNITS, Unit
from cuegraph.understanding.language.text import Words, any_of, terms_of, words_of

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])")
# One letter is a unit only where it ends a name or stands in brackets: "height_m", "(g)".
_UNIT = re.compile(
    rf"(?<!per )(?<!/){any_of(name for name in UNITS if len(name) > 1 or not name.isascii())}"
    r"(?![/^\d]| per )|(?<=\()[msghl](?=\))|(?<= )[msghl](?=\|)"
)
_SCALE = re.compile(r"\b(thousand|[mb]illion)s\b")
_MAX_REFERENCES = 32


@dataclass(frozen=True)
class Wording:
    """The words of a field's name and description."""

    name: tuple[str, ...]
    described: Words
    # The words of the name, then of the description too, that say what the field is about.
    subject: frozenset[str]
    topic: frozenset[str]
    units: frozenset[Unit]
    named_units: bool
    # What "in millions" multiplies by, or 0.
    scale: int


def spaced(name: str) -> str:
    return _CAMEL_HUMP.sub(" ", name)


def split_name(name: str) -> list[str]:
    return words_of(spaced(name))


def telling(words: Iterable[str]) -> frozenset[str]:
    """The words that carry a subject of their own."""
    return frozenset(words) - vocabulary.FUNCTION_WORDS - vocabulary.GENERIC - vocabulary.NEGATIONS


def _units(text: str) -> list[str]:
    return [name for name in _UNIT.findall(text) if name not in vocabulary.RARELY_UNITS]


@lru_cache(maxsize=4096)
def wording(name: str, description: str) -> Wording:
    words, described = split_name(name), Words(description)
    label = " ".join(words)
    # The name decides: "timeout_seconds" is in seconds even if its description speaks of minutes.
    names = _units(f"{label}|")
    named, names = bool(names), names or _units(described.folded)
    terms = terms_of(f"{spaced(name)} {description}")
    names = names or [unit for word, unit in vocabulary.USUAL_UNITS.items() if word in terms]
    scale = _SCALE.search(f"{label} {described.folded}")
    return Wording(
        name=tuple(words),
        described=described,
        subject=telling(terms_of(spaced(name))),
        topic=telling(terms),
        units=frozenset(UNITS[name] for name in names),
        named_units=named,
        scale=int(vocabulary.SCALES[scale[1]]) if scale else 0,
    )


class Field:
    """A field, with references followed and the branches of a union laid side by side."""

    def __init__(
        self, name: str, schema: Any, root: JsonSchema, array: "Field | None" = None
    ) -> None:
        self.name, self.root, self.listed = name, root, array is not None
        self.branches = list(_branches(schema, root, _MAX_REFERENCES))
        self.description: str = self.get("description") or (array.description if array else "")
        self.format: str | None = self.get("format")
        self.types: set[str] = set()
        self.choices: list[Any] = []
        # A union such as `Literal["all"] | int` takes more than its choices.
        self.closed = True
        for branch in self.branches:
            kinds = branch.get("type", ())
            kinds = {kinds} if isinstance(kinds, str) else set(kinds)
            listed = [branch["const"]] if "const" in branch else branch.get("enum", [])
            self.types |= kinds - {"null"}
            self.choices += [choice for choice in listed if choice is not None]
            self.closed &= bool(listed) or kinds <= {"null"}
        self.closed &= bool(self.choices)

    def get(self, keyword: str) -> Any:
        for branch in self.branches:
            if keyword in branch:
                return branch[keyword]
        return None

    @property
    def wording(self) -> Wording:
        return wording(self.name, self.description)

    @property
    def numeric(self) -> bool:
        return "number" in self.types or "integer" in self.types

    @property
    def whole(self) -> bool:
        return "integer" in self.types and "number" not in self.types

    @property
    def about_the_past(self) -> bool:
        return self.mentions(vocabulary.PAST)

    @property
    def is_an_amount(self) -> bool:
        """Whether it holds a sum or a quantity, rather than a share of one."""
        return self.numeric and self.mentions(vocabulary.AMOUNTS) and not self.is_a_share

    @property
    def is_a_share(self) -> bool:
        return self.in_percent or not vocabulary.SHARES.isdisjoint(self.wording.name)

    @property
    def is_an_identifier(self) -> bool:
        return not vocabulary.IDENTIFIERS.isdisjoint(self.wording.name[-1:])

    @property
    def is_a_place(self) -> bool:
        return not vocabulary.PLACES.isdisjoint(self.wording.name)

    @property
    def takes_what_is_ruled_out(self) -> bool:
        old = not vocabulary.OLD.isdisjoint(self.wording.name)
        return old or self.mentions(vocabulary.EXCLUDING)

    @property
    def moment(self) -> str | None:
        """Whether it holds a date, a time or both, going by its format or else its name."""
        if self.format or self.types != {"string"}:
            return self.format if self.format in ("date", "time", "date-time") else None
        name = self.wording.name
        return "date" if "date" in name else "time" if name[-1:] == ("time",) else None

    @property
    def in_percent(self) -> bool:
        return "%" in self.description or self.mentions(vocabulary.PERCENT)

    def mentions(self, words: frozenset[str]) -> bool:
        own = self.wording
        return not (words.isdisjoint(own.name) and words.isdisjoint(own.described.distinct))

    def item(self, index: int) -> "Field":
        """The field of an array's item, which goes by the array's name and description."""
        listed = self.get("prefixItems") or ()
        schema = listed[index] if index < len(listed) else self.get("items")
        # Some schemas put the items' choices on the array.
        schema = {"enum": self.choices} if self.choices else schema
        return Field(self.name, schema, self.root, self)


def _branches(schema: Any, root: JsonSchema, depth: int) -> Iterator[JsonSchema]:
    if not isinstance(schema, dict) or depth == 0:
        return
    yield schema
    if "$ref" in schema:
        target: Any = root
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step, {})
        yield from _branches(target, root, depth - 1)
    for keyword in ("anyOf", "oneOf", "allOf"):
        for branch in schema.get(keyword, ()):
            yield from _branches(branch, root, depth - 1)
