import httpx
import pytest
from langchain_openai import ChatOpenAI

from cuegraph import Ai
from support.openai_server import OpenAiServer


@pytest.fixture
def server(monkeypatch):
    # A port may be given out again to a later test's server.
    monkeypatch.setattr("cuegraph.ai.openai_endpoint._seen_as_llama_cpp", set())
    with OpenAiServer() as server:
        yield server


@pytest.fixture
def runner(server):
    return Ai(server.options()).with_default_llm()


@pytest.fixture(params=["direct", "through ChatOpenAI.ainvoke"])
async def either(request, server):
    """A runner on a real `ChatOpenAI`, by each of the two paths that its calls can take."""
    settings = {"model": "test", "base_url": server.url, "api_key": server.key}
    if request.param == "direct":
        yield Ai(ChatOpenAI(**settings)).with_default_llm()
        return
    async with httpx.AsyncClient(verify=False, trust_env=False) as client:
        yield Ai(ChatOpenAI(**settings, http_async_client=client)).with_default_llm()
