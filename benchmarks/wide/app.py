"""The plugin under test, and the scripted model that goes with it."""

import os
import re
from functools import cache

from benchmarks import long_thread
from benchmarks.cost.catalog import other_tools
from benchmarks.cost.model import CANNOT, Call, Json
from cuegraph import Context, Plugin, Result, Subtask

USUAL_TOOLS = 20
TOOLS_VARIABLE = "BENCHMARK_TOOLS"
NEEDLE = "The zeppelin hangar was sealed by Crew 7."
TRAIL_END = "The trail ends here."
ENTRY_BYTES = 200
ROUNDS = 12
BATCH_PARCELS = 50
APPROVER = "manager"

# The message that asks for each tool. What stands in the braces is its `count`, or its `name`.
REQUESTS = {
    "count_stock": "Count the stock in {} warehouses.",
    "read_ledger": "Read {} ledger entries: who sealed the zeppelin hangar?",
    "read_logbook": "Read {} logbook lines: who sealed the zeppelin hangar?",
    "list_serials": "List {} serial numbers.",
    "read_chapter": "Follow the trail from chapter 1, reading {} lines of each chapter.",
    "weigh_parcels": "Weigh {} parcels, and report on each.",
    "weigh_batch": "Weigh batch {}, and report on its last parcel.",
    "find_part": "Find the part called {}.",
}


def stock_total(warehouses: int) -> str:
    return f"{sum(range(warehouses))} crates in all"


def serials(count: int) -> list[str]:
    return [f"SN-{number:07} in bay {number % 89}\n" for number in range(count)]


def parcels(first: int, count: int) -> list[Json]:
    return [
        {"parcel": f"PX{number:06}", "kilograms": number * 37 % 9_000 / 100 + 1, "bay": number % 89}
        for number in range(first, first + count)
    ]


def batch(number: int) -> list[Json]:
    return parcels(number * BATCH_PARCELS, BATCH_PARCELS)


def report(weighed: list[Json]) -> str:
    """A sentence with three figures for each parcel."""
    sentence = "Parcel {parcel} weighs {kilograms:.2f} kilograms and is in bay {bay}."
    return " ".join(map(sentence.format_map, weighed))


@cache
def entries(count: int) -> list[str]:
    texts = [long_thread.prose(number, ENTRY_BYTES) for number in range(count)]
    texts[count * 2 // 3] = NEEDLE
    return texts


def build_plugin(tools: int) -> Plugin:
    plugin = Plugin("wide")
    plugin.tool(long_thread.read_note.function)

    @plugin.tool
    async def warehouse(number: int) -> int:
        """Say how many crates one warehouse holds."""
        return number

    @plugin.tool
    async def count_stock(count: int, ctx: Context) -> str:
        """Count the stock in several warehouses."""
        return f"{sum(ctx.prior.all(warehouse, int))} crates in all"

    @count_stock.decompose
    async def each_warehouse(count: int) -> list[Subtask]:
        return [Subtask(f"Warehouse {n}", [warehouse], {"number": n}) for n in range(count)]

    @plugin.tool
    async def read_ledger(count: int) -> list[Json]:
        """Read entries of the ledger."""
        return [{"id": number, "text": text} for number, text in enumerate(entries(count))]

    @plugin.tool
    async def read_logbook(count: int) -> str:
        """Read lines of the logbook."""
        return "\n".join(entries(count))

    @plugin.tool
    async def list_serials(count: int, ctx: Context) -> Result:
        """List serial numbers."""
        for line in serials(count):
            ctx.emit(line)
        return Result.answered()

    @plugin.tool
    async def read_chapter(count: int, chapter: int) -> str:
        """Read lines of one chapter, to follow the trail."""
        lines = [line for line in entries(count) if line != NEEDLE]
        ending = TRAIL_END if chapter == ROUNDS else f"The trail leads on to chapter {chapter + 1}."
        return "\n".join([*lines, ending])

    @plugin.tool
    async def weigh_parcels(count: int) -> list[Json]:
        """Weigh parcels."""
        return parcels(0, count)

    @plugin.tool
    async def weigh_batch(count: int) -> list[Json]:
        """Weigh the parcels of the batch with this number."""
        return batch(count)

    @plugin.tool
    async def find_part(name: str, ctx: Context) -> Result:
        """Find a part by its name, which may be misspelt."""
        found = await ctx.knowledge.resolve(ctx.domain, name, limit=1)
        return Result.answer(", ".join(concept.label for concept in found))

    @plugin.tool(writes=True, confirm=False, approver=APPROVER)
    async def refund(order: int) -> Result:
        """Refund an order."""
        return Result.answer(f"Refunded order {order}.")

    for function in other_tools(tools - len(plugin.tools)):
        plugin.tool(function)
    return plugin


def respond(request: Json) -> str | list[Call]:
    """It calls only a tool on offer, and words only a fact that the request holds."""
    last = request["messages"][-1]["content"]
    offered = {tool["function"]["name"] for tool in request.get("tools", ())}
    if "Read me note" in last:
        return long_thread.respond(request) if "read_note" in offered else CANNOT
    for tool, message in REQUESTS.items():
        if asked := re.match(re.escape(message).replace(r"\{\}", "(.+?)"), last):
            move = _next_move(tool, asked[1], last.partition("<results>")[2])
            return move if isinstance(move, str) or tool in offered else CANNOT
    return CANNOT


def _next_move(tool: str, value: str, results: str) -> str | list[Call]:
    if tool == "find_part":
        return [Call(tool, {"name": value})]
    count = int(value)
    if tool == "read_chapter" and TRAIL_END not in results:
        leads = map(int, re.findall(r"leads on to chapter (\d+)", results))
        return [Call(tool, {"count": count, "chapter": max(leads, default=1)})]
    if not results:
        return [Call(tool, {"count": count})]
    if tool in ("weigh_parcels", "weigh_batch"):
        weighed = parcels(0, count) if tool == "weigh_parcels" else batch(count)[-1:]
        return report(weighed) if weighed[-1]["parcel"] in results else CANNOT
    fact = re.search(rf"\d+ crates in all|{NEEDLE}|{TRAIL_END}", results)
    return fact[0] if fact else CANNOT


def __getattr__(name: str) -> Plugin:
    """`--app benchmarks.wide.app:plugin`, with as many tools as the environment says."""
    if name != "plugin":
        raise AttributeError(name)
    return build_plugin(int(os.environ[TOOLS_VARIABLE]))
