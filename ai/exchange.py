"""Sends one request through a LangChain chat model, and reads its reply."""

from collections.abc import Sequence
from contextlib import aclosing
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
    message_chunk_to_message,
)
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import RunnableConfig

from cuegraph.ai.abilities import Abilities
from cuegraph.ai.binding import bound
from cuegraph.ai.calls import ToolCall
from cuegraph.ai.completion import Completion, Request
from cuegraph.ai.errors import IncompleteReplyError
from cuegraph.ai.messages import Json, UserMessage
from cuegraph.ai.prompted_tools import calls_message, results_message
from cuegraph.ai.provider_errors import model_error
from cuegraph.ai.thinking import ThinkingFilter
from cuegraph.runtime.errors import CuegraphError
from cuegraph.runtime.text import well_formed

# The tag keeps raw tokens out of LangGraph's `messages` stream. The rest of the config, a host's
# callbacks included, is inherited from the run that makes the call.
_CONFIG: RunnableConfig = {"tags": ["nostream"]}

_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_FINISH_REASONS = {
    **dict.fromkeys(("end_turn", "completed"), "stop"),
    **dict.fromkeys(("max_tokens", "incomplete", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("refusal", "safety", "recitation", "guardrail_intervened"), "content_filter"),
    **dict.fromkeys(("abort", "failed", "malformed_function_call"), "error"),
    "insufficient_system_resource": "error",
}


async def exchange(
    chat: Any, abilities: Abilities, request: Request, lacking: set[str]
) -> Completion:
    """`lacking` names the features to do without."""
    messages = await _messages(request, abilities, lacking)
    shown: list[str] = []
    try:
        model = bound(chat, abilities, request, lacking)
        if request.on_text or getattr(chat, "streaming", False):
            return await _streamed(model, messages, request, abilities, shown)
        message = await model.ainvoke(messages, _CONFIG)
        return _completion(message, [*message.tool_calls, *message.invalid_tool_calls])
    except CuegraphError, AssertionError:
        raise
    except Exception as error:
        failure = model_error(error, chat, abilities.model)
    raise IncompleteReplyError(str(failure), "".join(shown)) if shown else failure


async def _messages(request: Request, abilities: Abilities, lacking: set[str]) -> list[BaseMessage]:
    rendered = [
        await it.rendered(pdf_as_file="pdf" not in lacking) if isinstance(it, UserMessage) else it
        for it in request.messages
    ]
    messages = convert_to_messages(rendered)
    if "tool_messages" in lacking:
        messages = _calls_as_text(messages)
    messages = [it.model_copy(update={"content": _encodable(it.content)}) for it in messages]
    if abilities.provider == "anthropic":
        _mark_for_caching(messages)
    return messages


def _mark_for_caching(messages: Sequence[BaseMessage]) -> None:
    """Anthropic caches only up to a mark: one for the system message, one for the earlier turns."""
    marked = [it for it in messages[:1] if it.type == "system"]
    marked += [it for it in messages[-2:-1] if it.type == "ai" and isinstance(it.content, str)]
    for message in marked:
        if text := str(message.text):
            message.content = [
                {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
            ]


def _calls_as_text(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """For servers that want reasoning back with earlier calls, which `ChatOpenAI` cannot send."""
    told: list[Any] = []
    results: list[str] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            results.append(str(message.text))
            told[-1] = results_message(results)
        elif isinstance(message, AIMessage) and message.tool_calls:
            calls, results = [ToolCall(it["name"], it["args"]) for it in message.tool_calls], []
            told += [calls_message(calls), HumanMessage("")]
        else:
            told.append(message)
    return convert_to_messages(told)


def _encodable(content: Any) -> Any:
    if isinstance(content, list):
        return [_encodable(part) for part in content]
    if isinstance(content, dict) and "text" in content:
        return content | {"text": _encodable(content["text"])}
    return well_formed(content) if isinstance(content, str) else content


async def _streamed(
    model: Any, messages: Any, request: Request, abilities: Abilities, shown: list[str]
) -> Completion:
    """Adds each piece that goes to the reader to `shown`."""

    def show(piece: str) -> None:
        if piece and request.on_text:
            shown.append(piece)
            request.on_text(piece)

    chunks = []
    thinking = ThinkingFilter(maybe_open=abilities.opens_thinking)
    async with aclosing(model.astream(messages, _CONFIG)) as stream:
        async for chunk in stream:
            chunks.append(chunk)
            show(thinking.feed(str(chunk.text)))
    message = add_ai_message_chunks(*chunks) if len(chunks) > 1 else chunks[0]
    if abilities.is_well_known and not _finish_reason(message):
        raise IncompleteReplyError(
            f"The reply from {abilities.model} broke off before its end.", "".join(shown)
        )
    completion = _completion(message, _streamed_calls(chunks) or message.tool_calls)
    if completion.finish_reason != "length":  # or else what is held back may be thinking
        show(thinking.finish())
    if request.on_text:
        completion.text = "".join(shown)
    return completion


def _streamed_calls(chunks: Sequence[Any]) -> list[Json]:
    """The calls as they were sent. LangChain would repair broken arguments by guessing."""
    calls: list[Json] = []
    for part in (part for chunk in chunks for part in getattr(chunk, "tool_call_chunks", ())):
        call = next((it for it in reversed(calls) if it["index"] == part["index"]), None)
        # Gemini gives all of its parallel calls one index, and at times no id.
        if call is None or (part["name"] and (not part["id"] or part["id"] != call["id"])):
            calls.append(call := {**part, "args": ""})
        call["args"] += part["args"] or ""
    return calls


def _finish_reason(message: AIMessage) -> str:
    metadata = message.response_metadata
    if metadata.get("normalized_finish_reason") in ("refusal", "content_filter"):
        return "content_filter"
    if (metadata.get("prompt_feedback") or {}).get("block_reason"):  # Gemini
        return "content_filter"
    reason = str(next(filter(None, map(metadata.get, _FINISH_KEYS)), "")).lower()
    return _FINISH_REASONS.get(reason, reason)


def _completion(message: AIMessage, calls: Sequence[Any]) -> Completion:
    usage: Any = message.usage_metadata or {}
    logprobs = message.response_metadata.get("logprobs")
    refusals = [it.get("refusal", "") for it in message.content if isinstance(it, dict)]
    completion = Completion(
        text=str(message.text),
        finish_reason=_finish_reason(message) or "stop",
        logprobs=(isinstance(logprobs, dict) and logprobs.get("content")) or [],
        refusal=message.additional_kwargs.get("refusal") or "".join(refusals),
        input_tokens=usage.get("input_tokens", 0),
        output_tokens=usage.get("output_tokens", 0),
        cached_tokens=usage.get("input_token_details", {}).get("cache_read") or 0,
    )
    for call in calls:
        completion.add_call(call["name"] or "", call["args"], call["id"])
    # The message keeps its reasoning and signatures, and gets calls that a server takes back.
    sound = [
        {"type": "tool_call", "name": call.name, "args": call.arguments, "id": call.id}
        for call in completion.calls
    ]
    completion.message = message_chunk_to_message(message).model_copy(
        update={"tool_calls": sound, "invalid_tool_calls": []}
    )
    return completion
