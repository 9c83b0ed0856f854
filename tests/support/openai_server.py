"""A loopback server that speaks OpenAI's API from a script, and records what it is sent.

    with OpenAiServer("Hello", [call("order", number=1)], Failure(500)) as server:
        ai = Ai(server.options())          # or ChatOpenAI(base_url=server.url, api_key=server.key)
        server.requests[0].body, .headers, .text, .tools, .closed (a threading.Event)

A reply is a string, an object (sent as JSON), a `call(...)` or a list of them, a `Reply`, a
`Failure`, `HANG`, or a function (sync or async) of the `Received` request that returns one.
`respond=` is such a function for every request after the script. Embeddings need no script:
they are recorded in `embedding_requests`, and `embed=` replaces the default bag of words.
It answers an assistant's second looks itself, as `ScriptedModel` does: they use up no reply, and
are recorded in `looks`. It lists one model, "test".
It runs on its own thread, so it serves sync tests and other processes too.
"""

import asyncio
import inspect
import json
import re
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web
from pydantic_core import to_json

from cuegraph.ai import LlmOptions, ToolCall
from cuegraph.testing import agree, answer_to_a_look
from cuegraph.understanding.looks import AGREEMENT_QUESTION


@dataclass
class Reply:
    """`cut` drops the connection before the finish; `hang` stalls there; `pause` is per piece."""

    text: str = ""
    calls: list = field(default_factory=list)
    finish_reason: str | None = None
    refusal: str | None = None
    pieces: list | None = None
    logprobs: list | None = None
    delay: float = 0
    pause: float = 0
    cut: bool = False
    hang: bool = False
    usage: tuple | None = (10, 5)
    timings: dict | None = None  # as llama.cpp adds them


@dataclass
class Failure:
    """An HTTP error in OpenAI's format, or with any `body`."""

    status: int
    message: str = "Scripted failure"
    headers: dict = field(default_factory=dict)
    code: str | None = None
    body: str | None = None


HANG = Reply(hang=True)


@dataclass
class Received:
    body: dict
    headers: dict
    size: int
    path: str
    time: float = field(default_factory=time.monotonic)
    closed: threading.Event = field(default_factory=threading.Event)

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        return "\n\n".join(str(message.get("content") or "") for message in self.messages)

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]


def bag_of_words(text, size=64):
    vector = [0.0] * size
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % size] += 1
    return vector


class OpenAiServer:
    """With `props`, it passes for llama.cpp and serves them at /props."""

    key = "sk-test-0123456789abcdef"

    def __init__(self, *replies, respond=None, embed=bag_of_words, props=None):
        self.requests = []
        self.looks = []
        self.agreement = "adds"  # its word for a reply to a confirmation
        self.embedding_requests = []
        self.other_paths = []
        self.respond = respond
        self.embed = embed
        self.props = props
        self._script = deque(replies)
        self._calls = []

    def add(self, *replies):
        self._script.extend(replies)

    def options(self, **changes):
        return LlmOptions(**{"model": "test", "base_url": self.url, "api_key": self.key} | changes)

    async def received(self, count=1):
        """Wait until that many requests have arrived, and return the last of them."""
        async with asyncio.timeout(20):
            while len(self.requests) < count:
                await asyncio.sleep(0.005)
        return self.requests[count - 1]

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(20), "the server did not start"
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(
            app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        ready.set()
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, request):
        if request.path == "/v1/models":
            return web.json_response({"object": "list", "data": [{"id": "test"}]})
        if not request.path.endswith(("/chat/completions", "/embeddings")):
            self.other_paths.append(request.path)
            found = self.props and request.path == "/props"
            return web.json_response(self.props) if found else _failure(Failure(404, "Not found"))
        data = await request.read()
        headers = {name.lower(): value for name, value in request.headers.items()}
        received = Received(json.loads(data), headers, len(data), request.path_qs)
        if request.path.endswith("/embeddings"):
            return self._embeddings(received)
        try:
            return await self._chat(request, received)
        except asyncio.CancelledError, ConnectionError:
            received.closed.set()
            raise asyncio.CancelledError from None

    def _embeddings(self, received):
        self.embedding_requests.append(received)
        texts = received.body["input"]
        vectors = [self.embed(text) for text in ([texts] if isinstance(texts, str) else texts)]
        if failure := next((item for item in vectors if isinstance(item, Failure)), None):
            return _failure(failure)
        data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
        usage = {"prompt_tokens": len(data), "total_tokens": len(data)}
        model = received.body["model"]
        return web.json_response({"object": "list", "data": data, "model": model, "usage": usage})

    async def _next_reply(self, received):
        first, last = (str(received.messages[at].get("content")) for at in (0, -1))
        asks_if_agreed = first == AGREEMENT_QUESTION
        if asks_if_agreed and self._script and self._script[0] in (agree(), [agree()]):
            self._script[0] = "agrees"
        elif word := self.agreement if asks_if_agreed else answer_to_a_look(last, self._calls):
            self.looks.append(received)  # "adds" leaves the judgement to the next reply
            return word
        self.requests.append(received)
        reply = self._script.popleft() if self._script else self.respond or _exhausted
        if callable(reply):
            reply = reply(received)
        return await reply if inspect.isawaitable(reply) else reply

    async def _chat(self, request, received):
        reply = await self._next_reply(received)
        if isinstance(reply, Failure):
            return _failure(reply)
        reply = _as_reply(reply)
        self._calls += [call for call in reply.calls if isinstance(call.arguments, dict)]
        if reply.delay:
            await asyncio.sleep(reply.delay)
        headers = {"Server": "llama.cpp"} if self.props else {}
        if received.body.get("stream"):
            return await _stream(request, received, reply, headers)
        await _stall_or_cut(request, reply)
        message = {
            "role": "assistant",
            "content": reply.text or None,
            "refusal": reply.refusal,
            "tool_calls": _calls(reply) or None,
        }
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
        if reply.logprobs:
            choice["logprobs"] = {"content": reply.logprobs}
        body = _envelope(received, "chat.completion", [choice]) | {"usage": _usage(reply)}
        timings = {"timings": reply.timings} if reply.timings else {}
        return web.json_response(body | timings, headers=headers)


async def _stream(request, received, reply, headers):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", **headers})
    await response.prepare(request)

    async def send(choices, **more):
        event = _envelope(received, "chat.completion.chunk", choices) | more
        await response.write(b"data: " + to_json(event) + b"\n\n")

    async def send_delta(delta, finish_reason=None):
        await send([{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    await send_delta({"role": "assistant", "content": ""})
    for piece in reply.pieces or re.findall(r"\S+\s*|\s+", reply.text):
        await send_delta({"content": piece})
        if reply.pause:
            await asyncio.sleep(reply.pause)
    if reply.refusal:
        await send_delta({"refusal": reply.refusal})
    for index, call in enumerate(_calls(reply)):
        arguments = call["function"]["arguments"]
        call["function"]["arguments"] = arguments[:3]
        await send_delta({"tool_calls": [{"index": index, **call}]})
        await send_delta(
            {"tool_calls": [{"index": index, "function": {"arguments": arguments[3:]}}]}
        )
    await _stall_or_cut(request, reply)
    await send_delta({}, _finish_reason(reply))
    if reply.usage and received.body.get("stream_options", {}).get("include_usage"):
        await send([], usage=_usage(reply))
    await response.write_eof(b"data: [DONE]\n\n")
    return response


async def _stall_or_cut(request, reply):
    if reply.cut:
        await asyncio.sleep(0.05)  # lets the client read what came before
        request.transport.close()
    if reply.cut or reply.hang:
        await asyncio.Event().wait()


def _as_reply(reply):
    if isinstance(reply, Reply):
        return reply
    if isinstance(reply, str):
        return Reply(reply)
    calls = reply if isinstance(reply, list) else [reply]
    if calls and all(isinstance(call, ToolCall) for call in calls):
        return Reply(calls=calls)
    return Reply(to_json(reply).decode())


def _calls(reply):
    """Arguments given as a string are sent as they are, so they can be malformed."""
    return [
        {
            "id": call.id or f"call_{place}",
            "type": "function",
            "function": {
                "name": call.name,
                "arguments": call.arguments
                if isinstance(call.arguments, str)
                else to_json(call.arguments).decode(),
            },
        }
        for place, call in enumerate(reply.calls)
    ]


def _finish_reason(reply):
    return reply.finish_reason or ("tool_calls" if reply.calls else "stop")


def _usage(reply):
    if not reply.usage:
        return None
    sent, made = reply.usage
    return {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}


def _envelope(received, kind, choices):
    model = received.body.get("model")
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": model, "choices": choices}


def _exhausted(_):
    return Failure(400, "The test's script has no reply left.")


def _failure(failure):
    if failure.body is not None:
        return web.Response(text=failure.body, status=failure.status, headers=failure.headers)
    error = {"message": failure.message, "type": "error", "param": None, "code": failure.code}
    return web.json_response({"error": error}, status=failure.status, headers=failure.headers)
