"""Conversations stored in format 1 open whole. `write_format_1.py` made the dumps."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import psycopg
import pytest
import time_machine
from stored.desk import HALF_AN_EMOJI, SERIAL, Log, as_json, chat, desk

from cuegraph import ThreadAccessError
from cuegraph.testing import ScriptedModel, call
from support.openai_server import OpenAiServer

HERE = Path(__file__).parent


@pytest.fixture
def seen(storage):
    """Loads the dump into `storage`. Returns the histories and transcripts that its users saw."""
    name = "postgres" if "database" in storage else "sqlite"
    dump = (HERE / f"format_1.{name}.sql").read_text()
    if name == "postgres":
        with psycopg.connect(storage["database"]) as connection:
            connection.execute(dump)
    else:
        storage["data"].mkdir()
        with closing(sqlite3.connect(storage["data"] / "threads.db")) as connection:
            connection.executescript(dump)
    return json.loads((HERE / f"format_1.{name}.json").read_text())


@pytest.fixture(autouse=True)
def clock(seen):
    """Starts a minute after the dump was made, so that its confirmations have not expired."""
    times = [turn["at"] for turns in seen["histories"].values() for turn in turns]
    with time_machine.travel(datetime.fromisoformat(max(times)) + timedelta(minutes=1)) as clock:
        yield clock


@pytest.fixture
def log():
    return Log()


@pytest.fixture
def assistant(make_assistant, storage, seen, log):
    """Its model has no replies, so any model call fails the test."""
    return make_assistant([desk], ScriptedModel(), services=log, **storage)


async def test_every_history_is_whole(assistant, seen):
    for thread, turns in seen["histories"].items():
        history = await assistant.history(thread, user={"finished": "customer-7"}.get(thread))
        assert [as_json(turn) for turn in history] == turns

    finished = await assistant.history("finished", user="customer-7")
    assert (len(finished), finished[0].reply.sources[0].source) == (5, "returns.md")
    assert (await assistant.history("odd-values"))[-1].reply.text.endswith(HALF_AN_EMOJI)


async def test_a_thread_keeps_its_owner(assistant):
    for user in (None, "customer-8"):
        with pytest.raises(ThreadAccessError):
            await assistant.history("finished", user=user)


async def test_a_finished_thread_goes_on_with_its_past(make_assistant, storage, seen, log):
    model = ScriptedModel([call("hours")])
    assistant = make_assistant([desk], model, services=log, **storage)
    reply = await assistant.ask("When are you open?", thread="finished", user="customer-7")
    assert (reply.text, log.ran) == ("We are open from 9 to 5.", [("hours",)])
    assert "Refunded 10.42 by card." in model.requests[0].text


@pytest.mark.parametrize(
    ("thread", "replies", "end", "refunds"),
    [
        ("field", ["card", "yes"], "Refunded 10.42 by card.", [(1042, "card")]),
        ("confirmation", ["yes"], "Refunded 10.42 by voucher.", [(1042, "voucher")]),
        ("result-ask", ["Debrecen"], "Order 1042 waits in Debrecen.", []),
        ("subtask", ["2000"], "Orders 1042 and 2000 come to 30.42.", []),
        ("stacked", ["Szeged", "card", "yes"], "Refunded 10.42 by card.", [(1042, "card")]),
        ("long-number", ["3"], f"Device {SERIAL} can be covered for 3 years.", []),
    ],
)
async def test_an_open_question_resumes(assistant, seen, log, thread, replies, end, refunds):
    stored = seen["histories"][thread]
    question = stored[-1]["question"][0]
    for text in replies:
        reply = await assistant.ask(text, thread=thread, reply_to=question)
        question = reply.question and reply.question.id

    assert (reply.status, reply.text, log.runs_of("refund")) == ("answered", end, refunds)
    history = [as_json(turn) for turn in await assistant.history(thread)]
    assert history[: len(stored)] == stored
    assert [turn["message"] for turn in history[len(stored) :]] == replies


async def test_finished_tools_do_not_run_again(assistant, log):
    await assistant.ask("2000", thread="subtask")
    await assistant.ask("card", thread="field")
    assert log.ran == [("order", 2000)]


async def test_a_side_request_ends_before_the_one_below_it_asks_again(assistant):
    reply = await assistant.ask("Szeged", thread="stacked")
    assert reply.text.startswith("Order 2000 waits in Szeged.")
    assert reply.question.field == "method"


async def test_a_write_that_was_cut_short_is_not_run_again(assistant, log):
    reply = await assistant.ask("yes", thread="killed-in-write")
    assert (reply.status, reply.question, log.runs_of("refund")) == ("failed", None, [])
    assert "refund" in reply.text.lower()


async def test_a_write_that_had_returned_is_told_and_not_run_again(assistant, log):
    reply = await assistant.ask("5", thread="killed-after-write")
    assert (reply.status, log.ran) == ("answered", [("hours",)])
    assert reply.text.count("Saved your 5 stars.") == 1


async def test_so_is_one_on_a_thread_with_no_stored_turn(make_assistant, storage, seen, log):
    model = ScriptedModel([call("rate", stars=4), call("hours")])
    assistant = make_assistant([desk], model, services=log, **storage)
    reply = await assistant.ask("4 stars. When are you open?", thread="killed-in-first-turn")
    assert (reply.status, log.ran) == ("answered", [("hours",)])
    assert reply.text.count("Saved your 4 stars.") == 1


async def test_a_chat_resumes_at_its_confirmation_and_writes_once(assistant, seen, log):
    for _ in range(2):
        reply = await chat(assistant, list(seen["transcripts"]["confirmation"]), "yes")
        assert "Refunded 30.01 by card." in reply.text
    assert log.runs_of("refund") == [(3001, "card")]


async def test_a_chat_that_resends_its_yes_gets_the_recorded_outcome(assistant, seen, log):
    reply = await chat(assistant, seen["transcripts"]["written"][:-2], "yes")
    assert "Refunded 30.02 by card." in reply.text
    assert log.runs_of("refund") == []


async def test_a_chat_that_edits_an_earlier_reply_is_told_of_its_write(assistant, seen, log):
    reply = await chat(assistant, seen["transcripts"]["written"][:2], "voucher")
    assert "Refunded 30.02 by card." in reply.text
    assert log.runs_of("refund") == []


async def test_an_old_confirmation_is_asked_again_before_its_write(assistant, seen, log, clock):
    clock.shift(timedelta(hours=1))
    reply = await assistant.ask("yes", thread="confirmation")
    asked = seen["histories"]["confirmation"][-1]["text"]
    assert reply.text == f"That was a while ago, so let me ask again. {asked}"
    assert log.runs_of("refund") == []
    await assistant.ask("yes", thread="confirmation")
    assert log.runs_of("refund") == [(1042, "voucher")]


async def test_a_thread_with_odd_values_goes_on_with_a_real_client(make_assistant, storage, log):
    with OpenAiServer(call("hours")) as server:
        assistant = make_assistant([desk], server.options(), services=log, **storage)
        reply = await assistant.ask("When are you open?", thread="odd-values")
    assert reply.text == "We are open from 9 to 5."
    assert str(SERIAL) in server.requests[0].text
    assert "It is fine" in server.requests[0].text
    assert len(await assistant.history("odd-values")) == 4


async def test_the_threads_are_listed_newest_first(assistant, seen):
    listed = [it for it in await assistant.threads(everyone=True) if it.id in seen["histories"]]
    expected = [
        (thread, turns[0]["message"], turns[-1]["status"], datetime.fromisoformat(turns[-1]["at"]))
        for thread, turns in reversed(seen["histories"].items())
        if turns
    ]
    assert [(it.id, it.title, it.status, it.at) for it in listed] == expected
    assert [it.id for it in await assistant.threads(user="customer-7")] == ["finished"]
