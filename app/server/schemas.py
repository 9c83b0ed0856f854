"""The bodies of the threads API, which leave out what only a developer should see."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, Self

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python

from cuegraph.runtime.budget import Usage
from cuegraph.state import reply as inner
from cuegraph.state.questions import Question
from cuegraph.state.sources import Source
from cuegraph.state.steps import Step
from cuegraph.threads import records


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    message: str
    reply_to: str | None = Field(None, description="The question's id: resending is then harmless.")
    stream: bool = Field(False, description="Answer with server-sent events.")
    language: str | None = Field(None, description="Such as `hu`. The thread keeps it.")
    locale: str | None = Field(None, description="Such as `en-GB`. The thread keeps it.")
    timezone: str | None = Field(None, description="Such as `Asia/Tokyo`. The thread keeps it.")


class Reply(BaseModel):
    thread: str
    status: inner.Status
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

    @classmethod
    def of(cls, turn: records.Turn) -> Self:
        return cls(message=turn.message, reply=Reply.of(turn.reply), at=turn.at, by=turn.by)


class Cancelled(BaseModel):
    cancelled: bool = Field(description="False if no turn was running.")


class Forgotten(BaseModel):
    forgotten: bool = Field(description="False if the thread had no turns.")


class About(BaseModel):
    name: str
    examples: list[str] = Field(description="Messages to try.")
    message_chars: int = Field(description="The longest message that it takes.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class ErrorDetail(BaseModel):
    message: str
    type: str
    code: str


class ErrorBody(BaseModel):
    """In the shape that OpenAI's clients read."""

    error: ErrorDetail


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null")


_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_plain)


def to_json(value: Any) -> bytes:
    """Pydantic's own encoder fails on half an emoji, which a tool's text may hold."""
    return _encoder.encode(value).encode(errors="replace")


def json_response(
    value: Any, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    headers = {"Cache-Control": "no-store", **(headers or {})}
    return Response(to_json(value), status, headers, "application/json")
