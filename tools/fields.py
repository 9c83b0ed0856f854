"""The fields of a request, each with a schema that stands alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from cuegraph.ai.calls import JsonSchema
from cuegraph.tools.markers import Ask


@dataclass(frozen=True)
class Field:
    """One value that the user gives. `schema` refers to `definitions` only if it is recursive."""

    name: str
    schema: JsonSchema
    definitions: Mapping[str, JsonSchema]
    required: bool
    ask: Ask | None = None
    annotation: Any = Any

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def is_query(self) -> bool:
        """Whether it is required text that the model may word itself."""
        schema = self.schema
        return self.required and schema.get("type") == "string" and "x-inferred" in schema

    @property
    def is_list(self) -> bool:
        return any(it.get("type") == "array" for it in self.schema.get("anyOf", [self.schema]))

    @property
    def limits_options(self) -> bool:
        return self.ask is not None and self.ask.options is not None


def fields_of(
    schema: JsonSchema, asks: Mapping[str, Ask], annotations: Mapping[str, Any]
) -> dict[str, Field]:
    """Split an object schema into its fields, in declaration order."""
    required = schema.get("required", ())
    properties = {**schema.get("properties", {})}
    fields = {}
    for name in dict.fromkeys([*properties, *required]):
        recursive: dict[str, JsonSchema] = {}
        own = _inline(properties.get(name, {}), schema, (), recursive)
        own = own if isinstance(own, dict) else {}
        if ask := asks.get(name):
            own.setdefault("description", ask.text)
        if any(member.get("x-inferred") for member in own.get("anyOf", ())):
            own["x-inferred"] = True
        fields[name] = Field(
            name, own, recursive, name in required, ask, annotations.get(name, Any)
        )
    return fields


def object_schema(fields: Mapping[str, Field]) -> JsonSchema:
    """Join fields into an object schema, under the names that are their keys."""
    definitions = {k: v for field in fields.values() for k, v in field.definitions.items()}
    return {
        "type": "object",
        "properties": {name: field.schema for name, field in fields.items()},
        "required": [name for name, field in fields.items() if field.required],
        **({"$defs": definitions} if definitions else {}),
    }


def _inline(
    node: Any, root: JsonSchema, path: tuple[str, ...], recursive: dict[str, JsonSchema]
) -> Any:
    if isinstance(node, list):
        return [_inline(item, root, path, recursive) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: _inline(value, root, path, recursive) for key, value in node.items()}
    if not isinstance(reference := node.get("$ref"), str):
        return own
    name = re.sub(r"\W", "_", re.sub(r"^#/(\$defs|definitions)/", "", reference))
    if name in path:
        recursive.setdefault(name, {})
        return {**own, "$ref": f"#/$defs/{name}"}
    target = _inline(_pointed_at(reference, root), root, (*path, name), recursive)
    if name in recursive:
        recursive[name] = target
    del own["$ref"]
    return {**target, **own}


def _pointed_at(reference: str, root: JsonSchema) -> JsonSchema:
    """The schema that a JSON Pointer names. One that leads nowhere allows any value."""
    try:
        found = Registry().with_resource("", DRAFT202012.create_resource(root)).resolver()
        target = found.lookup(reference).contents
    except Unresolvable, ValueError:
        return {}
    if not isinstance(target, dict):
        return {}
    return {key: value for key, value in target.items() if key not in ("$defs", "definitions")}
