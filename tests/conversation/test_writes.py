"""Tools that write: confirmation, and honesty about what happened."""

import asyncio
from typing import Annotated

import httpx
import pytest

from cuegraph import Ask, Context, Option, Plugin, Result
from cuegraph.testing import ScriptedModel, call
from support.openai_server import Failure, OpenAiServer
from support.shop import converse, make_shop, outcomes


def bank(body, **options):
    plugin, keys = Plugin("bank"), []

    @plugin.tool(writes=True, **options)
    async def pay(amount: int, ctx: Context, note: str = "none"):
        keys.append(ctx.idempotency_key)
        return await body(len(keys))

    return plugin, keys


async def nothing(attempt):
    return None


async def test_no_means_no(make_assistant):
    shop, runs = make_shop()
    assistant = make_assistant([shop], ScriptedModel([call("refund", number=7)]))
    reply = await converse(assistant, "Refund 7", "card", "no")
    assert (reply.status, reply.text) == ("cancelled", "All right, I have not run refund.")
    assert runs == [("order", 7)]


async def test_each_write_is_confirmed_and_acknowledged_once(make_assistant):
    shop, _ = make_shop()
    model = ScriptedModel([call("refund", number=n, method="card") for n in (100, 200)])
    assistant = make_assistant([shop], model)
    second = await converse(assistant, "Refund 100 and 200 by card", "yes")
    assert second.text.startswith("Refunded 1 by card.\n\nI am about to run refund (number: 200")
    assert (await converse(assistant, "yes")).text == "Refunded 2 by card."


async def test_the_confirmation_shows_defaults_and_a_silent_write_is_acknowledged(make_assistant):
    assistant = make_assistant([bank(nothing)[0]], ScriptedModel([call("pay", amount=5)]))
    assert "pay (amount: 5, note: none)" in (await converse(assistant, "Pay 5")).text
    reply = await converse(assistant, "yes")
    assert (reply.status, reply.text) == ("answered", "Done: pay (amount: 5).")


async def test_a_value_cannot_pose_as_another_field(make_assistant):
    model = ScriptedModel([call("pay", amount=900, note="x, amount: 5")])
    reply = await make_assistant([bank(nothing)[0]], model).ask("Pay 900, note x, amount: 5")
    assert 'note: "x, amount: 5"' in reply.text


async def test_the_same_request_made_again_is_a_new_write(make_assistant):
    plugin, keys = bank(nothing, confirm=False)
    model = ScriptedModel([call("pay", amount=5)], [call("pay", amount=5)])
    await converse(make_assistant([plugin], model), "Pay 5", "Pay 5")
    assert len(set(keys)) == 2


@pytest.mark.parametrize("idempotent", [False, True])
async def test_a_timeout_is_unknown_and_retried_only_if_idempotent(make_assistant, idempotent):
    async def hangs_once(attempt):
        await asyncio.sleep(60 if attempt == 1 else 0)
        return Result.answer("Paid.")

    plugin, keys = bank(hangs_once, confirm=False, timeout=0.2, idempotent=idempotent)
    reply = await make_assistant([plugin], ScriptedModel([call("pay", amount=5)])).ask("Pay 5")
    if idempotent:
        assert (reply.text, keys) == ("Paid.", [keys[0], keys[0]])
    else:
        assert (reply.status, outcomes(reply), len(keys)) == ("failed", [("pay", "unknown")], 1)
        assert reply.text.startswith("The outcome of pay (amount: 5) is unknown")


@pytest.mark.racing
async def test_a_write_that_has_begun_runs_to_its_end_on_a_cancel(make_assistant, way):
    plugin, paid, begun = Plugin("bank"), [], asyncio.Event()

    @plugin.tool(writes=True)
    async def pay(amount: int, ctx: Context):
        begun.set()
        while not ctx.cancelled:
            await asyncio.sleep(0.005)
        await asyncio.sleep(0.05)
        paid.append(amount)
        return Result.answer("Paid.")

    assistant = make_assistant([plugin], ScriptedModel([call(pay, amount=5)], []))
    turn = asyncio.create_task(converse(assistant, "Pay 5", "yes"))
    await begun.wait()
    assert await assistant.cancel("t")
    stopped, resent = await turn, await converse(assistant, "yes")
    assert (stopped.status, paid) == ("cancelled", [5])
    # A host's cancelled run has no reply, so the next one tells of the write.
    told = stopped if way == "assistant" else resent
    assert ("Paid." in told.text, resent.question) == (True, None)


async def test_a_write_that_raises_has_failed_and_says_so_once(make_assistant):
    async def breaks(attempt):
        raise RuntimeError

    model = ScriptedModel([call("pay", amount=5)])
    reply = await make_assistant([bank(breaks, confirm=False)[0]], model).ask("Pay 5")
    assert (reply.status, outcomes(reply)) == ("failed", [("pay", "failed")])
    assert reply.text == (
        "I could not complete pay: it broke off, and may have taken effect in part. Please check."
    )


@pytest.mark.parametrize(("answer", "told"), [("Sent.", False), (Failure(401), True)])
async def test_the_user_hears_of_a_write_even_if_the_model_fails(make_assistant, answer, told):
    async def receipt(attempt):
        return {"receipt": 1}

    with OpenAiServer([call("pay", amount=5)], answer) as server:
        reply = await make_assistant([bank(receipt, confirm=False)[0]], server.options()).ask(
            "Pay 5"
        )
    assert ("Done: pay (amount: 5)." in reply.text) == told


async def test_a_write_that_asks_has_not_happened_yet(make_assistant):
    async def asks_first(attempt):
        return Result.ask("note", "What for?") if attempt == 1 else Result.answer("Paid.")

    plugin, _ = bank(asks_first, confirm=False)
    assistant = make_assistant(
        [plugin], ScriptedModel([call("pay", amount=5)], call("pay", note="Rent"))
    )
    assert (await converse(assistant, "Pay 5")).text == "What for?"
    assert (await converse(assistant, "Rent")).text == "Paid."


async def test_a_clients_own_timeout_leaves_the_outcome_unknown(make_assistant):
    async def gives_up(attempt):
        raise httpx.ReadTimeout("no reply")

    model = ScriptedModel([call("pay", amount=5)])
    reply = await make_assistant([bank(gives_up, confirm=False)[0]], model).ask("Pay 5")
    assert outcomes(reply) == [("pay", "unknown")]


async def test_a_write_whose_result_is_not_json_is_still_done(make_assistant):
    async def receipt(attempt):
        return {"receipt": b"%PDF\xff"}

    model = ScriptedModel([call("pay", amount=5)])
    reply = await make_assistant([bank(receipt, confirm=False)[0]], model).ask("Pay 5")
    assert reply.text == "Done: pay (amount: 5)."


@pytest.mark.only("assistant")
@pytest.mark.racing
async def test_a_write_that_returns_early_on_a_cancel_is_not_called_done(make_assistant):
    plugin, cancels = Plugin("mail"), []

    @plugin.tool(writes=True, confirm=False)
    async def send(ctx: Context):
        cancels.append(asyncio.create_task(assistant.cancel("t")))
        while not ctx.cancelled:
            await asyncio.sleep(0)

    assistant = make_assistant([plugin], ScriptedModel([call(send)]))
    assert outcomes(await converse(assistant, "Send")) == [("send", "unknown")]
    assert await cancels[0]


@pytest.mark.racing
async def test_a_caller_who_left_during_a_write_hears_of_it_on_resending(make_assistant):
    async def slow(attempt):
        first.cancel()
        await asyncio.sleep(0.1)
        return Result.answer("Paid.")

    plugin, keys = bank(slow, confirm=False)
    assistant = make_assistant([plugin], ScriptedModel(*[[call("pay", amount=5)]] * 2, []))
    await asyncio.wait([first := asyncio.create_task(converse(assistant, "Pay 5"))])
    assert ((await converse(assistant, "Pay 5")).text, len(keys)) == ("Paid.", 1)
    assert "Paid" not in (await converse(assistant, "Thanks")).text


async def test_namesakes_are_told_apart_in_the_question_and_the_confirmation(make_assistant):
    plugin = Plugin("ward")
    beds = [Option("Window bed", 17), Option("Window bed", 93), Option("Door bed", 5)]

    @plugin.tool(writes=True)
    def free(beds: Annotated[list[int], Ask("Which beds?", options=beds)]):
        return Result.answer(str(beds))

    assistant = make_assistant([plugin], ScriptedModel([call(free, beds=["Window bed"])]))
    reply = await converse(assistant, "Free the window bed")
    assert reply.question.options == ["Window bed (17)", "Window bed (93)", "Door bed"]
    assert "beds: Door bed" in (await converse(assistant, "door bed")).text
    assert (await converse(assistant, "yes")).text == "[5]"


async def test_a_deploy_that_drops_a_field_does_not_repeat_a_finished_write(
    make_assistant, tmp_path
):
    shop, _ = make_shop()
    before, keys = bank(nothing, confirm=False)
    model = ScriptedModel(
        [call("pay", amount=5, note="rent"), call("drug")], call("drug", name="Zinc")
    )
    await converse(make_assistant([shop, before], model, data=tmp_path), "Pay 5, note rent; a drug")

    after = Plugin("bank")
    schema = {"properties": {"amount": {"type": "integer"}}}
    after.add(keys.append, name="pay", writes=True, confirm=False, schema=schema)
    reply = await converse(make_assistant([shop, after], model, data=tmp_path), "Zinc")
    assert (reply.text, len(keys)) == ("Zinc is a painkiller.", 1)


@pytest.mark.racing
@pytest.mark.parametrize("shared", [True, False], ids=["two replicas", "one process"])
async def test_two_resumes_at_once_write_once(make_assistant, tmp_path, shared):
    async def slow(attempt):
        await asyncio.sleep(0.05)
        return Result.answer("Paid.")

    plugin, keys = bank(slow)
    model = ScriptedModel(call("pay", amount=5), [])
    one = make_assistant([plugin], model, **({"data": tmp_path} if shared else {}))
    other = make_assistant([plugin], model, data=tmp_path) if shared else one
    await converse(one, "Pay 5")
    replies = await asyncio.gather(converse(one, "yes"), converse(other, "yes"))
    assert len(keys) == 1
    assert "Paid." in [reply.text for reply in replies]
