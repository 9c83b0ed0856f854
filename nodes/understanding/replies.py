"""Reading the reply to a question in code, with no model call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from cuegraph.ai.calls import JsonSchema
from cuegraph.state.questions import Option


@dataclass(frozen=True)
class Parsed:
    """The reply is this JSON value."""

    value: Any


@dataclass(frozen=True)
class Ambiguous:
    """The reply has several readings, each spelt so that typing it back settles the matter."""

    readings: tuple[str, ...]


def parse_reply(
    reply: str,
    field: JsonSchema,
    *,
    options: Sequence[Option] = (),
    today: date,
    locale: str | None = None,
) -> Parsed | Ambiguous | None:
    """Read a reply as a value of the field. None means that a model must read it."""
    text = reply.strip().rstrip(".!")
    options = options or [Option(str(value), value) for value in field.get("enum", ())]
    if options:
        labels = {str(number): option for number, option in enumerate(options, 1)}
        labels |= {option.label.casefold(): option for option in options}
        return Parsed(labels[text.casefold()].value) if text.casefold() in labels else None
    if field.get("type") == "boolean":
        return {"yes": Parsed(True), "no": Parsed(False)}.get(text.casefold())
    if field.get("type") in ("integer", "number"):
        return Parsed(int(text)) if re.fullmatch(r"-?\d{1,18}", text) else None
    return Parsed(text) if re.fullmatch(r"[\w@.-]+", text) else None


def split_abandonment(reply: str) -> str | None:
    """What follows "never mind", or None if the reply does not give up the request."""
    match = re.match(r"\s*never ?mind\b[\s,.!]*", reply, re.IGNORECASE)
    return reply[match.end() :] if match else None
