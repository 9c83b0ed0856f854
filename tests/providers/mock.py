"""What the providers' mocks share: a loopback server, and a provider-neutral view of a call.

A mock reads its provider's request into a `Seen`, refuses what that provider refuses, asks
`model(seen)` for a `Said`, and writes that in the provider's format, whole or streamed.
"""

import json
import re
from dataclasses import dataclass, field

from aiohttp import web

from cuegraph import LlmOptions
from support.openai_server import OpenAiServer

KEYS = ("authorization", "x-api-key", "x-goog-api-key")
THOUGHT = "PRIVATE reasoning."
SIGNATURE = "c2lnbmVk"
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 30, 20, 5


@dataclass
class Seen:
    """A request. `turns` are (role, text), where the role is system, user, assistant or tool."""

    turns: list
    tools: dict  # each tool's name, and the schema of its arguments
    streams: bool
    body: dict

    @property
    def text(self):
        return "\n\n".join(text for _, text in self.turns)


@dataclass
class Said:
    """A reply. `calls` are (name, arguments). `end` is stop, length, refusal or cut."""

    text: str = ""
    calls: list = field(default_factory=list)
    end: str = "stop"

    @property
    def pieces(self):
        return re.findall(r"\S+\s*", self.text)


class RefusedError(Exception):
    def __init__(self, message, status=400, code=None):
        self.message, self.status, self.code = message, status, code


def require(condition, message, status=400, code=None):
    if not condition:
        raise RefusedError(message, status, code)


def text_in(content):
    """The text of content that is a string or a list of blocks."""
    if isinstance(content, list):
        return "".join(block.get("text", "") for block in content)
    return content or ""


class Mock(OpenAiServer):
    """Subclasses give `name`, `chat_path`, `read`, `whole`, `events` and `error`."""

    name = chat_path = None
    base_path = ""
    has_keys = True
    bad_key = RefusedError("Incorrect API key provided.", 401)
    overflow = None  # how it says that a prompt is too long
    reports_cache = True

    def __init__(self, model):
        super().__init__()
        self.model, self.seen, self.refusals = model, [], []

    def options(self, **changes):
        url = self.url.removesuffix("/v1") + self.base_path
        return LlmOptions(**{"model": self.name, "base_url": url, "api_key": self.key} | changes)

    def pages(self, body):
        """What it serves at other paths."""
        return {}

    def frame(self, event):
        kind = f"event: {event['type']}\n" if "type" in event else ""
        return f"{kind}data: {json.dumps(event)}\n\n"

    async def _handle(self, request):
        body = await request.json() if request.can_read_body else {}
        try:
            if self.has_keys and not any(self.key in request.headers.get(it, "") for it in KEYS):
                raise self.bad_key
            if not re.fullmatch(self.chat_path, request.path):
                require(request.path in self.pages(body), "Not Found", 404)
                return web.json_response(self.pages(body)[request.path])
            seen = self.read(body, request.path)
            self.seen.append(seen)
            said = self.model(seen)
            if not seen.streams:
                return web.json_response(self.whole(said, seen))
            events = list(self.events(said, seen))
        except RefusedError as refused:
            self.refusals += [refused.message] * (refused.status != 404)
            return web.json_response(self.error(refused), status=refused.status)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            await response.write(self.frame(event).encode())
        await response.write_eof()
        return response
