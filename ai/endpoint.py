"""One model call: counted, traced, limited in time, and fitted to what the server takes."""

import asyncio
import re
from dataclasses import dataclass, replace
from typing import Any

from opentelemetry.trace import SpanKind

from cuegraph.ai.abilities import Abilities
from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.errors import (
    ModelError,
    ModelHttpError,
    ModelTimeoutError,
    ToolsUnsupportedError,
)
from cuegraph.ai.messages import UserMessage, text_of
from cuegraph.ai.options import LlmOptions
from cuegraph.ai.thinking import only_closes_thinking, without_thinking
from cuegraph.ai.tokens import estimate_tokens
from cuegraph.ai.wire_tools import real_name
from cuegraph.runtime.budget import current_budget
from cuegraph.runtime.tracing import span

# What Ollama, vLLM, llama.cpp and OpenRouter say when a model cannot call tools at all.
_NO_TOOLS = re.compile(
    r"not support (tools?|function)\b(?!.choice|\[|\.\w)|enable-auto-tool-choice|tool-call-parser"
    r"|requires --jinja|support tool use"
    r"|(tools?|function calling|tool calling|tool use)\W+(is |are )?not supported"
    r"|(unsupported|unrecognized|unknown)[\w ]*\W+tools\b(?!\[|\.\w)",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|not allowed|unexpected|deprecated",
    re.IGNORECASE,
)
_WANTS_REASONING_BACK = re.compile(r"reasoning.(content|details)|thought.?signature", re.IGNORECASE)
_ABOUT_FILE_TYPES = re.compile(r"support|type|format|unknown", re.IGNORECASE)


def is_rejection(error: ModelError) -> bool:
    """Whether the endpoint may have objected to the form of the request."""
    if type(error) is ModelError:  # its client may refuse a request before sending it
        return bool(_UNSUPPORTED.search(str(error)))
    # llama.cpp and vLLM report some of what they lack as a server error.
    return type(error) is ModelHttpError and error.status in (400, 404, 405, 415, 422, 500, 501)


@dataclass(frozen=True)
class Endpoint:
    """A LangChain chat model, with what is known about it."""

    chat: Any
    abilities: Abilities

    @property
    def model(self) -> str:
        return self.abilities.model

    def has_native_tools(self, options: LlmOptions) -> bool:
        chosen = options.native_tools
        return "tools" not in self.abilities.lacking if chosen is None else chosen

    async def complete(self, request: Request) -> Completion:
        if request.tools and not self.has_native_tools(request.options):
            raise ToolsUnsupportedError(f"{self.model} has no native tool calling.")
        if budget := current_budget():
            budget.start_model_call()
        with span(f"chat {self.model}", self._span_attributes(request), SpanKind.CLIENT) as current:
            completion = await self._in_time(request)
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
        if self.abilities.may_open_thinking and only_closes_thinking(completion.text):
            self.abilities.opens_thinking = True
        completion.raw_text, completion.text = completion.text, without_thinking(completion.text)
        completion.calls = [
            replace(call, name=real_name(call.name, request.tools)) for call in completion.calls
        ]
        return completion

    async def _in_time(self, request: Request) -> Completion:
        seconds = request.options.timeout or self.abilities.timeout
        try:
            async with asyncio.timeout(seconds):
                return await self._adapting(request)
        except TimeoutError:
            raise ModelTimeoutError(
                f"{self.model} did not finish within {seconds:g} seconds (the timeout option)."
            ) from None

    async def _adapting(self, request: Request) -> Completion:
        """Send, and again without what the server refuses. Only what helped is remembered."""
        from cuegraph.ai.exchange import exchange  # not at the top: it imports LangChain

        lacking, to_remember = self.abilities.lacking, set[str]()
        while True:
            try:
                completion = await exchange(self.chat, self.abilities, request, lacking)
            except ModelError as error:
                if not is_rejection(error):
                    raise
                if request.tools and _NO_TOOLS.search(str(error)):
                    self.abilities.note_refused(["tools"])
                    raise ToolsUnsupportedError(str(error)) from None
                if not (blamed := self._blamed(error, request, lacking)):
                    raise
                lacking |= blamed
                # One bad file says nothing about the next file.
                to_remember |= blamed if _ABOUT_FILE_TYPES.search(str(error)) else blamed - {"pdf"}
            else:
                self.abilities.note_refused(to_remember)
                return completion

    def _blamed(self, error: ModelError, request: Request, lacking: set[str]) -> set[str]:
        """The features of the request that the error may be about."""
        reason = str(error)
        sent = {*request.sampling, "stream_options", *(["tool_choice"] * request.must_call)}
        blamed = {name for name in sent if name in reason and _UNSUPPORTED.search(reason)}
        if _WANTS_REASONING_BACK.search(reason):
            blamed.add("tool_messages")
        is_missing = getattr(error, "status", 0) in (404, 405, 501) and not self.abilities.is_openai
        if is_missing and self.abilities.prefers_responses:
            blamed.add("responses")
        has_pdf = any(isinstance(it, UserMessage) and it.has_pdf for it in request.messages)
        return blamed - lacking or ({"pdf"} - lacking if has_pdf else set())

    def _span_attributes(self, request: Request) -> dict[str, Any]:
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self.abilities.provider,
            "gen_ai.request.model": self.model,
            **{f"gen_ai.request.{name}": value for name, value in request.sampling.items()},
        }


def _estimate_usage(request: Request, completion: Completion) -> None:
    """An endpoint that reports no usage must not escape the token limit."""
    completion.input_tokens = sum(estimate_tokens(text_of(m)) for m in request.messages)
    completion.output_tokens = estimate_tokens(completion.text) + sum(
        estimate_tokens(f"{call.name}{call.arguments}") for call in completion.calls
    )
