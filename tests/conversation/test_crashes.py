"""`kill -9` during a turn that writes."""

import random
import signal

import pytest

from cuegraph.testing import ScriptedModel, call
from support import processes, workers


def crash(storage, folder, options, fatal_call):
    folder.mkdir()
    (folder / "ledger").touch()
    return processes.finish(
        processes.start(workers.pay_and_die, storage, folder, options, fatal_call)
    )


def payments(folder):
    return (folder / "ledger").read_text().split()


@pytest.mark.parametrize(
    ("options", "points"),
    [
        ({"confirm": True}, 50),
        ({"confirm": False}, 20),
        ({"confirm": True, "idempotent": True}, 20),
    ],
    ids=["confirmed", "unconfirmed", "idempotent"],
)
async def test_no_write_runs_twice_and_no_turn_is_lost(
    make_assistant, storage, tmp_path, options, points
):
    assert crash(storage, tmp_path / "whole", options, -1) == 0
    calls = int((tmp_path / "whole" / "calls").read_text())
    seeded, seen = random.Random(9), set()
    points = points if "data" in storage else 10

    for point in range(points):  # one in each equal stretch of the turn
        folder = tmp_path / f"crash{point}"
        fatal_call = int((point + seeded.random()) * calls / points)
        assert crash(storage, folder, options, fatal_call) in (-signal.SIGKILL, 0)
        paid_before = len(payments(folder))

        plugin = workers.paying_plugin(folder / "ledger", **options)
        model = ScriptedModel(
            *[lambda sent: [call("pay", amount=5)] * (sent.messages[-1].text == "Pay 5")] * 2
        )
        assistant = make_assistant([plugin], model, **storage)
        history = await assistant.history(folder.name)
        stored = history[-1].reply.text == "Paid 5."
        assert [turn.message for turn in history][: 1 + options["confirm"]] == ["Hello", "Pay 5"][
            : 1 + options["confirm"]
        ]
        assert stored or not (folder / "acknowledged").exists()

        if options["confirm"]:
            reply = await assistant.ask(
                "yes", thread=folder.name, reply_to=history[1].reply.question.id
            )
        else:
            reply = (
                history[-1].reply if stored else await assistant.ask("Pay 5", thread=folder.name)
            )
        keys = payments(folder)
        if options.get("idempotent"):
            assert (reply.text, len(set(keys))) == ("Paid 5.", 1)
        elif reply.status == "answered":
            assert (reply.text, len(keys)) == ("Paid 5.", 1)
        else:
            assert "is unknown" in reply.text
            assert len(keys) == paid_before <= 1
        seen.add((paid_before, "retried" if len(keys) == 2 else reply.status))

        after = await assistant.ask("Thanks", thread=folder.name)
        assert (after.text, payments(folder)) == ("I can help with: pay.", keys)
        await assistant.aclose()

    assert seen >= {(0, "answered"), (1, "retried" if "idempotent" in options else "failed")}
    assert (1, "answered") in seen or points == 10  # so few can miss that short stretch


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
