"""A turn as an HTTP response, which lasts only while its client stays and reads."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable
from contextlib import aclosing, suppress
from typing import Any, Protocol

from fastapi import Response
from starlette.types import Receive, Scope, Send

from cuegraph.runtime.bridge import to_its_end
from cuegraph.server.errors import HttpError, logger
from cuegraph.server.schemas import ErrorBody, to_json
from cuegraph.state.events import Event, ToolProgress, TurnFinished
from cuegraph.state.reply import Reply

HEARTBEAT_SECONDS = 15.0  # proxies close a silent stream
STALL_SECONDS = 30.0  # a client that takes longer over one chunk is dropped
CHUNK_BYTES = 64 * 1024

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


class Capacity:
    """Counts turns until their last byte is sent, so slow readers are bounded too."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._taken = 0

    def __enter__(self) -> None:
        if self._taken >= self._most:
            message = f"The server is at its limit of {self._most} turns at once. Try again soon."
            raise HttpError(429, "busy", message, {"Retry-After": "1"})
        self._taken += 1

    def __exit__(self, *_: object) -> None:
        self._taken -= 1


class TurnResponse(Response):
    """Starlette's own responses notice a disconnect only when they have something to send."""

    def __init__(
        self, events: AsyncGenerator[Event, None], dialect: Dialect, capacity: Capacity
    ) -> None:
        super().__init__()
        self._events = events
        self._dialect = dialect
        self._capacity = capacity
        self._turn_began = False
        self._head_sent = False
        self._backlog = bytearray()
        self._news = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with self._capacity, suppress(OSError):  # a stall, or a server that tells of a reset
                await _first_of(self._respond(send), _disconnect(receive))
            refusal = HttpError(499, "client_left", "The client left.")  # middleware expects one
        except Exception as error:
            refusal = HttpError.of(error)
            if self._turn_began:  # OpenAI's clients would send it again, and a tool may have run
                refusal.headers["X-Should-Retry"] = "false"
        if not self._head_sent:
            with suppress(OSError):
                await refusal.response()(scope, receive, send)
        if self.background:
            await self.background()

    async def _respond(self, send: Send) -> None:
        async with aclosing(self._events):
            first = await anext(self._events)  # a refusal comes before it, and gets its status
            self._turn_began = True
            if self._dialect.streams:
                await self._send_head(send, _EVENT_STREAM)
                self._add(first)
                await self._relay(send)
            else:
                self._backlog += to_json(self._dialect.whole(await self._reply()))
                await self._send_head(send, {**_JSON, "content-length": str(len(self._backlog))})
        await self._flush(send)
        await _send_body(send, b"", more=False)

    async def _reply(self) -> Reply:
        async for event in self._events:
            if isinstance(event, TurnFinished):
                return _logged(event.reply)
        raise AssertionError("A turn's last event holds its reply.")

    async def _collect(self) -> None:
        try:
            async for event in self._events:
                self._add(event)
        except Exception as error:
            self._backlog += self._dialect.error(HttpError.of(error).body)
        self._news.set()

    def _add(self, event: Event) -> None:
        """A slow reader misses progress. Text and steps are no more than the turn holds anyway."""
        if isinstance(event, TurnFinished):
            _logged(event.reply)
        if len(self._backlog) < CHUNK_BYTES or not isinstance(event, ToolProgress):
            self._backlog += self._dialect.event(event)
            self._news.set()

    async def _relay(self, send: Send) -> None:
        """Send all that has gathered in one write, again and again."""
        collecting = asyncio.create_task(self._collect())
        try:
            while not collecting.done():
                try:
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await self._news.wait()
                except TimeoutError:
                    self._backlog += b": waiting\n\n"
                self._news.clear()
                await self._flush(send)
        finally:
            await _stop(collecting)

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


def _logged(reply: Reply) -> Reply:
    if reply.error:
        logger.error("A turn on thread %r failed: %s", reply.thread, reply.error)
    return reply
