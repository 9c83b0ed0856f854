"""The check on arguments: a value that nothing supports never reaches a tool."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from cuegraph.ai.calls import JsonSchema


@dataclass(kw_only=True)
class Evidence:
    """What a value may rest on: the user's words and tools' results, never the model's words."""

    message: str
    earlier: Sequence[str] = ()
    returned: Sequence[str] = ()
    today: date
    locale: str | None = None


@dataclass(frozen=True)
class Checked:
    """The supported arguments, and the optional fields to ask about rather than default."""

    values: dict[str, Any]
    unclear: tuple[str, ...] = ()


def check_arguments(
    schema: JsonSchema, arguments: Mapping[str, Any], evidence: Evidence
) -> Checked:
    """Keep the arguments that the evidence supports."""
    text = " ".join([evidence.message, *evidence.earlier, *evidence.returned]).casefold()
    words = set(re.findall(r"\w+", text))
    values = {}
    for name, value in arguments.items():
        field = schema.get("properties", {}).get(name)
        if field is None or value is None:
            continue
        exempt = isinstance(value, bool) or field.keys() & {"x-inferred", "enum", "$ref"}
        if exempt or set(re.findall(r"\w+", str(value).casefold())) <= words:
            values[name] = value
    return Checked(values)
