"""OpenTelemetry spans. They cost nothing and go nowhere until the host sets up a provider."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from opentelemetry import trace
from opentelemetry.util.types import AttributeValue

CONTENT_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_ON_SPANS = ("true", "span_only", "span_and_event")

_tracer = trace.get_tracer("cuegraph")


@contextmanager
def span(
    name: str,
    attributes: Mapping[str, AttributeValue],
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
) -> Iterator[trace.Span]:
    """A span that records an error's type alone, since its message may quote the user."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):  # none is set up
        yield trace.INVALID_SPAN
        return
    with _tracer.start_as_current_span(
        name,
        kind=kind,
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:
            mark_failed(current, type(error).__name__)
            raise


def mark_failed(current: trace.Span, kind: str) -> None:
    current.set_attribute("error.type", kind)
    current.set_status(trace.StatusCode.ERROR)


def add_content(current: trace.Span, name: str, value: Any) -> None:
    """Record what was said or returned, if the host has opted in by OpenTelemetry's variable."""
    if current.is_recording() and os.environ.get(CONTENT_VARIABLE, "").strip().lower() in _ON_SPANS:
        current.set_attribute(name, json.dumps(value))
