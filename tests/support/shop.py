"""A small shop, with a lookup, a write that needs it, and a form."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from cuegraph import Ask, Needs, Plugin, Result


class Order(BaseModel):
    number: int
    total: Decimal


def make_shop():
    """The plugin, and the list in which its tools note each run."""
    shop, runs = Plugin("shop", domain="retail", system="web"), []

    @shop.tool(priority=10)
    async def order(number: Annotated[int, Field(gt=0), Ask("Which order number?")]):
        """The user asks about an order."""
        runs.append(("order", number))
        return Order(number=number, total=Decimal(number) / 100) if number != 404 else None

    @shop.tool(priority=20, writes=True)
    async def refund(
        order: Annotated[Order, Needs(order)],
        method: Annotated[Literal["card", "voucher"], Ask("Card or voucher?")],
    ):
        """The user wants money back."""
        runs.append(("refund", order.number, method))
        return Result.answer(f"Refunded {order.total} by {method}.")

    @shop.tool
    def drug(name: str):
        """The user asks what a drug is."""
        runs.append(("drug", name))
        return Result.answer(f"{name} is a painkiller.")

    @shop.tool
    def dose(
        age: Annotated[int, Field(ge=0, le=120), Ask("What is the age in years?")],
        weight: Annotated[float, Field(gt=0), Ask("What is the weight in kg?")],
        pregnant: Annotated[bool, Ask("Is the patient pregnant?")],
    ):
        """The user wants a dose worked out."""
        runs.append(("dose", age, weight, pregnant))
        return Result.answer(f"Take {weight * 10:g} mg.")

    return shop, runs


async def converse(assistant, *messages, thread="t", **options):
    """Send the messages in turn, and give the last reply."""
    for message in messages:
        reply = await assistant.ask(message, thread=thread, **options)
    return reply


def outcomes(reply):
    return [(step.tool, step.outcome) for step in reply.steps]
