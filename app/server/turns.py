"""A turn as an HTTP response. It ends when its client leaves, unless it has a key for a retry."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable
from contextlib import AbstractContextManager, aclosing, suppress
from typing import Annotated, Any, Protocol

from fastapi import Header, Response
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from cuegraph.assistant import ID_CHARS
from cuegraph.runtime.bridge import to_its_end
from cuegraph.server.errors import HttpError, logger
from cuegraph.server.schemas import ErrorBody, to_json
from cuegraph.state.events import Event, ToolProgress, TurnFinished
from cuegraph.state.reply import Reply

HEARTBEAT_SECONDS = 15.0  # proxies close a silent stream
STALL_SECONDS = 30.0  # a client that takes longer over one chunk is dropped
CHUNK_BYTES = 64 * 1024

IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=ID_CHARS,
        description="The turn outlives the connection, and a retry gets the same reply.",
    ),
]

_JSON = {"content-type": "application/json", "cache-control": "no-store"}
_EVENT_STREAM = {
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-store",
    "x-accel-buffering": "no",  # or nginx holds the events back
}


class Dialect(Protocol):
    """How an API puts a turn on the wire."""

    streams: bool

    def whole(self, reply: Reply) -> Any: ...
    def event(self, event: Event) -> bytes: ...
    def error(self, body: ErrorBody) -> bytes: ...


class TurnResponse(Response):
    """Starlette's own responses notice a disconnect only when they have something to send."""

    def __init__(
        self,
        events: AsyncGenerator[Event],
        dialect: Dialect,
        slot: AbstractContextManager[None],
        *,
        outlives_client: bool,
    ) -> None:
        super().__init__()
        self._events = events
        self._dialect = dialect
        self._slot = slot
        self._outlives_client = outlives_client
        self._turn_began = False
        self._head_sent = False
        self._backlog = bytearray()
        self._news = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self._slot:
                await self._take_turn(receive, send)
            refusal = HttpError.of(ClientDisconnect())  # middleware expects a response
        except Exception as error:
            refusal = HttpError.of(error)
            if self._turn_began:  # OpenAI's clients would send it again, and a tool may have run
                refusal.headers["X-Should-Retry"] = "false"
        if not self._head_sent:
            with suppress(OSError):
                await refusal.response()(scope, receive, send)
        if self.background:
            await self.background()

    async def _take_turn(self, receive: Receive, send: Send) -> None:
        turn = asyncio.create_task(self._collect())
        turn.add_done_callback(lambda _: self._news.set())
        try:
            with suppress(OSError):  # a stall, or a server that tells of a reset
                await _first_of(self._respond(turn, send), _disconnect(receive))
            if self._outlives_client or turn.done():
                await turn
        finally:
            await _stop(turn)

    async def _collect(self) -> None:
        """Reads the turn's events. An error joins a stream that has begun, or else is raised."""
        try:
            async with aclosing(self._events):
                async for event in self._events:
                    self._add(event)
        except Exception as error:
            if not (self._turn_began and self._dialect.streams):
                raise
            self._backlog += self._dialect.error(HttpError.of(error).body)

    def _add(self, event: Event) -> None:
        """Queues an event. For a slow reader it drops progress, which alone has no bound."""
        self._turn_began = True
        if isinstance(event, TurnFinished):
            _log_failure(event.reply)
        if not self._dialect.streams:
            if isinstance(event, TurnFinished):
                self._backlog += to_json(self._dialect.whole(event.reply))
        elif len(self._backlog) < CHUNK_BYTES or not isinstance(event, ToolProgress):
            self._backlog += self._dialect.event(event)
            self._news.set()

    async def _respond(self, turn: asyncio.Task[None], send: Send) -> None:
        await self._news.wait()  # a stream's first event, or else the turn's end
        if turn.done():
            turn.result()
        if self._dialect.streams:
            await self._send_head(send, _EVENT_STREAM)
        else:
            await self._send_head(send, {**_JSON, "content-length": str(len(self._backlog))})
        while not turn.done():
            await self._next_news()
            await self._flush(send)
        await self._flush(send)
        await _send_body(send, b"", more=False)

    async def _next_news(self) -> None:
        try:
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                await self._news.wait()
        except TimeoutError:
            self._backlog += b": waiting\n\n"
        self._news.clear()

    async def _flush(self, send: Send) -> None:
        while chunk := bytes(self._backlog[:CHUNK_BYTES]):
            del self._backlog[:CHUNK_BYTES]
            await _send_body(send, chunk, more=True)

    async def _send_head(self, send: Send, headers: dict[str, str]) -> None:
        self._head_sent = True
        raw = [(name.encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": 200, "headers": raw})


async def _send_body(send: Send, body: bytes, *, more: bool) -> None:
    async with asyncio.timeout(STALL_SECONDS):
        await send({"type": "http.response.body", "body": body, "more_body": more})


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _first_of(*awaitables: Awaitable[None]) -> None:
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await _stop(*tasks)
    for task in done:
        task.result()


async def _stop(*tasks: asyncio.Future[None]) -> None:
    if running := [task for task in tasks if task.cancel()]:
        await to_its_end(asyncio.wait(running))


def _log_failure(reply: Reply) -> None:
    if reply.error:
        logger.error("A turn on thread %r failed: %s", reply.thread, reply.error)
