"""The embedded model's whole life, on a much smaller model of the same layout."""

import json
import os
import subprocess
import sys

import httpx
import pytest

from cuegraph import ConfigurationError, CuegraphError
from cuegraph.ai.local import files, serve
from support.requirements import unavailable

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
FIRST_RUN = f"""
import os
from dataclasses import replace
from cuegraph.ai.local import files, serve
files.DEFAULT = replace(
    files.DEFAULT,
    repository={SMALLEST!r},
    weights=("model.safetensors",),
    pre_tokenizer="smollm",
    chat_template=os.environ.get("TEMPLATE", files.DEFAULT.chat_template),
)
print(serve("local").model)
"""
SHOWS_TOOLS_AND_THINKS = """
{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}
{% for message in messages %}{{ message.role }}: {{ message.content }}{% endfor %}
{% if enable_thinking is not defined or enable_thinking %}Think first.{% endif %}
"""


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("CUEGRAPH_LOCAL_THREADS", "1")


def start(cache, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", FIRST_RUN],
        env=os.environ
        | {"XDG_CACHE_HOME": str(cache), "CUEGRAPH_LOCAL_THREADS": "1"}
        | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    return *process.communicate(), process.returncode


@pytest.fixture(scope="module")
def first_runs(tmp_path_factory):
    """Two first runs at once, where a killed one has left half a file."""
    cache = tmp_path_factory.mktemp("cache")
    target = cache / "cuegraph" / files.DEFAULT_FILE
    target.with_suffix(".partial").mkdir(parents=True)
    (target.with_suffix(".partial") / target.name).write_bytes(b"GGUF, cut short")
    runs = [finish(process) for process in [start(cache), start(cache)]]
    for _, errors, _ in runs:
        if "Cannot download" in errors or "MissingExtraError" in errors:
            unavailable(errors.splitlines()[-1])
    return cache, target, runs


@pytest.fixture
def model(first_runs):
    return serve(f"local:{first_runs[1]}")


def post(model, path, text, **body):
    reply = httpx.post(
        model.base_url.removesuffix("/v1") + path,
        headers={"Authorization": f"Bearer {model.api_key}"},
        json={"messages": [{"role": "user", "content": text}], "temperature": 0, **body},
        timeout=120,
        trust_env=False,
    )
    return reply.raise_for_status().json()


def chat(model, text, **body):
    return post(model, "/v1/chat/completions", text, **body)["choices"][0]["message"]


def test_racing_first_runs_download_once_and_leave_one_file(first_runs):
    _, target, runs = first_runs
    assert [(output, code) for output, _, code in runs] == [(f"{target.stem}\n", 0)] * 2
    assert sorted("Downloading" in errors for _, errors, _ in runs) == [False, True]
    assert [path for path in target.parent.iterdir() if path.suffix != ".lock"] == [target]


def test_a_later_run_is_silent_and_needs_no_network(first_runs):
    cache, target, _ = first_runs
    # Several at once, since an exit that comes right after the start races with the server.
    for process in [start(cache, HF_HUB_OFFLINE="1") for _ in range(6)]:
        assert finish(process) == (f"{target.stem}\n", "", 0)


def test_a_failed_download_says_what_failed(tmp_path):
    _, errors, code = finish(start(tmp_path, HF_HUB_OFFLINE="1"))
    assert code == 1
    assert (
        f"LocalModelError: Cannot download config.json from {SMALLEST}" in errors.splitlines()[-1]
    )


def test_the_converted_model_knows_things(model):
    reply = post(model, "/completion", "", prompt="The capital city of France is", n_predict=12)
    assert "Paris" in reply["content"]


def test_it_is_served_once_on_loopback_behind_a_key(model, first_runs, monkeypatch):
    monkeypatch.chdir(first_runs[1].parent)
    assert serve(f"local:{first_runs[1].name}") is model
    assert model.base_url.startswith("http://127.0.0.1:")
    assert (model.context_window, model.native_tools) == (8192, True)
    assert model.api_key not in repr(model)
    refused = httpx.post(f"{model.base_url}/chat/completions", json={}, trust_env=False)
    assert refused.status_code == 401


def test_a_reply_follows_its_schema(model):
    schema = {"type": "object", "properties": {"city": {"const": "Győr"}}, "required": ["city"]}
    form = {"type": "json_schema", "json_schema": {"name": "place", "schema": schema}}
    reply = chat(model, "Name a city, as JSON.", response_format=form, max_tokens=40)
    assert json.loads(reply["content"]) == {"city": "Győr"}


def test_the_template_renders_a_call_as_the_model_writes_it(model):
    written = '<tool_call>\n{"name": "weather", "arguments": {"city": "Oslo"}}\n</tool_call>'
    function = {"name": "weather", "arguments": '{"city": "Oslo"}'}
    earlier = [
        {"role": "user", "content": "Is it cold?"},
        {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]},
        {"role": "tool", "content": "Snow"},
    ]
    assert written in post(model, "/apply-template", "", messages=earlier)["prompt"]


def test_another_model_does_not_think_and_has_no_tools_that_cannot_be_parsed(first_runs, tmp_path):
    assert finish(start(tmp_path, TEMPLATE=SHOWS_TOOLS_AND_THINKS))[2] == 0
    other = serve(f"local:{tmp_path / 'cuegraph' / files.DEFAULT_FILE}")
    assert not other.native_tools
    assert post(other, "/apply-template", "Hello")["prompt"].strip() == "user: Hello"


def test_prompts_that_take_turns_are_each_read_once(model):
    shared = "These words open both prompts. " * 20
    prompts = [shared + "One goes on like this. " * 5, shared + "The other differs. " * 5]
    read = [
        post(model, "/v1/chat/completions", prompt, max_tokens=1)["timings"]["prompt_n"]
        for prompt in prompts * 2
    ]
    assert read[2:] == [1, 1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("local:", "names no local model"),
        ("local:model.bin", "names no local model"),
        ("local:missing.gguf", "missing.gguf does not exist"),
        ("local:./some/folder/missing.gguf", "missing.gguf does not exist"),
        ("local:/some/folder/missing.gguf", "missing.gguf does not exist"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(ConfigurationError, match=message):
        serve(name)


def test_a_damaged_file_is_explained(tmp_path):
    (tmp_path / "broken.gguf").write_text("<html>Not found</html>")
    with pytest.raises(CuegraphError, match=r"Cannot load .*broken\.gguf"):
        serve(f"local:{tmp_path / 'broken.gguf'}")


@pytest.mark.parametrize("threads", ["0", "many", "-1"])
def test_a_wrong_thread_count_is_explained(monkeypatch, threads):
    monkeypatch.setenv("CUEGRAPH_LOCAL_THREADS", threads)
    with pytest.raises(ConfigurationError, match="CUEGRAPH_LOCAL_THREADS"):
        serve("local:any.gguf")
