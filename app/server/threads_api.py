"""The API in which the server keeps the conversation."""

import asyncio
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Depends, Request, Response

from cuegraph.assistant import Assistant
from cuegraph.server import schemas
from cuegraph.server.capacity import Capacity
from cuegraph.server.guards import require_json
from cuegraph.server.parameters import After, AfterTurn, Id, Limit
from cuegraph.server.schemas import ErrorBody, Message, json_response, longest_body, to_json
from cuegraph.server.turns import IdempotencyKey, TurnResponse
from cuegraph.state.events import Event, TextDelta, TurnFinished
from cuegraph.state.reply import Reply

_EVENTS = """The reply or, with `stream`, these events: `turn_started`, `text`, `tool_started`,
`tool_progress`, `tool_finished`, and at the end `turn_finished` or `error`."""


@dataclass
class TypedEvents:
    streams: bool

    def whole(self, reply: Reply) -> Any:
        return schemas.Reply.of(reply)

    def event(self, event: Event) -> bytes:
        data: Any = event
        if isinstance(event, TextDelta):  # by far the commonest, so it skips Pydantic
            data = {"text": event.text, "type": event.type}
        elif isinstance(event, TurnFinished):
            data = {"reply": self.whole(event.reply), "type": event.type}
        return b"event: %b\ndata: %b\n\n" % (event.type.encode(), to_json(data))

    def error(self, body: ErrorBody) -> bytes:
        return b"event: error\ndata: %b\n\n" % to_json({"error": body.error, "type": "error"})


def add_threads_api(api: APIRouter, assistant: Assistant, caller: Any, capacity: Capacity) -> None:
    turn_route: dict[str, Any] = {
        "response_model": schemas.Reply,
        "responses": {200: {"description": _EVENTS, "content": {"text/event-stream": {}}}},
        "dependencies": [Depends(require_json)],
        "max_body_size": longest_body(assistant.settings.limits),
    }

    def take_turn(
        body: Message, thread: str | None, user: str | None, key: str | None, request: Request
    ) -> Response:
        dialect = TypedEvents(body.stream or request.headers.get("accept") == "text/event-stream")
        options = body.model_dump(exclude={"message", "stream"})
        options.update(thread=thread, user=user, idempotency_key=key)
        events = assistant.stream(body.message, **options)
        return TurnResponse(events, dialect, capacity.taken_by(user), outlives_client=bool(key))

    @api.post("/threads", **turn_route)
    async def start_thread(
        body: Message,
        request: Request,
        idempotency_key: IdempotencyKey = None,
        user: str | None = caller,
    ) -> Response:
        """Send the first message of a new thread, which the reply names."""
        return take_turn(body, None, user, idempotency_key, request)

    @api.post("/threads/{thread}/messages", **turn_route)
    async def send_message(
        thread: Id,
        body: Message,
        request: Request,
        idempotency_key: IdempotencyKey = None,
        user: str | None = caller,
    ) -> Response:
        """Take a turn. An unused id starts a thread. With no key, a disconnect stops the turn."""
        return take_turn(body, thread, user, idempotency_key, request)

    @api.get("/threads", response_model=list[schemas.ThreadSummary])
    async def list_threads(after: After, limit: Limit = 50, user: str | None = caller) -> Response:
        """The caller's threads, newest first."""
        threads = await assistant.threads(user=user, limit=limit, after=after)
        return json_response([schemas.ThreadSummary(**vars(thread)) for thread in threads])

    @api.get("/threads/{thread}", response_model=schemas.ThreadUpdate)
    async def catch_up(thread: Id, after: AfterTurn = 0, user: str | None = caller) -> Response:
        """Up to 50 turns that follow those you have, and what is running on any replica."""
        update = await assistant.catch_up(thread, user=user, after=after)
        turns = [schemas.Turn.of(turn) for turn in update.turns]
        return json_response(schemas.ThreadUpdate.of(update, turns, user))

    @api.get("/threads/{thread}/messages", response_model=list[schemas.Turn])
    async def history(thread: Id, user: str | None = caller) -> Response:
        """Every turn of the thread, oldest first."""
        encoded = []
        for turn in await assistant.history(thread, user=user):
            encoded.append(to_json(schemas.Turn.of(turn)))
            await asyncio.sleep(0)  # a long thread must not hold up the others
        return json_response(b"[%b]" % b",".join(encoded))

    @api.post("/threads/{thread}/cancel")
    async def cancel(thread: Id, user: str | None = caller) -> schemas.Cancelled:
        """Stop the thread's running turn, on whichever replica, and wait until it has ended."""
        return schemas.Cancelled(cancelled=await assistant.cancel(thread, user=user))

    @api.delete("/threads/{thread}")
    async def forget(thread: Id, user: str | None = caller) -> schemas.Forgotten:
        """Stop and erase the thread."""
        return schemas.Forgotten(forgotten=await assistant.forget(thread, user=user))
