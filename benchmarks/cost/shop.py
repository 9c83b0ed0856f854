"""The tools that the scenarios use. Every contender runs these same functions."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

INSTRUCTIONS = "You are the support assistant of an online shop."

Record = dict[str, Any]
OrderNumber = Annotated[int, Field(description="The order number")]
Skus = Annotated[list[str], Field(description="Product codes")]
Country = Annotated[str, Field(description="Country name")]
Weight = Annotated[float, Field(description="Weight in kg")]
Day = Annotated[date, Field(description="Day of collection")]
Slot = Annotated[Literal["morning", "afternoon"], Field(description="Time of day")]

_ORDERS = {
    58213: {"item": "Alder desk lamp", "paid": 84.9, "category": "lighting", "tracking": "PX77120"}
}
_SHIPMENTS = {"PX77120": {"carrier": "Parcelex", "delivered_on": "2027-02-11"}}
_POLICIES = {"lighting": {"return_days": 45, "fee": 4.75}}
_GIFT_CARDS = {"GC-4471-9020": {"balance": 37.25, "currency": "EUR", "expires": "2028-06-30"}}
_PRODUCTS = {
    "KT-210": {"name": "Brook kettle", "price": 29.95, "litres": 1.2, "in_stock": True},
    "KT-340": {"name": "Fjord kettle", "price": 44.95, "litres": 1.7, "in_stock": False},
    "KT-500": {"name": "Summit kettle", "price": 69.95, "litres": 1.5, "in_stock": True},
}
_RESTOCK_DATES = {"KT-340": "2027-04-06"}
_STREETS = ("Mill Lane", "Station Road", "Market Square", "Harbour Street", "Park Avenue")
PICKUP_POINTS = {
    "Ireland": [f"Locker {1001 + n}, {n % 97 + 1} {_STREETS[n % 5]}" for n in range(300)]
}


async def get_gift_card(code: Annotated[str, Field(description="The code on the card")]) -> Record:
    """Look up a gift card's balance and expiry date."""
    return _GIFT_CARDS[code]


async def get_order(order_number: OrderNumber) -> Record:
    """Get an order's item, price, category and tracking code."""
    return _ORDERS[order_number]


async def track_shipment(tracking: Annotated[str, Field(description="Tracking code")]) -> Record:
    """Find where a shipment is, or when it was delivered."""
    return _SHIPMENTS[tracking]


async def get_return_policy(
    category: Annotated[str, Field(description="Product category")],
) -> Record:
    """Get the return period and the fee for a category."""
    return _POLICIES[category]


async def quote_refund(
    paid: Annotated[float, Field(description="Price paid")],
    delivered_on: Annotated[date, Field(description="Day of delivery")],
    return_days: Annotated[int, Field(description="Return period")],
    fee: Annotated[float, Field(description="Return fee")],
) -> Record:
    """Work out the refund for returning an order, and the deadline."""
    deadline = delivered_on + timedelta(days=return_days)
    return {"refund": round(paid - fee, 2), "fee": fee, "return_by": deadline.isoformat()}


async def quote_collection(weight: Weight, day: Day, slot: Slot) -> Record:
    """Price a courier's collection of a parcel from the customer's home."""
    price = round(4 + 0.5 * weight + (1.5 if slot == "afternoon" else 0), 2)
    return {"price": price, "day": day.isoformat(), "slot": slot}


async def list_pickup_points(country: Country) -> str:
    """List every pickup point in a country."""
    return "\n".join(PICKUP_POINTS[country])


async def get_product(sku: Annotated[str, Field(description="Product code")]) -> Record:
    """Get a product's price, specifications and stock."""
    return {"sku": sku, **_PRODUCTS[sku]}


async def get_restock_dates(skus: Skus) -> Record:
    """Say when products that are out of stock will be back."""
    return {sku: _RESTOCK_DATES[sku] for sku in skus if sku in _RESTOCK_DATES}


COMPARE = "Compare products, with restock dates for any that are out of stock."

TOOLS = (
    *(get_gift_card, get_order, track_shipment, get_return_policy, quote_refund),
    *(quote_collection, list_pickup_points, get_product, get_restock_dates),
)
