"""The one graph: its shape, its questions and its state, however it is run."""

import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from graph.bank import make_bank, to_confirm
from graph.ways import config
from langgraph.checkpoint.memory import InMemorySaver

from cuegraph import Context, Plugin, Result, StorageError, Subtask, build_graph
from cuegraph.testing import ScriptedModel, call
from support.shop import make_shop

bare = pytest.mark.parametrize("way", ["root-data", "node-data"], indirect=True)


async def nodes_by_step(graph, message):
    steps = {}
    async for event in graph.astream({"messages": [message]}, config(), stream_mode="debug"):
        if event["type"] == "task":
            steps.setdefault(event["step"], []).append(event["payload"]["name"])
    return [" ".join(sorted(names)) for names in steps.values()]


async def test_a_priority_group_fans_out_and_a_question_interrupts():
    shop, _ = make_shop()
    model = ScriptedModel([call("refund", number=1042), call("refund", number=1043)])
    graph = build_graph(shop, model=model).builder.compile(checkpointer=InMemorySaver())

    steps = await nodes_by_step(graph, "Refund 1042 and 1043")

    assert steps == ["route", "plan", "priority_10", "order order", "plan", "clarify"]
    [waiting] = (await graph.aget_state(config())).interrupts
    assert (waiting.value["field"], waiting.value["options"]) == ("method", ["card", "voucher"])


@pytest.mark.parametrize(("wanted", "edge"), [(True, "run_subtask"), (False, "skip_subtask")])
async def test_a_conditional_subtask_takes_a_conditional_edge(wanted, edge):
    shop, runs = make_shop()

    @shop.tool
    def advise():
        """Give advice."""
        return Result.answer("Rest.")

    advise.decompose(lambda: Subtask("Look", ["drug"], {"name": "aspirin"}, conditional=True))
    advise.decide(lambda subtask, ctx: wanted)

    steps = await nodes_by_step(build_graph(shop, model=ScriptedModel(call(advise))), "Advice?")

    assert steps[steps.index("decide") + 1] == edge
    assert runs == [("drug", "aspirin")] * wanted


@bare
async def test_plain_input_is_the_reply_to_the_open_question(start):
    shop, _ = make_shop()
    await (await start(shop, call("refund", number=1042))).send("Refund 1042")
    restarted = await start(shop)

    assert (await restarted.send("voucher")).question.field is None
    assert (await restarted.send("yes")).text == "Refunded 10.42 by voucher."


@bare
@pytest.mark.parametrize("reply_by", ["resume", "send"])
async def test_the_messages_end_up_with_all_that_was_said(start, tmp_path, reply_by):
    chat = await start(make_bank(tmp_path), [call("pay", amount=5), call("pay", amount=6)])
    await chat.send("Pay 5 and 6")
    await getattr(chat, reply_by)("yes")
    await getattr(chat, reply_by)("no")

    state = await chat.graph.aget_state(config())

    assert [message.text for message in state.values["messages"]] == [
        "Pay 5 and 6",
        to_confirm(5),
        "yes",
        f"Paid 5.\n\n{to_confirm(6)}",
        "no",
        "All right, I have not run pay.",
    ]


@bare
async def test_a_caller_that_does_not_stream_gets_what_came_before_a_question(start, tmp_path):
    chat = await start(make_bank(tmp_path), [call("pay", amount=5), call("pay", amount=6)])
    await chat.send("Pay 5 and 6")

    state = await chat.graph.ainvoke({"messages": [("user", "yes")]}, config())

    [waiting] = state["__interrupt__"]
    assert f"Paid 5.\n\n{to_confirm(6)}" in [state["messages"][-1].text, *waiting.value.values()]


async def test_turns_that_overlap_share_nothing(start):
    desk, both = Plugin("desk"), asyncio.Barrier(2)

    @desk.tool
    async def whoami(ctx: Context):
        """Who the user is."""
        ctx.state["user"] = ctx.user
        await both.wait()
        ctx.emit(f"{ctx.state['user']} in {ctx.thread}")
        return Result.answered()

    chat = await start(desk, call(whoami), call(whoami))

    replies = await asyncio.gather(*(chat.say("Who?", it, user=it.upper()) for it in "ab"))

    assert [reply.text for reply in replies] == ["A in a", "B in b"]


async def test_a_correction_inside_a_subtask_reaches_its_parent(start):
    shop, _ = make_shop()

    @shop.tool
    def complain(number: int, ctx: Context):
        """The user complains about an order."""
        return Result.answer(f"Complaint on {number}: {ctx.subtasks[0].results[0]}")

    complain.decompose(lambda number: Subtask("Refund it", ["refund"], {"number": number}))
    chat = await start(
        shop, call(complain, number=1042), call("refund", number=1043, method="card")
    )
    await chat.say("Order 1042 was awful")
    await chat.say("Sorry, it was 1043. To my card")

    assert (await chat.say("yes")).text == "Complaint on 1043: Refunded 10.43 by card."


async def test_a_tool_that_no_reply_satisfies_gives_up(start):
    desk = Plugin("desk")

    @desk.tool
    def unlock(pin: int | None = None):
        """Unlock the account."""
        return Result.ask("pin", "What is your PIN?")

    chat = await start(desk, call(unlock), limits={"question_tries": 2})

    replies = [await chat.say(message) for message in ("Unlock it", "1111", "2222")]

    assert [reply.text for reply in replies] == [
        "What is your PIN?",
        "What is your PIN?",
        "I could not complete unlock: none of the answers fitted.",
    ]


async def test_half_an_emoji_in_a_result_spoils_no_answer(start):
    desk = Plugin("desk")

    @desk.tool
    def review():
        """Read the review."""
        return {"text": "Great \ud83d"}

    @desk.tool(writes=True)
    def publish():
        """Publish the review."""
        return Result.answer("Published \ud83d")

    chat = await start(desk, call(review), "It is great.", call(publish))

    assert (await chat.say("Read it")).text == "It is great."
    assert "Great ?" in chat.model.requests[1].text
    await chat.say("Publish it")
    assert (await chat.say("yes")).text == "Published ?"


@pytest.mark.parametrize("way", ["assistant-data"], indirect=True)
@pytest.mark.parametrize("damage", [b"", b"{", b"\x81\xa1a\x01", b"\x01"])
async def test_a_damaged_checkpoint_is_a_storage_error_and_can_be_forgotten(start, way, damage):
    chat = await start(make_shop()[0], call("refund", number=1042), "Hello.")
    await chat.say("Refund 1042")
    with closing(sqlite3.connect(way.folder / "data" / "threads.db")) as database, database:
        database.execute("UPDATE cuegraph_checkpoints SET saved = ?", [damage])

    with pytest.raises(StorageError, match="damaged"):
        await chat.say("card")
    assert await chat.assistant.forget("t")
    assert (await chat.say("Hi")).text == "Hello."


@pytest.mark.parametrize("way", ["assistant-data"], indirect=True)
async def test_sqlite_syncs_each_turn_and_write_to_disk(start, tmp_path, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    chat = await start(make_bank(tmp_path), call("pay", amount=5))
    await chat.say("Pay 5")
    await chat.say("yes")

    modes = []
    for statement in statements:
        if statement.startswith("PRAGMA synchronous"):
            mode = statement.split()[-1]
        elif statement.startswith(("INSERT INTO cuegraph_turns", "INSERT INTO cuegraph_writes")):
            modes.append(mode)
    assert modes == ["FULL"] * 3


FIRST_TURNS = """
import asyncio, sys
from blockbuster import blockbuster_ctx
from langgraph.checkpoint.memory import InMemorySaver
from cuegraph import Plugin, Result, build_graph
from cuegraph.testing import ScriptedModel, call

clinic = Plugin("clinic")

@clinic.tool(writes=True)
async def bmi(kg: float, metres: float):
    "Record the BMI."
    return Result.answer(f"{kg / metres**2:g}")

graph = build_graph(clinic, model=ScriptedModel(call(bmi, kg=80)), data=sys.argv[1])
graph = graph.builder.compile(checkpointer=InMemorySaver())

async def main():
    run = {"configurable": {"thread_id": "t"}}
    context = {"language": "de", "locale": "de_DE", "timezone": "Europe/Berlin"}
    with blockbuster_ctx():
        for text in ("BMI for 80 kg", "2,0", "ja"):
            state = await graph.ainvoke({"messages": [text]}, run, context=context)
    print(state["messages"][-1].text)

asyncio.run(main())
"""


def test_the_first_turns_of_a_process_never_block_the_loop(tmp_path):
    """In a new process, since the libraries that read numbers load their data on first use."""
    command = [sys.executable, "-c", FIRST_TURNS, tmp_path]

    finished = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)

    assert finished.stdout == "20\n", finished.stderr
