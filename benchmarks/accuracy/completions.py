"""A loopback proxy that keeps a model server's completions on disk, so that a rerun is quick."""

import hashlib
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import ClientSession, ClientTimeout, web
from aiohttp.test_utils import RawTestServer
from yarl import URL


@dataclass(frozen=True)
class Exchange:
    """One model call. `seconds` is what the model took, when the completion was first made."""

    request: dict[str, Any]
    response: str
    seconds: float
    from_cache: bool

    @property
    def completion(self) -> str:
        """What the model wrote: its text and its calls, streamed or not."""
        events = [line[5:] for line in self.response.split("\n") if line.startswith("data: {")]
        if not events and '"choices"' not in self.response:
            return self.response
        written = []
        for reply in map(json.loads, events or [self.response]):
            for choice in reply.get("choices", ()):
                message = choice.get("delta") or choice.get("message") or {}
                written.append(message.get("content") or "")
                for call in message.get("tool_calls") or ():
                    name, arguments = map(call["function"].get, ("name", "arguments"))
                    written += [f" {name} " if name else "", arguments or ""]
        return "".join(written).strip()


class CompletionCache:
    """Answers a chat request from its folder if it can, and passes everything else on."""

    def __init__(self, session: ClientSession, upstream: URL, folder: Path) -> None:
        self.base_url = ""
        self.exchanges: list[Exchange] = []
        self.properties: dict[str, Any] = {}  # what llama.cpp says of itself; empty for others
        self._session = session
        self._upstream = upstream
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if not request.path.endswith("/chat/completions"):
            return await self._forward(request)
        body = await request.json()
        file = self._folder / f"{self._key(body)}.json"
        if file.exists():
            saved = json.loads(file.read_bytes())
            self.exchanges.append(Exchange(body, saved["text"], saved["seconds"], from_cache=True))
            return web.Response(text=saved["text"], headers=saved["headers"])

        started = time.perf_counter()
        response = await self._forward(request)
        text, seconds = response.text or "", time.perf_counter() - started
        self.exchanges.append(Exchange(body, text, seconds, from_cache=False))
        is_whole = response.content_type != "text/event-stream" or "data: [DONE]" in text
        if response.status == 200 and is_whole:
            saved = {"text": text, "headers": dict(response.headers), "seconds": seconds}
            # Renamed into place, so that an interrupted run leaves no half of an entry.
            file.with_suffix(".partial").write_text(json.dumps(saved))
            file.with_suffix(".partial").replace(file)
        return response

    async def _forward(self, request: web.BaseRequest) -> web.Response:
        """A stream is passed on at its end, so it is kept even if the client stops reading."""
        async with self._session.request(
            request.method,
            self._upstream.join(request.rel_url),
            data=await request.read() or None,
            headers={"Content-Type": "application/json"},
        ) as reply:
            kept = {n: reply.headers[n] for n in ("Content-Type", "Server") if n in reply.headers}
            return web.Response(body=await reply.read(), status=reply.status, headers=kept)

    def _key(self, body: dict[str, Any]) -> str:
        # llama.cpp ignores the model's name in a request, so its file and template tell it apart.
        model = [self.properties.get(name) for name in ("model_path", "chat_template")]
        messages = [_without_call_ids(message) for message in body["messages"]]
        # The keys are not sorted: the order of a schema's fields changes what a model writes.
        asked = json.dumps([model, body | {"messages": messages}])
        return hashlib.sha256(asked.encode()).hexdigest()


@asynccontextmanager
async def completion_cache(
    base_url: str, api_key: str, folder: Path
) -> AsyncIterator[CompletionCache]:
    """Serve a cache in front of the OpenAI-compatible server at `base_url`."""
    upstream = URL(base_url)
    headers = {"Authorization": f"Bearer {api_key}"}
    async with ClientSession(headers=headers, timeout=ClientTimeout()) as session:
        cache = CompletionCache(session, upstream, folder)
        async with session.get(upstream.with_path("/props")) as reply:
            if reply.status == 503:  # llama.cpp is still loading its model
                reply.raise_for_status()
            if reply.ok and reply.content_type == "application/json":
                cache.properties = await reply.json()
        async with RawTestServer(cache.handle) as server:
            cache.base_url = str(server.make_url(upstream.path))
            yield cache


def _without_call_ids(message: dict[str, Any]) -> dict[str, Any]:
    """The ids of tool calls may be random, and mean nothing to the model."""
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    return message | {"tool_calls": calls, "tool_call_id": None}
