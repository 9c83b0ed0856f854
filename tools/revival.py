"""Results as JSON in state, and typed again for the tools that read them."""

from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json


def as_json(value: Any) -> Any:
    """State holds only JSON, so that a paused conversation outlives the classes in it."""
    return from_json(to_json(value, by_alias=False))


def revive(stored: Any, kind: Any, original: Any = None) -> Any:
    """A typed copy of a result, so that no reader can change what another one sees.

    JSON loses secrets, excluded fields and subclasses, so the `original` serves if it is at hand.
    """
    adapter = adapter_for(kind)
    if original is not None and kind is not Any:
        with suppress(ValidationError, TypeError):  # of another type, or not copyable
            return adapter.validate_python(deepcopy(original), strict=True)
    return adapter.validate_json(to_json(stored), by_name=True)


def survives(stored: Any, kind: Any, original: Any) -> bool:
    """Whether a reader would get the same from the JSON alone."""
    try:
        return bool(revive(stored, kind) == revive(stored, kind, original))
    except ValidationError:
        return False


def adapter_for(kind: Any) -> TypeAdapter[Any]:
    try:
        return _cached_adapter(kind)
    except TypeError:  # an annotation with unhashable metadata
        return TypeAdapter(kind)


_cached_adapter = lru_cache(maxsize=1024)(TypeAdapter)
