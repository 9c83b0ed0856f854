"""A type that the model is asked for: its schemas, and how a reply becomes one."""

import json
import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_json

from cuegraph.ai.calls import JsonSchema, ToolSpec
from cuegraph.ai.errors import InvalidLlmReturnTypeError
from cuegraph.ai.json_text import json_values
from cuegraph.ai.messages import Json
from cuegraph.ai.schemas import sample_of, without_noise
from cuegraph.ai.strict_schema import from_strict, to_strict
from cuegraph.ai.validation import Validator, violations_of
from cuegraph.runtime.errors import ConfigurationError

ANSWER_TOOL = "final_answer"
_WRAPPER = "result"
_FOUND = "found"


def output_type(kind: Any, *, optional: bool = False) -> OutputType:
    """Building the schemas takes milliseconds, so each type does it once."""
    try:
        hash(kind)
    except TypeError:
        return OutputType(kind, optional)
    # `int | str` equals `str | int`, and the repr tells them apart.
    return _cached(kind, optional, repr(kind))


@lru_cache(maxsize=512)
def _cached(kind: Any, optional: bool, _spelling: str) -> OutputType:
    return OutputType(kind, optional)


class OutputType:
    """Providers take only an object at the root, so any other type travels as `{"result": ...}`.

    An `optional` value comes after `"found"`. A model that has begun to write a value finishes it,
    so it must first decide whether there is one.
    """

    def __init__(self, kind: Any, optional: bool) -> None:
        self.name = kind.__name__ if isinstance(kind, type) else str(kind)
        self._optional = optional
        try:
            self._adapter: TypeAdapter[Any] = TypeAdapter(kind)
            schema = without_noise(self._adapter.json_schema())
        except PydanticUserError as error:
            raise ConfigurationError(
                f"A model cannot create {self.name}: {error.message.splitlines()[0]}"
            ) from error
        self._validator = Validator(self._adapter)
        self._definitions: dict[str, JsonSchema] = schema.pop("$defs", {})
        if "$ref" in schema:  # a recursive model
            schema = self._definitions[schema["$ref"].rpartition("/")[2]]
        self._own_schema = schema
        self._is_wrapped = optional or "properties" not in schema

    @cached_property
    def schema(self) -> JsonSchema:
        schema = self._own_schema
        if self._is_wrapped:
            fields = {_WRAPPER: schema}
            if self._optional:
                fields = {
                    _FOUND: {"type": "boolean"},
                    _WRAPPER: {"anyOf": [schema, {"type": "null"}]},
                }
            schema = {"type": "object", "properties": fields, "required": list(fields)}
        return schema | {"$defs": self._definitions} if self._definitions else schema

    @cached_property
    def _strict_schema(self) -> JsonSchema | None:
        return to_strict(self.schema)

    @cached_property
    def response_format(self) -> Json:
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", self.name).strip("_")[:64] or _WRAPPER
        strict = self._strict_schema
        body = {"name": name, "strict": strict is not None, "schema": strict or self.schema}
        return {"type": "json_schema", "json_schema": body}

    @cached_property
    def answer_tool(self) -> ToolSpec:
        return ToolSpec(ANSWER_TOOL, "Give the final answer.", self.schema)

    @cached_property
    def instruction(self) -> str:
        return _instruction(self.schema)

    @cached_property
    def strict_instruction(self) -> str:
        return _instruction(self._strict_schema or self.schema)

    @cached_property
    def sample(self) -> str:
        """The shape of a reply, with placeholders for values."""
        return to_json(sample_of(self.schema, self._definitions)).decode()

    def dump(self, value: Any) -> str:
        """An example, as the model should write it."""
        try:
            value = self._adapter.validate_python(value) if isinstance(value, dict) else value
            data = self._adapter.dump_python(value, mode="json", by_alias=True, warnings="error")
        except ValueError as error:
            raise ConfigurationError(f"The example is not a valid {self.name}: {error}") from error
        return json.dumps({_WRAPPER: data} if self._is_wrapped else data, ensure_ascii=False)

    async def parse(self, output: str, context: Mapping[str, Any]) -> Any:
        values = json_values(output)
        takes_bare_text = self._own_schema.get("type") == "string" and not self._optional
        if not values and takes_bare_text and output.strip() and "{" not in output:
            values = [output.strip()]
        valid, violations = [], [] if values else ["The reply is not valid JSON."]
        for value in map(self._unwrapped, values):
            try:
                valid.append(await self._validated(value, context))
            except ValidationError as error:
                violations = violations_of(error)
        if valid and all(other == valid[0] for other in valid[1:]):
            return valid[0]
        if valid:
            violations = ["The reply holds several different values. Give exactly one."]
        raise InvalidLlmReturnTypeError(
            f"The model gave no valid {self.name}: {'; '.join(violations)}", output, violations
        )

    async def _validated(self, value: Any, context: Mapping[str, Any]) -> Any:
        if value is None and self._optional:
            return None
        value = from_strict(value, self._own_schema, self._definitions)
        return await self._validator.validate(value, context)

    def _unwrapped(self, value: Any) -> Any:
        """A model that was only prompted may leave the wrapper out."""
        if self._optional and isinstance(value, dict) and value.keys() == {_FOUND, _WRAPPER}:
            return value[_WRAPPER] if value[_FOUND] else None
        if not (self._is_wrapped and isinstance(value, dict) and value.keys() == {_WRAPPER}):
            return value
        is_own_field = _WRAPPER in self._own_schema.get("properties", ())
        inner = value[_WRAPPER]
        return value if is_own_field and not isinstance(inner, dict | None) else inner


def _instruction(schema: JsonSchema) -> str:
    return (
        f"Reply with one JSON object and nothing else. Its JSON Schema:\n{to_json(schema).decode()}"
    )
