"""A host that has turned LangSmith on sees the model calls in its traces."""

from unittest.mock import MagicMock

from langchain_core.tracers.context import collect_runs
from langchain_openai import ChatOpenAI
from langsmith import tracing_context

from cuegraph import Ai


async def test_a_traced_call_goes_through_langchain(server, monkeypatch):
    monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
    server.add("Hello")
    with tracing_context(enabled=True, client=MagicMock()), collect_runs() as collected:
        chat = ChatOpenAI(model="test", base_url=server.url, api_key=server.key)
        async with chat.root_async_client:
            await Ai(chat).with_default_llm().generate_text("Hi")
    assert [run.name for run in collected.traced_runs] == ["ChatOpenAI"]
