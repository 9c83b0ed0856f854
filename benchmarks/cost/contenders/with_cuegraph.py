"""cuegraph, with default settings and public names only."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date
from typing import Annotated, Any

from benchmarks.cost import contenders, shop
from benchmarks.cost.catalog import other_tools
from benchmarks.cost.scenarios import QUESTIONS
from benchmarks.cost.server import MODEL
from benchmarks.cost.shop import Record
from cuegraph import Ask, Assistant, Context, LlmOptions, Needs, Plugin, Result, Subtask, TextDelta


def shop_plugin(tools: int) -> Plugin:
    plugin = Plugin("shop", instructions=shop.INSTRUCTIONS)
    plugin.tool(shop.get_gift_card)
    get_order = plugin.tool(shop.get_order)
    get_product = plugin.tool(shop.get_product)
    get_restock_dates = plugin.tool(shop.get_restock_dates)

    @plugin.tool(description=shop.track_shipment.__doc__)
    async def track_shipment(order: Annotated[Record, Needs(get_order)]) -> Record:
        return await shop.track_shipment(order["tracking"])

    @plugin.tool(description=shop.get_return_policy.__doc__)
    async def get_return_policy(order: Annotated[Record, Needs(get_order)]) -> Record:
        return await shop.get_return_policy(order["category"])

    @plugin.tool(description=shop.quote_refund.__doc__)
    async def quote_refund(
        order: Annotated[Record, Needs(get_order)],
        shipment: Annotated[Record, Needs(track_shipment)],
        policy: Annotated[Record, Needs(get_return_policy)],
    ) -> Record:
        delivered_on = date.fromisoformat(shipment["delivered_on"])
        return await shop.quote_refund(order["paid"], delivered_on, **policy)

    @plugin.tool(description=shop.quote_collection.__doc__)
    async def quote_collection(
        weight: Annotated[shop.Weight, Ask(QUESTIONS["weight"])],
        day: Annotated[shop.Day, Ask(QUESTIONS["day"])],
        slot: Annotated[shop.Slot, Ask(QUESTIONS["slot"])],
    ) -> Record:
        return await shop.quote_collection(weight, day, slot)

    @plugin.tool(description=shop.list_pickup_points.__doc__)
    async def list_pickup_points(country: shop.Country) -> Result:
        return Result.answer(await shop.list_pickup_points(country))

    @plugin.tool(description=shop.COMPARE)
    async def compare_products(skus: shop.Skus, ctx: Context) -> list[Any]:
        return ctx.prior.all()

    @compare_products.decompose
    async def each_product(skus: list[str]) -> list[Subtask]:
        return [
            *(Subtask(f"Look up {sku}", [get_product], {"sku": sku}) for sku in skus),
            Subtask("Find restock dates", [get_restock_dates], {"skus": skus}, conditional=True),
        ]

    @compare_products.decide
    async def any_sold_out(subtask: Subtask, ctx: Context) -> bool:
        return not all(product["in_stock"] for product in ctx.prior.all(get_product))

    for function in other_tools(tools - len(plugin.tools)):
        plugin.tool(function)
    return plugin


@asynccontextmanager
async def start(setup: contenders.Setup) -> AsyncIterator[contenders.Ask]:
    model = LlmOptions(model=MODEL, base_url=setup.url)
    plugin = shop_plugin(setup.contender.tools)
    async with Assistant([plugin], model=model, data=setup.folder) as assistant:

        async def ask(thread: str, message: str) -> str:
            if not setup.stream:
                return (await assistant.ask(message, thread=thread)).text
            events = assistant.stream(message, thread=thread)
            return "".join([event.text async for event in events if isinstance(event, TextDelta)])

        yield ask
