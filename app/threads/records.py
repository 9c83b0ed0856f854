"""What the store gives back, and how it keeps that: as JSON, in UTF-8."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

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
    action: Literal["approve", "reject", "post", "hand_back"] | None = None  # what staff did
    idempotency_key: str | None = None
    wrote: bool = False  # whether a write began in it
    exceptions: list[str] = field(default_factory=list)  # what tools raised; not for the user

    def to_bytes(self) -> bytes:
        return encode({**vars(self), "reply": self.reply.model_dump(), "at": self.at.isoformat()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with reading_stored_data():
            fields = json.loads(data)
            reply, at = Reply.model_validate(fields["reply"]), datetime.fromisoformat(fields["at"])
            return cls(**fields | {"reply": reply, "at": at})


@dataclass(frozen=True)
class RunningTurn:
    """A message that has arrived, and whose turn is not stored yet."""

    message: str
    idempotency_key: str | None


@dataclass(frozen=True)
class ThreadUpdate:
    """What `catch_up` gives. If `created` changes, the thread was erased and its id used again."""

    created: datetime | None  # None if there is no such thread
    count: int  # of all its stored turns
    turns: list[Turn]
    running: list[RunningTurn]  # the first runs, and the others wait for it
    handover: str | None  # the summary, while a person has the thread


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
