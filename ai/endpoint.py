"""What every model call has in common, and what is learned about a model along the way."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.errors import (
    ModelError,
    ModelHttpError,
    ModelTimeoutError,
    ToolsUnsupportedError,
)
from cuegraph.ai.messages import Json, UserMessage, text_of
from cuegraph.ai.options import LlmOptions, OutputMode
from cuegraph.ai.thinking import ThinkingFilter, without_thinking
from cuegraph.ai.tokens import estimate_tokens
from cuegraph.ai.wire_tools import real_name
from cuegraph.runtime.budget import current_budget
from cuegraph.runtime.tracing import span

DEFAULT_TIMEOUT = 180.0

# What Ollama, vLLM, llama.cpp and OpenRouter say when a model cannot call tools.
_NO_TOOLS = re.compile(
    r"not support (tool(?!.choice)|function)|enable-auto-tool-choice|tool-call-parser"
    r"|requires --jinja|support tool use"
    r"|(tools?|function calling|tool calling|tool use)\W+(is |are )?not supported"
    r"|(unsupported|unrecognized|unknown)[\w ]*\W+tools\b",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|not allowed|unexpected",
    re.IGNORECASE,
)
_DISPENSABLE = ("top_k", "top_p", "temperature", "stream_options", "max_tokens", "tool_choice")


def is_rejection(error: ModelError) -> bool:
    """Whether the endpoint may have objected to the form of the request."""
    # llama.cpp and vLLM report some of what they lack as a server error.
    return type(error) is ModelHttpError and error.status in (400, 404, 415, 422, 500, 501)


class Endpoint(ABC):
    """One model on one server. Subclasses carry the request there and back."""

    def __init__(self, model: str, provider: str) -> None:
        self.model = model
        self.provider = provider
        self.timeout = DEFAULT_TIMEOUT
        self.context_window: int | None = None
        self.native_tools = True
        self.takes_pdf = True
        self.gives_probabilities = False
        self.output_mode: OutputMode = "json_schema"
        self.shows_schema = False  # most servers enforce a schema without showing it to the model
        self.refused: set[str] = set()

    @abstractmethod
    async def _exchange(self, request: Request) -> Completion:
        """Send a request that holds no `UserMessage`."""

    async def prepare(self) -> None:  # noqa: B027
        """Learn what is worth learning before the first call."""

    async def aclose(self) -> None:  # noqa: B027
        """Release connections. The endpoint stays usable."""

    def learn_from(self, chat: Any, host: str = "") -> None:
        """Take what a LangChain model, and the host that serves it, make known beforehand."""
        profile = getattr(chat, "profile", None) or {}
        self.context_window = profile.get("max_input_tokens")
        if isinstance(seconds := getattr(chat, "request_timeout", None), int | float):
            self.timeout = seconds
        if host.endswith(("api.openai.com", ".openai.azure.com")):
            self.refused = {"top_k", "max_tokens"}
            self.shows_schema = True

    def has_native_tools(self, options: LlmOptions) -> bool:
        return self.native_tools if options.native_tools is None else options.native_tools

    async def complete(self, request: Request) -> Completion:
        """Make one call: counted, traced and limited in time."""
        self._require_tools(request)
        if budget := current_budget():
            budget.start_model_call()
        with span(f"chat {self.model}", self._span_attributes(request)) as current:
            completion = await self._timed(request)
            if not completion.input_tokens:
                _estimate_usage(request, completion)
            current.set_attributes(
                {
                    "gen_ai.usage.input_tokens": completion.input_tokens,
                    "gen_ai.usage.output_tokens": completion.output_tokens,
                    "gen_ai.response.finish_reasons": [completion.finish_reason],
                }
            )
        if budget:
            budget.record_tokens(
                completion.input_tokens, completion.output_tokens, completion.cached_tokens
            )
        if not completion.calls:  # this very reply may have shown that the tools were ignored
            self._require_tools(request)
        completion.raw_text, completion.text = completion.text, without_thinking(completion.text)
        completion.calls = [
            replace(call, name=real_name(call.name, request.tools)) for call in completion.calls
        ]
        return completion

    async def _timed(self, request: Request) -> Completion:
        seconds = request.options.timeout or self.timeout
        try:
            async with asyncio.timeout(seconds):
                if request.on_text:
                    return await self._streamed(request, request.on_text)
                return await self._with_attachments(request)
        except TimeoutError:
            raise ModelTimeoutError(
                f"{self.model} did not finish within {seconds:g} seconds (the timeout option)."
            ) from None

    async def _streamed(self, request: Request, on_text: Callable[[str], None]) -> Completion:
        thinking = ThinkingFilter()

        def on_piece(piece: str) -> None:
            if shown := thinking.feed(piece):
                on_text(shown)

        completion = await self._with_attachments(replace(request, on_text=on_piece))
        if rest := thinking.finish():
            on_text(rest)
        return completion

    async def _with_attachments(self, request: Request) -> Completion:
        attached = [message for message in request.messages if isinstance(message, UserMessage)]
        if not attached:
            return await self._adapting(request)
        if self.takes_pdf and any(message.has_pdf for message in attached):
            try:
                return await self._adapting(await _rendered(request, pdf_as_file=True))
            except ModelError as error:
                if not is_rejection(error):
                    raise
                completion = await self._adapting(await _rendered(request, pdf_as_file=False))
                # A server fault or one bad file says nothing about the next file.
                self.takes_pdf = not re.search(r"support|type|format|unknown", str(error), re.I)
                return completion
        return await self._adapting(await _rendered(request, pdf_as_file=False))

    async def _adapting(self, request: Request) -> Completion:
        """Send, and again without a parameter that the endpoint says it does not have."""
        while True:
            sent = self._parameters(request).keys() & _DISPENSABLE
            try:
                return await self._exchange(request)
            except ModelHttpError as error:
                if not is_rejection(error):
                    raise
                reason = str(error)
                if request.tools and _NO_TOOLS.search(reason):
                    self.native_tools = False
                    raise ToolsUnsupportedError(reason) from None
                named = {name for name in sent if name in reason}
                if not named or not _UNSUPPORTED.search(reason):
                    raise
                self.refused |= named

    def _parameters(self, request: Request) -> Json:
        """The optional parameters of a request, less those that the endpoint refuses."""
        options = request.options
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        parameters = {
            "temperature": options.temperature,
            "top_p": options.top_p,
            "top_k": options.top_k,
            limit: options.max_tokens,
            "tool_choice": "required" if request.must_call else None,
            "stream_options": {"include_usage": True} if request.on_text else None,
        }
        return {
            name: value
            for name, value in parameters.items()
            if value is not None and name not in self.refused
        }

    def _require_tools(self, request: Request) -> None:
        if request.tools and not self.has_native_tools(request.options):
            raise ToolsUnsupportedError(f"{self.model} has no native tool calling.")

    def _span_attributes(self, request: Request) -> dict[str, Any]:
        attributes: dict[str, Any] = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self.provider,
            "gen_ai.request.model": self.model,
        }
        for name in ("temperature", "top_p", "top_k", "max_tokens"):
            if (value := getattr(request.options, name)) is not None:
                attributes[f"gen_ai.request.{name}"] = value
        return attributes


async def _rendered(request: Request, *, pdf_as_file: bool) -> Request:
    messages = [
        await message.rendered(pdf_as_file=pdf_as_file)
        if isinstance(message, UserMessage)
        else message
        for message in request.messages
    ]
    return replace(request, messages=messages)


def _estimate_usage(request: Request, completion: Completion) -> None:
    """An endpoint that reports no usage must not escape the token limit."""
    completion.input_tokens = sum(estimate_tokens(text_of(m)) for m in request.messages)
    completion.output_tokens = estimate_tokens(completion.text) + sum(
        estimate_tokens(f"{call.name}{call.arguments}") for call in completion.calls
    )
