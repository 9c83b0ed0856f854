"""Idempotency keys, messages from a client that is behind, and catching up across processes."""

import asyncio
import threading
from contextlib import suppress

import pytest

from cuegraph import Context, InvalidInputError, Plugin, Result
from cuegraph.testing import ScriptedModel, agree, call
from cuegraph.threads import turns
from support.serving import make_desk
from support.shop import converse

REFUND = call("refund", number=7, method="card")


@pytest.fixture
async def desks(storage):
    """Two replicas."""
    one, other = make_desk(**storage), make_desk(**storage)
    async with one.assistant, other.assistant:
        yield one, other


@pytest.mark.parametrize("thread", [None, "t"])
async def test_a_key_is_one_turn_on_any_replica(desks, thread):
    def send(desk, message="Add a note", **more):
        return desk.assistant.ask(message, thread=thread, **{"idempotency_key": "1", **more})

    replies = await asyncio.gather(*(send(desk) for desk in desks * 2))
    await desks[0].assistant.ask("What is aspirin?", thread=replies[0].thread)
    replies.append(await send(desks[1]))

    assert all(reply == replies[0] for reply in replies)
    assert (desks[0].runs + desks[1].runs).count(("note",)) == 1
    assert len(await desks[0].assistant.history(replies[0].thread)) == 2
    with pytest.raises(InvalidInputError, match="another message"):
        await send(desks[0], "Explain")
    assert (await send(desks[0], "Explain", idempotency_key="2")).status == "answered"


async def test_a_key_counts_for_one_user_and_one_thread(desks):
    for where in [{"user": "a"}, {"user": "b"}, {"user": "a", "thread": "t"}, {"thread": "u"}]:
        await desks[0].assistant.ask("Add a note", idempotency_key="1", **where)
    assert len(desks[0].runs) == 4


async def test_a_caller_who_timed_out_tries_again_and_writes_once(make_assistant, storage):
    bank, began, runs = Plugin("bank"), asyncio.Event(), []

    @bank.tool(writes=True, confirm=False)
    async def pay(ctx: Context):
        """The user wants to pay."""
        runs.append("pay")
        began.set()
        while not ctx.cancelled:
            await asyncio.sleep(0.01)
        return Result.answer("Paid.")

    assistant = make_assistant(bank, ScriptedModel(call(pay), "Hello.", call(pay)), **storage)
    first = asyncio.create_task(assistant.ask("Pay", thread="t", idempotency_key="1"))
    await began.wait()
    first.cancel()
    await asyncio.wait([first])
    assert "Paid." in (await assistant.ask("Hello", thread="t")).text

    assert (await assistant.ask("Pay", thread="t", idempotency_key="1")).text == "Paid."
    assert runs == ["pay"]


async def test_a_message_answers_no_question_that_its_writer_has_not_seen(desks):
    assistant = desks[0].assistant
    await converse(assistant, "Dose", "30")
    assert (await assistant.ask("31", thread="t", seen=1)).text == "What is the weight in kg?"
    assert (await assistant.ask("What is aspirin?", thread="t", seen=1)).text == (
        "aspirin is a painkiller.\n\nWhat is the weight in kg?"
    )
    await assistant.ask("70", thread="t", seen=4)
    await assistant.ask("no", thread="t")
    assert desks[0].runs == [("drug", "aspirin"), ("dose", 30, 70, False)]


@pytest.mark.parametrize("reading", [agree(), REFUND], ids=["as a yes", "as the request"])
async def test_an_ok_to_a_confirmation_that_was_not_seen_shows_it(reading):
    desk = make_desk(model=ScriptedModel(REFUND, reading))
    async with desk.assistant as assistant:
        asked = await assistant.ask("Refund 7 by card", thread="t")
        assert (await assistant.ask("ok", thread="t", seen=0)).text.endswith(asked.text)
        assert desk.refunds == []

        assert (await assistant.ask("yes", thread="t", seen=2)).question is None
        assert desk.refunds == [(7, "card")]


async def test_a_replica_sees_what_another_is_running(desks):
    one, other = desks
    await converse(one.assistant, "Explain", "What is aspirin?")
    turn = asyncio.create_task(one.assistant.ask("Wait", thread="t", idempotency_key="1"))
    await one.waiting.wait()

    during = await other.assistant.catch_up("t", after=1)
    one.release.set()
    await turn
    after = await other.assistant.catch_up("t", after=2)

    assert [turn.message for turn in during.turns] == ["What is aspirin?"]
    assert [(it.message, it.idempotency_key) for it in during.running] == [("Wait", "1")]
    assert (after.count, after.running, after.turns[0].idempotency_key) == (3, [], "1")


@pytest.mark.parametrize("listens", [False, True])
async def test_a_stop_says_whether_a_sync_tool_goes_on(make_assistant, listens):
    mill, began, done = Plugin("mill"), threading.Event(), threading.Event()

    @mill.tool
    def grind(ctx: Context):
        """The user wants beans ground."""
        began.set()
        while not (done.wait(0.01) or (listens and ctx.cancelled)):
            pass

    assistant = make_assistant(mill, ScriptedModel(call(grind)))
    turn = asyncio.create_task(assistant.ask("Grind", thread="t"))
    await asyncio.to_thread(began.wait)
    await assistant.cancel("t")
    done.set()

    reply = await turn
    assert ("still running" in reply.text) is not listens
    assert reply.steps[0].outcome == ("cancelled" if listens else "unknown")


async def test_a_stop_says_that_an_async_tool_has_ignored_it(make_assistant, monkeypatch):
    monkeypatch.setattr(turns, "GRACE_SECONDS", 0.01)
    mill, began, done = Plugin("mill"), asyncio.Event(), asyncio.Event()

    @mill.tool
    async def grind():
        """The user wants beans ground."""
        began.set()
        while not done.is_set():
            with suppress(asyncio.CancelledError):
                await done.wait()

    assistant = make_assistant(mill, ScriptedModel(call(grind)))
    turn = asyncio.create_task(assistant.ask("Grind", thread="t"))
    await began.wait()
    await assistant.cancel("t")
    done.set()
    assert "still running" in (await turn).text
