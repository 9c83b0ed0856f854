"""What the three peers share: their tools, their SQLite settings, and the hand-written glue."""

import asyncio
import json
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from datetime import date, datetime
from pathlib import Path

from benchmarks.cost import shop
from benchmarks.cost.catalog import Function, other_tools
from benchmarks.cost.contenders import Ask, Contender
from benchmarks.cost.scenarios import QUESTIONS
from benchmarks.cost.shop import Record

# As cuegraph has it. SQLite's own default would make the peers wait for the disk on each commit.
PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript(PRAGMAS)
    return connection


def tools_of(contender: Contender) -> tuple[list[Function], list[Function]]:
    """The tools whose results go to the model, and those whose results end the turn."""
    tools: dict[str, Function] = {tool.__name__: tool for tool in shop.TOOLS}
    direct = ["list_pickup_points"]
    if contender.glued:
        tools |= {t.__name__: t for t in (quote_refund, quote_collection, compare_products)}
        direct.append("quote_collection")
    others = other_tools(contender.tools - len(tools))
    ending = [tools.pop(name) for name in direct]
    return [*tools.values(), *others], ending


async def quote_refund(order_number: shop.OrderNumber) -> Record:
    order = await shop.get_order(order_number)
    shipment, policy = await asyncio.gather(
        shop.track_shipment(order["tracking"]), shop.get_return_policy(order["category"])
    )
    delivered_on = date.fromisoformat(shipment["delivered_on"])
    return await shop.quote_refund(order["paid"], delivered_on, **policy)


async def compare_products(skus: shop.Skus) -> list[Record]:
    products = await asyncio.gather(*map(shop.get_product, skus))
    if all(product["in_stock"] for product in products):
        return products
    return [*products, await shop.get_restock_dates(skus)]


_FORM = "form:"
_READERS = {
    "weight": lambda reply: float(reply.removesuffix("kg")),
    "day": lambda reply: datetime.strptime(reply, "%d %B %Y").date().isoformat(),
    "slot": str.lower,
}


async def quote_collection(
    weight: shop.Weight | None = None, day: shop.Day | None = None, slot: shop.Slot | None = None
) -> str:
    return _FORM + json.dumps({"weight": weight, "day": day and day.isoformat(), "slot": slot})


quote_refund.__doc__ = shop.quote_refund.__doc__
quote_collection.__doc__ = shop.quote_collection.__doc__
compare_products.__doc__ = shop.COMPARE


@asynccontextmanager
async def with_forms(agent: Ask, folder: Path) -> AsyncIterator[Ask]:
    """Fill in `quote_collection` outside the framework: the cheapest way, and the least general."""
    with closing(connect(folder / "forms.db")) as forms:
        forms.execute("CREATE TABLE forms (thread TEXT PRIMARY KEY, form TEXT)")

        async def ask(thread: str, message: str) -> str:
            if row := forms.execute("SELECT form FROM forms WHERE thread = ?", [thread]).fetchone():
                form = json.loads(row[0])
                field = next(name for name in QUESTIONS if form[name] is None)
                form[field] = _READERS[field](message)
            elif (reply := await agent(thread, message)).startswith(_FORM):
                form = json.loads(reply.removeprefix(_FORM))
            else:
                return reply
            if missing := [name for name in QUESTIONS if form[name] is None]:
                forms.execute("REPLACE INTO forms VALUES (?, ?)", [thread, json.dumps(form)])
                return QUESTIONS[missing[0]]
            forms.execute("DELETE FROM forms WHERE thread = ?", [thread])
            quote = await shop.quote_collection(**form | {"day": date.fromisoformat(form["day"])})
            return await agent(thread, f"Tell me this quote: {json.dumps(quote)}")

        yield ask
