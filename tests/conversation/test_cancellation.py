"""Every way to stop a turn, at every depth."""

import asyncio
import threading
import time
from contextlib import aclosing, suppress
from typing import Annotated

import pytest

from cuegraph import Context, Needs, Plugin, Result, Subtask
from cuegraph.testing import ScriptedModel, call
from support.openai_server import HANG, OpenAiServer
from support.shop import converse, make_shop, outcomes


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def deep_plugin(runs):
    """A turn of seven model calls: to route, split, route again, work twice, decide and answer."""
    plugin = Plugin("deep")

    async def think(ctx):
        return await ctx.ai.with_default_llm().generate_text("Think")

    @plugin.tool
    def leaf(ctx: Context):
        runs.append("leaf")
        for _ in range(2):
            with suppress(Exception):  # a careless tool must not get its second call either
                ctx.wait(think(ctx))
        return "leaf"

    @plugin.tool
    async def extra():
        runs.append("extra")

    @plugin.tool
    async def root():
        runs.append("root")
        return "root"

    @root.decompose
    async def split(ctx):
        await think(ctx)
        return [Subtask("Leaf"), Subtask("Extra", [extra], conditional=True)]

    @root.decide
    async def wanted(subtask, ctx):
        return bool(await think(ctx))

    plugin.add(lambda _: Result.answer("Hello."), name="hello", schema={})
    return plugin


DEEP_SCRIPT = [[call("root")], "split", [call("leaf")], "one", "two", "yes", "Answer."]


@pytest.mark.parametrize("depth", range(len(DEEP_SCRIPT)))
async def test_nothing_starts_after_a_cancel_at_any_depth(make_assistant, way, depth):
    runs = []
    with OpenAiServer(*DEEP_SCRIPT[:depth], HANG, [call("hello")]) as server:
        assistant = make_assistant([deep_plugin(runs)], server.options())
        turn = asyncio.create_task(assistant.ask("Go", thread="t"))
        await until(lambda: len(server.requests) > depth)
        before = list(runs)

        assert await assistant.cancel("t")
        assert (await turn).status == "cancelled"
        await until(server.requests[depth].closed.is_set)
        after = await converse(assistant, "Hello")

    assert (after.text, outcomes(after)) == ("Hello.", [("hello", "ok")])
    assert (runs, len(server.requests)) == (before, depth + 2)
    if way == "assistant":
        assert [turn.reply.text for turn in await assistant.history("t")] == ["Stopped.", "Hello."]


@pytest.mark.only("assistant")
@pytest.mark.parametrize("how", ["cancel", "close", "task", "shutdown", "another process"])
async def test_a_cancelled_turn_is_recorded_with_what_had_finished(make_assistant, tmp_path, how):
    shop, _ = make_shop()
    noticed = threading.Event()

    @shop.tool(priority=15)
    def slow(ctx: Context):
        ctx.emit("So far")
        while not ctx.cancelled:
            time.sleep(0.005)
        ctx.emit(" and too late")
        noticed.set()

    model = ScriptedModel([call("refund", number=7, method="card"), call(slow)])
    assistant, other = (make_assistant([shop], model, data=tmp_path) for _ in range(2))

    async def listen():
        async with aclosing(assistant.stream("Refund 7 by card", thread="t")) as events:
            async for event in events:
                if event.type != "text" or event.text != "So far":
                    continue
                match how:
                    case "cancel" | "another process":
                        assert await (assistant if how == "cancel" else other).cancel("t")
                    case "task":
                        asyncio.current_task().cancel()
                    case "shutdown":
                        await assistant.aclose()
                    case "close":
                        return

    await asyncio.wait([listening := asyncio.create_task(listen())])
    assert listening.cancelled() or listening.result() is None
    await until(noticed.is_set)
    [turn] = await other.history("t")
    assert (turn.reply.status, turn.reply.text) == ("cancelled", "So far\n\nStopped.")
    assert outcomes(turn.reply) == [("order", "ok"), ("slow", "cancelled")]


@pytest.mark.racing
async def test_a_tool_that_swallows_the_cancel_gets_nothing_more_started(make_assistant):
    shop, runs = make_shop()

    @shop.tool(priority=0)
    async def stubborn():
        with suppress(asyncio.CancelledError):
            await assistant.cancel("t")
        return "carried on"

    assistant = make_assistant([shop], ScriptedModel([call(stubborn), call("order", number=1)]))
    assert ((await converse(assistant, "Order 1")).status, runs) == ("cancelled", [])


async def test_cancel_leaves_an_idle_thread_and_its_question_alone(make_assistant):
    model = ScriptedModel(call("drug"), call("drug", name="Zinc"))
    assistant = make_assistant([make_shop()[0]], model)
    await converse(assistant, "A drug")
    assert not await assistant.cancel("t")
    assert not await assistant.cancel("unknown")
    assert (await converse(assistant, "Zinc")).text == "Zinc is a painkiller."


@pytest.mark.only("assistant")
async def test_a_message_withdrawn_from_the_queue_holds_up_no_other(make_assistant):
    plugin, release = Plugin("gate"), asyncio.Event()

    @plugin.tool
    async def gate(ctx: Context):
        await release.wait()
        return Result.answer(ctx.message)

    model = ScriptedModel([call(gate)], [call(gate)])
    assistant = make_assistant([plugin], model)
    turns = [asyncio.create_task(assistant.ask(text, thread="t")) for text in "abc"]
    await until(lambda: model.requests)
    turns[1].cancel()
    release.set()
    await asyncio.wait(turns)
    assert [turn.reply.text for turn in await assistant.history("t")] == ["a", "c"]


@pytest.mark.racing  # a host takes a reply after a stopped one at `route`
async def test_a_cancelled_reply_leaves_the_question_open(make_assistant):
    shop, runs = make_shop()
    with OpenAiServer(call("dose"), HANG) as server:
        assistant = make_assistant([shop], server.options())
        turn = asyncio.create_task(converse(assistant, "A dose", "30", "hard to say"))
        await server.received(2)
        assert await assistant.cancel("t")
        assert (await turn).status == "cancelled"
        await converse(assistant, "70", "no")
    assert runs == [("dose", 30, 70, False)]


@pytest.mark.racing  # a host takes a reply after a stopped one at `route`
async def test_a_no_after_a_stopped_yes_writes_nothing(make_assistant):
    plugin, runs = Plugin("bank"), []

    @plugin.tool
    async def balance():
        runs.append("balance")
        if len(runs) == 2:  # as it runs again at the yes
            await asyncio.sleep(60)
        return 100

    @plugin.tool(writes=True)
    async def pay(balance: Annotated[int, Needs(balance)]):
        runs.append("pay")

    assistant = make_assistant([plugin], ScriptedModel(call(pay)))
    turn = asyncio.create_task(converse(assistant, "Pay", "yes"))
    await until(lambda: len(runs) == 2)
    assert await assistant.cancel("t")
    assert (await turn).status == "cancelled"
    assert (await converse(assistant, "no")).text == "All right, I have not run pay."
    assert "pay" not in runs
