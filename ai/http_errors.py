"""Reads an endpoint's error reply into a typed error."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from pydantic_core import from_json

from cuegraph.ai.errors import (
    ContextOverflowError,
    ModelAuthenticationError,
    ModelError,
    ModelHttpError,
    RateLimitError,
    RefusalError,
)

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (model length|context)|max_model_len"
    r"|(prompt|input) is too long|input token count|input tokens exceed",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy_violation")


def http_error(
    model: str, status: int, body: Any, headers: Mapping[str, str], secrets: Iterable[str]
) -> ModelError:
    if status == 401:  # the reply is left out, since providers quote a part of the key in it
        return ModelAuthenticationError(
            f"The endpoint of {model} refused the API key (HTTP 401). "
            "Set OPENAI_API_KEY, or api_key in its LlmOptions.",
            status,
        )
    detail = without_secrets(_detail(body), secrets)[:500]
    message = f"The endpoint of {model} answered HTTP {status}: {detail or 'no reason given'}"
    if status == 403:
        return ModelAuthenticationError(message, status)
    if status == 429:
        return RateLimitError(message, status, _retry_after(headers))
    if _OVERFLOW.search(detail):
        return ContextOverflowError(message, status)
    if status == 400 and _FILTERED.search(detail):
        return RefusalError(message)
    return ModelHttpError(message, status, _retry_after(headers))


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) > 3:  # a placeholder such as "x" would garble every word
            text = text.replace(secret, "***")
    return text


def _detail(body: Any) -> str:
    if isinstance(body, bytes):
        try:
            body = from_json(body)
        except ValueError:
            body = body.decode(errors="replace")
    if isinstance(body, dict):
        body = body.get("error") or body
    if isinstance(body, dict) and "message" in body:
        labels = [label for key in ("code", "param") if isinstance(label := body.get(key), str)]
        body = f"{body['message']} ({', '.join(labels)})" if labels else body["message"]
    return " ".join(str(body).split())


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return max(0.0, float(milliseconds) / 1000)
        value = headers.get("retry-after", "")
        if value[:1].isdigit():
            return float(value)
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
