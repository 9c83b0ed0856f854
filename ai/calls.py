"""A tool as the model sees it, and a call that the model makes."""

from dataclasses import dataclass, field
from typing import Any

JsonSchema = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ToolSpec:
    """A tool's name, when to use it, and a JSON Schema object for its arguments.

    Specs compare by identity, so what is derived from one can be cached under it.
    """

    name: str
    description: str
    parameters: JsonSchema
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class ToolCall:
    """A tool's name with arguments that nothing has checked yet."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = field(default="", compare=False)
