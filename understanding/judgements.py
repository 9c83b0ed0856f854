"""What a second look is asked, and what it can find."""

from dataclasses import dataclass
from typing import Any, Literal

Judgement = Literal["meant", "wrong", "unsaid"]
Agreement = Literal["agrees", "adds", "other"]


@dataclass(frozen=True)
class Claim:
    """A value for a tool's field or, with no field, all the arguments of a call."""

    tool: str
    field: str | None
    value: Any
