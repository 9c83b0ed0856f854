"""What only a real process shows: a terminal, signals, pipes and imports."""

import os
import signal
import subprocess
import sys

import httpx
import pexpect
import pytest

from cuegraph.testing import call
from support.openai_server import HANG

COMMAND = [sys.executable, "-m", "cuegraph"]
HARBOUR = ["--app", "harbour:plugin"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
UP, HOME = "\x1b[A", "\x01"

# pexpect forks, and the model server has a thread.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")


@pytest.fixture
def terminal():
    started = []

    def start(*arguments):
        env = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        options = {"env": env, "encoding": "utf-8", "timeout": 90}
        started.append(pexpect.spawn(COMMAND[0], [*COMMAND[1:], *arguments], **options))
        return started[-1]

    yield start
    for process in started:
        process.close(force=True)


def type_at_prompt(chat, keys):
    chat.expect_exact("\x1b[?2004h")  # the line editor turns bracketed paste on
    chat.send(keys)


def test_a_chat_at_the_keyboard(terminal, model):
    tide = [call("tide", port="Dover")]
    model.add(tide, [call("dredge")], tide)
    chat = terminal("chat", *HARBOUR)

    type_at_prompt(chat, f"in Doverr\x7f{HOME}Tide \r")
    chat.expect_exact("High tide in Dover is at noon.")
    assert model.requests[0].messages[-1]["content"].splitlines()[0] == "Tide in Dover"

    type_at_prompt(chat, "Dredge\r")
    chat.expect_exact("dredge: digging]0;title")
    chat.sendintr()
    chat.expect_exact("Stopped.")

    type_at_prompt(chat, "unsent\x03")
    type_at_prompt(chat, f"{UP}{UP}\r")
    chat.expect_exact("High tide in Dover is at noon.")
    assert model.requests[2].messages[-1]["content"].splitlines()[0] == "Tide in Dover"

    type_at_prompt(chat, "\x04")
    chat.expect_exact("--thread")
    chat.expect(pexpect.EOF)
    assert chat.wait() == 0


def test_ingestion_shows_a_progress_bar(terminal):
    ingest = terminal("ingest", "docs", "--no-embed")

    ingest.expect_exact("Reading files")
    ingest.expect_exact("2 added")


def test_ctrl_c_ends_ask_and_its_request(model):
    def interrupt(request):
        ask.send_signal(signal.SIGINT)
        return HANG

    model.add(interrupt)
    with subprocess.Popen([*COMMAND, "ask", "Tide?", *HARBOUR], **PIPES) as ask:
        assert ask.communicate() == ("Stopped.\n", "")

    assert ask.returncode == 130
    assert model.requests[0].closed.wait(10)


@pytest.mark.parametrize("arguments", [["ask", "Tide in Dover?", *HARBOUR], ["tools"]])
def test_a_closed_pipe_is_no_error_message(model, arguments):
    model.add([call("tide", port="Dover")])

    with subprocess.Popen([*COMMAND, *arguments], **PIPES) as process:
        process.stdout.close()
        assert process.stderr.read() == ""

    assert process.returncode == 141


def test_serve_answers_until_it_is_stopped(model):
    with subprocess.Popen([*COMMAND, "serve", "--demo", "--port", "0"], **PIPES) as server:
        try:
            url = server.stdout.readline().split()[2]
            assert httpx.get(f"{url.rstrip('/')}/health", trust_env=False).is_success
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stderr.read() == ""

    assert server.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["--help"], {"asyncio", "pydantic", "rich"}),
        (["search", "diesel"], {"langgraph", "langchain_core", "fastembed", "openai"}),
        (["tools", "--demo"], {"langchain_openai", "fastembed", "xllamacpp"}),
    ],
)
def test_a_command_imports_only_what_it_needs(cuegraph, arguments, spared):
    cuegraph("ingest", "docs", "--no-embed")
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]

    done = subprocess.run(command, check=True, **PIPES)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cuegraph.cli" in imported
    assert not imported & spared
