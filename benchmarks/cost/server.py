"""A scripted model behind OpenAI's chat completions API, on loopback, in a process of its own."""

import asyncio
import multiprocessing
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.request import ProxyHandler, build_opener

from aiohttp import web
from pydantic_core import from_json, to_json

from benchmarks.cost.billing import BYTES_A_TOKEN, PrefixCache, billed
from benchmarks.cost.model import Call, Json

Script = Callable[[Json], str | list[Call]]

MODEL = "scripted"
FIRST_TOKEN_SECONDS, PROMPT_TOKEN_SECONDS, OUTPUT_TOKEN_SECONDS = 0.4, 0.0002, 0.015


@dataclass(frozen=True)
class Server:
    """The running server, as its parent process sees it."""

    address: str

    @property
    def url(self) -> str:
        return f"{self.address}/v1"

    def meter(self) -> dict[str, float]:
        """What `Endpoint.reading` gives."""
        return dict(self._post("meter"))

    def empty_cache(self) -> None:
        self._post("empty_cache")

    def pace(self, simulated: bool) -> None:
        """Answer at once, or as slowly as a hosted model."""
        self._post("pace", simulated)

    def _post(self, path: str, body: Any = None) -> Any:
        with build_opener(ProxyHandler({})).open(f"{self.address}/{path}", to_json(body)) as reply:
            return from_json(reply.read())


@contextmanager
def serving(script: Script) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(script, listener), daemon=True
        )
        process.start()
        server = Server(f"http://127.0.0.1:{listener.getsockname()[1]}")
    try:
        server.meter()
        yield server
    finally:
        process.kill()
        process.join()


def _serve(script: Script, listener: socket.socket) -> None:
    web.run_app(Endpoint(script).app(), sock=listener, backlog=1024, print=None, access_log=None)


class Endpoint:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._simulated = False
        self._cache = PrefixCache()
        self._used: dict[str, float] = defaultdict(float)
        self._cpu = 0.0
        self._ids = count()

    def app(self) -> web.Application:
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self.complete)
        for handler in (self.meter, self.pace, self.empty_cache):
            app.router.add_post(f"/{handler.__name__}", handler)
        return app

    def reading(self) -> dict[str, float]:
        """Since the last one: `calls`, `billed` tokens, simulated `seconds`, and its own `cpu`."""
        used, self._used = self._used, defaultdict(float)
        before, self._cpu = self._cpu, time.process_time()
        return {"calls": 0, "billed": 0, "seconds": 0, "cpu": self._cpu - before} | used

    async def meter(self, _: web.Request) -> web.Response:
        return web.json_response(self.reading())

    async def empty_cache(self, _: web.Request) -> web.Response:
        self._cache = PrefixCache()
        return web.json_response(None)

    async def pace(self, request: web.Request) -> web.Response:
        self._simulated = await request.json()
        return web.json_response(None)

    async def complete(self, request: web.Request) -> web.StreamResponse:
        body = from_json(await request.read())
        message = self._message(self._script(body))
        deltas = list(_deltas(message))
        (read, cached), written = self._cache.read(body), len(deltas)
        waited = FIRST_TOKEN_SECONDS + PROMPT_TOKEN_SECONDS * read
        self._used["calls"] += 1
        self._used["billed"] += billed(read, cached, written)
        self._used["seconds"] += waited + OUTPUT_TOKEN_SECONDS * written
        usage = {"prompt_tokens": read, "completion_tokens": written}
        usage["total_tokens"] = read + written
        finish = "tool_calls" if "tool_calls" in message else "stop"
        head = {"id": f"chatcmpl-{next(self._ids)}", "created": int(time.time()), "model": MODEL}
        start = time.monotonic() + waited

        if not body.get("stream"):
            await self._until(start + OUTPUT_TOKEN_SECONDS * written)
            choice = {"index": 0, "message": message, "finish_reason": finish}
            reply = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
            return web.Response(body=to_json(reply), content_type="application/json")

        head["object"] = "chat.completion.chunk"
        deltas[0]["role"] = "assistant"
        chunks = [{**head, "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        chunks.append({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if body.get("stream_options", {}).get("include_usage"):
            chunks.append({**head, "choices": [], "usage": usage})
        events = [b"data: %s\n\n" % to_json(chunk) for chunk in chunks] + [b"data: [DONE]\n\n"]
        if not self._simulated:
            return web.Response(body=b"".join(events), content_type="text/event-stream")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for number, event in enumerate(events, 1):
            await self._until(start + OUTPUT_TOKEN_SECONDS * min(number, written))
            await response.write(event)
        return response

    def _message(self, move: str | list[Call]) -> Json:
        if isinstance(move, str):
            return {"role": "assistant", "content": move}
        calls = [
            {
                "id": f"call_{next(self._ids):012}",
                "type": "function",
                "function": {"name": call.tool, "arguments": to_json(call.arguments).decode()},
            }
            for call in move
        ]
        return {"role": "assistant", "content": None, "tool_calls": calls}

    async def _until(self, moment: float) -> None:
        if self._simulated:
            await asyncio.sleep(moment - time.monotonic())


def _deltas(message: Json) -> Iterator[Json]:
    """The message as a stream would carry it, one token at a time."""
    for token in _tokens(message["content"] or ""):
        yield {"content": token}
    for index, call in enumerate(message.get("tool_calls", ())):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        yield {"tool_calls": [{**call, "index": index, "function": {"name": name}}]}
        for token in [""] * (len(name) // BYTES_A_TOKEN) + _tokens(arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": token}}]}


def _tokens(text: str) -> list[str]:
    return [text[at : at + BYTES_A_TOKEN] for at in range(0, len(text), BYTES_A_TOKEN)]
