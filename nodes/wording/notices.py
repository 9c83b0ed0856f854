"""What the assistant says about a request, in the words of the phrase table."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from cuegraph.state.work import Outcome
from cuegraph.state.writes import Write
from cuegraph.tools.registry import Registry
from cuegraph.understanding.phrases import Phrases
from cuegraph.understanding.trimming import verbatim

_ON_THE_MINUTE = re.compile(r"(?:(\d{4}-\d\d-\d\d)T)?(\d\d:\d\d):00")


def as_text(value: Any) -> str:
    """A value for the user, as an option is labelled: a time on the minute has no seconds."""
    text = verbatim(value)
    moment = _ON_THE_MINUTE.fullmatch(text)
    return " ".join(filter(None, moment.groups())) if moment else text


def describe(title: str, arguments: Mapping[str, Any]) -> str:
    """A request on one line: `refund (number: 1042, method: card)`."""
    values = ", ".join(f"{n.replace('_', ' ')}: {_plain(value)}" for n, value in arguments.items())
    return f"{title} ({values})" if values else title


def failure_notice(title: str, outcome: Outcome, phrases: Phrases) -> str:
    if reason := outcome.get("reason"):
        return phrases.failed_because.format(tool=title, reason=reason)
    return phrases.failed.format(tool=title)


def write_notice(write: Write, registry: Registry, phrases: Phrases) -> str:
    tool, title = registry.tools.get(write["tool"]), registry.title(write["tool"])
    # Where the author words the confirmation, the arguments are not for the user to read.
    is_plain = tool is not None and not callable(tool.declared.confirm)
    request = describe(title, tool.masked(write["arguments"]) if tool and is_plain else {})
    if (outcome := write["outcome"]) is None:
        return phrases.unknown.format(request=request)
    if outcome["status"] not in ("ok", "empty"):
        return failure_notice(title, outcome, phrases)
    if outcome.get("mode") == "answer":
        return str(outcome["value"])
    return phrases.done.format(request=request)


def _plain(value: Any) -> str:
    """Text that could pass for another field, or hide a line, is quoted."""
    if isinstance(value, str) and value.isprintable() and ": " not in value:
        return value
    return to_json(value).decode()
