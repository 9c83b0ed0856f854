"""A write runs once, whatever crashes, races or is resent."""

import asyncio

import pytest
from graph.bank import (
    Gate,
    in_two_processes,
    killed_while_paying,
    make_bank,
    payments,
    to_confirm,
    unknown,
)
from graph.ways import GraphChat, config, host_of
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from cuegraph import ConfigurationError, Context, ModelError, Plugin, Result, Subtask, build_graph
from cuegraph.testing import ScriptedModel, call

PAY_5, PAY_6 = call("pay", amount=5), call("pay", amount=6)


def on(*ways):
    return pytest.mark.parametrize("way", ways, indirect=True)


bare = on("root-data", "node-data")
with_every_record = on(
    "root-data", "root-database", "root-store", "node-data", "node-database", "node-store"
)


@with_every_record
async def test_after_a_crash_in_a_write_its_outcome_is_unknown(way, start, tmp_path):
    chat = await start(make_bank(tmp_path), PAY_5, call("last_payment"))
    await chat.say("Pay 5")
    await killed_while_paying(way, "resume", "yes")

    reply = await chat.resume("yes")

    assert (reply.status, reply.text, payments(tmp_path)) == ("failed", unknown(5), [5])
    assert (await chat.say("What did I pay?")).text == "You last paid nothing."


@pytest.mark.parametrize("message", ["yes", "no"])
async def test_a_plain_reply_after_a_crash_hears_of_the_write(way, start, tmp_path, message):
    chat = await start(make_bank(tmp_path), PAY_5)
    await chat.say("Pay 5")
    await killed_while_paying(way, "say", "yes")

    assert (await chat.send(message)).text == unknown(5)
    assert payments(tmp_path) == [5]


async def test_an_unconfirmed_write_is_not_repeated_by_its_resent_message(way, start, tmp_path):
    chat = await start(make_bank(tmp_path, confirm=False), PAY_5)
    await killed_while_paying(way, "send", "Pay 5", script=[PAY_5], options={"confirm": False})

    assert (await chat.send("Pay 5")).text == unknown(5)
    assert payments(tmp_path) == [5]


@with_every_record
async def test_two_resumes_at_once_pay_once(start, tmp_path):
    chat = await start(make_bank(tmp_path, lambda _: asyncio.sleep(0.05)), PAY_5)
    await chat.say("Pay 5")

    replies = await asyncio.gather(chat.resume("yes"), chat.resume("yes"))

    assert payments(tmp_path) == [5]
    assert {"Paid 5."} <= {reply.text for reply in replies} <= {"Paid 5.", unknown(5)}


@on("root-data", "root-store", "node-database", "node-store")
async def test_two_resumes_in_two_processes_pay_once(way, start, tmp_path):
    await (await start(make_bank(tmp_path), PAY_5)).say("Pay 5")

    texts = await in_two_processes(way, "resume", "yes")

    assert payments(tmp_path) == [5]
    assert {"Paid 5."} <= set(texts) <= {"Paid 5.", unknown(5), ""}


@on("root-data", "root-store")
@pytest.mark.parametrize("message", ["yes", "no"])
async def test_a_replay_from_an_earlier_checkpoint_finds_the_write_done(start, tmp_path, message):
    chat = await start(make_bank(tmp_path), PAY_5)
    await chat.say("Pay 5")
    asked = (await chat.graph.aget_state(config())).config
    await chat.say("yes")

    state = await chat.graph.ainvoke({"messages": [("user", message)]}, asked)

    assert payments(tmp_path) == [5]
    assert state["messages"][-1].text == "Paid 5."


@bare
@pytest.mark.parametrize("resent", [Command(resume="yes"), None], ids=["yes", "no input"])
async def test_a_resume_after_a_crash_never_confirms_a_later_write(way, start, tmp_path, resent):
    chat = await start(make_bank(tmp_path), [PAY_5, PAY_6])
    await chat.say("Pay 5 and 6")
    await killed_while_paying(way, "resume", "yes")

    reply = await chat.run(resent)

    assert reply.text == f"{unknown(5)}\n\n{to_confirm(6)}"
    assert payments(tmp_path) == [5]
    assert (await chat.resume("yes")).text == "Paid 6."


@bare
@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
async def test_a_yes_resent_before_the_next_question_was_put_confirms_nothing(
    start, tmp_path, monkeypatch, durability
):
    """The run dies between the checkpoint that holds the second question and its interrupt."""
    chat = await start(make_bank(tmp_path), [PAY_5, PAY_6])
    await chat.say("Pay 5 and 6")
    saver = chat.graph.checkpointer
    put_writes = saver.aput_writes

    async def losing_interrupts(config, writes, *task):
        if any(channel == "__interrupt__" for channel, _ in writes):
            raise ConnectionError
        await put_writes(config, writes, *task)

    with monkeypatch.context() as patch, pytest.raises(ConnectionError):
        patch.setattr(saver, "aput_writes", losing_interrupts)
        await chat.graph.ainvoke(Command(resume="yes"), config(), durability=durability)

    reply = await chat.resume("yes")

    assert payments(tmp_path) == [5]
    assert reply.question.text == to_confirm(6)


@bare
async def test_a_retry_with_no_input_does_not_reuse_the_last_yes(start, tmp_path):
    chat = await start(make_bank(tmp_path), [PAY_5, PAY_6])
    await chat.say("Pay 5 and 6")
    await chat.resume("yes")

    reply = await chat.run(None)

    assert payments(tmp_path) == [5]
    assert reply.question.text == to_confirm(6)
    assert (await chat.resume("yes")).text == "Paid 6."


@bare
async def test_a_yes_resent_to_its_interrupts_id_confirms_nothing_else(start, tmp_path):
    chat = await start(make_bank(tmp_path), [PAY_5, PAY_6])
    await chat.say("Pay 5 and 6")
    [first] = (await chat.graph.aget_state(config())).interrupts
    await chat.resume({first.id: "yes"})

    reply = await chat.resume({first.id: "yes"})

    assert payments(tmp_path) == [5]
    assert reply.question.text == to_confirm(6)
    assert (await chat.resume("yes")).text == "Paid 6."


@on("assistant-data", "assistant-database")
async def test_after_a_timeout_and_a_resent_yes_another_payment_is_new(start, tmp_path):
    gate = Gate()
    chat = await start(make_bank(tmp_path, gate), PAY_5, PAY_5)
    question = (await chat.say("Pay 5")).question
    timed_out = await gate.hold(chat.say("yes", reply_to=question.id))
    timed_out.cancel()
    gate.opened.set()
    await asyncio.wait([timed_out])

    assert "Paid 5." in (await chat.say("yes", reply_to=question.id)).text
    assert (await chat.say("Pay another 5")).text == to_confirm(5)
    assert (await chat.say("yes")).text == "Paid 5."
    assert payments(tmp_path) == [5, 5]


@on("root-nowhere", "node-nowhere")
@pytest.mark.parametrize("store", [None, InMemoryStore()], ids=["no store", "store in memory"])
async def test_with_nowhere_to_record_a_write_is_refused_with_the_fix(start, tmp_path, store):
    chat = await start(make_bank(tmp_path), PAY_5, call("last_payment"))
    chat.graph.store = store

    reply = await chat.say("Pay 5")

    assert (reply.status, reply.question, payments(tmp_path)) == ("failed", None, [])
    assert all(fix in reply.error for fix in ("data=", "database=", "store="))
    assert (await chat.say("What did I pay?")).status == "answered"


@pytest.mark.parametrize("shape", [lambda graph: graph.builder, host_of], ids=["root", "node"])
async def test_checkpoints_in_memory_need_no_place_for_the_record(tmp_path, shape):
    graph = build_graph(make_bank(tmp_path), model=ScriptedModel(PAY_5))
    chat = GraphChat(shape(graph).compile(checkpointer=InMemorySaver()), None)
    await chat.say("Pay 5")

    await asyncio.gather(chat.resume("yes"), chat.resume("yes"))

    assert payments(tmp_path) == [5]


async def test_a_write_whose_own_model_call_fails_may_have_taken_effect(start, tmp_path):
    async def word_a_receipt(ctx: Context):
        await ctx.ai.with_default_llm().create_object("Write a receipt.", dict[str, str])

    chat = await start(make_bank(tmp_path, word_a_receipt), PAY_5, *["not JSON"] * 5)
    await chat.say("Pay 5")

    reply = await chat.say("yes")

    assert reply.text == (
        "I could not complete pay: it broke off, and may have taken effect in part. Please check."
    )
    assert (reply.question, payments(tmp_path)) == (None, [5])
    assert not any("pay" in request.tools for request in chat.model.requests[1:])


async def test_a_write_is_told_when_the_model_fails_to_word_it(start):
    desk = Plugin("desk")

    @desk.tool(writes=True, confirm=False)
    def close(ticket: int):
        """Close a ticket."""
        return {"closed": ticket}

    chat = await start(desk, call(close, ticket=7), ModelError("down"))

    assert (await chat.say("Close 7")).text.endswith("Done: close (ticket: 7).")


def test_subtasks_that_an_approval_would_repeat_are_refused(tmp_path):
    bank = make_bank(tmp_path, confirm=False)

    @bank.tool(writes=True, confirm=False, approver="manager")
    def close_account():
        """Pay the fee, and close the account."""
        return Result.answer("Closed.")

    close_account.decompose(lambda: Subtask("Pay the fee", ["pay"], {"amount": 5}))
    with pytest.raises(ConfigurationError, match="approver= and subtasks"):
        build_graph([bank], model=ScriptedModel())


async def test_a_write_that_the_model_repeats_with_its_default_spelled_out_runs_once(start):
    bank, paid = Plugin("bank"), []

    @bank.tool(writes=True, confirm=False)
    def pay(amount: int, currency: str = "EUR"):
        """Pay."""
        paid.append(amount)
        return {"paid": amount, "currency": currency}

    chat = await start(bank, PAY_5, call(pay, amount=5, currency="EUR"), "Paid 5 EUR.")

    assert (await chat.say("Pay 5")).text == "Paid 5 EUR."
    assert paid == [5]
