"""An ordinary assistant, as a team would write it: fourteen tools with one-line descriptions.

Its cases, in helpdesk.yaml, are model-written and model-labelled.
"""

from datetime import date
from typing import Annotated, Literal

from cuegraph import Ask, Inferred, Plugin, Result

helpdesk = Plugin("helpdesk")
DONE = Result.answer("Done.")


@helpdesk.tool()
def order_status(number: Annotated[int, Ask("Which order number?")]) -> Result:
    """The user asks about an order."""
    return Result.answer(f"Order {number} is on its way.")


@helpdesk.tool()
def refund(number: int, method: Literal["card", "voucher"]) -> Result:
    """The user wants money back."""
    return DONE


@helpdesk.tool()
def cancel_order(number: int) -> Result:
    """Cancel an order that has not shipped."""
    return DONE


@helpdesk.tool()
def opening_hours() -> Result:
    """When the shop is open."""
    return Result.answer("We are open from nine to five.")


@helpdesk.tool()
def loyalty_points() -> Result:
    """The user's loyalty point balance."""
    return Result.answer("You have 340 points.")


@helpdesk.tool()
def human_agent() -> Result:
    """Hand the conversation to a person."""
    return DONE


@helpdesk.tool()
def search_products(query: Annotated[str, Inferred], max_price: float | None = None) -> Result:
    """Search the catalog for products."""
    return DONE


@helpdesk.tool()
def stock(sku: str) -> Result:
    """Whether an item is in stock."""
    return Result.answer(f"We have 4 of {sku}.")


@helpdesk.tool()
def nearest_store(city: str) -> Result:
    """Find our store in a city."""
    return Result.answer(f"Our store in {city} is on Main Street.")


@helpdesk.tool()
def shipping_cost(country: str, weight_kg: float, express: bool = False) -> Result:
    """What it costs to ship a parcel."""
    return Result.answer("That costs 12 euros.")


@helpdesk.tool()
def book_repair(day: date, device: Literal["phone", "laptop", "tablet"]) -> Result:
    """Book a repair appointment."""
    return DONE


@helpdesk.tool()
def change_email(new_email: str) -> Result:
    """Change the account's email address."""
    return DONE


@helpdesk.tool()
def convert_currency(amount: float, source: str, target: str) -> Result:
    """Convert an amount between currencies, given as ISO codes."""
    return DONE


@helpdesk.tool()
def weather(city: str) -> Result:
    """The current weather in a city."""
    return Result.answer(f"It is sunny in {city}.")
