"""A `ChatOpenAI`'s address, key and settings, driven straight over HTTP.

Its own call path builds several objects and callbacks for each token, at many times the CPU.
"""

import json
import random
import re
from asyncio import sleep, timeout
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from langchain_openai import ChatOpenAI
from pydantic_core import PydanticSerializationError, from_json, to_json
from yarl import URL

from cuegraph.ai import connections
from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.endpoint import Endpoint
from cuegraph.ai.errors import (
    IncompleteReplyError,
    ModelConnectionError,
    ModelError,
    ModelHttpError,
)
from cuegraph.ai.http_errors import http_error, without_secrets
from cuegraph.ai.messages import Json, UserMessage, to_wire
from cuegraph.ai.openai_replies import StreamedReply, read_reply
from cuegraph.ai.thinking import without_thinking
from cuegraph.ai.wire_tools import wire_tool
from cuegraph.runtime.budget import current_budget
from cuegraph.runtime.errors import ConfigurationError

DEFAULT_RETRIES = 2
LONGEST_RETRY_WAIT = 60.0
LLAMA_CPP_PORT = 8080
_LLAMA_CPP_MODEL = re.compile(r"gguf$|smollm2", re.IGNORECASE)
_MOST_BYTES_A_TOKEN = 6

# A hint only: each new endpoint still asks, since the server may have been restarted.
_seen_as_llama_cpp: set[URL] = set()


class OpenAiEndpoint(Endpoint):
    """Any server that speaks OpenAI's chat completions API."""

    def __init__(self, chat: ChatOpenAI, model: str | None = None) -> None:
        super().__init__(model or chat.model_name, "openai")
        client = chat.root_async_client
        self._base_url = URL(str(client.base_url).rstrip("/"))
        self._url = (self._base_url / "chat/completions").with_query(client.default_query)
        self._sending: dict[str, Any] = {
            "headers": _headers_of(client),
            "proxy": chat.openai_proxy or _proxy_for(self._url),
            "ssl": connections.tls_context() if self._url.scheme == "https" else True,
            "allow_redirects": False,  # one would take the prompt to a host that nobody configured
        }
        self._secrets = [client.api_key, *(chat.default_headers or {}).values()]
        self._retries = DEFAULT_RETRIES if chat.max_retries is None else chat.max_retries
        self._is_examined = False
        self.learn_from(chat, self._base_url.host or "")

        settings = dict(chat._default_params)
        self._max_tokens = settings.pop("max_completion_tokens", None)
        self._settings = settings | dict(settings.pop("extra_body", {})) | {"model": self.model}
        for key in ("stream", "extra_body"):
            self._settings.pop(key, None)

    def assume_llama_cpp(self, *, native_tools: bool, context_window: int | None) -> None:
        self._is_examined = True
        self.takes_pdf = False
        self.gives_probabilities = True
        self.native_tools = native_tools
        self.context_window = context_window or self.context_window

    async def prepare(self) -> None:
        if not self._is_examined and (
            self._base_url in _seen_as_llama_cpp
            or self._base_url.port == LLAMA_CPP_PORT
            or _LLAMA_CPP_MODEL.search(self.model)
        ):
            await self._examine_llama_cpp(await connections.session_for(self))

    async def aclose(self) -> None:
        await connections.release(self)

    async def _exchange(self, request: Request) -> Completion:
        body = _encoded(self._body(request))
        retries = request.options.max_retries
        retries = self._retries if retries is None else retries
        attempt = 0
        while True:
            try:
                completion = await self._post(body, request.on_text)
                self._notice_dropped_tools(request, body, completion)
                return completion
            except (ModelConnectionError, ModelHttpError) as error:
                delay = _retry_delay(error, attempt)
                patience = min(LONGEST_RETRY_WAIT, request.options.timeout or self.timeout)
                if attempt == retries or delay is None or delay > patience:
                    raise
            await sleep(delay)
            if budget := current_budget():
                budget.raise_if_cancelled()
            attempt += 1

    def _notice_dropped_tools(self, request: Request, body: bytes, completion: Completion) -> None:
        """Behind a proxy that hides /props, a prompt too short to have held the tools tells."""
        unexamined = completion.from_llama_cpp and not self.gives_probabilities
        too_short = 0 < completion.input_tokens * _MOST_BYTES_A_TOKEN < len(body)
        if unexamined and too_short and request.tools and not completion.calls:
            self.assume_llama_cpp(native_tools=False, context_window=None)

    def _parameters(self, request: Request) -> Json:
        parameters = super()._parameters(request)
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        return {limit: self._max_tokens} | parameters if self._max_tokens else parameters

    def _body(self, request: Request) -> Json:
        body = self._settings | self._parameters(request)
        body["messages"] = [to_wire(m) for m in request.messages if not isinstance(m, UserMessage)]
        if request.tools:
            body["tools"] = [wire_tool(spec) for spec in request.tools]
        if request.on_text:
            body["stream"] = True
        return body | (request.options.extra_body or {}) | request.extras

    async def _post(self, body: bytes, on_text: Callable[[str], None] | None) -> Completion:
        session = await connections.session_for(self)
        try:
            async with session.post(self._url, data=body, **self._sending) as response:
                completion = await self._read(response, on_text)
        except aiohttp.ClientError as error:
            reason = without_secrets(str(error) or type(error).__name__, self._secrets)
        else:
            is_llama_cpp = (
                completion.from_llama_cpp or response.headers.get("Server") == "llama.cpp"
            )
            if is_llama_cpp and not self._is_examined:
                _seen_as_llama_cpp.add(self._base_url)
                await self._examine_llama_cpp(session)
            return completion
        # Raised out here, so that it is not chained to an error that holds the request's headers.
        raise ModelConnectionError(
            f"Cannot reach {self.model} at {self._base_url.with_user(None)}: {reason}"
        )

    async def _read(
        self, response: aiohttp.ClientResponse, on_text: Callable[[str], None] | None
    ) -> Completion:
        if response.status != 200:
            raise self._error(response, response.status, await response.read())
        try:
            if on_text and response.content_type != "application/json":
                return await self._read_stream(response, on_text)
            reply = from_json(await response.read())
            if "error" in reply and not reply.get("choices"):
                raise self._error(response, 200, reply)
            completion = read_reply(reply)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(
                f"The reply from {self._base_url.with_user(None)} is not a chat completion. "
                "Check the base URL: it usually ends in /v1."
            ) from None
        if on_text and completion.text:
            on_text(completion.text)
        return completion

    async def _read_stream(
        self, response: aiohttp.ClientResponse, on_text: Callable[[str], None]
    ) -> Completion:
        reply = StreamedReply(on_text)
        # Never retried, since the caller may have shown the text so far.
        with suppress(aiohttp.ClientError):
            while data := await response.content.readany():
                reply.feed(data)
            reply.feed(b"\n")
        if reply.error:
            error = self._error(response, 200, reply.error)
            if not reply.text:
                raise error
            raise IncompleteReplyError(str(error), without_thinking(reply.text))
        if not reply.finished:
            raise IncompleteReplyError(
                f"The reply from {self.model} broke off before its end.",
                without_thinking(reply.text),
            )
        return read_reply(reply.as_reply())

    def _error(self, response: aiohttp.ClientResponse, status: int, body: Any) -> ModelError:
        return http_error(self.model, status, body, response.headers, self._secrets)

    async def _examine_llama_cpp(self, session: aiohttp.ClientSession) -> None:
        """llama.cpp drops tools silently when the chat template has none, but /props tells."""
        root = self._base_url.parent if self._base_url.name == "v1" else self._base_url
        with suppress(
            aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError, AttributeError
        ):
            async with (
                timeout(10),
                session.get(root / "props" % {"model": self.model}, **self._sending) as response,
            ):
                props = from_json(await response.read())
            abilities = props.get("chat_template_caps") or {}
            self.assume_llama_cpp(
                native_tools=abilities.get("supports_tools", "tools" in props["chat_template"]),
                context_window=props["default_generation_settings"].get("n_ctx"),
            )
        self._is_examined = True


def _headers_of(client: Any) -> dict[str, str]:
    headers = {
        name: value
        for name, value in (client.auth_headers | client.default_headers).items()
        if isinstance(value, str) and not name.lower().startswith("x-stainless")
    }
    if not all(value.isascii() and value.isprintable() for value in headers.values()):
        raise ConfigurationError("The API key or a header holds a line break or a stray character.")
    return headers


def _proxy_for(url: URL) -> str | None:
    if url.host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.host or ""):
        return None
    proxies = getproxies()
    return proxies.get(url.scheme) or proxies.get("all")


def _encoded(body: Json) -> bytes:
    try:
        return to_json(body)
    except PydanticSerializationError:  # half of a surrogate pair, as left by a cut emoji
        return json.dumps(body, ensure_ascii=False).encode(errors="replace")


def _retry_delay(error: ModelConnectionError | ModelHttpError, attempt: int) -> float | None:
    """Seconds to wait before trying again, or None if that cannot help."""
    if isinstance(error, ModelHttpError):
        passing = error.status in (408, 409, 429) or (error.status >= 500 and error.status != 501)
        if not passing or "insufficient_quota" in str(error):
            return None
        if error.retry_after is not None:
            return error.retry_after
    return min(8.0, 0.4 * 2.0**attempt) * random.uniform(0.75, 1)
