"""What a desk's tools can declare: memory, guards, visibility, titles, confirmations and data."""

from typing import Annotated

import pytest
from pydantic import BaseModel

from cuegraph import Context, Needs, Plugin, Result, Subtask, ToolError
from cuegraph.testing import call

EMAIL, OTHER_EMAIL = "first@example.com", "second@example.com"


class Customer(BaseModel):
    email: str


def make_accounts():
    shop, sign_ins = Plugin("shop"), []

    @shop.tool(remember=True)
    def customer(email: str):
        """Sign in."""
        sign_ins.append(email)
        return Customer(email=email) if email.endswith("@example.com") else None

    @shop.tool
    def orders(customer: Annotated[Customer, Needs(customer)]):
        """List the customer's orders."""
        return Result.answer(f"Orders of {customer.email}.")

    return shop, sign_ins


async def test_a_remembered_tool_runs_once_in_a_thread(start):
    shop, sign_ins = make_accounts()
    await (await start(shop, call("orders", email=EMAIL))).say(f"My orders, I am {EMAIL}")
    chat = await start(shop, call("orders"), call("orders", email=OTHER_EMAIL), call("orders"))

    assert (await chat.say("Again")).text == f"Orders of {EMAIL}."
    assert (await chat.say(f"And those of {OTHER_EMAIL}")).text == f"Orders of {EMAIL}."
    assert sign_ins == [EMAIL]
    assert (await chat.say("My orders", "another thread")).question.field == "email"


async def test_two_sign_ins_in_one_message_are_one(start):
    shop, sign_ins = make_accounts()
    chat = await start(shop, [call("orders", email=EMAIL), call("orders", email=OTHER_EMAIL)])

    reply = await chat.say(f"The orders of {EMAIL} and {OTHER_EMAIL}")

    assert sign_ins == [EMAIL]
    assert OTHER_EMAIL not in reply.text


async def test_a_sign_in_that_finds_nobody_is_not_remembered(start):
    shop, _ = make_accounts()
    chat = await start(shop, call("orders", email="x@example.org"), call("orders", email=EMAIL))
    await chat.say("My orders, I am x@example.org")

    assert (await chat.say(f"Try {EMAIL}")).text == f"Orders of {EMAIL}."


async def test_remembered_fields_leave_the_other_tools_schemas(start, monkeypatch):
    chat = await start(make_accounts()[0], call("orders", email=EMAIL), call("orders"))
    fields, bind_tools = [], type(chat.model).bind_tools

    def watching(model, tools, **options):
        [orders] = [it["function"] for it in tools if it["function"]["name"] == "orders"]
        fields.append(list(orders["parameters"].get("properties", ())))
        return bind_tools(model, tools, **options)

    monkeypatch.setattr(type(chat.model), "bind_tools", watching)
    await chat.say(f"My orders, I am {EMAIL}")
    await chat.say("Again")

    assert fields == [["email"], []]


@pytest.fixture
def runs():
    return []


@pytest.fixture
def shop(runs):
    shop = Plugin("shop")

    @shop.tool
    def set_tier(tier: str, ctx: Context):
        """Set the customer's tier."""
        ctx.state["tier"] = f"{tier}-7f3a"
        return Result.answer(f"Set in {ctx.thread}.")

    @shop.tool(exclude=True)
    def quote(number: int):
        """Price a return."""
        runs.append(("quote", number))
        return Result.context({"number": number, "total": number / 10})

    @shop.tool(
        writes=True,
        title="Return items",
        confirm=lambda quote, ctx: f"{quote['total']} goes back to {ctx.user}. Shall I go ahead?",
        visible=lambda ctx: ctx.state.get("tier") != "blocked-7f3a",
    )
    def return_items(quote: Annotated[dict, Needs(quote)], reason: str):
        """Return an order's items."""
        runs.append(("return_items", quote["number"]))
        return Result.answer("Your label is on its way.", data={"label": quote["number"]})

    return shop


RETURN = call("return_items", number=120, reason="broken")
BLOCK = call("set_tier", tier="blocked")


async def test_each_confirmation_shows_its_own_details(start, shop, runs):
    chat = await start(shop, [RETURN, call("return_items", number=340, reason="broken")])

    first = await chat.say("Return 120 and 340, both broken", user="u1")
    second = await chat.say("no", user="u1")
    done = await chat.say("yes", user="u1")

    assert first.text == "12.0 goes back to u1. Shall I go ahead?"
    assert second.text == (
        "All right, I have not run “Return items”.\n\n34.0 goes back to u1. Shall I go ahead?"
    )
    assert (done.text, done.data) == ("Your label is on its way.", {"label": 340})
    assert [run for run in runs if run[0] == "return_items"] == [("return_items", 340)]


async def test_state_lasts_as_long_as_the_thread_and_hides_a_tool(start, shop, runs):
    assert (await (await start(shop, BLOCK)).say("Make me blocked")).text == "Set in t."
    chat = await start(shop, RETURN, RETURN)

    assert (await chat.say("Return 120, broken")).status == "declined"
    assert (chat.model.requests[0].tools, runs) == (["set_tier"], [])
    assert "7f3a" not in chat.model.requests[0].text
    assert (await chat.say("Return 120, broken", "another thread")).status == "asking"


async def test_a_tool_that_is_hidden_after_its_confirmation_does_not_run(start, shop, runs):
    chat = await start(shop, RETURN, BLOCK, [])
    await chat.say("Return 120, broken")
    await chat.say("Make me blocked")

    reply = await chat.say("yes")

    assert reply.text == "I could not complete “Return items”: it is not available."
    assert ("return_items", 120) not in runs


async def test_a_guard_runs_before_a_tools_questions(start, shop):
    @shop.guard
    def own_orders_only(call, ctx: Context):
        if call.tool == "return_items" and call.arguments["number"] == 120:
            raise ToolError("that is not your order.")

    chat = await start(shop, call("return_items", number=120), [])

    reply = await chat.say("Return 120")

    assert reply.text == "I could not complete “Return items”: that is not your order."
    assert (reply.status, reply.question) == ("failed", None)


async def test_a_guard_runs_before_the_questions_of_a_tools_dependency(start, shop, runs):
    @shop.guard
    def no_returns(call, ctx: Context):
        if call.tool == "return_items":
            raise ToolError("sign in first.")

    chat = await start(shop, call("return_items"), [])

    assert (
        await chat.say("A return")
    ).text == "I could not complete “Return items”: sign in first."


async def test_another_plugins_guard_covers_dependencies_subtasks_and_the_yes(start, shop):
    policy, guarded = Plugin("policy"), []
    policy.guard(lambda call, ctx: guarded.append(call.tool))

    @shop.tool
    def complain():
        """Complain."""
        return Result.answer("Noted.")

    complain.decompose(lambda: Subtask("Return", ["return_items"], RETURN.arguments))
    chat = await start([shop, policy], call(complain))

    await chat.say("I have a complaint")
    assert guarded == ["complain", "quote", "return_items"]
    await chat.say("yes")
    assert guarded[3:] == ["quote", "return_items", "complain"]


async def test_a_guard_that_breaks_lets_nothing_through(start, shop, runs):
    shop.guard(lambda call, ctx: ctx.state["signed_in"])
    chat = await start(shop, RETURN)

    reply = await chat.say("Return 120, broken")

    assert (reply.status, reply.text, runs) == (
        "failed",
        "I could not complete “Return items”.",
        [],
    )


@pytest.mark.parametrize(
    "result",
    [
        Result.context("open", data={"map": 1}),
        Result.context(None, data={"map": 1}),
        Result.guaranteed("open", data={"map": 1}),
        Result.ask("city", "Which city?", data={"map": 1}),
        Result.handover("Lost.", data={"map": 1}),
    ],
    ids=["context", "empty", "guaranteed", "ask", "handover"],
)
@pytest.mark.parametrize("way", ["assistant-data", "root-data"], indirect=True)
async def test_any_result_can_carry_data(start, result):
    shop = Plugin("shop")

    @shop.tool
    def branch(city: str | None = None):
        """Find a branch."""
        return result

    chat = await start(shop, call(branch), "It is open.")

    assert (await chat.say("Where is a branch?")).data == {"map": 1}
