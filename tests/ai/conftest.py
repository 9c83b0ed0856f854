import pytest
from langchain_openai import ChatOpenAI

from cuegraph import Ai
from support.openai_server import OpenAiServer


@pytest.fixture
def server():
    with OpenAiServer() as server:
        yield server


@pytest.fixture
def runner(server):
    return Ai(server.options()).with_default_llm()


@pytest.fixture(params=["by name", "as an object"])
async def either(request, server, runner):
    """A runner on a `ChatOpenAI` that we make, and on one that the host made."""
    if request.param == "by name":
        yield runner
        return
    chat = ChatOpenAI(model="test", base_url=server.url, api_key=server.key)
    async with chat.root_async_client:
        yield Ai(chat).with_default_llm()
