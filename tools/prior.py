"""Earlier results of a task, as `ctx.prior`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, overload

from cuegraph.runtime.errors import ConfigurationError
from cuegraph.tools.serialization import as_type

Key = Callable[..., Any] | str


class Earlier(TypedDict):
    run: str
    key: str
    value: Any  # None if the run gave nothing
    related: bool  # it is the reader's own dependency, or was given the same values


class Prior:
    """The results of lower priorities and of subtasks, by key: a tool, its name or its `key=`."""

    def __init__(self, results: Sequence[Earlier], originals: Mapping[str, Any]) -> None:
        self._results = results
        self._originals = originals
        self.read: set[str] = set()

    @overload
    def get[T](self, key: Key, kind: type[T]) -> T | None: ...
    @overload
    def get(self, key: Key, kind: Any = Any) -> Any: ...
    def get(self, key: Key, kind: Any = Any) -> Any:
        """The one result under `key`, or None. Among several, the one for this tool's own case."""
        found = self._under(key)
        found = [result for result in found if result["related"]] or found
        if len(found) > 1 and any(result["value"] is not None for result in found):
            raise ConfigurationError(
                f"ctx.prior has {len(found)} results under {found[0]['key']!r}. "
                "Read them with ctx.prior.all, or take the right one with Needs."
            )
        return next(iter(self._read(found, kind)), None)

    @overload
    def all[T](self, key: Key | None, kind: type[T]) -> list[T]: ...
    @overload
    def all(self, key: Key | None = None, kind: Any = Any) -> list[Any]: ...
    def all(self, key: Key | None = None, kind: Any = Any) -> list[Any]:
        """Every result under `key`, or under any key, in the order of their calls."""
        return self._read(self._results if key is None else self._under(key), kind)

    def _under(self, key: Key) -> list[Earlier]:
        name = getattr(key, "key", key)
        return [result for result in self._results if result["key"] == name]

    def _read(self, results: Sequence[Earlier], kind: Any) -> list[Any]:
        self.read.update(result["run"] for result in results)
        return [
            as_type(result["value"], kind, self._originals.get(result["run"]))
            for result in results
            if result["value"] is not None
        ]
