"""Turns the errors of any provider's client into ours, with no key in them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from cuegraph.ai.errors import (
    ContextOverflowError,
    MalformedCallError,
    ModelAuthenticationError,
    ModelConnectionError,
    ModelError,
    ModelHttpError,
    ModelTimeoutError,
    RateLimitError,
    RefusalError,
)

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (model length|context)|max_model_len"
    r"|(prompt|input) is too long|input token count|input tokens exceed",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy_violation")
# Each client has its own classes for these, but they name them alike.
_NO_CONNECTION = re.compile(r"Connect|Disconnected|RemoteProtocol|ReadError")


def model_error(error: Exception, chat: Any, model: str) -> ModelError:
    """Raise the result outside the `except` block: the original may quote the key."""
    source = error if _status(error) else error.__cause__ or error
    detail = _without_secrets(_detail(error), chat)[:500]
    if status := _status(source):
        headers = getattr(getattr(source, "response", None), "headers", None) or {}
        return _http_error(model, status, detail, headers)

    kind, client = type(error).__name__, getattr(chat, "root_async_client", None)
    place = f" at {str(client.base_url).rstrip('/')}" if client else ""
    if _NO_CONNECTION.search(f"{kind} {type(source).__name__}"):
        reason = _without_secrets(str(source), chat) or detail
        return ModelConnectionError(f"Cannot reach {model}{place}: {reason}")
    if "Timeout" in kind:
        return ModelTimeoutError(f"{model}{place} timed out: {detail}")
    if getattr(error, "body", None):  # an error event in a stream that began well
        return _http_error(model, 200, detail, {})
    if kind == "ValidationError" and "tool_calls" in detail:
        return MalformedCallError(f"{model} called a tool with arguments that are no JSON object.")
    hint = " If that is no chat completion, check the base URL: it usually ends in /v1."
    return ModelError(f"{model}{place} failed with {kind}: {detail}{hint if client else ''}")


def _http_error(model: str, status: int, detail: str, headers: Mapping[str, str]) -> ModelError:
    # The reply is left out, since providers quote a part of the key in it. Gemini's status is 400.
    if status == 401 or "API_KEY_INVALID" in detail:
        return ModelAuthenticationError(
            f"The endpoint of {model} refused the API key (HTTP {status}). Set api_key in its "
            "LlmOptions, or its provider's variable, such as OPENAI_API_KEY.",
            status,
        )
    message = f"The endpoint of {model} answered HTTP {status}: {detail or 'no reason given'}"
    if status == 403:
        return ModelAuthenticationError(message, status)
    if status == 429:
        return RateLimitError(message, status, _retry_after(headers))
    if "tool_use_failed" in detail:  # Groq checks the model's calls itself
        return MalformedCallError(message)
    if _OVERFLOW.search(detail):
        return ContextOverflowError(message, status)
    if status == 400 and _FILTERED.search(detail):
        return RefusalError(message)
    return ModelHttpError(message, status, _retry_after(headers))


def _status(error: BaseException) -> int | None:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) and status >= 300 else None


def _detail(error: Exception) -> str:
    body = getattr(error, "body", None) or error
    if isinstance(body, dict):
        body = body.get("error") or body
    if isinstance(body, dict) and "message" in body:
        labels = [label for key in ("code", "param") if isinstance(label := body.get(key), str)]
        body = f"{body['message']} ({', '.join(labels)})" if labels else body["message"]
    return " ".join(str(body).split())


def _without_secrets(text: str, chat: Any) -> str:
    keys = [it.get_secret_value() for it in vars(chat).values() if hasattr(it, "get_secret_value")]
    keys.append(getattr(getattr(chat, "root_async_client", None), "api_key", None))
    for secret in (*keys, *(getattr(chat, "default_headers", None) or {}).values()):
        if isinstance(secret, str) and len(secret) > 3:  # a placeholder would garble every word
            text = text.replace(secret, "***")
    return text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    return None
