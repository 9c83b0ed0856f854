"""What a tool's parameters can be `Annotated` with."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Annotated, Any, TypeAliasType, Union, get_args, get_origin

from pydantic import GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema

from cuegraph.runtime.errors import ConfigurationError

Choices = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Ask:
    """The question that asks for this field when the user has not given it.

    `options` limits the answer to some values, or to a mapping of labels to values. A function
    computes them from any of the tool's `Needs` results, earlier fields and context.
    """

    text: str
    options: Choices | Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.options, str):
            raise ConfigurationError(
                f"Ask({self.text!r}) has the text {self.options!r} as its options. Give a list."
            )
        if isinstance(self.options, Iterator):  # they are read for every question
            object.__setattr__(self, "options", tuple(self.options))


@dataclass(frozen=True, eq=False)
class Needs:
    """This parameter is the result of another tool, which always runs first."""

    tool: Callable[..., Any] | str


class Inferred:
    """The model may word this field itself, as it does a search query. It skips the check."""

    @classmethod
    def __get_pydantic_json_schema__(
        cls, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return {**handler(schema), "x-inferred": True}


def spelled_out(annotation: Any) -> Any:
    """The annotation without the `type X = ...` aliases that could hide a marker."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, TypeAliasType):
        return spelled_out(annotation.__value__)
    if isinstance(origin, TypeAliasType):
        given, value = dict(zip(origin.__type_params__, arguments, strict=False)), origin.__value__
        wanted = tuple(given.get(it, it) for it in getattr(value, "__parameters__", ()))
        return spelled_out(value[wanted] if wanted else value)
    if origin is Annotated:
        return Annotated[spelled_out(arguments[0]), *arguments[1:]]
    return reduce(or_, map(spelled_out, arguments)) if origin is Union else annotation


def markers_of(annotation: Any) -> Iterator[Any]:
    """The metadata of `Annotated[T, ...]`, also when it is written inside `... | None`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from arguments[1:]
        yield from markers_of(arguments[0])
    elif origin is Union:
        for member in arguments:
            yield from markers_of(member)
