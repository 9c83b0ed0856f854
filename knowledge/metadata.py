"""Documents' metadata, and the filters that choose documents by it.

Each key and value becomes a tag, so a store only has to compare tags.
"""

import json
from collections.abc import Mapping
from typing import Any

from cuegraph.knowledge.documents import derive_id
from cuegraph.runtime.errors import InvalidInputError

Metadata = Mapping[str, Any]
"""Each value is text, a number or a boolean, or a list of them."""

Filter = tuple[tuple[str, ...], ...]
"""Groups of tags. A document passes if it has a tag from every group."""


def checked(metadata: Metadata, what: str = "metadata") -> dict[str, Any]:
    """A copy as plain JSON. Raises `InvalidInputError` for a value that cannot be compared."""
    if not isinstance(metadata, Mapping):
        raise InvalidInputError(f"`{what}` must be a dict, but got {metadata!r:.80}.")
    copy = {}
    for key, value in metadata.items():
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        items = value if isinstance(value, list | tuple) else [value]
        if not isinstance(key, str) or not all(isinstance(x, str | int | float) for x in items):
            raise InvalidInputError(
                f"`{what}` takes text, numbers, booleans and lists of them, under text keys, "
                f"but got {key!r}: {value!r:.80}."
            )
        copy[key] = json.loads(json.dumps(value))
    return copy


def as_filter(where: Metadata) -> Filter:
    return _grouped_tags(checked(where, "where"))


def tags_of(metadata: Metadata) -> list[str]:
    return [tag for group in _grouped_tags(metadata) for tag in group]


def _grouped_tags(metadata: Metadata) -> Filter:
    return tuple(
        tuple(sorted({_tag(key, item) for item in (value if isinstance(value, list) else [value])}))
        for key, value in metadata.items()
    )


def _tag(key: str, value: object) -> str:
    """The mark keeps a tag apart from any search term. 2.0 has the tag of 2."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "§" + derive_id(key, value)
