"""A tool's schema without all that a model does not need to see."""

from typing import Any

from cuegraph.ai.calls import JsonSchema

_UNSEEN = {
    *("title", "default", "required", "additionalProperties", "discriminator", "$schema"),
    *("$defs", "definitions", "$ref", "anyOf", "oneOf", "allOf"),
}
_DEEPEST_REFERENCE = 4


def plain(schema: Any, root: JsonSchema, depth: int = 0) -> JsonSchema:
    """The schema with references inlined and `null` taken out of unions.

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
    union = [each for each in union if each.get("type") != "null"]
    if isinstance(own.get("type"), list):
        union += [{"type": kind} for kind in own.pop("type") if kind != "null"]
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


def optional_throughout(schema: JsonSchema) -> JsonSchema:
    """A plain schema that lets the model leave out what the user did not say.

    A model invents a value that it is told is required. Inferred fields are meant to be invented.
    """
    shown = {
        key: value
        for key, value in schema.items()
        if key not in ("required", "default") and not key.startswith("x-")
    }
    if fields := schema.get("properties"):
        shown["properties"] = {name: optional_throughout(each) for name, each in fields.items()}
        required = schema.get("required", ())
        if inferred := [name for name in required if fields.get(name, {}).get("x-inferred")]:
            shown["required"] = inferred
    for key in ("items", "additionalProperties"):
        if key in schema:
            shown[key] = optional_throughout(schema[key])
    for key in ("anyOf", "prefixItems"):
        if key in schema:
            shown[key] = [optional_throughout(each) for each in schema[key]]
    return shown


def _referenced(reference: str, root: JsonSchema) -> Any:
    found: Any = root
    for step in reference.split("/")[1:]:
        found = found.get(step.replace("~1", "/").replace("~0", "~"), {})
    return found
