"""OpenAI's chat completions API, in which the client keeps the conversation."""

import time
from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from cuegraph.assistant import Assistant
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.server import schemas
from cuegraph.server.capacity import Capacity
from cuegraph.server.errors import HttpError
from cuegraph.server.guards import require_json
from cuegraph.server.schemas import ErrorBody, to_json
from cuegraph.server.turns import IdempotencyKey, TurnResponse
from cuegraph.state.events import Event, TextDelta, TurnFinished, TurnStarted
from cuegraph.state.reply import Reply

MODEL = "cuegraph"
MAX_BODY_BYTES = 8 * 2**20  # the whole chat comes with each request


class ContentPart(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: str | Annotated[list[ContentPart], Field(fail_fast=True)] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.text)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(schemas.Preferences):
    """System messages, tools and sampling options are ignored: those are the assistant's own."""

    messages: list[ChatMessage] = Field(min_length=1, fail_fast=True)
    model: str = Field(MODEL, max_length=4096)  # each chunk of the reply repeats it
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    user: str | None = Field(
        None, max_length=4096, description="Keeps chats apart. It is never `ctx.user`."
    )


class Model(BaseModel):
    id: str = MODEL
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "cuegraph"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


class Completions:
    """A turn as a chat completion. The `cuegraph` field holds what that format cannot."""

    def __init__(self, request: ChatRequest) -> None:
        self.streams = bool(request.stream)
        self._streams_usage = request.stream_options and request.stream_options.include_usage
        self._head = {
            "id": f"chatcmpl-{uuid4().hex}",
            "object": "chat.completion.chunk" if self.streams else "chat.completion",
            "created": int(time.time()),
            "model": request.model,
        }

    def whole(self, reply: Reply) -> Any:
        message = {"role": "assistant", "content": reply.text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return {**self._head, "choices": [choice], "usage": _usage(reply), **_extension(reply)}

    def event(self, event: Event) -> bytes:
        match event:
            case TextDelta(text):
                return self._delta({"content": text})
            case TurnStarted():
                return self._delta({"role": "assistant", "content": ""})
            case TurnFinished(reply):
                end = self._delta({}, "stop", **_extension(reply))
                if self._streams_usage:
                    end += _data({**self._head, "choices": [], "usage": _usage(reply)})
                return end + b"data: [DONE]\n\n"
        return b""

    def error(self, body: ErrorBody) -> bytes:
        return _data(body)

    def _delta(self, delta: dict[str, str], finish_reason: str | None = None, **more: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return _data({**self._head, "choices": [choice], **more})


def add_openai_api(api: APIRouter, assistant: Assistant, caller: Any, capacity: Capacity) -> None:
    @api.post(
        "/v1/chat/completions",
        responses={200: {"content": {"text/event-stream": {}}}},
        dependencies=[Depends(require_json)],
        max_body_size=MAX_BODY_BYTES,
    )
    async def chat_completions(
        body: ChatRequest, idempotency_key: IdempotencyKey = None, user: str | None = caller
    ) -> Response:
        """Answer the last message. Send each reply back unchanged, so that its question resumes."""
        _refuse_attachments(body.messages)
        messages = [(message.role, message.text) for message in body.messages]
        events = assistant.stream_transcript(
            messages,
            user=user,
            scope=body.user or "",
            idempotency_key=idempotency_key,
            **body.model_dump(include=set(schemas.Preferences.model_fields)),
        )
        slot = capacity.taken_by(user)
        return TurnResponse(events, Completions(body), slot, outlives_client=bool(idempotency_key))

    @api.get("/v1/models")
    async def list_models() -> Models:
        """The assistant, as the one model."""
        return Models(data=[Model()])

    @api.get("/v1/models/{model}")
    async def get_model(model: str) -> Model:
        if model != MODEL:
            raise HttpError(404, "model_not_found", f"The only model here is {MODEL!r}.")
        return Model()


def _refuse_attachments(messages: list[ChatMessage]) -> None:
    """An answer that silently ignored the picture would mislead."""
    content = next((m.content for m in reversed(messages) if m.role == "user"), None)
    for part in content if isinstance(content, list) else ():
        if part.type != "text":
            raise InvalidInputError(f"This assistant reads text only, not {part.type!r:.60}.")


def _data(value: Any) -> bytes:
    return b"data: %b\n\n" % to_json(value)


def _usage(reply: Reply) -> dict[str, Any]:
    usage = reply.usage
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _extension(reply: Reply) -> dict[str, Any]:
    shown = schemas.Reply.of(reply)
    names = ("thread", "status", "question", "sources", "data")
    return {"cuegraph": {name: getattr(shown, name) for name in names}}
