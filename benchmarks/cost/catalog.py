"""The rest of the shop's tools. No scenario calls them, but the model has to choose among them."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from datetime import date
from itertools import count, islice
from typing import Annotated, Any, Literal

from pydantic import Field

Function = Callable[..., Awaitable[Any]]
Parameter = tuple[str, Any, str]

# Each thing that the shop keeps, with one of its properties.
_THINGS: dict[str, Parameter] = {
    "invoice": ("vat_number", str, "The buyer's VAT number"),
    "subscription": ("interval", Literal["weekly", "monthly"], "How often it ships"),
    "support ticket": ("urgency", Literal["low", "high"], "How urgent it is"),
    "warranty claim": ("fault", str, "What is wrong"),
    "delivery address": ("postcode", str, "The postcode"),
    "product review": ("stars", int, "Rating from 1 to 5"),
    "coupon": ("percent", float, "Discount in percent"),
    "wish list": ("public", bool, "Whether others see it"),
    "payment card": ("expiry", str, "Expiry as MM/YY"),
    "repair": ("serial", str, "The serial number"),
    "price alert": ("threshold", float, "Price to wait for"),
    "loyalty reward": ("points", int, "Points to spend"),
    "return label": ("carrier", str, "Name of the carrier"),
    "preorder": ("quantity", int, "Number of units"),
    "installation visit": ("floor", int, "Floor of the building"),
    "gift message": ("text", str, "Words for the card"),
    "credit note": ("amount", float, "Amount in euros"),
    "store reservation": ("branch", str, "Name of the branch"),
    "trade-in": ("condition", Literal["good", "worn", "broken"], "State of the device"),
    "instalment plan": ("months", int, "Length in months"),
    "newsletter": ("language", str, "Language code"),
    "customs declaration": ("tariff_code", str, "Tariff code"),
    "damage report": ("photo_url", str, "Link to a photo"),
    "shopping basket": ("currency", str, "Currency code"),
    "insurance policy": ("cover", float, "Insured value"),
    "referral": ("friend_email", str, "The friend's email"),
    "chargeback": ("bank_reference", str, "The bank's reference"),
    "bulk quote": ("units", int, "Units wanted"),
    "size exchange": ("size", str, "The size wanted"),
    "callback": ("phone", str, "Number to ring"),
    "spare part request": ("part_number", str, "Number in the manual"),
    "rental": ("days", int, "Days of hire"),
    "engraving": ("font", str, "Name of the font"),
    "recycling pickup": ("appliance", str, "Kind of appliance"),
    "data export": ("format", Literal["csv", "json"], "File format"),
    "price match": ("competitor", str, "The other shop"),
    "sample request": ("colour", str, "Colour of the fabric"),
    "donation": ("charity", str, "Name of the charity"),
    "workshop booking": ("seats", int, "Number of seats"),
}
_ACTIONS = (
    ("get", "Fetch one {} with its current status.", ("id",)),
    ("create", "Set up a new {} for a customer. Returns its id.", ("customer", "own")),
    ("cancel", "Cancel a customer's {}. This cannot be undone.", ("id",)),
    ("search", "Find {} records in a period, newest first.", ("customer", "since", "limit")),
    ("update", "Change the details of an existing {}.", ("id", "own")),
    ("email", "Send the customer a copy of their {}.", ("id",)),
    ("escalate", "Pass a disputed {} to a supervisor.", ("id", "reason")),
    ("audit", "Show who changed the {}, and when.", ("id",)),
)
_COMMON: dict[str, Parameter] = {
    "customer": ("customer_id", int, "Customer number"),
    "since": ("since", date, "Earliest day"),
    "limit": ("limit", int, "Most results"),
    "reason": ("reason", str, "Why, in a sentence"),
}
_BUSINESSES = ("wholesale", "marketplace", "outlet", "partner", "staff", "franchise")


def other_tools(number: int) -> list[Function]:
    """The first `number` tools of the catalog, which has about 2,000."""
    return list(islice(_catalog(), number))


def _catalog() -> Iterator[Function]:
    for business in ("", *_BUSINESSES):
        for lap in range(len(_ACTIONS)):
            for at, (thing, own) in zip(count(lap), _THINGS.items()):
                verb, description, fields = _ACTIONS[at % len(_ACTIONS)]
                known = {**_COMMON, "own": own, "id": ("id", str, f"Id of the {thing}")}
                noun = f"{business} {thing}".strip()
                name = f"{verb} {noun}".replace(" ", "_").replace("-", "_")
                yield _function(name, description.format(noun), [known[f] for f in fields])


def _function(name: str, description: str, parameters: list[Parameter]) -> Function:
    async def tool(**arguments: Any) -> str:
        raise AssertionError(f"No scenario calls {name}.")

    hints = {field: Annotated[kind, Field(description=text)] for field, kind, text in parameters}
    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = description
    tool.__annotations__ = {**hints, "return": str}
    tool.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(field, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=hint)
            for field, hint in hints.items()
        ],
        return_annotation=str,
    )
    return tool
