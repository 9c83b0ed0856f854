"""Any LangChain chat model, through its own interface, with its own callbacks and retries."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.messages.ai import add_ai_message_chunks

from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.endpoint import Endpoint
from cuegraph.ai.errors import (
    IncompleteReplyError,
    ModelConnectionError,
    ModelError,
    ModelTimeoutError,
    ToolsUnsupportedError,
)
from cuegraph.ai.http_errors import http_error, without_secrets
from cuegraph.ai.messages import Json, UserMessage
from cuegraph.ai.thinking import without_thinking
from cuegraph.ai.wire_tools import wire_tool
from cuegraph.runtime.errors import CuegraphError

# Keeps the tokens out of LangGraph's `messages` stream.
_CONFIG: Any = {"tags": ["nostream"]}
_FIELD_NAMES = {
    "model": ("model_name", "model", "model_id"),
    "max_tokens": ("max_tokens", "max_output_tokens", "num_predict"),
}
_FINISH_REASONS = {
    **dict.fromkeys(("max_tokens", "max_output_tokens", "incomplete"), "length"),
    **dict.fromkeys(("refusal", "safety", "recitation", "guardrail_intervened"), "content_filter"),
    "model_context_window_exceeded": "length",
}


class LangChainEndpoint(Endpoint):
    def __init__(self, chat: BaseChatModel, model: str | None = None) -> None:
        names = (getattr(chat, field, None) for field in _FIELD_NAMES["model"])
        own_name = next((name for name in names if isinstance(name, str)), type(chat).__name__)
        super().__init__(model or own_name, getattr(chat, "_llm_type", "langchain"))
        self._chat = chat
        self._other_model = {"model": model} if model else {}
        client: Any = getattr(chat, "root_async_client", None)
        self._speaks_openai = client is not None and not _uses_responses_api(chat)
        self._secrets = [
            value.get_secret_value()
            for value in vars(chat).values()
            if hasattr(value, "get_secret_value")
        ]
        self.learn_from(chat, client.base_url.host if client else "")
        self.native_tools = getattr(type(chat), "bind_tools", None) is not BaseChatModel.bind_tools
        if not self._speaks_openai:
            self.output_mode = "tool"

    async def _exchange(self, request: Request) -> Completion:
        model = self._configured(request)
        messages = convert_to_messages(
            m for m in request.messages if not isinstance(m, UserMessage)
        )
        pieces: list[str] = []
        try:
            if request.on_text:
                return await self._stream(model, messages, request.on_text, pieces)
            return _completion(await model.ainvoke(messages, _CONFIG))
        except (CuegraphError, AssertionError):
            raise
        except Exception as error:
            failure = self._translated(error, "".join(pieces))
        # Raised out here, so that it is not chained to an error that may quote the key.
        raise failure

    def _configured(self, request: Request) -> Any:
        parameters = self._other_model | self._parameters(request)
        must_call = parameters.pop("tool_choice", None)
        model: Any = self._chat
        if self._speaks_openai:
            parameters = self._as_openai_arguments(parameters, request)
        else:
            parameters.pop("stream_options", None)
            model = _with_fields(model, parameters)
        if request.tools:
            choice = {"tool_choice": "any"} if must_call else {}
            try:
                model = model.bind_tools([wire_tool(spec) for spec in request.tools], **choice)
            except (NotImplementedError, AttributeError):
                self.native_tools = False
                raise ToolsUnsupportedError(f"{self.model} has no native tool calling.") from None
        return model.bind(**parameters) if parameters else model

    def _as_openai_arguments(self, parameters: Json, request: Request) -> Json:
        # A call's `extra_body` replaces the model's own, and is the only way in for `top_k`.
        own = getattr(self._chat, "extra_body", None) or {}
        body = {**own, **parameters, **(request.options.extra_body or {}), **request.extras}
        if "max_tokens" in body:
            return {"extra_body": body, "max_completion_tokens": None}
        return {"extra_body": body} if body else {}

    async def _stream(
        self, model: Any, messages: Any, on_text: Callable[[str], None], pieces: list[str]
    ) -> Completion:
        chunks, task = [], asyncio.current_task()
        async with aclosing(model.astream(messages, _CONFIG)) as stream:
            async for chunk in stream:
                # On Python 3.11, `wait_for` swallows a cancel that arrives together with a chunk.
                if task and task.cancelling():
                    raise asyncio.CancelledError
                chunks.append(chunk)
                if piece := str(chunk.text):
                    pieces.append(piece)
                    on_text(piece)
        message = add_ai_message_chunks(*chunks) if len(chunks) > 1 else chunks[0]
        if self._speaks_openai and not message.response_metadata.get("finish_reason"):
            raise IncompleteReplyError(
                f"The reply from {self.model} broke off before its end.",
                without_thinking("".join(pieces)),
            )
        return _completion(message)

    def _translated(self, error: Exception, text: str) -> ModelError:
        kind = type(error).__name__
        reason = without_secrets(f"{self.model} failed with {kind}: {error}", self._secrets)
        if text:
            return IncompleteReplyError(reason, without_thinking(text))
        if isinstance(status := getattr(error, "status_code", None), int):
            headers = getattr(getattr(error, "response", None), "headers", {})
            body = getattr(error, "body", None) or str(error)
            return http_error(self.model, status, body, headers, self._secrets)
        if "Timeout" in kind:
            return ModelTimeoutError(reason)
        return ModelConnectionError(reason) if "Connect" in kind else ModelError(reason)


def _uses_responses_api(chat: Any) -> bool:
    return hasattr(chat, "_use_responses_api") and bool(chat._use_responses_api({}))


def _with_fields(chat: Any, parameters: Json) -> Any:
    """Move parameters into a copy of the model, which knows its provider's names for them."""
    fields = getattr(type(chat), "model_fields", {})
    changes = {}
    for name in list(parameters):
        if field := next((f for f in _FIELD_NAMES.get(name, (name,)) if f in fields), None):
            changes[field] = parameters.pop(name)
    return chat.model_copy(update=changes) if changes else chat


def _completion(message: AIMessage) -> Completion:
    metadata = message.response_metadata
    keys = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
    reason = str(next(filter(None, map(metadata.get, keys)), "stop")).lower()
    usage: Any = message.usage_metadata or {}
    completion = Completion(
        text=str(message.text),
        finish_reason=_FINISH_REASONS.get(reason, reason),
        logprobs=(metadata.get("logprobs") or {}).get("content") or [],
        refusal=message.additional_kwargs.get("refusal") or "",
        input_tokens=usage.get("input_tokens", 0),
        output_tokens=usage.get("output_tokens", 0),
        cached_tokens=usage.get("input_token_details", {}).get("cache_read") or 0,
        message=message,
    )
    # A streamed message repairs broken arguments by guessing, so read what was really sent.
    calls: Any = getattr(message, "tool_call_chunks", None)
    for call in calls or [*message.tool_calls, *message.invalid_tool_calls]:
        completion.add_call(call["name"] or "", call["args"], call["id"])
    return completion
