"""What the store gives back, and how it keeps that: as JSON, in UTF-8."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from cuegraph.runtime.errors import StorageError
from cuegraph.runtime.text import well_formed
from cuegraph.state.reply import Reply, Status

TITLE_CHARS = 80


@dataclass(frozen=True)
class Turn:
    """A message and its reply, as `history` gives them.

    A turn `by` a member of staff has no message. Its reply is their post or its outcome.
    """

    message: str
    reply: Reply
    at: datetime
    reply_to: str | None = None
    by: str | None = None

    def to_bytes(self) -> bytes:
        return encode({**vars(self), "reply": self.reply.model_dump(), "at": self.at.isoformat()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with reading_stored_data():
            fields = json.loads(data)
            reply, at = Reply.model_validate(fields["reply"]), datetime.fromisoformat(fields["at"])
            return cls(fields["message"], reply, at, fields["reply_to"], fields.get("by"))


@dataclass(frozen=True)
class ThreadSummary:
    """A thread as `threads` lists it. `status` and `at` are those of its last turn."""

    id: str
    title: str  # the start of its first message
    status: Status
    at: datetime
    user: str | None
    handover: str | None  # the summary, while a person has the thread


@dataclass(frozen=True)
class Approval:
    """A write that waits for someone with this `role`. `text` is what the user agreed to."""

    id: str
    thread: str
    user: str | None
    role: str
    tool: str
    arguments: dict[str, Any]
    text: str
    at: datetime


@contextmanager
def reading_stored_data() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, NotImplementedError) as error:
        raise StorageError(
            "A stored part of this thread is damaged. Restore a backup, or forget the thread."
        ) from error


def decode(data: bytes) -> Any:
    with reading_stored_data():
        return json.loads(data)


def timestamp(at: datetime) -> str:
    """Text that sorts in the order of time."""
    return at.astimezone(UTC).isoformat(timespec="microseconds")


def title_of(message: str) -> str:
    words = " ".join(well_formed(message).replace("\0", " ").split())
    return words if len(words) <= TITLE_CHARS else f"{words[: TITLE_CHARS - 1]}…"


def encode(value: Any) -> bytes:
    """`json.loads` reads this back, even with half an emoji in it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")
