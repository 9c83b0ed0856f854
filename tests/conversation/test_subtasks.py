"""Decomposition: forced, routed, nested and conditional subtasks."""

import asyncio
from typing import Annotated

import pytest
from pydantic import BaseModel

from cuegraph import Ask, Context, Limits, Plugin, Result, Subtask
from cuegraph.testing import ScriptedModel, call
from support.shop import converse, make_shop, outcomes


def with_parent(plugin, *subtasks, decide=None):
    """Adds `report`, which splits into these subtasks and answers with how each ended."""
    splits = []

    @plugin.tool
    def report(ctx: Context):
        return Result.answer(" ".join(f"{s.prompt}={s.status}" for s in ctx.subtasks) or "alone")

    @report.decompose
    def split():
        splits.append(1)
        return subtasks

    if decide:
        report.decide(decide)
    return splits


async def test_forced_siblings_run_in_parallel_with_no_model_call(make_assistant):
    plugin, together = Plugin("sums"), asyncio.Barrier(3)

    @plugin.tool
    async def square(n: int):
        await asyncio.wait_for(together.wait(), 10)
        return n * n

    @plugin.tool
    def total(numbers: list[int], ctx: Context):
        return Result.answer(str(ctx.prior.all(square, int)))

    @total.decompose
    def each(numbers):
        return [Subtask(f"Square {n}", tools=[square], arguments={"n": n}) for n in numbers]

    model = ScriptedModel([call(total, numbers=[3, 1, 2])])
    reply = await make_assistant([plugin], model).ask("Squares of 3, 1 and 2")
    assert (reply.text, reply.usage.model_calls) == ("[9, 1, 4]", 1)


async def test_no_subtasks_leaves_the_task_alone(make_assistant):
    plugin = Plugin("plain")
    with_parent(plugin)
    assert (
        await make_assistant([plugin], ScriptedModel([call("report")])).ask("Go")
    ).text == "alone"


async def test_a_routed_subtask_never_reaches_its_ancestors(make_assistant):
    shop, runs = make_shop()
    with_parent(shop, Subtask("zinc"))
    model = ScriptedModel([call("report")], [call("report"), call("drug", name="zinc")])
    reply = await make_assistant([shop], model).ask("Report")
    assert (reply.text, runs) == ("zinc=ok", [("drug", "zinc")])
    assert "report" not in model.requests[1].tools


async def test_a_forced_tool_runs_whatever_the_model_picks(make_assistant):
    shop, runs = make_shop()
    with_parent(shop, Subtask("order 5", tools=["order"]))
    model = ScriptedModel([call("report")], [call("drug", name="order"), call("order", number=5)])
    await make_assistant([shop], model, exclude=["order"]).ask("Report")
    assert (runs, model.requests[1].tools) == ([("order", 5)], ["order"])


async def test_a_parent_learns_how_each_subtask_ended(make_assistant):
    shop, _ = make_shop()
    shop.add(lambda _: 1 / 0, name="broken", schema={})
    with_parent(
        shop,
        Subtask("a", ["order"], {"number": 1}),
        Subtask("b", ["order"], {"number": 404}),
        Subtask("c", ["broken"]),
    )
    reply = await make_assistant([shop], ScriptedModel([call("report")])).ask("Report")
    assert reply.text == "a=ok b=empty c=failed\n\nI could not complete broken."


async def test_childrens_results_stay_private(make_assistant):
    shop, _ = make_shop()

    @shop.tool
    def audit():
        return "All in order."

    audit.decompose(lambda: [Subtask("a", ["order"], {"number": 777})])
    model = ScriptedModel([call(audit)], "Fine.")
    await make_assistant([shop], model).ask("Audit")
    assert "777" not in model.requests[1].text


@pytest.mark.parametrize(("number", "ending"), [(1, "ok"), (404, "skipped")])
async def test_a_conditional_subtask_waits_for_its_earlier_siblings(make_assistant, number, ending):
    shop, runs = make_shop()

    async def if_found(subtask, ctx):
        assert subtask.prompt == "b"
        return bool(ctx.prior.all("order"))

    with_parent(
        shop,
        Subtask("a", ["order"], {"number": number}),
        Subtask("b", ["drug"], {"name": "zinc"}, conditional=True),
        decide=if_found,
    )
    reply = await make_assistant([shop], ScriptedModel([call("report")])).ask("Report")
    assert reply.text.endswith(f"b={ending}")
    assert (("drug", "zinc") in runs) == (ending == "ok")


async def test_a_decider_that_fails_is_reported(make_assistant):
    shop, _ = make_shop()
    with_parent(shop, Subtask("b", ["dose"], {}, conditional=True), decide=lambda s, c: 1 / 0)
    reply = await make_assistant([shop], ScriptedModel([call("report")])).ask("Report")
    assert reply.text == "b=failed\n\nI could not complete “b”."


async def test_nested_subtasks_ask_and_keep_their_place(make_assistant):
    shop, runs = make_shop()
    splits = with_parent(
        shop, Subtask("a", ["order"], {}), Subtask("b", ["refund"], {"number": 2, "method": "card"})
    )

    @shop.tool
    def top(ctx: Context):
        return Result.answer(f"[{ctx.subtasks[0].results[0]}]")

    top.decompose(lambda: Subtask("inner", tools="report"))
    assistant = make_assistant([shop], ScriptedModel([call(top)]))
    assert (await converse(assistant, "Go")).text == "Which order number?"
    assert (await converse(assistant, "1", "yes")).text == "[a=ok b=ok]"
    assert (runs, splits) == (
        [("order", 2), ("order", 1), ("order", 2), ("refund", 2, "card")],
        [1],
    )


async def test_a_parent_that_asks_last_does_not_redo_its_subtasks(make_assistant):
    class Review(BaseModel):
        number: int
        stars: Annotated[int | None, Ask("unused")] = None

    shop, runs = make_shop()

    @shop.tool
    def review(request: Review, ctx: Context):
        if request.stars is None:
            return Result.ask("stars", "How many stars?")
        return Result.answer(f"{request.stars} for {len(ctx.subtasks)}")

    review.decompose(lambda request: [Subtask("a", ["order"], {"number": request.number})])
    assistant = make_assistant([shop], ScriptedModel([call(review, number=8)]))
    assert (await converse(assistant, "Review 8", "5")).text == "5 for 1"
    assert runs == [("order", 8)]


@pytest.mark.parametrize(
    ("subtask", "logged"),
    [
        (Subtask("a", ["nope"]), "names the unknown tool 'nope'"),
        (Subtask("a", ["order"], {"id": 1}), "gives the argument 'id'"),
        (Subtask("a", conditional=True), "@report.decide"),
        ("a", "Return Subtask items"),
    ],
)
async def test_a_wrong_subtask_is_named(make_assistant, caplog, subtask, logged):
    shop, _ = make_shop()
    with_parent(shop, subtask)
    reply = await make_assistant([shop], ScriptedModel([call("report")])).ask("Report")
    assert outcomes(reply) == [("report", "failed")]
    assert logged in caplog.text


async def test_depth_is_limited(make_assistant):
    plugin = Plugin("endless")
    splits = with_parent(plugin, Subtask("again", ["report"]))
    model = ScriptedModel([call("report")])
    reply = await make_assistant([plugin], model, limits=Limits(subtask_depth=2)).ask("Go")
    assert "may nest 2 deep (limits.subtask_depth)" in reply.text
    assert len(splits) == 3


async def test_an_endless_decomposer_is_refused_before_anything_runs(make_assistant):
    shop, runs = make_shop()

    @shop.tool
    def everything(): ...

    @everything.decompose
    def forever():
        while True:
            yield Subtask("a", ["order"], {"number": 1})

    reply = await make_assistant([shop], ScriptedModel([call(everything)])).ask("Go")
    assert (reply.status, runs) == ("failed", [])
    assert "256 subtasks (limits.subtasks)" in reply.text


async def test_two_calls_to_a_parent_each_have_their_own_subtasks(make_assistant):
    shop, runs = make_shop()
    book = shop.tool(name="book")(lambda day: Result.answer(day))
    book.decompose(lambda: [Subtask("Pay", ["refund"], {"number": 1, "method": "card"})])
    model = ScriptedModel([call(book, day="Monday"), call(book, day="Friday")])
    assistant = make_assistant([shop], model)
    reply = await converse(assistant, "Monday and Friday", "yes")
    assert (reply.status, reply.text.startswith("Monday\n\nI am about to")) == ("asking", True)
    assert runs.count(("refund", 1, "card")) == 1
    assert (await converse(assistant, "yes")).text == "Friday"


async def test_a_correction_splits_again_but_repeats_no_write(make_assistant):
    shop, runs = make_shop()

    @shop.tool
    def quote(item: str, ctx: Context, days: int | None = None):
        if days is None:
            return Result.ask("days", "For how many days?")
        return Result.answer(ctx.prior.get("drug"))

    @quote.decompose
    async def parts(item):
        yield Subtask("Deposit", ["refund"], {"number": 1, "method": "card"})
        yield Subtask("Price", ["drug"], {"name": item})

    model = ScriptedModel([call(quote, item="zinc")], [call(quote, item="iron")])
    reply = await converse(make_assistant([shop], model), "Quote zinc", "yes", "actually iron", "3")
    assert reply.text == "iron is a painkiller."
    assert runs.count(("refund", 1, "card")) == 1
