"""Checks a model's JSON against a type, and says what is wrong in words a model can act on."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from cuegraph.runtime.bridge import in_thread

_MOST_VIOLATIONS = 20


class Validator[T]:
    def __init__(self, adapter: TypeAdapter[T]) -> None:
        self._adapter = adapter
        self._may_block = _runs_user_code(adapter.core_schema)

    async def validate(self, value: Any, context: Mapping[str, Any], **options: Any) -> T:
        """As JSON, so that strict types take dates and enums. Users' validators get a thread."""
        check = partial(self._adapter.validate_json, to_json(value), context=context, **options)
        return await in_thread(check) if self._may_block else check()


def violations_of(error: ValidationError) -> list[str]:
    """Each names the field and the rule."""
    violations = []
    for problem in error.errors(include_url=False)[:_MOST_VIOLATIONS]:
        field = ".".join(map(str, problem["loc"])) or "the value"
        given = problem["input"]
        shown = "" if isinstance(given, dict | list) else f" (got {given!r:.80})"
        violations.append(f"{field}: {problem['msg'].removeprefix('Value error, ')}{shown}")
    return violations


def _runs_user_code(schema: Any) -> bool:
    if isinstance(schema, list | tuple):
        return any(map(_runs_user_code, schema))
    if not isinstance(schema, dict):
        return False
    kind = schema.get("type")
    if isinstance(kind, str) and (kind.startswith("function-") or schema.get("post_init")):
        return True
    return any(map(_runs_user_code, schema.values()))
