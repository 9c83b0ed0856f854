"""Rewrites a schema to obey OpenAI's strict mode, and turns a reply to it back.

Strict mode wants every property required and no others allowed. So a field with a default
becomes nullable, a dict becomes a list of key and value, and a tuple an object keyed by position.
"""

import json
from typing import Any

from cuegraph.ai.calls import JsonSchema

_KEPT = {
    *("type", "description", "enum", "pattern", "minItems", "maxItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_TOLD_IN_WORDS = (
    *("default", "format", "minLength", "maxLength"),
    *("uniqueItems", "minProperties", "maxProperties", "examples"),
)
_JSON_TYPES: dict[str, type | tuple[type, ...]] = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "null": type(None),
}


class _OpenEndedError(Exception):
    """The schema allows values of any shape, which strict mode cannot say."""


def to_strict(schema: JsonSchema) -> JsonSchema | None:
    """The strict form of an object schema, or None if it has none."""
    try:
        strict = _strict(schema)
        if definitions := schema.get("$defs"):
            strict["$defs"] = {name: _strict(item) for name, item in definitions.items()}
    except _OpenEndedError:
        return None
    return strict


def _strict(schema: Any) -> JsonSchema:
    if not isinstance(schema, dict) or "allOf" in schema:
        raise _OpenEndedError
    strict = {keyword: value for keyword, value in schema.items() if keyword in _KEPT}
    if schema.get("format") in _FORMATS:
        strict["format"] = schema["format"]
    if "(?" in strict.get("pattern", "").replace("(?:", ""):  # lookarounds and flags are refused
        del strict["pattern"]
    if notes := [
        f"{keyword}: {json.dumps(schema[keyword], ensure_ascii=False)}"
        for keyword in (*_TOLD_IN_WORDS, "pattern")
        if schema.get(keyword) is not None and keyword not in strict
    ]:
        strict["description"] = f"{schema.get('description', '')} ({', '.join(notes)})".lstrip()
    return _with_structure(strict, schema)


def _with_structure(strict: JsonSchema, schema: JsonSchema) -> JsonSchema:
    if "$ref" in schema:  # it may have no keyword beside it
        reference = {"$ref": schema["$ref"]}
        return {"anyOf": [reference], **_description(strict)} if _description(strict) else reference
    if branches := _branches(schema):
        return {"anyOf": [_strict(branch) for branch in branches], **_description(strict)}
    if "const" in schema:
        strict["enum"] = [schema["const"]]
    if "properties" in schema:
        required = schema.get("required", ())
        return strict | _closed(
            {
                name: _strict(field) if name in required else _nullable(_strict(field))
                for name, field in schema["properties"].items()
            }
        )
    if "prefixItems" in schema:
        items = {str(place): _strict(item) for place, item in enumerate(schema["prefixItems"])}
        return _description(strict) | _closed(items)
    if schema.get("type") == "object":
        keys = schema.get("propertyNames", {})
        key = _strict(keys if "$ref" in keys else {"type": "string"} | keys)
        entry = _closed({"key": key, "value": _strict(_values(schema))})
        return strict | {"type": "array", "items": entry}
    if schema.get("type") == "array":
        return strict | {"items": _strict(schema.get("items"))}
    if "type" in strict:
        return strict
    if "enum" in strict:
        kinds = dict.fromkeys(_json_type(value) for value in strict["enum"])
        return strict | {"type": list(kinds)}
    raise _OpenEndedError


def _closed(properties: dict[str, JsonSchema]) -> JsonSchema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _nullable(strict: JsonSchema) -> JsonSchema:
    bare = {keyword: value for keyword, value in strict.items() if keyword != "description"}
    branches = bare.get("anyOf", [bare])
    null = [] if {"type": "null"} in branches else [{"type": "null"}]
    return {"anyOf": [*branches, *null], **_description(strict)}


def _description(schema: JsonSchema) -> JsonSchema:
    return {"description": schema["description"]} if "description" in schema else {}


def _branches(schema: JsonSchema) -> list[JsonSchema]:
    return schema.get("anyOf") or schema.get("oneOf") or []


def _values(schema: JsonSchema) -> Any:
    """The schema of a dict's values."""
    by_pattern = schema.get("patternProperties", {}).values()
    return next(iter(by_pattern), schema.get("additionalProperties"))


def _json_type(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    return next(name for name, kind in _JSON_TYPES.items() if isinstance(value, kind))


def from_strict(value: Any, schema: Any, definitions: dict[str, JsonSchema]) -> Any:
    """A reply in the shape that the original `schema` wants. One already in it stays as it is."""
    if not isinstance(value, dict | list):
        return value
    shapes = _alternatives(schema, definitions)
    if not shapes:
        return value
    schema = max(shapes, key=lambda shape: _fit(value, shape))
    if _is_dict(schema):
        if _is_entries(value):
            value = {_key(entry["key"]): entry["value"] for entry in value}
        if isinstance(value, dict):
            return {key: from_strict(v, _values(schema), definitions) for key, v in value.items()}
    elif "properties" in schema and isinstance(value, dict):
        fields = schema["properties"]
        return {
            name: from_strict(item, fields.get(name), definitions)
            for name, item in value.items()
            if item is not None or not _null_means_default(name, schema, definitions)
        }
    elif "prefixItems" in schema:
        if isinstance(value, dict) and _is_positions(value):
            value = [value[str(place)] for place in range(len(value))]
        if isinstance(value, list) and len(value) <= len(schema["prefixItems"]):
            pairs = zip(value, schema["prefixItems"], strict=False)
            return [from_strict(item, shape, definitions) for item, shape in pairs]
    elif isinstance(value, list):
        return [from_strict(item, schema.get("items"), definitions) for item in value]
    return value


def _alternatives(schema: Any, definitions: dict[str, JsonSchema]) -> list[JsonSchema]:
    if not isinstance(schema, dict):
        return []
    if "$ref" in schema:
        return _alternatives(definitions.get(schema["$ref"].rpartition("/")[2]), definitions)
    if branches := _branches(schema):
        return [shape for branch in branches for shape in _alternatives(branch, definitions)]
    return [schema]


def _fit(value: dict[str, Any] | list[Any], shape: JsonSchema) -> float:
    """How well a value suits one branch of a union."""
    if "properties" in shape:
        if not isinstance(value, dict):
            return 0
        fields = shape["properties"]
        tags_agree = all(
            value[name] in (None, field.get("const", value[name]))
            for name, field in fields.items()
            if name in value
        )
        shared = len(value.keys() & fields.keys())
        return tags_agree * (0.5 + 3 * (shared + 0.1) / (len(value.keys() | fields.keys()) + 0.1))
    if _is_dict(shape):
        return 2 if isinstance(value, dict) or (value and _is_entries(value)) else 0.5
    if "prefixItems" in shape:
        return (
            3
            * (_is_positions(value) or isinstance(value, list))
            * (len(value) == len(shape["prefixItems"]))
        )
    return shape.get("type") == "array" and isinstance(value, list)


def _null_means_default(name: str, schema: JsonSchema, definitions: dict[str, JsonSchema]) -> bool:
    if name in schema.get("required", ()) or name not in schema["properties"]:
        return False
    return not any(
        None in shape.get("enum", ())
        or ("enum" not in shape and shape.get("type", "null") == "null")
        for shape in _alternatives(schema["properties"][name], definitions)
    )


def _is_dict(schema: JsonSchema) -> bool:
    return schema.get("type") == "object" and "properties" not in schema


def _is_entries(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(entry, dict) and entry.keys() == {"key", "value"} for entry in value
    )


def _is_positions(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == set(map(str, range(len(value))))


def _key(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)
