"""Stored conversations: restarts, order, isolation and ownership."""

import asyncio

import pytest

from cuegraph import ThreadAccessError
from cuegraph.testing import ScriptedModel, call
from support import processes, workers
from support.shop import converse, make_shop


@pytest.mark.parametrize(
    ("deploy", "reruns"),
    [
        ({}, []),
        ({"extras": ("weather", "news")}, []),
        ({"extras": ()}, []),
        ({"finder": "search"}, ["search"]),
    ],
    ids=["same", "added", "removed", "renamed"],
)
async def test_a_paused_thread_resumes_typed_in_a_new_process(
    make_assistant, storage, host, deploy, reruns
):
    assert processes.finish(processes.start(workers.pause_a_booking, storage, host)) == 0
    assistant = make_assistant([workers.cruise_plugin(**deploy)], ScriptedModel(), **storage)
    reply = await converse(assistant, "2")
    assert reply.text == "BALCONY Győr May Wednesday 3"
    assert [step.tool for step in reply.steps] == [*reruns, "book"]


async def test_the_user_is_told_when_the_asking_tool_is_gone(make_assistant, storage, host):
    assert processes.finish(processes.start(workers.pause_a_booking, storage, host)) == 0
    model = ScriptedModel([call("reserve", cabin="inside")])
    assistant = make_assistant([workers.cruise_plugin(booker="reserve")], model, **storage)
    reply = await converse(assistant, "2")
    assert (reply.status, reply.text) == (
        "failed",
        "I can no longer do book, so I have dropped that request.",
    )
    assert (await converse(assistant, "An inside cabin")).question.tool == "reserve"


@pytest.mark.only("assistant")
async def test_twenty_messages_from_two_processes_all_take_their_turn(make_assistant, storage):
    sent = [[f"{name}{n}" for n in range(10)] for name in "ab"]
    assert processes.finish(processes.start(workers.send_from_forked_workers, storage, sent)) == 0

    history = await make_assistant([], **storage).history("t")
    messages = [turn.message for turn in history]
    assert [[text for text in messages if text[0] == name] for name in "ab"] == sent
    for before, turn in zip(messages, history[1:], strict=False):
        assert turn.reply.text == f"None: {turn.message} after {[before]}"


@pytest.mark.racing
async def test_thirty_threads_at_once_never_see_each_other(make_assistant, storage, way):
    shop, _ = make_shop()
    model = ScriptedModel(
        *[lambda sent: [call("refund", number=int(sent.messages[-1].text.split()[0]))]] * 30
    )
    assistant = make_assistant([shop], model, **storage)

    async def refund(number):
        who = {"thread": f"t{number}", "user": f"u{number}"}
        method = ["card", "voucher"][number % 2]
        reply = await converse(assistant, str(number * 100), method, "yes", **who)
        assert reply.text == f"Refunded {number} by {method}."
        if way == "assistant":
            messages = [turn.message for turn in await assistant.history(**who)]
        else:
            state = await assistant.state(who["thread"])
            messages = [message.text for message in state.values["messages"][::2]]
        assert messages == [str(number * 100), method, "yes"]

    await asyncio.gather(*map(refund, range(1, 31)))


@pytest.mark.only("assistant")
@pytest.mark.parametrize("intruder", ["other", None])
async def test_another_user_cannot_read_resume_cancel_or_forget(make_assistant, storage, intruder):
    model = ScriptedModel(call("drug"), call("drug", name="Zinc"))
    assistant = make_assistant([make_shop()[0]], model, **storage)
    await converse(assistant, "A drug", user="owner")

    for operation in (assistant.history, assistant.cancel, assistant.forget):
        with pytest.raises(ThreadAccessError):
            await operation("t", user=intruder)
    with pytest.raises(ThreadAccessError):
        await converse(assistant, "Iron", user=intruder)
    with pytest.raises(ThreadAccessError):
        await anext(assistant.stream("Iron", thread="t", user=intruder))
    assert (await converse(assistant, "Zinc", user="owner")).text == "Zinc is a painkiller."


@pytest.mark.only("assistant")
async def test_omitting_the_thread_starts_a_new_one(make_assistant):
    assistant = make_assistant([make_shop()[0]], ScriptedModel([call("drug")], []))
    first, second = await assistant.ask("A drug"), await assistant.ask("Zinc")
    assert (first.thread != second.thread, second.status) == (True, "declined")
    assert [turn.reply for turn in await assistant.history(first.thread)] == [first]


@pytest.mark.only("assistant")
async def test_forget_leaves_nothing_of_the_thread(make_assistant, storage):
    model = ScriptedModel([call("drug")], [call("drug")], [])
    assistant = make_assistant([make_shop()[0]], model, **storage)
    await converse(assistant, "My secret drug", user="owner")
    await converse(assistant, "A drug", thread="kept")

    assert await assistant.forget("t", user="owner")
    assert not await assistant.forget("t", user="owner")
    if folder := storage.get("data"):
        assert not any(b"secret" in path.read_bytes() for path in folder.glob("threads.db*"))
    assert (await converse(assistant, "Zinc", user="other")).status == "declined"
    assert len(await assistant.history("kept")) == 1


@pytest.mark.racing  # a host takes a reply after a stopped one at `route`
async def test_an_unexpected_error_leaves_the_thread_as_it_was(make_assistant, storage):
    model = ScriptedModel([call("dose")], AssertionError("a bug"))
    assistant = make_assistant([make_shop()[0]], model, **storage)
    with pytest.raises(AssertionError, match="a bug"):
        await converse(assistant, "A dose", "why do you ask?")
    assert (await converse(assistant, "30")).question.field == "weight"
