"""Priorities, dependencies, and tools that run unrouted."""

import asyncio
import threading
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, SecretStr

from cuegraph import Ask, Context, Inferred, Needs, Plugin, Result, Source, ToolError
from cuegraph.testing import ScriptedModel, call
from support.shop import Order, converse, make_shop, outcomes


def clinic():
    plugin, runs = Plugin("clinic"), []

    @plugin.tool
    async def patient(name: Annotated[str, Ask("Which patient?")]):
        runs.append(name)
        return Result.context({"name": name, "secret": f"{name}-SSN"}, sources=[f"{name}.pdf"])

    @plugin.tool
    async def allergies(record: Annotated[dict, Needs(patient)]):
        return f"{record['name']}: nuts"

    @plugin.tool
    async def visits(record: Annotated[dict, Needs(patient)]):
        return f"{record['name']}: 3 visits"

    @plugin.tool
    async def summary(a: Annotated[str, Needs(allergies)], v: Annotated[str, Needs("visits")]):
        return Result.answer(f"{a}; {v}")

    @plugin.tool
    async def match(donor: Annotated[dict, Needs(patient)], host: Annotated[dict, Needs(patient)]):
        return Result.answer(f"{donor['name']} to {host['name']}")

    return plugin, runs


async def test_equal_priorities_overlap_and_later_ones_wait(make_assistant):
    plugin = Plugin("groups")
    tasks, threads = asyncio.Barrier(2), threading.Barrier(2, timeout=10)

    async def meet():
        await asyncio.wait_for(tasks.wait(), 10)
        return 1

    def meet_in_a_thread():
        threads.wait()
        return 1

    for name, function in {
        "a": meet,
        "b": meet,
        "c": meet_in_a_thread,
        "d": meet_in_a_thread,
    }.items():
        plugin.tool(name=name, priority=10, key="part")(function)

    @plugin.tool(priority=20)
    def total(ctx: Context):
        return Result.answer(str(sum(ctx.prior.all("part", int))))

    model = ScriptedModel([call(name) for name in ("total", *"abcd")], "And the parts.")
    reply = await make_assistant([plugin], model).ask("Go")
    assert reply.text.startswith("4\n")


async def test_prior_gives_an_earlier_result_typed_or_none(make_assistant):
    shop, _ = make_shop()

    @shop.tool(priority=30)
    def invoice(ctx: Context):
        order = ctx.prior.get("order", Order)
        return Result.answer(repr(order and order.total))

    model = ScriptedModel([call(invoice), call("order", number=50)], "Fine.", [call(invoice)])
    assistant = make_assistant([shop], model)
    assert (await converse(assistant, "Invoice 50")).text.startswith("Decimal('0.5')")
    assert (await converse(assistant, "Invoice")).text == "None"


async def test_prior_does_not_pick_one_of_several(make_assistant, caplog):
    shop, _ = make_shop()

    @shop.tool(priority=30)
    def invoice(ctx: Context):
        return ctx.prior.get("order", Order)

    model = ScriptedModel([call(invoice), call("order", number=1), call("order", number=2)], "OK.")
    reply = await make_assistant([shop], model).ask("Invoice 1 and 2")
    assert ("invoice", "failed") in outcomes(reply)
    assert "ctx.prior has 2 results under 'order'" in caplog.text


async def test_a_diamond_has_one_field_and_runs_its_root_once(make_assistant):
    plugin, runs = clinic()
    reply = await make_assistant([plugin], ScriptedModel([call("summary", name="P1")])).ask("P1")
    assert (reply.text, runs) == ("P1: nuts; P1: 3 visits", ["P1"])
    assert [step.priority for step in reply.steps] == [0, 1, 1, 2]
    assert reply.sources == [Source("P1.pdf")]


async def test_two_patients_never_cross(make_assistant):
    plugin, runs = clinic()
    calls = [call("summary", name="P1"), call("summary", name="P2"), call("summary", name="P1")]
    reply = await make_assistant([plugin], ScriptedModel(calls)).ask("Sum up P1 and P2")
    assert reply.text == "P1: nuts; P1: 3 visits\n\nP2: nuts; P2: 3 visits"
    assert sorted(runs) == ["P1", "P2"]


async def test_one_tool_needed_twice_has_a_field_for_each(make_assistant):
    model = ScriptedModel([call("match", host_name="P2")], call("match", donor_name="P1"))
    reply = await converse(make_assistant([clinic()[0]], model), "Find P2 a donor", "P1")
    assert reply.text == "P1 to P2"


async def test_a_shared_dependency_is_asked_for_once(make_assistant):
    plugin, runs = clinic()
    both = [call("allergies"), call("visits")]
    model = ScriptedModel(both, call("allergies", name="P1"), "Nuts, and three visits.")
    reply = await converse(make_assistant([plugin], model), "Allergies and visits?", "P1")
    assert (reply.status, runs) == ("answered", ["P1"])


@pytest.mark.parametrize("asked_for", [False, True])
async def test_a_consumed_result_is_private_unless_it_was_asked_for(make_assistant, asked_for):
    calls = (
        [call("patient", name="P1"), call("visits")] if asked_for else [call("visits", name="P1")]
    )
    model = ScriptedModel(calls, "Three.")
    await make_assistant([clinic()[0]], model).ask("Visits of P1")
    assert "3 visits" in model.requests[1].text
    assert ("P1-SSN" in model.requests[1].text) == asked_for


async def test_a_guaranteed_result_is_shown_even_when_consumed(make_assistant):
    plugin = Plugin("law")
    plugin.add(lambda _: Result.guaranteed("Clause 7"), name="terms", schema={})

    @plugin.tool
    def advice(terms: Annotated[str, Needs("terms")]):
        return "Sign it."

    model = ScriptedModel([call(advice)], "Sign.")
    await make_assistant([plugin], model).ask("Advice?")
    assert "Clause 7" in model.requests[1].text


async def test_an_empty_dependency_skips_its_dependant_before_any_question(make_assistant):
    assistant = make_assistant([make_shop()[0]], ScriptedModel([call("refund", number=404)]))
    reply = await assistant.ask("Refund 404")
    assert reply.text == "I could not complete refund: order found nothing."
    assert outcomes(reply) == [("order", "empty"), ("refund", "skipped")]


async def test_an_optional_dependency_may_be_empty_but_not_broken(make_assistant):
    plugin = Plugin("optional")

    @plugin.tool
    def coupon(code: int):
        return None if code else 1 / 0

    @plugin.tool
    def price(coupon: Annotated[int | None, Needs(coupon)]):
        return Result.answer(f"Discount: {coupon}")

    model = ScriptedModel([call(price, code=1)], [call(price, code=0)])
    assistant = make_assistant([plugin], model)
    assert (await assistant.ask("Code 1")).text == "Discount: None"
    broken = await assistant.ask("Code 0")
    assert (broken.status, outcomes(broken)) == (
        "failed",
        [("coupon", "failed"), ("price", "skipped")],
    )


async def test_an_excluded_tool_is_hidden_from_routing_only(make_assistant):
    plugin, runs = clinic()
    model = ScriptedModel([call("patient", name="P2"), call("summary", name="P1")])
    reply = await make_assistant([plugin], model, exclude=["patient"]).ask("P1, P2")
    assert "patient" not in model.requests[0].tools
    assert (reply.status, runs) == ("answered", ["P1"])


async def test_always_joins_and_fallback_waits_for_nothing_else(make_assistant):
    shop, _ = make_shop()

    @shop.tool(always=True, priority=0)
    def notice():
        return Result.answer("No advice.")

    @shop.tool(fallback=True)
    def web(query: Annotated[str, Inferred]):
        return Result.answer(f"Web: {query}")

    model = ScriptedModel([call("drug", name="zinc")], [call("order", number=404)], [])
    assistant = make_assistant([shop], model)
    assert (await assistant.ask("zinc?")).text == "zinc is a painkiller.\n\nNo advice."
    assert (await assistant.ask("Order 404")).text == "No advice.\n\nWeb: Order 404"
    assert (await assistant.ask("Moon?")).text == "No advice.\n\nWeb: Moon?"
    assert model.requests[0].tools == ["order", "refund", "drug", "dose"]


async def test_a_fallback_with_fields_gets_them_from_the_model(make_assistant):
    shop, _ = make_shop()

    @shop.tool(fallback=True)
    def atlas(city: str):
        return Result.answer(f"Map of {city}")

    model = ScriptedModel([], [call(atlas, city="Oslo")])
    assert (await make_assistant([shop], model).ask("Where is Oslo?")).text == "Map of Oslo"


async def test_prior_never_gives_one_patient_the_others_result(make_assistant):
    plugin, _ = clinic()

    @plugin.tool
    def warnings(record: Annotated[dict, Needs("patient")]):
        return Result.answer("penicillin") if record["name"] == "P1" else None

    @plugin.tool(priority=9)
    def letter(record: Annotated[dict, Needs("patient")], ctx: Context):
        return Result.answer(f"{record['name']}: {ctx.prior.get(warnings)}")

    @plugin.tool(priority=9)
    def label(name: str, ctx: Context):
        return Result.answer(f"{name}: {ctx.prior.get(warnings)}")

    both = [call(tool, name=name) for tool in (warnings, letter, label) for name in ("P1", "P2")]
    model = ScriptedModel(both, [call(warnings, name="P1"), call(letter, name="P2")])
    assistant = make_assistant([plugin], model)
    reply = await assistant.ask("P1 and P2")
    assert reply.text.split("\n\n")[1:] == ["P1: penicillin", "P2: None"] * 2
    assert (await assistant.ask("P1 and P2")).text.endswith("P2: None")


class Account(BaseModel):
    token: SecretStr
    blocked: bool = Field(False, exclude=True)


class GoldAccount(Account):
    tier: int = 3


@pytest.mark.parametrize("pauses", [False, True])
async def test_a_needed_result_arrives_as_it_was_returned(make_assistant, tmp_path, pauses):
    plugin = Plugin("accounts")
    plugin.add(lambda _: [GoldAccount(token="s3cret", blocked=True)], name="mine", schema={})

    @plugin.tool
    def show(accounts: Annotated[list[Account], Needs("mine")], copies: int):
        [account] = accounts
        return Result.answer(
            f"{account.token.get_secret_value()[1]} {account.blocked} {account.tier}"
        )

    model = ScriptedModel([call(show, copies=2)])
    assistant = make_assistant([plugin], model, data=tmp_path)
    reply = await converse(assistant, *(["Show", "2"] if pauses else ["Show 2"]))
    assert reply.text == "3 True 3"
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*.db*"))


async def test_a_dependency_may_end_its_chain_with_an_answer(make_assistant):
    plugin = Plugin("shop")
    plugin.add(lambda _: Result.answer("There is no such order."), name="order", schema={})

    @plugin.tool
    def refund(order: Annotated[Order, Needs("order")], method: str): ...

    reply = await make_assistant([plugin], ScriptedModel([call(refund)])).ask("Refund")
    assert reply.text == "There is no such order."
    assert outcomes(reply) == [("order", "ok"), ("refund", "skipped")]


async def test_a_doubtful_value_does_not_keep_a_skipped_tool_alive(make_assistant):
    shop, _ = make_shop()

    @shop.tool
    def repay(order: Annotated[Order, Needs("order")], amount: float | None = None):
        raise ToolError("unreachable")

    model = ScriptedModel([call(repay, number=404, amount=49.5)])
    reply = await make_assistant([shop], model).ask("Refund half of order 404")
    assert outcomes(reply) == [("order", "empty"), ("repay", "skipped")]


async def test_an_always_tool_that_is_needed_stays_private(make_assistant):
    plugin = Plugin("auth")
    plugin.add(lambda _: "PRIVATE", name="login", always=True, schema={})

    @plugin.tool
    def balance(login: Annotated[str, Needs("login")]):
        return Result.answer("Ten.")

    assert (await make_assistant([plugin], ScriptedModel([call(balance)])).ask("Go")).text == "Ten."
