"""A question to the user."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Option:
    """A choice: the `label` that the user sees, and the `value` that the tool gets."""

    label: str
    value: Any


@dataclass(frozen=True, slots=True)
class Question:
    """An open question. `field` is None when it asks to confirm a write."""

    id: str
    text: str
    tool: str
    field: str | None
    options: list[str]
