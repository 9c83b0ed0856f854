"""Earlier results of a task, as `ctx.prior`."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypedDict, TypeVar, overload

from pydantic import TypeAdapter
from pydantic_core import to_json

from cuegraph.state.errors import ConfigurationError

T = TypeVar("T")
Key = Callable[..., Any] | str


class Earlier(TypedDict):
    run: str
    key: str
    value: Any
    needed: bool  # it is among the reader's own dependencies


class Prior:
    """The results of lower priorities and of subtasks, by key: a tool, its name or its `key=`."""

    def __init__(self, results: Sequence[Earlier] = ()) -> None:
        self._results = results
        self.read: set[str] = set()

    @overload
    def get(self, key: Key, kind: type[T]) -> T | None: ...
    @overload
    def get(self, key: Key, kind: Any = Any) -> Any: ...
    def get(self, key: Key, kind: Any = Any) -> Any:
        """The one result under `key`, or None. Among several, the tool's own dependency."""
        found = self._under(key)
        found = [result for result in found if result["needed"]] or found
        if len(found) > 1:
            raise ConfigurationError(
                f"ctx.prior has {len(found)} results under {found[0]['key']!r}. "
                "Read them with ctx.prior.all, or take the right one with Needs."
            )
        return self._read(found[0], kind) if found else None

    @overload
    def all(self, key: Key | None, kind: type[T]) -> list[T]: ...
    @overload
    def all(self, key: Key | None = None, kind: Any = Any) -> list[Any]: ...
    def all(self, key: Key | None = None, kind: Any = Any) -> list[Any]:
        """Every result under `key`, or under any key, in the order of their calls."""
        found = self._results if key is None else self._under(key)
        return [self._read(result, kind) for result in found]

    def _under(self, key: Key) -> list[Earlier]:
        name = getattr(key, "key", key)
        return [result for result in self._results if result["key"] == name]

    def _read(self, result: Earlier, kind: Any) -> Any:
        self.read.add(result["run"])
        return revive(result["value"], kind)


def revive(value: Any, kind: Any) -> Any:
    """A fresh, typed copy of a stored result, so no reader can change what another one sees."""
    return _adapter(kind).validate_json(to_json(value), by_name=True)


@lru_cache(maxsize=1024)
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
