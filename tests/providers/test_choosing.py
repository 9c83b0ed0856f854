"""From a name or an address to a provider, an API and what the server can do."""

import ast
import asyncio
import gc
import multiprocessing
import re
import subprocess
import sys
import weakref
from pathlib import Path

import httpx2
import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from openai.types.shared import chat_model
from providers.chat_completions import (
    ChatCompletions,
    Groq,
    OllamaCompatible,
    Vllm,
    VllmWithoutParser,
)
from providers.mock import Said, require
from providers.own_apis import Anthropic, Ollama, Responses

from cuegraph import (
    Ai,
    Assistant,
    ConfigurationError,
    LlmOptions,
    ModelError,
    ModelHttpError,
    Subagent,
)
from cuegraph.ai import MalformedCallError, ToolSpec, ToolsUnsupportedError, abilities
from cuegraph.ai.connect import connect
from cuegraph.ai.embeddings import Embeddings
from cuegraph.ai.names import DEFAULT_MODEL, split_name
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure, OpenAiServer
from support.shop import make_shop

ROOT = Path(__file__).parents[2]
TOOLS = [ToolSpec("find", "Find it.", {"properties": {"what": {"type": "string"}}})]


def hello(_):
    return Said("Hello there.")


async def ask(model):
    async with Ai(model) as ai:
        return await ai.with_default_llm().generate_text("Hi")


def test_no_model_that_we_name_has_a_shutdown_date():
    notice = ast.parse(Path(chat_model.__file__).read_text()).body[-1].value.value
    retired = set(re.findall(r'"([\w.-]+)"', notice))
    assert "gpt-4" in retired
    assert DEFAULT_MODEL in chat_model.ChatModel.__args__
    listing = ["git", "ls-files", "*.py", "*.md", "*.yaml", "*.ipynb", ":!tests", ":!CHANGELOG.md"]
    files = subprocess.run(listing, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    named = {
        (file, name)
        for file in files.splitlines()
        for name in re.findall(
            r"\b(?:gpt-|o\d\b)[\w.-]*(?<![.-])", (ROOT / file).read_text("utf-8")
        )
    }
    assert {(file, name) for file, name in named if name in retired} == set()


def test_a_key_alone_gives_the_default_model_at_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    chat, known = connect(None, LlmOptions(), httpx2.AsyncClient)
    assert (chat.model_name, known.is_openai, known.prefers_responses) == (
        DEFAULT_MODEL,
        True,
        True,
    )
    assert known.context_window > 100_000


async def test_openai_itself_gets_max_completion_tokens_and_no_top_k():
    sent = []
    transport = httpx2.MockTransport(lambda request: sent.append(request) or httpx2.Response(404))
    async with httpx2.AsyncClient(transport=transport) as client:
        chat = ChatOpenAI(model="gpt-5.4-mini", api_key="unused", http_async_client=client)
        with pytest.raises(ModelHttpError):
            await Ai(chat).with_llm(LlmOptions(top_k=4, max_tokens=64)).generate_text("Hi")
    (request,) = sent
    assert b'"max_completion_tokens":64' in request.content
    assert b"top_k" not in request.content


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("qwen3:8b", (None, "qwen3:8b")),
        ("ft:gpt-6-luna:acme::7", (None, "ft:gpt-6-luna:acme::7")),
        ("ollama:qwen3:8b", ("ollama", "qwen3:8b")),
        ("openai:groq:x", ("openai", "groq:x")),
        ("groq", (None, "groq")),
    ],
)
def test_only_a_known_prefix_names_a_provider(name, parts):
    assert split_name(name) == parts


async def test_a_missing_package_or_key_is_named(monkeypatch):
    with pytest.raises(ConfigurationError, match="DEEPSEEK_API_KEY"):
        await ask("deepseek:deepseek-flash")
    monkeypatch.setitem(sys.modules, "langchain_xai", None)
    with pytest.raises(ConfigurationError, match="pip install langchain-xai"):
        await ask("xai:grok")


def test_a_bare_name_stays_with_the_provider_and_a_key_never_leaves_it():
    ai = Ai(LlmOptions(model="anthropic:big", base_url="http://localhost/a", api_key="secret"))
    small, other = ai.with_llm("small").options, ai.with_llm("groq:fast").options
    assert (small.model, small.api_key.get_secret_value()) == ("anthropic:small", "secret")
    assert (other.model, other.base_url, other.api_key) == ("groq:fast", None, None)
    elsewhere = ai.with_llm(LlmOptions(model="own", base_url="http://localhost/b")).options
    assert (elsewhere.model, elsewhere.api_key.get_secret_value()) == ("own", "")
    assert Ai(ScriptedModel()).with_llm("groq:fast").chat_model is None
    with pytest.raises(ConfigurationError, match="OpenAI-compatible"):
        Embeddings.beside("small", small)


async def test_a_base_url_alone_gives_the_servers_one_model_or_lists_them(monkeypatch):
    with Vllm(hello) as one, OllamaCompatible(hello) as two, ChatCompletions(hello) as silent:
        monkeypatch.setenv("OPENAI_BASE_URL", one.url)
        monkeypatch.setenv("OPENAI_API_KEY", one.key)
        assert await ask(None) == "Hello there."
        assert one.seen[0].body["model"] == Vllm.name
        with pytest.raises(ConfigurationError, match="lists gemma3:latest, qwen3:8b"):
            await ask(two.options(model=None))
        with pytest.raises(ConfigurationError, match="lists none"):
            await ask(silent.options(model=None))


@pytest.mark.parametrize("name", ["gpt-5.6-luna", "gpt-6-luna", "ft:gpt-6-sol:acme::7"])
async def test_new_models_get_the_responses_api_and_nothing_is_stored(name):
    with Responses(hello) as mock:
        chat = ChatOpenAI(model=name, base_url=mock.url, api_key=mock.key)
        for model in (mock.options(model=name), chat):
            assert (await Ai(model).with_default_llm().offer_tools("Hi", TOOLS)).text
    assert [seen.body["store"] for seen in mock.seen] == [False, False]


async def test_a_server_without_the_responses_api_gets_chat_completions():
    with ChatCompletions(hello) as mock:
        assert await ask(mock.options(model="gpt-6-luna")) == "Hello there."


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [(Vllm, 16384, 16384), (Ollama, 4096, 32768), (OllamaCompatible, 4096, 32768)],
)
async def test_the_context_size_is_learned(kind, before, after):
    with kind(hello) as mock:
        runner, sizes = Ai(mock.options()).with_default_llm(), []
        for _ in range(2):
            await runner.has_native_tools()
            sizes.append(runner.context_window)
            await runner.generate_text("Hi")
    assert sizes == [before, after]


async def test_ollama_is_told_and_tells_its_context_size_and_lack_of_tools():
    assert Ai(ChatOllama(model="m", num_ctx=2048)).with_default_llm().context_window == 2048
    with Ollama(hello) as mock:
        runner = Ai(mock.options(model="ollama:gemma3", context_window=9000)).with_default_llm()
        with pytest.raises(ToolsUnsupportedError):
            await runner.offer_tools("Hi", TOOLS)
        await runner.generate_text("Hi")
    assert mock.seen[0].body["options"] == {"num_ctx": 9000}


async def test_a_token_limit_for_the_answer_leaves_room_for_thinking():
    with VllmWithoutParser(hello) as mock:
        completion = await Ai(mock.options()).with_default_llm().complete("Hi", max_tokens=600)
    assert (completion.text, mock.seen[0].body.get("max_tokens")) == ("Hello there.", None)


async def test_a_server_that_tells_nothing_shows_by_a_reply_that_it_opens_thinking():
    with VllmWithoutParser(hello) as mock:
        mock.pages, runner = lambda _: {}, Ai(mock.options()).with_default_llm()
        assert await runner.generate_text("Hi") == "Hello there."
        assert [piece async for piece in runner.stream_text("Hi")] == ["Hello ", "there."]


async def test_anthropic_is_told_to_cache_the_tools_and_the_system_message():
    with Anthropic(hello) as mock:
        await Ai(mock.options(persona="Be brief.")).with_default_llm().offer_tools("Hi", TOOLS)
    assert mock.seen[0].body["system"][-1]["cache_control"] == {"type": "ephemeral"}


async def test_anthropic_is_told_to_cache_the_earlier_turns_and_not_the_new_message():
    with Anthropic(hello) as mock:
        async with Assistant([make_shop()[0]], model=mock.options()) as assistant:
            for message in ("Hi", "Hi again", "Still there?"):
                await assistant.ask(message, thread="t")
    marks = ["cache_control" in str(message) for message in mock.seen[-1].body["messages"]]
    assert marks == [False, False, False, True, False]


async def test_a_call_that_groq_finds_invalid_is_malformed():
    with Groq(lambda _: Said(calls=[("find", {"what": None})])) as mock:
        runner = Ai(mock.options()).with_default_llm()
        with pytest.raises(MalformedCallError):
            await runner.offer_tools("Hi", TOOLS)
        assert await runner.has_native_tools()


@pytest.mark.parametrize(
    "complaint",
    [
        "Unknown parameter: 'tools[0].function.examples'.",
        "Unsupported value in tools.0.custom.input_schema",
        "Invalid schema for function 'find': 'tools[0]' is not supported.",
    ],
)
async def test_a_complaint_about_one_tool_leaves_tools_on(complaint):
    with OpenAiServer(Failure(400, complaint)) as server:
        runner = Ai(server.options()).with_default_llm()
        with pytest.raises(ModelHttpError):
            await runner.offer_tools("Hi", TOOLS)
        assert await runner.has_native_tools()


async def test_what_a_server_refused_is_tried_again_later(monkeypatch):
    with OpenAiServer(Failure(400, "This model does not support tools")) as server:
        runner = Ai(server.options()).with_default_llm()
        with pytest.raises(ToolsUnsupportedError):
            await runner.offer_tools("Hi", TOOLS)
        assert not await runner.has_native_tools()
        later = abilities.monotonic() + abilities.MEMORY_SECONDS
        monkeypatch.setattr(abilities, "monotonic", lambda: later)
        assert await runner.has_native_tools()


async def test_a_query_in_the_base_url_is_sent():
    with OpenAiServer("ok") as server:
        options = server.options(base_url=f"{server.url}?api-version=7")
        await ask(options)
        await Embeddings.beside("small", options).embed(["text"])
    assert server.requests[0].path == "/v1/chat/completions?api-version=7"
    assert server.embedding_requests[0].path == "/v1/embeddings?api-version=7"


async def test_a_proxy_needs_no_scheme_and_never_gets_loopback_traffic(monkeypatch):
    with OpenAiServer("By proxy") as proxy, OpenAiServer("Direct") as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.split("/")[2])
        assert await ask(server.options()) == "Direct"
        assert await ask(server.options(base_url="http://models.invalid/v1")) == "By proxy"


async def test_embeddings_take_a_missing_index_for_zero():
    class WithoutZero(OpenAiServer):
        def _embeddings(self, received):
            response = super()._embeddings(received)
            response.text = response.text.replace('"index": 0, ', "")
            return response

    with WithoutZero(embed={"a": [1, 0], "b": [0, 1]}.get) as server:
        vectors = await Embeddings("small", server.url, server.key).embed(["a", "b"])
    assert vectors.tolist() == [[1, 0], [0, 1]]


async def test_model_objects_are_not_kept():
    with OpenAiServer(respond=lambda _: "ok") as server:
        ai, listeners = Ai(), weakref.WeakSet()
        for _ in range(5):
            listeners.add(listener := BaseCallbackHandler())
            settings = {"base_url": server.url, "api_key": server.key, "callbacks": [listener]}
            for model in (ChatOpenAI(model="test", **settings), ScriptedModel("ok")):
                await ai.with_llm(model).generate_text("Hi")
        scripted = weakref.ref(model)
        del model, listener, settings
        for _ in range(2):
            gc.collect()
            await asyncio.sleep(0.01)
    assert (len(listeners), scripted()) == (0, None)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_model_object_serves_many_event_loops_and_a_fork():
    with OpenAiServer(respond=lambda _: "ok") as server:
        ai = Ai(ChatOpenAI(model="test", base_url=server.url, api_key=server.key, max_retries=0))
        runner = ai.with_default_llm()
        assert [asyncio.run(runner.generate_text("Hi")) for _ in range(2)] == ["ok", "ok"]
        ai.wait(runner.generate_text("Before"))
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=lambda: ai.wait(runner.generate_text("Child")), daemon=True)
        child.start()
        child.join(20)
        ai.wait(runner.generate_text("After"))
        ai.wait(ai.aclose())
    assert [request.text for request in server.requests[2:]] == ["Before", "Child", "After"]


async def test_a_server_that_was_down_is_asked_again():
    with Vllm(hello) as mock:
        handle, runner = mock.pages, Ai(mock.options(model=None)).with_default_llm()
        mock.pages = lambda _: require(False, "Loading model", 503)
        with pytest.raises(ModelError, match="Loading"):
            await runner.generate_text("Hi")
        mock.pages = handle
        assert await runner.generate_text("Hi") == "Hello there."


async def test_a_hosts_callbacks_see_a_subagents_calls():
    class Listener(BaseCallbackHandler):
        def on_llm_end(self, response, **_):
            heard.append(response.generations[0][0].text)

    def graph_of(node):
        return StateGraph(MessagesState).add_node(node).add_edge(START, node.__name__).compile()

    async def inner(_):
        await Ai(ScriptedModel("Inner")).with_default_llm().generate_text("Think")

    async def outer(_):
        runner = Ai(ScriptedModel(call("subagent", request="Go"), "Outer")).with_default_llm()
        await runner.with_tool(Subagent.of(graph_of(inner)).consuming(str)).generate_text("Hi")

    heard = []
    await graph_of(outer).ainvoke({"messages": []}, {"callbacks": [Listener()]})
    assert heard == ["", "Inner", "Outer"]
