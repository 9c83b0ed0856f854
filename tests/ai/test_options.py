import asyncio
import subprocess
import sys

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI

from cuegraph import Ai, ConfigurationError, InvalidInputError, LlmOptions
from cuegraph.testing import ScriptedModel
from support.openai_server import Failure, OpenAiServer

SAMPLING = {"temperature": 0, "top_p": 0.9, "top_k": 40, "max_tokens": 64}


async def test_options_arrive_as_vllm_ollama_and_llama_cpp_name_them(either, server):
    server.add("Arr")
    await either.with_options(
        **SAMPLING, persona="A pirate.", extra_body={"seed": 7}
    ).generate_text("Hi")
    body = server.requests[0].body
    assert not body.pop("stream", False)
    assert body.pop("max_completion_tokens", None) is None
    assert body == SAMPLING | {
        "model": "test",
        "seed": 7,
        "messages": [{"role": "system", "content": "A pirate."}, {"role": "user", "content": "Hi"}],
    }
    assert server.requests[0].headers["authorization"] == f"Bearer {server.key}"


@pytest.mark.parametrize(
    ("complaint", "dropped"),
    [
        ("Unrecognized request argument supplied: top_k", "top_k"),
        ("Unsupported value: 'temperature' does not support 0 with this model.", "temperature"),
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "max_tokens"),
    ],
)
async def test_a_parameter_that_the_endpoint_lacks_is_left_out(either, server, complaint, dropped):
    server.add(Failure(400, complaint), "one", "two")
    runner = either.with_options(**SAMPLING)
    assert [await runner.generate_text("Hi") for _ in range(2)] == ["one", "two"]
    assert [dropped in request.body for request in server.requests] == [True, False, False]
    last = server.requests[-1].body
    assert last.get("max_tokens", last.get("max_completion_tokens")) == 64


async def test_a_chat_openai_keeps_its_own_settings(server):
    server.add("ok")
    chat = ChatOpenAI(
        model="mine",
        base_url=server.url,
        api_key=server.key,
        temperature=0.3,
        seed=5,
        max_tokens=9,
        extra_body={"min_p": 0.1},
        default_headers={"X-Team": "blue"},
        default_query={"api-version": "1"},
    )
    await Ai(chat).with_llm(LlmOptions(top_k=3, temperature=1)).generate_text("Hi")
    (request,) = server.requests
    expected = {"model": "mine", "temperature": 1, "seed": 5, "min_p": 0.1, "top_k": 3}
    assert request.body.items() >= (expected | {"max_tokens": 9}).items()
    assert request.headers["x-team"] == "blue"
    assert request.path == "/v1/chat/completions?api-version=1"


async def test_a_chat_openai_keeps_its_callbacks(server):
    class Listener(BaseCallbackHandler):
        def on_llm_end(self, response, **_):
            heard.append(response.generations[0][0].text)

    heard = []
    server.add("ok")
    chat = ChatOpenAI(base_url=server.url, api_key=server.key, callbacks=[Listener()])
    async with chat.root_async_client:
        await Ai(chat).with_default_llm().generate_text("Hi")
    assert heard == ["ok"]


async def test_a_model_with_no_tools_and_no_schemas_is_prompted():
    runner = Ai(
        FakeListChatModel(responses=['```json\n{"result": [1, 2]}\n```'])
    ).with_default_llm()
    assert not await runner.has_native_tools()
    assert await runner.create_object("Count", list[int]) == [1, 2]


async def test_the_call_site_wins_over_the_role_and_the_role_over_the_default(server):
    server.add("ok")
    ai = Ai(
        server.options(temperature=0.1, top_p=0.1, top_k=1),
        roles={"writer": {"model": "big", "top_p": 0.2, "top_k": 2}},
    )
    await ai.with_llm(LlmOptions.with_role("writer").with_top_k(3)).generate_text("Hi")
    expected = {"model": "big", "temperature": 0.1, "top_p": 0.2, "top_k": 3}
    assert server.requests[0].body.items() >= expected.items()


async def test_a_key_never_follows_a_role_to_another_endpoint(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-the-environment")
    with OpenAiServer("a", "b") as other:
        roles = {"open": {"base_url": other.url}, "keyed": other.options(api_key="its-own")}
        ai = Ai(server.options(), roles=roles)
        await ai.with_role("open").generate_text("Hi")
        await ai.with_role("keyed").generate_text("Hi")
    assert [r.headers["authorization"] for r in other.requests] == ["Bearer -", "Bearer its-own"]


async def test_a_name_stays_with_the_configured_chat_model():
    model = ScriptedModel("ok")
    await Ai(model).with_llm(LlmOptions.with_model("other").with_top_k(2)).generate_text("Hi")
    assert model.requests[0].options == {"model": "other", "top_k": 2}


def test_an_unknown_role_names_the_known_ones():
    with pytest.raises(ConfigurationError, match=r"no role 'wirter' \(known: writer\)"):
        Ai("m", roles={"writer": "big"}).with_role("wirter")


async def test_the_environment_gives_the_default_model(server, monkeypatch):
    with pytest.raises(ConfigurationError, match="No model is configured"):
        await Ai().with_default_llm().generate_text("Hi")
    with pytest.raises(ConfigurationError, match="needs a key"):
        await Ai("gpt-6-luna").with_default_llm().generate_text("Hi")
    server.add("a")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("CUEGRAPH_MODEL", "qwen3:8b")
    monkeypatch.setenv("OPENAI_API_KEY", "pasted-key\n")
    await Ai().with_default_llm().generate_text("Hi")
    assert server.requests[0].body["model"] == "qwen3:8b"
    assert server.requests[0].headers["authorization"] == "Bearer pasted-key"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_load_from_yaml(tmp_path, encoding):
    path = tmp_path / "llm.yaml"
    path.write_text("model: big\r\ntop_k: 5\r\npersona: Győző\r\n", encoding=encoding)
    expected = LlmOptions.with_model("big").with_top_k(5).with_persona("Győző")
    assert LlmOptions.from_yaml(path) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("temprature: 1\napi_key: sk-secret", "temprature"),
        ("top_p: 7\napi_key: sk-secret", "top_p"),
        ("api_key: sk-secret: x", "line 1"),
        ("base_url: localhost:8080", "base_url"),
        ("base_url: http://me:sk-secret@localhost", "password"),
    ],
)
def test_bad_yaml_names_the_cause_and_not_the_key(tmp_path, text, cause):
    (tmp_path / "llm.yaml").write_text(text)
    with pytest.raises(ConfigurationError, match=cause) as caught:
        LlmOptions.from_yaml(tmp_path / "llm.yaml")
    assert "sk-secret" not in str(caught.value)


async def test_context_merges_into_one_leading_system_message(runner, server):
    async def fetched():
        return "Fetched."

    server.add("a", "b")
    counts = iter(["First.", "Second."])
    history = [HumanMessage("Q"), SystemMessage("From history."), AIMessage("A")]
    extended = (
        runner.with_options(persona="Persona.")
        .with_prompt_contributor(lambda: next(counts))
        .with_prompt_contributor(lambda: None)
        .with_prompt_contributor(fetched)
        .with_messages(history)
    )
    await extended.generate_text("Next")
    await runner.generate_text("Alone")
    assert [(message["role"], message["content"]) for message in server.requests[0].messages] == [
        ("system", "Persona.\n\nFirst.\n\nFetched.\n\nFrom history."),
        ("user", "Q"),
        ("assistant", "A"),
        ("user", "Next"),
    ]
    assert server.requests[1].text == "Alone"


async def test_an_empty_prompt_is_refused_and_half_an_emoji_is_not(runner, server):
    with pytest.raises(InvalidInputError, match="empty"):
        await runner.generate_text(" ")
    server.add("ok")
    assert await runner.generate_text("cut \ud83d") == "ok"


def test_the_context_window_is_set_known_or_a_default():
    assert Ai("unheard-of").with_default_llm().context_window == 32_768
    assert Ai("local").with_default_llm().context_window == 8_192
    assert Ai(ScriptedModel(context_window=500)).with_default_llm().context_window == 500
    ai = Ai(LlmOptions(model="small", context_window=2_000))
    assert ai.with_llm(LlmOptions(top_k=1)).context_window == 2_000
    assert ai.with_llm("another").context_window == 32_768


def test_one_ai_serves_many_event_loops_and_sync_code(server):
    server.respond = lambda request: request.text
    ai = Ai(server.options())
    runner = ai.with_default_llm()
    assert [asyncio.run(runner.generate_text(text)) for text in "ab"] == ["a", "b"]
    assert ai.wait(runner.generate_text("c")) == "c"
    ai.wait(ai.aclose())


def test_a_script_needs_no_cleanup_and_importing_is_light(server):
    server.add("Hello")
    script = f"""
import sys
from cuegraph import Ai, LlmOptions
ai = Ai(LlmOptions(model="test", base_url="{server.url}"))
assert not {{"langchain_core", "openai", "aiohttp", "jinja2", "yaml"}} & set(sys.modules)
print(ai.wait(ai.with_default_llm().generate_text("Hi")))
"""
    done = subprocess.run([sys.executable, "-Werror", "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Hello\n", "")


@pytest.mark.parametrize(
    ("name", "value"),
    [*SAMPLING.items(), ("model", "m"), ("role", "r"), ("persona", "A pirate."), ("timeout", 3)],
)
def test_a_chain_of_options_can_start_with_any_of_them(name, value):
    assert getattr(LlmOptions, f"with_{name}")(value) == LlmOptions(**{name: value})
