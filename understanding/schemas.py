"""A tool's schema without all that a model does not need to see."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

from cuegraph.ai.calls import JsonSchema, ToolSpec

_UNSEEN = {
    *("title", "default", "required", "additionalProperties", "discriminator", "$schema"),
    *("$defs", "definitions", "$ref", "anyOf", "oneOf", "allOf"),
}
_DEEPEST_REFERENCE = 4
_EXAMPLES_SHOWN = 3


def per_spec[T](derive: Callable[[ToolSpec], T]) -> Callable[[ToolSpec], T]:
    """Derive once for each spec, and keep the result only as long as the spec lives."""
    known: WeakKeyDictionary[ToolSpec, T] = WeakKeyDictionary()

    @wraps(derive)
    def remembered(spec: ToolSpec) -> T:
        if spec not in known:
            known[spec] = derive(spec)
        return known[spec]

    return remembered


@per_spec
def slim(spec: ToolSpec) -> ToolSpec:
    """The spec as an endpoint with native tool calling gets it."""
    parameters = _optional_throughout(plain(spec.parameters, spec.parameters))
    parameters.pop("description", None)
    return ToolSpec(spec.name, described(spec), parameters)


def described(spec: ToolSpec) -> str:
    examples = " | ".join(spec.examples[:_EXAMPLES_SHOWN])
    return f"{spec.description} Examples: {examples}" if examples else spec.description


def plain(schema: Any, root: JsonSchema, depth: int = 0) -> JsonSchema:
    """The schema with references inlined, and a union with `null` as a list of types.

    `required` and `default` stay. A recursive type ends in a bare object.
    """
    if not isinstance(schema, dict):
        return {}
    own = {
        key: value
        for key, value in schema.items()
        if key not in _UNSEEN or key in ("required", "default")
    }
    if "$ref" in schema:
        if depth == _DEEPEST_REFERENCE:
            return {"type": "object"}
        return plain(_referenced(schema["$ref"], root), root, depth + 1) | own
    for part in schema.get("allOf", ()):
        own = plain(part, root, depth) | own
    union = [plain(each, root, depth) for each in schema.get("anyOf") or schema.get("oneOf") or ()]
    if len(union) == 2 and {"type": "null"} in union:  # Groq refuses a null that is not allowed
        [member], union = [each for each in union if each != {"type": "null"}] or [{}], []
        own = _or_null(member) | own
    if "const" in own:
        own["enum"] = [own.pop("const")]
    if "properties" in own:
        own["properties"] = {k: plain(v, root, depth) for k, v in own["properties"].items()}
    if "items" in own:
        own["items"] = plain(own["items"], root, depth)
    if "prefixItems" in own:
        own["prefixItems"] = [plain(each, root, depth) for each in own["prefixItems"]]
    if isinstance(schema.get("additionalProperties"), dict):
        own["additionalProperties"] = plain(schema["additionalProperties"], root, depth)
    if len(union) == 1:
        return union[0] | own
    return own | {"anyOf": union} if union else own


def _or_null(schema: JsonSchema) -> JsonSchema:
    if not isinstance(schema.get("type"), str):
        return {"anyOf": [schema, {"type": "null"}]}
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return schema | {"type": [schema["type"], "null"]} | choices


def _optional_throughout(schema: JsonSchema) -> JsonSchema:
    """A plain schema that lets the model leave out what the user did not say.

    A model invents a value that it is told is required. Inferred fields are meant to be invented.
    """
    shown = {
        key: value
        for key, value in schema.items()
        if key not in ("required", "default") and not key.startswith("x-")
    }
    if labels := schema.get("x-labels"):
        named = ", ".join(
            f"{v} = {label}" for v, label in zip(schema["enum"], labels, strict=False)
        )
        shown["description"] = f"{schema.get('description', '')} {named}".strip()
    if fields := schema.get("properties"):
        shown["properties"] = {name: _optional_throughout(each) for name, each in fields.items()}
        required = schema.get("required", ())
        if inferred := [name for name in required if fields.get(name, {}).get("x-inferred")]:
            shown["required"] = inferred
    for key in ("items", "additionalProperties"):
        if key in schema:
            shown[key] = _optional_throughout(schema[key])
    for key in ("anyOf", "prefixItems"):
        if key in schema:
            shown[key] = [_optional_throughout(each) for each in schema[key]]
    return shown


def _referenced(reference: str, root: JsonSchema) -> Any:
    found: Any = root
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~"), {})
    return found
