import io
import json
import socket

import pytest

from cuegraph import Assistant, Reply
from cuegraph.evaluation import load_cases
from cuegraph.testing import call, decline
from support.openai_server import Failure, OpenAiServer

HARBOUR = ("--app", "harbour:plugin")
TIDE = [call("tide", port="Dover")]


@pytest.mark.parametrize(
    "name", ["plugin", "plugins", "assistant", "make", "make_later", "opened", "opened_plugins"]
)
def test_an_app_is_a_plugin_a_list_or_an_assistant(cuegraph, model, name):
    model.add(TIDE)

    run = cuegraph("ask", "High tide in Dover?", "--app", f"harbour:{name}")

    assert (run.status, run.out, run.err) == (0, "High tide in Dover is at noon.\n", "")


@pytest.mark.parametrize("target", ["harbour", "harbour.py", "./harbour.py"])
def test_a_module_with_one_plugin_needs_no_name(cuegraph, folder, target):
    module = folder / "harbour.py"
    module.write_text(module.read_text().replace("assistant = Assistant(plugins)", ""))

    assert "tide(port)" in cuegraph("tools", "--app", target).out


def test_the_bare_command_shows_the_help(cuegraph):
    assert cuegraph() == cuegraph("--help")


def test_ingest_starts_no_second_domain_when_the_app_is_forgotten(cuegraph):
    cuegraph("ingest", "docs/fuel.md", "--no-embed", *HARBOUR)

    forgotten = cuegraph("ingest", "docs", "--no-embed")

    assert forgotten.status == 1
    assert "belong to harbour" in forgotten.err
    assert cuegraph("search", "diesel", "--json").json
    assert cuegraph("ingest", "docs", "--no-embed", "--domain", "default").status == 0
    assert cuegraph("ingest", "docs", "--no-embed").status == 0


def test_shared_flags_may_come_before_the_command(cuegraph):
    assert (
        cuegraph("--demo", "tools").out == cuegraph("tools", "--demo").out != cuegraph("tools").out
    )


def test_ask_prints_the_reply_as_json(cuegraph, model):
    model.add(TIDE)

    reply = Reply.model_validate_json(cuegraph("ask", "Tide in Dover?", *HARBOUR, "--json").out)

    assert (reply.status, reply.usage.model_calls) == ("answered", 1)


def test_a_question_shows_its_options_and_how_to_answer(cuegraph, model):
    model.add([call("recurrence_risk", condition="CF")])

    asked = cuegraph("ask", "Will our child have CF?", "--demo")
    thread = asked.err.split()[-1]
    cuegraph("ask", "1", "--demo", "--thread", thread)
    answered = cuegraph("ask", "yes", "--demo", "--thread", thread)

    assert "  1. yes\n  2. no\n" in asked.out
    assert "25%" in answered.out
    assert answered.out.endswith("cystic-fibrosis.condition.md\n")


def test_options_that_hold_numbers_are_not_numbered(cuegraph, model):
    model.add([call("berth")])

    assert cuegraph("ask", "A berth", *HARBOUR).out == "Which?\n  - 2\n  - 1\n"


def test_a_thread_keeps_its_language_and_time_zone(cuegraph, model):
    model.add([call("tide")], [call("tide")])

    asked = cuegraph("ask", "Tide?", *HARBOUR, "--thread", "t", "--timezone", "Asia/Tokyo")
    in_german = cuegraph(
        "ask", "I want to know the tide", *HARBOUR, "--thread", "t", "--language", "de"
    )

    assert asked.out == "Which port?\n"
    assert "Which" not in in_german.out
    assert "port" in in_german.out
    assert "+0900" in model.requests[-1].text


def test_waiting_an_empty_reply_and_staff_turns(cuegraph, model, monkeypatch):
    model.add([call("harbour_master")])
    handed_over = cuegraph("ask", "A person, please", *HARBOUR, "--thread", "t")
    silent = cuegraph("ask", "Hello?", *HARBOUR, "--thread", "t")
    with Assistant([], model="unused", data=".cuegraph") as staff:
        staff.ai.wait(staff.post("t", "Ahoy.", by="agent-7"))
    monkeypatch.setattr("sys.stdin", io.StringIO("\nThanks\n"))

    resumed = cuegraph("chat", *HARBOUR, "--thread", "t")

    assert handed_over.out.strip()
    assert (silent.status, silent.out, silent.err) == (0, "", "Waiting for staff.\n")
    assert resumed.out.strip() == "Staff: agent-7\nAhoy."


def test_a_thread_is_printed_as_a_case_for_eval(cuegraph, model, folder):
    model.add(TIDE, TIDE, decline())
    cuegraph("ask", "Tide in Dover?", *HARBOUR, "--thread", "t")

    (folder / "cases.yaml").write_text(cuegraph("case", "t", *HARBOUR).out)

    assert [cuegraph("eval", "cases.yaml", *HARBOUR).status for _ in range(2)] == [0, 1]


def test_a_case_keeps_a_no_and_goes_on_after_it(cuegraph, model, folder):
    model.add(*[[call("leave")], TIDE] * 2)
    for message in ["Let me leave", "no", "Tide in Dover?"]:
        cuegraph("ask", message, *HARBOUR, "--thread", "t")

    (folder / "cases.yaml").write_text(cuegraph("case", "t", *HARBOUR).out)

    [case] = load_cases("cases.yaml")
    assert (case.earlier[1].message, case.earlier[1].cancels) == ("no", True)
    assert cuegraph("eval", "cases.yaml", *HARBOUR).status == 0


def test_a_case_is_replayed_in_its_threads_language_and_time_zone(cuegraph, model, folder):
    model.add([call("leave")], [call("leave")])
    preferences = ("--language", "hu", "--timezone", "Asia/Tokyo")
    for message in ["Elmegyek", "igen"]:
        cuegraph("ask", message, *HARBOUR, "--thread", "t", *preferences)

    (folder / "cases.yaml").write_text(cuegraph("case", "t", *HARBOUR).out)

    assert cuegraph("eval", "cases.yaml", *HARBOUR).status == 0
    assert ["+0900" in request.text for request in model.requests] == [True, True]


def test_a_folder_of_documents_makes_a_cited_assistant(cuegraph, model, monkeypatch):
    model.add("It costs 12 euros.")
    monkeypatch.setattr("sys.stdin", io.StringIO("\ufeffWhat does mooring a yacht cost?\r\n\r\n"))

    run = cuegraph("chat", "--docs", "docs")

    assert run.out == "It costs 12 euros.\n\nSource: docs/mooring.md\n\n"
    assert "12 euros a night" in model.requests[0].text


def test_piped_messages_stop_at_a_failure(cuegraph, model, monkeypatch):
    model.add(TIDE, Failure(401))
    monkeypatch.setattr("sys.stdin", io.StringIO("Tide in Dover?\n/new\nAnd Hull?\nAnd Leith?\n"))

    run = cuegraph("chat", *HARBOUR)

    assert (run.status, len(model.requests)) == (1, 2)
    assert "Dover" not in model.requests[1].text


def test_text_cannot_control_the_terminal(cuegraph, model, folder):
    hostile = "yacht [red]x[/] \x1b]0;title\x07 \x1b[2J \x9b31m \r \u202e end"
    (folder / "docs/mooring.md").write_text(hostile)
    model.add(hostile, hostile)

    runs = [
        cuegraph("ask", "yacht", "--docs", "docs"),
        cuegraph("ask", "yacht", "--json"),
        cuegraph("search", "yacht"),
        cuegraph("ingest", hostile.replace("/", "")),
    ]

    for run in runs:
        assert "[red]x[" in run.out + run.err
        assert not set(run.out + run.err) & set("\x1b\x07\x9b\r\u202e")


def test_ingest_search_and_forget(cuegraph, folder):
    assert cuegraph("ingest", "docs", "--no-embed").out == "2 added, 0 updated.\n"
    [hit] = cuegraph("search", "diesel", "--json").json
    assert hit["source"] == str(folder / "docs/fuel.md")
    assert "opens at six" in hit["text"]

    assert cuegraph("forget", "docs/fuel.md").out == "Forgot docs/fuel.md\n"
    assert cuegraph("search", "diesel", "--json").json == []


def test_a_search_is_embedded_at_the_models_own_endpoint(cuegraph, model, folder):
    with OpenAiServer() as own:
        settings = {"model": {"model": "chat", "base_url": own.url}, "embeddings": "vectors"}
        (folder / "cuegraph.yaml").write_text(json.dumps(settings))
        cuegraph("ingest", "docs")
        own.embedding_requests.clear()

        assert cuegraph("search", "diesel", "--json").json

    assert (len(own.embedding_requests), len(model.embedding_requests)) == (1, 0)


def test_only_prune_forgets_a_file_that_is_gone(cuegraph, folder):
    cuegraph("ingest", "docs", "--no-embed")
    (folder / "docs/fuel.md").unlink()

    assert "--prune" in cuegraph("ingest", "docs", "--no-embed").err
    assert cuegraph("search", "diesel", "--json").json
    assert cuegraph("ingest", "docs", "--no-embed", "--prune", "--json").json["removed"]
    assert not cuegraph("search", "diesel", "--json").json


def test_a_bad_file_is_reported_and_blocks_nothing(cuegraph, folder):
    (folder / "docs/broken.pdf").write_bytes(b"%PDF-1.4 and no more")

    run = cuegraph("ingest", "docs", "--no-embed")

    assert run.status == 1
    assert "2 added" in run.out
    assert "broken.pdf" in run.out


def test_connected_finds_the_stores_only_domain(cuegraph):
    genes = cuegraph("connected", "cf", "--relation", "CAUSED_BY", "--demo", "--json").json
    back = cuegraph("connected", "cftr", "--relation", "CAUSED_BY", "--reverse")
    unknown = cuegraph("connected", "gout", "--relation", "CAUSED_BY")

    assert genes == [{"key": "Gene:cftr", "label": "CFTR", "type": "Gene"}]
    assert back.out == "cystic fibrosis\tCondition\n"
    assert "no concept 'gout'" in unknown.err


def test_among_several_domains_one_must_be_chosen(cuegraph):
    cuegraph("ingest", "docs/fuel.md", "--no-embed", "--domain", "a")
    cuegraph("ingest", "docs/mooring.md", "--no-embed", "--domain", "b")

    assert cuegraph("search", "diesel").err == "error: Choose a domain with --domain: a, b.\n"
    assert cuegraph("search", "diesel", "--domain", "a", "--json").json
    assert not cuegraph("search", "diesel", "--domain", "b", "--json").json


def test_forget_erases_a_thread(cuegraph, model):
    model.add(TIDE)
    cuegraph("ask", "Tide in Dover?", *HARBOUR, "--thread", "t")

    assert [cuegraph("forget", "--thread", "t").status for _ in range(2)] == [0, 1]


def test_tools_and_graph_write_nothing(cuegraph, folder):
    assert "tide(port)  [harbour]\n    When the tide is high." in cuegraph("tools", *HARBOUR).out
    assert cuegraph("tools", *HARBOUR, "--json").json[0]["parameters"]["required"] == ["port"]
    assert "tide --> plan" in cuegraph("graph", *HARBOUR).out
    assert "extract --> post_process" in cuegraph("graph", "--ingestion").out
    assert not (folder / ".cuegraph").exists()


def test_eval_can_fail_a_job(cuegraph, model, folder):
    expected = {"calls": [{"tool": "tide", "arguments": {"port": "Dover"}}]}
    cases = [{"message": f"{word} tide in Dover?", **expected} for word in ("High", "Low")]
    (folder / "cases.json").write_text(json.dumps(cases))
    model.add(TIDE, [], TIDE, [])

    strict = cuegraph("eval", "cases.json", *HARBOUR)
    lenient = cuegraph("eval", "cases.json", *HARBOUR, "--min-right", "0.5", "--json")

    assert (strict.status, lenient.status) == (1, 0)
    assert "Low tide in Dover?" in strict.out
    assert lenient.json


def test_the_data_folder_is_a_flag_or_a_setting(cuegraph, folder):
    (folder / "cuegraph.yaml").write_text("data: set")

    cuegraph("ingest", "docs", "--no-embed")
    cuegraph("ingest", "docs", "--no-embed", "--data", "given")

    assert {path.parent.name for path in folder.glob("*/knowledge.db")} == {"set", "given"}


def test_the_default_model_is_announced_and_not_loaded_needlessly(cuegraph, monkeypatch):
    monkeypatch.setattr("cuegraph.ai.local.serve", lambda name: pytest.fail("it was loaded"))

    assert "No model is configured" in cuegraph("ask", "Hello?").err
    assert cuegraph("ask", "Hello?", "--model", "local").err == ""


@pytest.mark.parametrize(
    ("arguments", "status", "culprit"),
    [
        (["--demo"], 2, "COMMAND"),
        (["aks"], 2, "aks"),
        (["ask", "hi", "--colour"], 2, "--colour"),
        (["ask", "hi", "--thread", ""], 2, "--thread"),
        (["serve", "--port", "99999"], 2, "99999"),
        (["search", "x", "--limit", "many"], 2, "many"),
        (["eval", "cases.yaml", "--min-right", "90"], 2, "90"),
        (["forget"], 2, "PATH"),
        (["chat", "--timezone", "Moon"], 1, "'Moon' is no time zone"),
        (["case", "nowhere"], 1, "nowhere"),
        (["ingest", "nowhere"], 1, "nowhere"),
        (["ingest", "docs", "--no-embed", "--data", "harbour.py"], 1, "harbour.py"),
        (["ask", "hi", "--model", "x", "--data", "harbour.py"], 1, "harbour.py"),
        (["chat", "--docs", "nowhere"], 1, "nowhere"),
        (["search", "x", "--data", "nowhere"], 1, "nowhere"),
        (["forget", "nowhere", "--demo"], 1, "nowhere"),
        (["eval", "nowhere.yaml"], 1, "nowhere.yaml"),
        (["tools", "--app", "harbour"], 1, "harbour:plugin or harbour:assistant"),
        (["tools", "--app", "json"], 1, "no plugins"),
        (["tools", "--app", ":plugin"], 1, "--app"),
        (["tools", "--app", "harbour:plugn"], 1, "harbour:plugin"),
        (["tools", "--app", "nowhere:plugin"], 1, "nowhere"),
        (["tools", "--app", "harbour:nothing"], 1, "nothing"),
        (["tools", "--app", "harbour:number"], 1, "int"),
        (["tools", "--app", "harbour:assistant", "--data", "x"], 1, "--data"),
        (["tools", "--demo", "--domain", "retail"], 1, "genetics"),
        (["ask", "hi", *HARBOUR, "--model", "gpt-6-luna"], 1, "OPENAI_API_KEY"),
        (["ask", "hi", *HARBOUR, "--model", "local:nowhere.gguf"], 1, "nowhere.gguf"),
        (["ask", "hi" * 500_000, "--model", "x"], 1, "limit"),
    ],
    ids=lambda value: " ".join(value)[:50] if isinstance(value, list) else "",
)
def test_a_mistake_gets_one_line(cuegraph, arguments, status, culprit):
    run = cuegraph(*arguments)

    [line] = run.err.splitlines()
    assert run.status == status
    assert line.startswith("error: ")
    assert culprit in line


def test_a_bad_setting_gets_one_line(cuegraph, folder):
    (folder / "cuegraph.yaml").write_text("modle: local")

    [line] = cuegraph("tools").err.splitlines()

    assert "'modle' in cuegraph.yaml" in line


def test_a_fault_in_the_app_is_located(cuegraph, folder):
    (folder / "harbour.py").write_text("import os\nos.nothing")

    assert cuegraph("tools", *HARBOUR).err.endswith("(harbour.py, line 2).\n")


def test_a_refused_key_gets_one_line_without_the_key(cuegraph, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    model.add(Failure(401, "Incorrect API key provided: sk-very-secret"))

    run = cuegraph("ask", "hi", *HARBOUR, "--json")

    [line] = run.err.splitlines()
    assert (run.status, run.json["status"]) == (1, "failed")
    assert "key" in line
    assert "very-secret" not in run.out + run.err


def test_an_unreachable_endpoint_gets_one_line(cuegraph, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://{address}/v1")
        run = cuegraph("ask", "hi", *HARBOUR)

    [line] = run.err.splitlines()
    assert run.status == 1
    assert address in line


def test_a_tools_traceback_needs_verbose(cuegraph, model):
    model.add([call("sink")], [call("sink")])

    [line] = cuegraph("ask", "Sink", *HARBOUR).err.splitlines()

    assert "KeyError('hull')" in line
    assert "Traceback" in cuegraph("ask", "Sink", *HARBOUR, "--verbose").err
