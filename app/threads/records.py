"""A turn as it is stored: JSON, in UTF-8."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from cuegraph.state.reply import Reply


@dataclass(frozen=True)
class Turn:
    """A message and its reply, as `history` gives them."""

    message: str
    reply: Reply
    at: datetime
    reply_to: str | None = None

    def to_bytes(self) -> bytes:
        return encode({**vars(self), "reply": self.reply.model_dump(), "at": self.at.isoformat()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        fields = json.loads(data)
        reply, at = Reply.model_validate(fields["reply"]), datetime.fromisoformat(fields["at"])
        return cls(fields["message"], reply, at, fields["reply_to"])


def encode(value: Any) -> bytes:
    """`json.loads` reads this back, even with half an emoji in it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="surrogatepass")
