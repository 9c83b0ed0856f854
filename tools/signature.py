"""Sorts a tool's parameters into its context, its dependencies and its request."""

import inspect
import sys
from annotationlib import Format, ForwardRef
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import NoneType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError

from cuegraph.runtime.errors import ConfigurationError
from cuegraph.tools.context import Context
from cuegraph.tools.markers import Ask, Needs, markers_of, spelled_out
from cuegraph.tools.requests import Request, SchemaRequest, TypedRequest
from cuegraph.tools.serialization import adapter_for
from cuegraph.tools.tool import Tool, name_of, underlying


@dataclass(frozen=True)
class Dependency:
    """A `Needs` parameter."""

    parameter: str
    tool: str
    annotation: Any
    optional: bool
    default: Any
    takes_text: bool  # whether a verbatim answer can stand as its value


@dataclass(frozen=True)
class Signature:
    context: str | None  # the parameter that takes the Context
    dependencies: list[Dependency]
    request: Request
    names: frozenset[str]  # all that a helper function, such as a decomposer, may take
    positional: list[str]  # those that cannot be passed by name


def read_signature(tool: Tool[..., Any]) -> Signature:
    context, dependencies, plain = None, [], []
    parameters = _parameters(tool)
    for parameter in parameters:
        needs = [m for m in markers_of(parameter.annotation) if isinstance(m, Needs)]
        if Context in (parameter.annotation, *get_args(parameter.annotation)):
            context = parameter.name
        elif needs:
            dependencies.append(_dependency(tool, parameter, needs[0]))
        else:
            plain.append(parameter)
    request = _request(tool, plain)
    names = frozenset(["ctx", *(parameter.name for parameter in parameters), *request.fields])
    positional = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY]
    return Signature(context, dependencies, request, names, positional)


def parameter_names(function: Callable[..., Any]) -> list[str]:
    """What a helper function takes, by name, from its tool's parameters."""
    return [p.name for p in _declared(function) if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def _declared(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """An annotation that nobody reads may name what only a type checker imports."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    return list(signature.parameters.values())


def _parameters(tool: Tool[..., Any]) -> list[inspect.Parameter]:
    parameters = []
    for parameter in _declared(tool.function):
        if parameter.name in getattr(tool.function, "keywords", ()):
            continue  # bound by functools.partial, so it is the host's value and not the user's
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise ConfigurationError(
                f"Tool {tool.name!r} has the {parameter.kind.description} parameter "
                f"{parameter.name!r}. Give each field an ordinary named parameter."
            )
        if isinstance(parameter.default, Ask | Needs):
            raise ConfigurationError(
                f"Tool {tool.name!r} has a marker as the default of {parameter.name!r}. Write "
                f"{parameter.name}: Annotated[TYPE, {type(parameter.default).__name__}(...)]."
            )
        annotation = _annotation(tool, parameter)
        for marker in markers_of(annotation):
            if marker is Ask or marker is Needs:
                call = 'Ask("the question")' if marker is Ask else "Needs(the_tool)"
                raise ConfigurationError(
                    f"Tool {tool.name!r} has a bare {marker.__name__} on {parameter.name!r}. "
                    f"Write {call}."
                )
        parameters.append(parameter.replace(annotation=annotation))
    return parameters


def _annotation(tool: Tool[..., Any], parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty:
        if parameter.name == "ctx":
            return Context
        return type(parameter.default) if type(parameter.default) in (bool, int, float) else str
    function = inspect.unwrap(underlying(tool.function))
    module = sys.modules.get(getattr(function, "__module__", ""))
    names: Mapping[str, Any] = getattr(function, "__globals__", vars(module) if module else {})
    holder = type("Holder", (), {"__annotations__": {"it": parameter.annotation}})
    try:
        hints = get_type_hints(holder, dict(names), tool.namespace, include_extras=True)
        annotation = spelled_out(hints["it"])
        for marker in markers_of(annotation):
            if isinstance(marker, ForwardRef):
                marker.evaluate()  # it names what is missing
    except NameError as error:
        raise ConfigurationError(
            f"The annotation of {parameter.name!r} in tool {tool.name!r} cannot be read: {error}. "
            "Import the name at run time."
        ) from error
    return annotation


def _dependency(tool: Tool[..., Any], parameter: inspect.Parameter, needs: Needs) -> Dependency:
    annotation = parameter.annotation
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    try:
        adapter_for(annotation)
    except PydanticUserError as error:
        raise ConfigurationError(
            f"Tool {tool.name!r} cannot take {parameter.name!r} as {annotation!r}: {_gist(error)}. "
            "Results are stored as JSON, so use a type that Pydantic validates."
        ) from error
    has_default = parameter.default is not parameter.empty
    return Dependency(
        parameter=parameter.name,
        tool=name_of(needs.tool),
        annotation=annotation,
        optional=has_default or NoneType in _members(annotation),
        default=parameter.default if has_default else None,
        takes_text=bool({str, Any, object} & {*_members(annotation)}),
    )


def _members(annotation: Any) -> tuple[Any, ...]:
    """The types in a union, without their metadata."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Union:
        return tuple(member for argument in arguments for member in _members(argument))
    return _members(arguments[0]) if origin is Annotated else (origin or annotation,)


def _request(tool: Tool[..., Any], plain: list[inspect.Parameter]) -> Request:
    if tool.schema is not None:
        takes_one = plain and all(other.default is not other.empty for other in plain[1:])
        if not takes_one or tool.schema.get("type", "object") != "object":
            raise ConfigurationError(
                f"Tool {tool.name!r} was added with a schema, so the schema's type must be "
                "'object' and its handler must take one dict."
            )
        return SchemaRequest(plain[0].name, tool.schema)
    try:
        return TypedRequest(plain)
    except PydanticUserError as error:
        raise ConfigurationError(
            f"Tool {tool.name!r} has a parameter that a user cannot give: "
            f"{_gist(error)}. "
            "Use types that Pydantic validates, and take services from ctx.services."
        ) from error


def _gist(error: PydanticUserError) -> str:
    return error.message.splitlines()[0].partition(". ")[0].rstrip(".")
