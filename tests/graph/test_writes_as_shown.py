"""A write runs as the user saw it, on fresh data, or they are asked again."""

import asyncio
from typing import Annotated

import pytest
from graph.bank import make_bank, payments, to_confirm
from langchain_core.tools import StructuredTool
from pydantic import BaseModel, SecretStr

from cuegraph import Needs, Plugin, Result, ToolError
from cuegraph.testing import call

CHANGED = "The details have changed since I asked."
REFUND = call("refund", number=1042)
TO_CONFIRM = "I am about to run refund (number: 1042). Shall I go ahead?"


class Order(BaseModel):
    total: float
    refunded: bool
    card: SecretStr
    fee: float | None = None
    read_at: int = 1


def make_shop(**options):
    shop, refunds = Plugin("shop"), []
    stored = {"total": 59.9, "refunded": False, "card": "4242-4242"}

    @shop.tool
    def order(number: int):
        """Look up an order."""
        return Order(**stored)

    @shop.tool(writes=True, **options)
    def refund(order: Annotated[Order, Needs(order)]):
        """Refund an order."""
        if order.refunded:
            raise ToolError("it is already refunded.")
        stored["refunded"] = True
        refunds.append((order.total, order.card.get_secret_value()))
        return Result.answer(f"Refunded {order.total}.")

    return shop, stored, refunds


async def test_of_two_threads_that_confirm_one_refund_the_second_sees_fresh_data(start):
    shop, _, refunds = make_shop()
    chat = await start(shop, REFUND, REFUND, [])
    await chat.say("Refund 1042", "a")
    await chat.say("Refund 1042", "b")

    assert (await chat.say("yes", "a")).text == "Refunded 59.9."
    assert (
        await chat.say("yes", "b")
    ).text == "I could not complete refund: it is already refunded."
    assert refunds == [(59.9, "4242-4242")]


async def test_a_figure_that_changes_beside_a_secret_is_shown_again(start):
    shop, stored, refunds = make_shop(confirm=lambda order: f"Refund {order.total}?")
    chat = await start(shop, REFUND)
    assert (await chat.say("Refund 1042")).text == "Refund 59.9?"
    stored["total"] = 5990

    assert ((await chat.say("yes")).text, refunds) == (f"{CHANGED} Refund 5990.0?", [])
    await chat.say("yes")
    assert refunds == [(5990, "4242-4242")]


@pytest.mark.parametrize("change", [{"total": 5990}, {"fee": 5990}], ids=["changed", "new"])
async def test_the_default_confirmation_is_asked_again_when_a_figure_changes(start, change):
    shop, stored, refunds = make_shop()
    chat = await start(shop, REFUND)
    await chat.say("Refund 1042")
    stored |= change

    assert ((await chat.say("yes")).text, refunds) == (f"{CHANGED} {TO_CONFIRM}", [])
    assert (await chat.say("yes")).status == "answered"


@pytest.mark.parametrize(("total", "status"), [(59.9, "answered"), (5990, "asking")])
async def test_a_figure_that_always_changes_neither_blocks_nor_hides_another(start, total, status):
    shop, stored, _ = make_shop()
    chat = await start(shop, REFUND)
    await chat.say("Refund 1042")
    stored["read_at"] = 2
    await chat.say("yes")
    stored |= {"read_at": 3, "total": total}

    assert (await chat.say("yes")).status == status


async def test_a_default_is_shown_and_shown_again_when_a_deploy_changes_it(start):
    given = []

    def deployed_with(default):
        shop = Plugin("shop")

        @shop.tool(writes=True)
        def credit(amount: int = default):
            """Give the user credit."""
            given.append(amount)

        return shop

    asked = await (await start(deployed_with(10), call("credit"))).say("Credit, please")
    assert asked.text == "I am about to run credit (amount: 10). Shall I go ahead?"
    chat = await start(deployed_with(100))

    reply = await chat.say("yes")

    assert reply.text == f"{CHANGED} I am about to run credit (amount: 100). Shall I go ahead?"
    assert given == []
    await chat.say("yes")
    assert given == [100]


async def test_a_confirmation_hides_a_secret_that_the_write_still_gets(start):
    desk, given = Plugin("desk"), []

    @desk.tool(writes=True)
    def set_password(password: SecretStr):
        """Set a password."""
        given.append(password.get_secret_value())

    chat = await start(desk, call(set_password, password="tulip-77"))
    asked, done = await chat.say("Set it to tulip-77"), await chat.say("yes")

    assert "password: ***" in asked.text
    assert "tulip-77" not in asked.text + done.text
    assert given == ["tulip-77"]


async def test_an_old_confirmation_has_expired(start, tmp_path):
    bank = make_bank(tmp_path)
    hasty = await start(bank, call("pay", amount=5), limits={"confirmation_seconds": 0.01})
    await hasty.say("Pay 5")
    await asyncio.sleep(0.02)

    reply = await hasty.say("yes")

    assert reply.text == f"That was a while ago, so let me ask again. {to_confirm(5)}"
    assert payments(tmp_path) == []
    assert (await (await start(bank)).say("yes")).text == "Paid 5."


@pytest.mark.parametrize("way", ["node-data"], indirect=True)
@pytest.mark.parametrize(
    ("hints", "options", "status"),
    [
        (None, {}, "asking"),
        ({"destructiveHint": False}, {}, "asking"),
        ({"readOnlyHint": True}, {}, "answered"),
        (None, {"writes": False}, "answered"),
    ],
)
async def test_a_langchain_tool_is_a_write_unless_it_says_otherwise(start, hints, options, status):
    plugin, runs = Plugin("files"), []

    def touch(name: str):
        """Touch a file."""
        runs.append(name)
        return "touched"

    plugin.add(StructuredTool.from_function(touch, metadata=hints), **options)
    chat = await start(plugin, call("touch", name="notes"), "Done.")

    assert (await chat.say("Touch notes")).status == status
    assert runs == ["notes"] * (status == "answered")
