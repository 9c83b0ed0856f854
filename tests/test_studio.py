"""`langgraph dev` serves the demo's graphs, and `langgraph_sdk` drives them.

The clinic turns on a detector of blocking calls, so a node that blocks the event loop fails.
"""

import json
import socket
import subprocess
import time

import httpx
import pytest
from langgraph_sdk import get_client

from cuegraph.testing import agree, call
from support.installs import copy_of_checkout, environment, new_environment
from support.openai_server import OpenAiServer

OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}

CLINIC = '''
import time
from datetime import date
from typing import Annotated

from blockbuster import BlockBuster

from cuegraph import Ask, Plugin, Result, build_graph

BlockBuster(scanned_modules="cuegraph").activate()
clinic = Plugin("clinic")


@clinic.tool(writes=True)
async def book(kilograms: float, day: date, seats: Annotated[int, Ask("How many seats?")]):
    """The user wants an appointment."""
    return Result.answer(f"Booked {seats} on {day}, for {kilograms} kg.")


@clinic.tool
async def careless():
    """Blocks the event loop."""
    time.sleep(0.01)
    return Result.answer("Nobody noticed.")


graph = build_graph([clinic], data=".cuegraph/clinic")
'''


@pytest.fixture(scope="module")
def model():
    with OpenAiServer() as server:
        yield server


@pytest.fixture(scope="module")
def studio(model, tmp_path_factory):
    source = copy_of_checkout(tmp_path_factory.mktemp("source"))
    (source / "clinic.py").write_text(CLINIC)
    config = json.loads((source / "langgraph.json").read_text())
    config["graphs"]["clinic"] = "./clinic.py:graph"
    (source / "langgraph.json").write_text(json.dumps(config))
    venv = tmp_path_factory.mktemp("studio") / "venv"
    programs = new_environment(venv, source, "--group", f"{source}/pyproject.toml:studio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = environment(**OFFLINE, OPENAI_BASE_URL=model.url)
    command = [programs / "langgraph", "dev", "--no-browser", "--no-reload", "--port", str(port)]
    log = venv.with_name("log")
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=source, env=env, stdout=output, stderr=output) as dev,
    ):
        try:
            while not is_up(url := f"http://127.0.0.1:{port}"):
                assert dev.poll() is None, log.read_text()
                time.sleep(0.2)
            yield url
        finally:
            dev.kill()


def is_up(url):
    try:
        return httpx.get(f"{url}/ok", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture
async def client(studio):
    async with get_client(url=studio, api_key=None) as connected:
        yield connected


async def test_the_chat_goes_through_questions_and_their_resumes(client, model):
    model.add([call("recurrence_risk", condition="cystic fibrosis")])
    thread = (await client.threads.create())["thread_id"]
    message = {"role": "user", "content": "Will our child have cystic fibrosis?"}

    first = await client.runs.wait(thread, "chat", input={"messages": [message]})
    second = await client.runs.wait(thread, "chat", command={"resume": "yes"})
    last = await client.runs.wait(thread, "chat", command={"resume": "yes"})

    questions = [state["__interrupt__"][0]["value"] for state in (first, second)]
    assert [question["field"] for question in questions] == ["mother", "father"]
    assert "yes" in questions[0]["options"]
    assert "25%" in last["messages"][-1]["content"]
    assert len(model.requests) == 1


async def test_a_number_a_date_a_question_and_a_confirmed_write_block_nothing(client, model):
    model.add([call("book", kilograms=80.5, day="2031-03-15")], agree())
    thread = (await client.threads.create())["thread_id"]
    message = {"role": "user", "content": "Book me for 15 March 2031. I weigh 80.50 kg."}

    first = await client.runs.wait(thread, "clinic", input={"messages": [message]})
    second = await client.runs.wait(thread, "clinic", command={"resume": "twelve"})
    last = await client.runs.wait(thread, "clinic", command={"resume": "Please do."})

    assert [it["__interrupt__"][0]["value"]["field"] for it in (first, second)] == ["seats", None]
    assert last["messages"][-1]["content"] == "Booked 12 on 2031-03-15, for 80.5 kg."


async def test_the_detector_is_on(client, model):
    model.add([call("careless")])

    state = await client.runs.wait(None, "clinic", input={"messages": [("user", "Be careless")]})

    assert "could not" in state["messages"][-1]["content"]


async def test_the_chat_answers_from_what_the_ingestion_graph_read(client, model, tmp_path):
    article = tmp_path / "moon-fever.condition.md"
    article.write_text("# moon fever\n## Frequency\nIt affects 1 in 77 astronauts.")
    model.add([call("condition_facts", condition="moon fever", topic="frequency")], "One in 77.")
    message = {"role": "user", "content": "How common is moon fever?"}

    request = {"paths": [str(tmp_path)], "extract": False}
    report = await client.runs.wait(None, "ingestion", input=request)
    state = await client.runs.wait(None, "chat", input={"messages": [message]})

    assert report["added"] == [str(article)]
    assert "1 in 77 astronauts" in model.requests[-1].text
    assert state["messages"][-1]["content"] == "One in 77."


@pytest.mark.parametrize(("graph", "node"), [("chat", "recurrence_risk"), ("ingestion", "extract")])
async def test_studio_can_draw_the_graph_and_its_input_form(client, graph, node):
    [assistant] = await client.assistants.search(graph_id=graph)

    drawing = await client.assistants.get_graph(assistant["assistant_id"])
    schemas = await client.assistants.get_schemas(assistant["assistant_id"])

    assert node in [each["id"] for each in drawing["nodes"]]
    assert schemas["input_schema"]["properties"].keys() & {"messages", "paths"}
