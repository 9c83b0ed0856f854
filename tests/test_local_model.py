"""The embedded model's whole life, on the smallest model of its family."""

import json
import os
import subprocess
import sys
from datetime import date

import httpx
import pytest

from cuegraph import ConfigurationError, CuegraphError
from cuegraph.ai import ToolSpec
from cuegraph.ai.local import files, serve
from cuegraph.understanding.language.passage import Passage
from cuegraph.understanding.routing.prompted.grammar import grammar
from support.requirements import unavailable

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
FIRST_RUN = f"""
from cuegraph.ai.local import files, serve
files.DEFAULT_REPOSITORY = {SMALLEST!r}
print(serve("local").model)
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


def chat(model, text, **body):
    reply = httpx.post(
        f"{model.base_url}/chat/completions",
        headers={"Authorization": f"Bearer {model.api_key}"},
        json={"messages": [{"role": "user", "content": text}], "temperature": 0, **body},
        timeout=120,
        trust_env=False,
    )
    return reply.raise_for_status().json()["choices"][0]["message"]["content"]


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
    assert "Paris" in chat(model, "What is the capital of France?", max_tokens=12)


def test_it_is_served_once_on_loopback_behind_a_key(model, first_runs, monkeypatch):
    monkeypatch.chdir(first_runs[1].parent)
    assert serve(f"local:{first_runs[1].name}") is model
    assert model.base_url.startswith("http://127.0.0.1:")
    assert (model.context_window, model.native_tools) == (8192, False)
    assert model.api_key not in repr(model)
    refused = httpx.post(f"{model.base_url}/chat/completions", json={}, trust_env=False)
    assert refused.status_code == 401


def test_llama_cpp_follows_the_grammar_of_an_awkward_tool(model):
    fields = {
        'a "b" \\c': {"enum": ["Győr", '北京 "x"']},
        "on": {"anyOf": [{"type": "boolean"}, {"const": 3}]},
    }
    spec = ToolSpec("odd.name", "", {"properties": fields, "required": list(fields)})
    rules = grammar([spec], Passage("hello", date(2030, 1, 1), None))
    text = chat(model, "hello", grammar=rules, max_tokens=70)
    call, _ = json.JSONDecoder().raw_decode(text.removeprefix("<tool_call>["))
    assert (call["name"], list(call["arguments"])) == ("odd.name", list(fields))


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
