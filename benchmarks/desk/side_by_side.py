"""What the retail tasks cost on cuegraph and on its peers, with one scripted model for all.

python -m benchmarks.desk.side_by_side --data RETAIL
"""

import argparse
import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from aiohttp.test_utils import TestServer
from langchain_core.messages import HumanMessage

from benchmarks.cost.billing import as_read
from benchmarks.cost.model import Call, Json
from benchmarks.cost.server import MODEL, Endpoint
from benchmarks.cost.worker import isolate
from benchmarks.desk import peers, plans, retail
from benchmarks.desk.customer import MOST_TURNS, answer_for
from benchmarks.desk.raw_shop import RawShop
from benchmarks.desk.strong_model import StrongModel
from benchmarks.desk.tasks import Task, load_tasks
from benchmarks.tables import table
from cuegraph import LlmOptions

RAW = "cuegraph, raw tools"
ASKING = "Please tell me: "
Desk = Callable[[Task, str], Awaitable[bool]]  # whether the task was solved on the model at a URL
Planner = Callable[..., plans.Plan]


class Cost(NamedTuple):
    """How many tasks were solved, and a task's means."""

    solved: int
    calls: float
    billed: float
    seconds: float


def respond(model: StrongModel, request: Json) -> str | list[Call]:
    """The model's move. It asks for a value that a schema requires and the request lacks."""
    schemas = {it["function"]["name"]: it["function"] for it in request.get("tools", ())}
    prompt = [HumanMessage(as_read(it).rstrip()) for it in request["messages"]]
    reply = model.invoke(prompt, tools=json.dumps(schemas))
    for call in reply.tool_calls:
        for name in schemas[call["name"]]["parameters"].get("required", ()):
            if name not in call["args"]:
                return ASKING + name
    return [Call(call["name"], call["args"]) for call in reply.tool_calls] or reply.text


async def _on_cuegraph(visit: retail.Visiting, task: Task, url: str) -> bool:
    return (await visit(task, LlmOptions(model=MODEL, base_url=url, context_window=128_000))).solved


async def _on_a_peer(start: Callable[..., peers.Talk], task: Task, url: str) -> bool:
    shop = RawShop(json.loads(task.file.read_bytes()))
    talk, message = start(peers.tools_of(shop), task.policy, url), task.script
    for _ in range(MOST_TURNS):
        if not (reply := await talk(message)).startswith(ASKING):
            break
        message = answer_for(reply.removeprefix(ASKING), [*task.writes, *task.sign_ins])
    return shop.database == task.expected


def desks() -> dict[str, tuple[Desk, Planner]]:
    example, raw = retail.visit_the_example, retail.visit_raw_tools
    return {
        "cuegraph, the example": (partial(_on_cuegraph, example), plans.on_the_example),
        RAW: (partial(_on_cuegraph, raw), plans.on_raw_tools),
        **{name: (partial(_on_a_peer, it), plans.on_raw_tools) for name, it in peers.PEERS.items()},
    }


async def measure(tasks: Sequence[Task], desk: Desk, plan: Planner) -> Cost:
    """The tasks share one prefix cache, as a service's conversations do."""
    model, solved, readings = StrongModel(plan=[]), 0, []
    endpoint = Endpoint(partial(respond, model))
    async with TestServer(endpoint.app()) as server:
        for task in tasks:
            model.plan = plan(task, together=True)
            solved += await desk(task, str(server.make_url("/v1")))
            readings.append(endpoint.reading())
    return Cost(solved, *(fmean(it[name] for it in readings) for name in Cost._fields[1:]))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds db.json and tasks.jsonl")
    tasks, rows = load_tasks(parser.parse_args().data), []
    isolate()
    for name, desk in desks().items():
        solved, calls, billed, seconds = await measure(tasks, *desk)
        means = [f"{calls:.2f}", f"{billed:,.0f}", f"{seconds:.1f}"]
        rows.append([name, f"{solved} of {len(tasks)}", *means])
    print(table(("Desk", "Expected outcome", "Model calls", "Billed tokens", "Seconds"), rows))


if __name__ == "__main__":
    asyncio.run(main())
