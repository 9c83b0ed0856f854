"""A tool's request: its fields, and how values for them are validated."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol, TypedDict

from pydantic import BaseModel, Field as PydanticField, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails, core_schema

from cuegraph.ai import Ai
from cuegraph.ai.calls import JsonSchema
from cuegraph.ai.validation import Validator
from cuegraph.tools.fields import Field, fields_of
from cuegraph.tools.markers import Ask, markers_of, spelled_out
from cuegraph.tools.results import label_of

# The rules that a language file has words for, by Pydantic's names and by JSON Schema's.
_RULES = {
    **dict.fromkeys(("gt", "exclusiveMinimum"), "more_than"),
    **dict.fromkeys(("ge", "minimum"), "at_least"),
    **dict.fromkeys(("lt", "exclusiveMaximum"), "less_than"),
    **dict.fromkeys(("le", "maximum"), "at_most"),
    **dict.fromkeys(("min_length", "minLength", "minItems"), "too_short"),
    **dict.fromkeys(("max_length", "maxLength", "maxItems"), "too_long"),
    **dict.fromkeys(("expected", "enum"), "not_allowed"),
}


@dataclass(frozen=True)
class Problem:
    """Why a value was refused: a phrase's name and its `detail`, or a validator's own words."""

    phrase: str | None
    detail: str = ""


@dataclass(frozen=True)
class Validated:
    """The function's arguments, once no field is missing or wrong. None keys a joint problem."""

    arguments: dict[str, Any] | None
    problems: dict[str | None, Problem] = field(default_factory=dict)


class Request(Protocol):
    fields: dict[str, Field]
    parameter: str | None  # the one parameter that takes the whole request, if there is one

    async def validate(self, values: Mapping[str, Any], ai: Ai) -> Validated:
        """Judge the values given so far. One that is still missing is not a problem."""


class TypedRequest:
    """A request declared by plain parameters, or by one parameter that is a Pydantic model."""

    def __init__(self, parameters: Sequence[inspect.Parameter]) -> None:
        self.parameter: str | None = None
        if len(parameters) == 1 and _is_model(model := parameters[0].annotation):
            self.parameter = parameters[0].name
            self._adapter: TypeAdapter[Any] = TypeAdapter(model)
            annotations = {
                name: spelled_out(info.rebuild_annotation())
                for name, info in model.model_fields.items()
            }
        else:
            annotations = {parameter.name: parameter.annotation for parameter in parameters}
            members = {parameter.name: _with_default(parameter) for parameter in parameters}
            self._adapter = TypeAdapter(TypedDict("Request", members))  # type: ignore[operator]
        asks = {
            name: marker
            for name, annotation in annotations.items()
            for marker in markers_of(annotation)
            if isinstance(marker, Ask)
        }
        self.fields = fields_of(self._schema(), asks, annotations)
        self._validator = Validator(self._adapter)

    def _schema(self) -> JsonSchema:
        schema = self._adapter.json_schema(by_alias=False, schema_generator=_WithEnumLabels)
        definitions = schema.get("$defs", {})
        for definition in definitions.values():  # a class's docstring is for developers
            definition.pop("description", None)
            definition.pop("title", None)
        if "$ref" in schema:  # a recursive model
            return {**definitions[schema["$ref"].rpartition("/")[2]], "$defs": definitions}
        return schema

    async def validate(self, values: Mapping[str, Any], ai: Ai) -> Validated:
        try:
            request = await self._validator.validate(
                values, ai.validation_context, by_alias=False, by_name=True
            )
        except ValidationError as error:
            return Validated(None, self._problems(error))
        return Validated({self.parameter: request} if self.parameter else request)

    def _problems(self, error: ValidationError) -> dict[str | None, Problem]:
        problems: dict[str | None, Problem] = {}
        for detail in error.errors():
            place = detail["loc"]
            name = str(place[0]) if place and place[0] in self.fields else None
            if detail["type"] != "missing":
                problems.setdefault(name, _problem(detail))
            elif len(place) > 1:
                problems.setdefault(name, Problem("part_missing", str(place[-1]).replace("_", " ")))
        return problems


class SchemaRequest:
    """A request declared by a JSON Schema. The function takes it as one dict."""

    def __init__(self, parameter: str, schema: JsonSchema) -> None:
        from jsonschema.validators import validator_for  # slow to import, and seldom needed
        from referencing import Registry

        self.parameter: str | None = parameter
        self.fields = fields_of(schema, {}, {})
        # An empty registry: by default, a remote $ref would be fetched.
        self._validator = validator_for(schema)(schema, registry=Registry())

    async def validate(self, values: Mapping[str, Any], ai: Ai) -> Validated:
        complete = all(name in values for name, field in self.fields.items() if field.required)
        problems: dict[str | None, Problem] = {}
        for error in self._validator.iter_errors(dict(values)):
            if error.path or complete:
                rule, limit = _RULES.get(str(error.validator)), error.validator_value
                name = str(error.path[0]) if error.path else None
                problems.setdefault(name, Problem(rule or "wrong_form", str(limit)))
        valid = complete and not problems
        return Validated({str(self.parameter): dict(values)} if valid else None, problems)


def _problem(detail: ErrorDetails) -> Problem:
    """Pydantic's own messages are English, and written for programmers."""
    context = detail.get("ctx", {})
    if isinstance(context.get("error"), ValueError | AssertionError):
        return Problem(None, str(context["error"]).rstrip("."))
    if "url" not in detail:  # a PydanticCustomError
        return Problem(None, detail["msg"].rstrip("."))
    rule = next((name for name in context if name in _RULES), None)
    return (
        Problem(_RULES[rule], str(context[rule]).removesuffix(".0"))
        if rule
        else Problem("wrong_form")
    )


class _WithEnumLabels(GenerateJsonSchema):
    """Names an enum's members, since values such as 1, 2 and 3 mean nothing by themselves."""

    def enum_schema(self, schema: core_schema.EnumSchema) -> JsonSchema:
        made, labels = super().enum_schema(schema), list(map(label_of, schema["members"]))
        return made if labels == made.get("enum") else {**made, "x-labels": labels}


def _is_model(annotation: Any) -> bool:
    return (
        inspect.isclass(annotation)
        and issubclass(annotation, BaseModel)
        and not annotation.__pydantic_root_model__
    )


def _with_default(parameter: inspect.Parameter) -> Any:
    default = parameter.default
    if default is parameter.empty:
        return parameter.annotation
    info = default if isinstance(default, FieldInfo) else PydanticField(default=default)
    return Annotated[parameter.annotation, info]
