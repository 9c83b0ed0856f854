"""OpenTelemetry spans. They cost nothing and go nowhere until the host sets up a provider."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.util.types import AttributeValue

_tracer = trace.get_tracer("cuegraph")


@contextmanager
def span(name: str, attributes: Mapping[str, AttributeValue]) -> Iterator[trace.Span]:
    """A span that records an error's type alone, since its message may quote the user."""
    with _tracer.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(trace.StatusCode.ERROR)
            raise
