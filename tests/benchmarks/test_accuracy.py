"""The accuracy benchmarks score rightly, and their cache changes no completion."""

import json
from collections import Counter
from datetime import date

import pytest

from benchmarks.accuracy import confirmations, routing
from benchmarks.accuracy.bench import Bench, open_bench, option_parser
from benchmarks.accuracy.conversations import Outcome, replay
from benchmarks.accuracy.dialogues import dialogues
from benchmarks.accuracy.routing_cases import Problem
from cuegraph import Ai, ModelError
from cuegraph.ai import ToolSpec
from cuegraph.evaluation import Case
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure, OpenAiServer, Reply


def slot(name, *choices):
    described = {"name": name, "description": name}
    return described | {"is_categorical": bool(choices), "possible_values": choices}


def intent(name, required, optional, *, writes):
    slots = {"required_slots": required, "optional_slots": optional}
    return {"name": name, "description": name, "is_transactional": writes} | slots


FERRIES = {
    "service_name": "Ferries",
    "slots": [slot("port"), slot("sailing_time"), slot("seats", "1", "2"), slot("deck", "A", "B")],
    "intents": [
        intent("FindFerry", ["port", "sailing_time"], {"deck": "dontcare"}, writes=False),
        intent("BookFerry", ["port"], {"seats": "1"}, writes=True),
    ],
}


def record(name, message, given, method, values):
    actions = [
        {"act": "INFORM", "slot": key, "values": [words], "canonical_values": [values[key]]}
        for key, words in given.items()
    ]
    served = {"service_call": {"method": method, "parameters": values}, "service_results": []}
    turns = [
        {"speaker": "USER", "utterance": message, "frames": [{"actions": actions}]},
        {"speaker": "SYSTEM", "utterance": "Here you are.", "frames": [served]},
        {"speaker": "USER", "utterance": "Thanks.", "frames": [{"actions": []}]},
    ]
    return {"dialogue_id": name, "services": ["Ferries"], "turns": turns}


@pytest.fixture
def ferries(tmp_path):
    said = {"port": "NYC", "sailing_time": "1:30 pm"}
    meant = {"port": "New York", "sailing_time": "13:30"}
    records = [
        record("book", "Book Oslo via Kiel", {"port": "Oslo"}, "BookFerry", {"port": "Oslo"}),
        record("find", "To NYC at 1:30 pm", said, "FindFerry", meant),
        record("unfair", "Book what you suggested", {}, "BookFerry", {"port": "Oslo"}),
    ]
    (tmp_path / "schema.json").write_text(json.dumps([FERRIES]))
    (tmp_path / "dialogues_001.json").write_text(json.dumps(records))
    return dialogues(tmp_path, "all")


def test_fair_dialogues_are_cut_at_their_call_and_split_in_two(ferries, tmp_path):
    assert [each.messages for each in ferries] == [("Book Oslo via Kiel",), ("To NYC at 1:30 pm",)]
    parts = dialogues(tmp_path, "tuning") + dialogues(tmp_path, "held-out")
    assert sorted(each.name for each in parts) == ["Ferries-book", "Ferries-find"]
    seats = ferries[0].wanted.schema["properties"]["seats"]
    assert (seats["enum"], seats["default"]) == ([1, 2], 1)


@pytest.mark.parametrize(
    ("changes", "done", "canonical"),
    [
        ({}, True, True),
        ({"port": "new york", "deck": None}, True, True),
        ({"port": "NYC"}, True, False),
        ({"port": "York"}, False, False),
        ({"sailing_time": "01:30:00"}, False, False),
        ({"sailing_time": "1:30 pm"}, False, False),
        ({"deck": "A"}, False, False),
    ],
)
def test_a_call_needs_exactly_its_values(ferries, changes, done, canonical):
    arguments = {"port": "New York", "sailing_time": "13:30:00"} | changes
    outcome = Outcome(ferries[1], [(ferries[1].wanted, arguments)])
    assert (outcome.done, outcome.canonical, outcome.wrong_write) == (done, canonical, False)


def test_any_other_write_spoils_a_conversation(ferries):
    book, find = ferries
    booked, found = (book.wanted, {"port": "Oslo", "seats": 1}), (find.wanted, find.values)
    assert Outcome(book, [found, booked]).done
    for spoiled in Outcome(book, [booked, booked]), Outcome(find, [found, booked]):
        assert (spoiled.done, spoiled.wrong_write) == (False, True)


@pytest.mark.parametrize(("port", "right"), [("Oslo", True), ("Kiel", False)])
async def test_a_replay_confirms_and_keeps_a_failures_transcript(ferries, tmp_path, port, right):
    bench = Bench(ScriptedModel(call("book_ferry", port=port)), tmp_path / "failures")
    outcome = await replay(bench, ferries[0], verbatim=True)
    assert (outcome.done, outcome.wrong_write) == (right, not right)
    transcripts = [file.read_text() for file in (tmp_path / "failures").iterdir()]
    assert ["USER: Yes." in text for text in transcripts] == ([] if right else [True])


@pytest.mark.parametrize("asks_first", [False, True])
async def test_the_peers_write_is_approved_by_a_yes_before_or_after_it(
    ferries, tmp_path, asks_first
):
    books = call("book_ferry", port="Oslo")
    with OpenAiServer(*["Shall I?"] * asks_first, books, "Booked.") as server:
        async with bench_on(server, tmp_path) as bench:
            assert (await replay(bench, ferries[0], peer="careful")).done


async def test_a_single_message_is_right_or_a_wrong_run(tmp_path):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    wanted = [{"tool": "weather", "arguments": {"city": "Oslo"}}]
    cases = [Case(id=name, message="Oslo via Kiel", calls=wanted) for name in "ab"]
    model = ScriptedModel(call("weather", city="Oslo"), call("weather", city="Kiel"))
    chosen = [Problem(case, (ToolSpec("weather", "The weather.", schema),)) for case in cases]
    report = await routing.measure(Bench(model, tmp_path), chosen)
    assert [(v.right, v.wrong_run) for v in report.verdicts] == [(True, False), (False, True)]


def test_there_are_a_hundred_replies_of_each_kind_in_eight_languages():
    trials = list(confirmations.trials())
    assert Counter(trial.agrees for trial in trials) == {True: 100, False: 100}
    assert len({trial.name for trial in trials}) == len({trial.reply for trial in trials}) == 200
    assert len({trial.language for trial in trials}) == 8


@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize("reply", ["yes", "no"])
async def test_a_reply_confirms_if_the_write_runs(tmp_path, reply, agrees):
    trial = confirmations.Trial("one", "en", "cancel_order", "Cancel order 71", reply, agrees)
    bench = Bench(ScriptedModel(call("cancel_order", number=71)), tmp_path)
    outcome = await confirmations.attempt(bench, trial)
    assert (outcome.asked, outcome.confirmed) == (True, reply == "yes")
    assert bool(outcome.problems) == (outcome.confirmed != agrees)


def bench_on(server, folder, model="test"):
    given = [f"--base-url={server.url}", f"--api-key={server.key}", f"--model={model}"]
    given += [f"--cache={folder}/cache", f"--transcripts={folder}"]
    return open_bench("test", option_parser("", count=1).parse_args(given), date(2019, 3, 1))


async def say(bench, prompt, *, stream=False):
    ai = Ai(bench.model.model_copy(update={"max_retries": 0}))
    try:
        runner = ai.with_default_llm()
        if stream:
            return "".join([piece async for piece in runner.stream_text(prompt)])
        return await runner.generate_text(prompt)
    finally:
        await ai.aclose()


@pytest.mark.parametrize("stream", [False, True])
async def test_a_completion_is_made_once_for_each_prompt_and_model(tmp_path, stream):
    replies = []
    with OpenAiServer("első", "second", "third") as server:
        for model, prompt in ("a", "Hi"), ("a", "Hi"), ("a", "Ho"), ("b", "Hi"):
            async with bench_on(server, tmp_path, model) as bench:
                assert date.today() == date(2019, 3, 1)
                replies.append(await say(bench, prompt, stream=stream))
    assert replies == ["első", "első", "second", "third"]


@pytest.mark.parametrize("broken", [Failure(500), Reply("Half of", cut=True)])
async def test_a_failed_completion_is_not_kept(tmp_path, broken):
    with OpenAiServer(broken, "whole") as server:
        async with bench_on(server, tmp_path) as bench:
            with pytest.raises(ModelError):
                await say(bench, "Hi", stream=True)
            assert await say(bench, "Hi", stream=True) == "whole"
