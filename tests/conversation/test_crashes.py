"""`kill -9` during a turn that writes."""

import random
import signal
from functools import partial

import pytest
from langchain_core.messages import RemoveMessage

from cuegraph.testing import ScriptedModel, call
from support import processes, workers


def crash(storage, host, folder, options, fatal_call):
    folder.mkdir()
    (folder / "ledger").touch()
    return processes.finish(
        processes.start(workers.pay_and_die, storage, host, folder, options, fatal_call)
    )


def payments(folder):
    return (folder / "ledger").read_text().split()


async def recover_assistant(assistant, folder, *, confirmed):
    """The text that a client gets which resends what it had no reply to."""
    thread, history = folder.name, await assistant.history(folder.name)
    before = ["Hello", "Pay 5"] if confirmed else ["Hello"]
    assert [turn.message for turn in history][: len(before)] == before
    stored = history[-1].reply.text == "Paid 5."
    assert stored or not (folder / "acknowledged").exists()
    if confirmed:
        question = history[1].reply.question
        return (await assistant.ask("yes", thread=thread, reply_to=question.id)).text
    return "Paid 5." if stored else (await assistant.ask("Pay 5", thread=thread)).text


async def recover_host(host, folder, *, confirmed, goes_on):
    """A host may resend the message too, or go on with the run that was cut short."""
    state = await host.state(folder.name)
    texts = [message.text for message in state.values["messages"]]
    assert texts[:2] == ["Hello", "Hello."]
    if texts[-1] == "Paid 5.":
        return texts[-1]
    assert not (folder / "acknowledged").exists()
    if goes_on and state.next:
        reply = await host.ask(None, thread=folder.name)
        if reply.question is None:  # otherwise the yes was lost, and it still waits for one
            return (await host.state(folder.name)).values["messages"][-1].text
    await host.ask("yes" if confirmed else "Pay 5", thread=folder.name)
    return (await host.state(folder.name)).values["messages"][-1].text


def paying_model(request):
    return call("pay", amount=5) if request.messages[-1].text.startswith("Pay 5") else "Welcome."


@pytest.mark.racing
@pytest.mark.parametrize(
    ("options", "points"),
    [
        ({"confirm": True}, 20),
        ({"confirm": False}, 15),
        ({"confirm": True, "idempotent": True}, 6),
    ],
    ids=["confirmed", "unconfirmed", "idempotent"],
)
async def test_no_write_runs_twice_and_no_turn_is_lost(
    make_assistant, storage, host, tmp_path, options, points
):
    assert crash(storage, host, tmp_path / "whole", options, -1) == 0
    calls = int((tmp_path / "whole" / "calls").read_text())
    seeded, seen = random.Random(9), set()
    points = points if "data" in storage else 4
    # One in each equal stretch of the turn, and one in the middle of the write itself.
    fatal_calls = [int((point + seeded.random()) * calls / points) for point in range(points)]

    for point, fatal_call in enumerate([*fatal_calls, workers.IN_THE_WRITE]):
        folder = tmp_path / f"crash{point}"
        assert crash(storage, host, folder, options, fatal_call) in (-signal.SIGKILL, 0)
        paid_before = len(payments(folder))

        plugin = workers.paying_plugin(folder / "ledger", **options)
        assistant = make_assistant([plugin], ScriptedModel(*[paying_model] * 3), **storage)
        recover = partial(recover_host, goes_on=point % 2) if host else recover_assistant
        text = await recover(assistant, folder, confirmed=options["confirm"])
        keys = payments(folder)
        if options.get("idempotent"):
            assert (text, len(set(keys))) == ("Paid 5.", 1)
        elif "is unknown" in text:
            assert len(keys) == paid_before <= 1
        else:
            assert (text, len(keys)) == ("Paid 5.", 1)
        seen.add(
            (
                paid_before,
                "retried" if len(keys) == 2 else "paid" if text == "Paid 5." else "unknown",
            )
        )

        after = await assistant.ask("Thanks", thread=folder.name)
        # A host's state may show a reply that has no checkpoint yet, and that new input discards.
        kept = (await assistant.state(folder.name)).values["messages"][:-1] if host else []
        is_lost = host and all(message.text != text for message in kept)
        assert after.text == (f"Welcome.\n\n{text}" if is_lost else "Welcome.")
        assert payments(folder) == keys
        await assistant.aclose()

    assert seen >= {(0, "paid"), (1, "retried" if "idempotent" in options else "unknown")}
    assert (1, "paid") in seen or points < 15  # so few can miss that short stretch


@pytest.mark.racing
@pytest.mark.parametrize("next_message", ["no", "never mind", "what is the time?"])
async def test_whatever_comes_after_a_crash_hears_of_the_write(
    make_assistant, tmp_path, next_message
):
    class Crash(BaseException): ...

    def pay(amount: int):
        raise Crash

    bank = workers.Plugin("bank")
    bank.tool(writes=True)(pay)
    assistant = make_assistant([bank], ScriptedModel([call("pay", amount=5)], []), data=tmp_path)
    await assistant.ask("Pay 5", thread="t")
    with pytest.raises(Crash):
        await assistant.ask("yes", thread="t")

    reply = await assistant.ask(next_message, thread="t")
    assert "The outcome of pay (amount: 5) is unknown" in reply.text
    assert "have not run" not in reply.text
    assert reply.question is None


@pytest.mark.only("hosted")
async def test_a_write_is_not_repeated_when_the_host_loses_our_reply(make_assistant, tmp_path):
    (tmp_path / "ledger").touch()
    plugin = workers.paying_plugin(tmp_path / "ledger", confirm=False)
    hosted = make_assistant([plugin], ScriptedModel(*[paying_model] * 3))
    await hosted.ask("Pay 5", thread="t")
    reply = (await hosted.state("t")).values["messages"][-1]
    config = {"configurable": {"thread_id": "t"}}
    await (await hosted.host()).aupdate_state(config, {"messages": [RemoveMessage(reply.id)]})

    assert (await hosted.ask("Pay 5", thread="t")).text == "Paid 5."
    assert len(payments(tmp_path)) == 1
    await hosted.ask("Pay 5", thread="t")  # now they have heard of it, so this is another
    assert len(payments(tmp_path)) == 2
