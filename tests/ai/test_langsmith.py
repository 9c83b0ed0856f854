"""A host that has turned LangSmith on sees the model calls in its traces."""

from unittest.mock import MagicMock

from langchain_core.tracers.context import collect_runs
from langsmith import tracing_context

from cuegraph import Ai


async def test_a_traced_call_goes_through_langchain(server, monkeypatch):
    monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
    server.add("Hello")
    with tracing_context(enabled=True, client=MagicMock()), collect_runs() as collected:
        async with Ai(server.options()) as ai:
            await ai.with_default_llm().generate_text("Hi")
    assert [run.name for run in collected.traced_runs] == ["ChatOpenAI"]
