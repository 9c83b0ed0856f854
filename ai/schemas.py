"""Walking and trimming JSON Schemas."""

from collections.abc import Callable
from typing import Any

from cuegraph.ai.calls import JsonSchema

_HOLDS_NAMED = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_HOLDS_SCHEMAS = (
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
)


def map_children(schema: JsonSchema, change: Callable[[JsonSchema], JsonSchema]) -> JsonSchema:
    """A copy with `change` applied to each schema directly inside, and never to mere data."""

    def apply(child: Any) -> Any:
        if isinstance(child, list):
            return [apply(item) for item in child]
        return change(child) if isinstance(child, dict) else child

    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in _HOLDS_NAMED:
            copy[keyword] = {name: apply(child) for name, child in value.items()}
        elif keyword in _HOLDS_SCHEMAS:
            copy[keyword] = apply(value)
    return copy


def without_noise(schema: JsonSchema) -> JsonSchema:
    """Drop the keywords that cost tokens and tell a model nothing."""
    return {
        keyword: value
        for keyword, value in map_children(schema, without_noise).items()
        if keyword not in ("title", "$schema", "discriminator") and not keyword.startswith("x-")
    }


def sample_of(schema: Any, definitions: dict[str, JsonSchema], inside: tuple[str, ...] = ()) -> Any:
    """A value in the schema's shape: its own example where it has one, else placeholders."""
    if not isinstance(schema, dict):
        return "..."
    if given := schema.get("examples") or schema.get("enum"):
        return given[0]
    if "const" in schema:
        return schema["const"]
    if reference := schema.get("$ref"):
        if reference in inside:
            return None
        target = definitions[reference.rpartition("/")[2]]
        return sample_of(target, definitions, (*inside, reference))

    def sample(child: Any) -> Any:
        return sample_of(child, definitions, inside)

    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return sample(branches[0])
    if "properties" in schema:
        return {name: sample(field) for name, field in schema["properties"].items()}
    match schema.get("type"):
        case "object":
            return {"key": sample(schema.get("additionalProperties"))}
        case "array":
            items = map(sample, schema.get("prefixItems") or [schema.get("items")])
            return [item for item in items if item is not None]
        case "integer" | "number":
            above = schema.get("exclusiveMinimum")
            return schema.get("minimum", 0 if above is None else above + 1)
        case "boolean":
            return True
        case "null":
            return None
    return f"<{schema['format']}>" if "format" in schema else "..."
