"""A cancelled turn leaves the thread as it found it, apart from writes."""

import asyncio
from contextlib import aclosing

import pytest
from graph.bank import Gate, make_bank, payments
from graph.ways import config
from langgraph.types import Command

from cuegraph import Context, Plugin, Result
from cuegraph.testing import call
from support.shop import make_shop

bare = pytest.mark.parametrize("way", ["root-data", "node-data"], indirect=True)


async def test_the_question_is_still_open_after_a_side_request_is_stopped(start):
    (shop, runs), gate = make_shop(), Gate()

    @shop.tool
    async def stock():
        """What is in stock."""
        await gate()

    chat = await start(shop, call("refund", number=1042), call(stock))
    await chat.say("Refund 1042")
    await gate.cancel(chat.say("What is in stock?"))

    assert (await chat.send("card")).question.field is None
    assert (await chat.say("yes")).text == "Refunded 10.42 by card."
    assert runs.count(("refund", 1042, "card")) == 1


async def test_a_stopped_turn_leaves_no_state_and_no_work_behind(start):
    desk, gate = Plugin("desk"), Gate()

    @desk.tool(priority=1)
    async def count(ctx: Context):
        """Count a visit."""
        ctx.state["visits"] = ctx.state.get("visits", 0) + 1
        return Result.answer(f"Visit {ctx.state['visits']}.")

    @desk.tool(priority=2)
    async def slow():
        """Take long."""
        await gate()
        return Result.answer("At last.")

    chat = await start(desk, call(count), [call(count), call(slow)], call(count))
    await chat.say("Count")
    await gate.cancel(chat.say("Count, slowly"))

    assert (await chat.send("Count")).text == "Visit 2."


async def in_mid_payment(start, folder, *script):
    """The chat, and its turn, whose write goes on until it sees `ctx.cancelled`."""
    began = asyncio.Event()

    async def until_cancelled(ctx):
        began.set()
        async with asyncio.timeout(10):
            while not ctx.cancelled:
                await asyncio.sleep(0.005)

    chat = await start(make_bank(folder, until_cancelled), call("pay", amount=5), *script)
    await chat.say("Pay 5")
    turn = asyncio.ensure_future(chat.say("yes"))
    await began.wait()
    return chat, turn


@pytest.mark.parametrize("message", ["yes", "no"])
async def test_a_write_runs_to_its_end_and_the_next_turn_tells_of_it(start, tmp_path, message):
    chat, turn = await in_mid_payment(start, tmp_path)
    turn.cancel()
    await asyncio.wait([turn])

    assert (await chat.send(message)).text == "Paid 5."
    assert payments(tmp_path) == [5]


async def test_a_stopped_turn_keeps_what_its_write_put_in_the_state(start, tmp_path):
    chat, turn = await in_mid_payment(start, tmp_path, call("last_payment"))
    turn.cancel()
    await asyncio.wait([turn])

    assert (await chat.send("What did I pay?")).text == "You last paid 5.\n\nPaid 5."


@pytest.mark.parametrize("way", ["assistant-data", "assistant-database"], indirect=True)
async def test_stop_waits_for_a_write_and_tells_its_outcome(start, tmp_path):
    chat, turn = await in_mid_payment(start, tmp_path)

    assert await chat.assistant.cancel("t")

    reply = await turn
    assert (reply.status, reply.text, reply.question) == ("cancelled", "Paid 5.\n\nStopped.", None)


@bare
async def test_a_client_that_leaves_the_stream_does_not_interrupt_a_write(start, tmp_path):
    async def slowly(ctx):
        ctx.progress("Paying")
        await asyncio.sleep(0.1)

    chat = await start(make_bank(tmp_path, slowly), call("pay", amount=5), "Hello.")
    await chat.say("Pay 5")
    run = chat.graph.astream(Command(resume="yes"), config(), stream_mode="custom", subgraphs=True)
    async with aclosing(run):
        async for _, event in run:
            if event["type"] == "tool_progress":
                break

    assert "Paid 5." in (await chat.send("Hi")).text
    assert payments(tmp_path) == [5]


@bare
async def test_a_resumed_tool_sees_the_user_of_its_own_run(start):
    desk, gate = Plugin("desk"), Gate()

    @desk.tool
    async def whoami(ctx: Context):
        """Who the user is."""
        await gate()
        return Result.answer(f"You are {ctx.user}.")

    chat = await start(desk, call(whoami), call(whoami))
    await gate.cancel(chat.send("Who am I?", user="first"))

    assert (await chat.run(None, user="second")).text == "You are second."


@bare
async def test_a_streamed_list_is_in_the_reply_after_a_restart(start):
    desk, gate = Plugin("desk"), Gate()

    @desk.tool(priority=1)
    async def listing(ctx: Context):
        """List the branches."""
        ctx.emit("North, South")
        return Result.answered()

    @desk.tool(priority=2)
    async def slow():
        """Take long."""
        await gate()

    await gate.cancel((await start(desk, [call(listing), call(slow)])).send("List them, slowly"))
    restarted = await start(desk)

    state = await restarted.graph.ainvoke(None, config())

    assert state["messages"][-1].text == "North, South"
