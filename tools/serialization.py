"""Results as JSON in state, and typed again for the tools that read them."""

from collections.abc import Collection
from contextlib import suppress
from copy import deepcopy
from enum import Enum
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from cuegraph.runtime.text import well_formed


def as_json(value: Any) -> Any:
    """State holds only JSON, so that a paused conversation outlives the classes in it."""
    if isinstance(value, str) and not isinstance(value, Enum):
        return well_formed(value)
    if value is None or type(value) in (bool, int, float):
        return value
    if hasattr(value, "_asdict"):  # a named tuple would lose its names
        return as_json(value._asdict())
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, dict) and all(type(key) is str for key in value):
        return {well_formed(key): as_json(item) for key, item in value.items()}
    return as_json(to_jsonable_python(value, by_alias=False, fallback=_as_collection))


def _as_collection(value: Any) -> Any:
    """NumPy's values, database rows and dict views, none of which Pydantic knows."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "keys"):
        return dict(value)
    if isinstance(value, Collection):
        return list(value)
    raise ValueError(f"it holds a {type(value).__name__}")


def as_type(stored: Any, kind: Any, original: Any = None) -> Any:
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
        return bool(as_type(stored, kind) == as_type(stored, kind, original))
    except ValueError:  # it does not validate, or has no plain equality
        return False


def adapter_for(kind: Any) -> TypeAdapter[Any]:
    try:
        return _cached_adapter(kind)
    except TypeError:  # an annotation with unhashable metadata
        return TypeAdapter(kind)


_cached_adapter = lru_cache(maxsize=1024)(TypeAdapter)
