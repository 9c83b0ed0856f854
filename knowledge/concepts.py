"""The nodes and edges of the knowledge graph."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from cuegraph.runtime.errors import InvalidInputError

MAX_NAME_CHARS = 1000

# An alias is stored as a concept of this type, related to the concept that it stands for.
ALIAS = "Alias"
ALIAS_OF = "ALIAS_OF"

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‐‒–—−", "-")
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)


def normalize_label(label: str) -> str:
    """Fold case, spacing and Unicode forms. Accents and symbols stay: `kór` is not `kor`."""
    if not label.isascii():
        folded = unicodedata.normalize("NFKC", label).casefold().translate(_TYPOGRAPHY)
        label = unicodedata.normalize("NFKC", folded)
    return " ".join(label.casefold().split())


def check_name(name: str, what: str) -> str:
    """Refuse a label, type or domain that one of the stores could not hold."""
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise InvalidInputError(f"A {what} must be text that is not blank, but got {name!r}.")
    if len(name) > MAX_NAME_CHARS:
        raise InvalidInputError(
            f"The {what} {name[:40]!r}... is longer than {MAX_NAME_CHARS:,} characters."
        )
    return name


@lru_cache(maxsize=1 << 16)
def _key(label: str, type: str) -> str:
    name = check_name(normalize_label(check_name(label, "label")), "label")
    prefix = check_name(type, "concept type").replace("\\", "\\\\").replace(":", "\\:")
    return f"{prefix}:{name}"


@dataclass(frozen=True, slots=True)
class Concept:
    """A thing that the graph knows. Its `key` is its type with its normalized label."""

    label: str
    type: str
    key: str = field(default="", kw_only=True, repr=False)
    properties: Mapping[str, Any] = field(
        default_factory=dict, kw_only=True, compare=False, repr=False
    )
    """Text, numbers, booleans and lists of them. They have no part in which concept this is."""

    def __post_init__(self) -> None:
        if not self.key:
            hashable = isinstance(self.label, str) and isinstance(self.type, str)
            key = (_key if hashable else _key.__wrapped__)(self.label, self.type)
            object.__setattr__(self, "key", key)


class Relation(NamedTuple):
    """A directed edge. A plain `(source, type, target)` tuple is accepted in its place."""

    source: Concept
    type: str
    target: Concept


class RelationType(NamedTuple):
    """A kind of edge that the graph has: its name, between the concept types at its ends."""

    source: str
    name: str
    target: str


class Hop(NamedTuple):
    """One step of a traversal: along `relation`, or against it if `reverse`."""

    relation: str
    reverse: bool = False
    target_type: str | None = None
