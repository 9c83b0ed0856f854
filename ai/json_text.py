"""Finds the JSON in a reply that may wrap it in a code fence or in prose."""

import json
import re
from typing import Any

from pydantic_core import from_json

_FENCED = re.compile(r"```[a-zA-Z]*\s*(.*?)```", re.DOTALL)
_OPENING = re.compile(r'\{\s*["}]|\[')
_MOST_TRIES = 50
# Not strict: models put real line breaks inside strings.
_DECODER = json.JSONDecoder(strict=False)


def json_values(text: str) -> list[Any]:
    """The whole text if it is JSON, else what its fences hold, else its objects and arrays."""
    return (
        _whole(text)
        or [value for block in _FENCED.findall(text) for value in _whole(block)]
        or _embedded(text)
    )


def _whole(text: str) -> list[Any]:
    try:
        return [from_json(text, allow_inf_nan=False)]
    except ValueError, TypeError:
        return []


def _embedded(text: str) -> list[Any]:
    values: list[Any] = []
    position = 0
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENING.search(text, position)):
            break
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            if error.pos > opening.end() or opening[0] != "[":
                return []  # JSON that is broken: a part of it must not pass for the whole
            position = opening.end()
        except RecursionError, ValueError:
            return []
        else:
            values += _whole(json.dumps(value))
    return values
