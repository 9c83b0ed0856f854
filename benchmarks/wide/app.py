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
ENTRY_BYTES = 200

# The message that asks for each tool.
REQUESTS = {
    "count_stock": "Count the stock in {} warehouses.",
    "read_ledger": "Read {} ledger entries: who sealed the zeppelin hangar?",
    "read_logbook": "Read {} logbook lines: who sealed the zeppelin hangar?",
    "list_serials": "List {} serial numbers.",
}


def stock_total(warehouses: int) -> str:
    return f"{sum(range(warehouses))} crates in all"


def serials(count: int) -> list[str]:
    return [f"SN-{number:07} in bay {number % 89}\n" for number in range(count)]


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

    for function in other_tools(tools - len(plugin.tools)):
        plugin.tool(function)
    return plugin


def respond(request: Json) -> str | list[Call]:
    """It calls only a tool on offer, and words only a fact that the request holds."""
    last = request["messages"][-1]["content"]
    offered = {tool["function"]["name"] for tool in request.get("tools", ())}
    if "Read me note" in last:
        return long_thread.respond(request) if "read_note" in offered else CANNOT
    for tool in () if "<results>" in last else offered & REQUESTS.keys():
        if asked := re.match(re.escape(REQUESTS[tool]).replace(r"\{\}", r"(\d+)"), last):
            return [Call(tool, {"count": int(asked[1])})]
    fact = re.search(rf"\d+ crates in all|{NEEDLE}", last)
    return fact[0] if fact else CANNOT


def __getattr__(name: str) -> Plugin:
    """`--app benchmarks.wide.app:plugin`, with as many tools as the environment says."""
    if name != "plugin":
        raise AttributeError(name)
    return build_plugin(int(os.environ[TOOLS_VARIABLE]))
