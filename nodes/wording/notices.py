"""What the assistant says about a request, in the words of the phrase table."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from cuegraph.state.chat import Outcome
from cuegraph.state.phrases import Phrases
from cuegraph.state.writes import Write

_ON_THE_MINUTE = re.compile(r"(?:(\d{4}-\d\d-\d\d)T)?(\d\d:\d\d):00")


def spoken(name: str) -> str:
    """A tool's or a field's name, as words."""
    return name.replace("_", " ")


def verbatim(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value).decode()


def as_text(value: Any) -> str:
    """A value for the user, as an option is labelled: a time on the minute has no seconds."""
    text = verbatim(value)
    moment = _ON_THE_MINUTE.fullmatch(text)
    return " ".join(filter(None, moment.groups())) if moment else text


def describe(tool: str, arguments: Mapping[str, Any]) -> str:
    """A request on one line: `refund (number: 1042, method: card)`."""
    values = ", ".join(f"{spoken(name)}: {_plain(value)}" for name, value in arguments.items())
    return f"{spoken(tool)} ({values})" if values else spoken(tool)


def failure_notice(tool: str, outcome: Outcome, phrases: Phrases) -> str:
    if reason := outcome.get("reason"):
        return phrases.failed_because.format(tool=spoken(tool), reason=reason)
    return phrases.failed.format(tool=spoken(tool))


def write_notice(write: Write, phrases: Phrases) -> str:
    request, outcome = describe(write.tool, write.arguments), write.outcome
    if outcome is None:
        return phrases.unknown.format(request=request)
    if outcome["status"] not in ("ok", "empty"):
        return failure_notice(write.tool, outcome, phrases)
    if outcome.get("mode") == "answer":
        return str(outcome["value"])
    return phrases.done.format(request=request)


def _plain(value: Any) -> str:
    """Text that could pass for another field, or hide a line, is quoted."""
    if isinstance(value, str) and value.isprintable() and ": " not in value:
        return value
    return to_json(value).decode()
