"""The bodies of the threads API, which leave out what only a developer should see."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python

from cuegraph.runtime.budget import Usage
from cuegraph.runtime.limits import Limits
from cuegraph.state import reply as inner
from cuegraph.state.questions import Question
from cuegraph.state.sources import Source
from cuegraph.state.steps import Step
from cuegraph.threads import records


class Preferences(BaseModel):
    """The thread keeps them."""

    language: str | None = Field(None, max_length=64, description="Such as `hu`.")
    locale: str | None = Field(None, max_length=64, description="Such as `en-GB`.")
    timezone: str | None = Field(None, max_length=64, description="Such as `Asia/Tokyo`.")


class Message(Preferences):
    model_config = ConfigDict(extra="forbid", strict=True)

    message: str
    reply_to: str | None = Field(None, description="The question's id: resending is then harmless.")
    seen: int | None = Field(
        None, ge=0, description="How many turns the user has seen. It answers no later question."
    )
    stream: bool = Field(False, description="Answer with server-sent events.")


class Reply(BaseModel):
    thread: str
    status: inner.Status
    cause: inner.Cause | None
    text: str
    question: Question | None
    sources: list[Source]
    data: dict[str, Any] = Field(description="What this turn's results carried for a UI.")
    steps: list[Step]
    usage: Usage

    @classmethod
    def of(cls, reply: inner.Reply) -> Self:
        """Without `error`, which may name the model's endpoint, and without the files' folders."""
        sources = [source.without_folder() for source in reply.sources]
        return cls(**{**vars(reply), "sources": sources})


class Turn(BaseModel):
    message: str
    reply: Reply
    at: datetime
    by: str | None = Field(
        description="Null unless staff took the turn, which then has no message."
    )
    action: str | None = Field(description="`approve`, `reject`, `post` or `hand_back`.")
    idempotency_key: str | None
    wrote: bool = Field(description="Whether a write began in it.")

    @classmethod
    def of(cls, turn: records.Turn) -> Self:
        return cls(**{**vars(turn), "reply": Reply.of(turn.reply)})


class ThreadSummary(BaseModel):
    id: str
    title: str
    status: inner.Status
    at: datetime


class ThreadUpdate(BaseModel):
    user: str | None = Field(description="Whose thread it is, or would be.")
    created: datetime | None = Field(description="If it changes, drop the turns that you have.")
    count: int = Field(description="Of all its turns. Ask again until you have that many.")
    turns: list[Turn]
    running: list[records.RunningTurn] = Field(description="Messages with no stored turn yet.")

    @classmethod
    def of(cls, update: records.ThreadUpdate, turns: Sequence[Turn], user: str | None) -> Self:
        return cls.model_validate({**vars(update), "turns": turns, "user": user})


class Cancelled(BaseModel):
    cancelled: bool = Field(description="False if no turn was running.")


class Forgotten(BaseModel):
    forgotten: bool = Field(description="False if the thread had no turns.")


class About(BaseModel):
    name: str
    examples: list[str] = Field(description="Messages to try.")
    message_chars: int = Field(description="The longest message that it takes.")
    user: str | None = Field(description="Who is asking.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class ErrorDetail(BaseModel):
    message: str
    type: str
    code: str


class ErrorBody(BaseModel):
    """In the shape that OpenAI's clients read."""

    error: ErrorDetail


def _jsonable(value: Any) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null")


_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_jsonable)


def to_json(value: Any) -> bytes:
    """Pydantic's own encoder fails on half an emoji, which a tool's text may hold."""
    return _encoder.encode(value).encode(errors="replace")


def plain(value: Any) -> Any:
    """The value as dicts, lists and well-formed text, which any JSON encoder takes."""
    return json.loads(to_json(value))


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """A response that is never cached. A value that is bytes is sent as it is."""
    body = value if isinstance(value, bytes) else to_json(value)
    headers = {"Cache-Control": "no-store", **(headers or {})}
    return Response(body, status, headers, "application/json")


def longest_body(limits: Limits) -> int:
    """The most bytes in a request with one message. A character takes up to 12 in JSON."""
    return 12 * limits.message_chars + 4096
