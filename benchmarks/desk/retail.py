"""τ²-bench's retail tasks: their ceiling with a scripted model, or a real model's score."""

import argparse
import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.accuracy.bench import is_wanted, open_bench, option_parser, sample, share, shuffled
from benchmarks.desk import plans
from benchmarks.desk.customer import Visit, plain_wishes, visit
from benchmarks.desk.raw_shop import RawShop, Record, as_plugin
from benchmarks.desk.strong_model import StrongModel
from benchmarks.desk.tasks import Task, load_tasks
from benchmarks.tables import table
from cuegraph import Assistant, Reply
from examples.retail import PLUGINS, Store

HEADING = (
    *("Desk", "Writes", "Expected outcome", "Questions for an id", "Other questions"),
    *('"Go on"', "Approvals", "Model calls", "Tokens"),
)


Visiting = Callable[[Task, Any], Awaitable[Visit]]


async def on_raw_tools(task: Task, *, together: bool) -> Visit:
    return await visit_raw_tools(
        task, StrongModel(plan=plans.on_raw_tools(task, together=together))
    )


async def on_the_example(task: Task, *, together: bool) -> Visit:
    model = StrongModel(plan=plans.on_the_example(task, together=together))
    return await visit_the_example(task, model)


async def visit_raw_tools(task: Task, model: Any) -> Visit:
    shop, answers = RawShop(json.loads(task.file.read_bytes())), [*task.writes, *task.sign_ins]
    async with Assistant(as_plugin(shop, task.policy), model=model) as assistant:
        return await visit(task, task.script, assistant, lambda: shop.database, answers)


async def visit_the_example(
    task: Task, model: Any, opening: str = "", ask: Callable[..., Awaitable[Reply]] = Assistant.ask
) -> Visit:
    store = Store(task.file)
    answers = [*plans.on_the_example(task, together=True)[-1], *task.sign_ins]

    def database() -> Record:
        return store.database.model_dump(exclude_none=True)

    async with Assistant(PLUGINS, model=model, services=store) as assistant:
        return await visit(task, opening or task.script, assistant, database, answers, ask)


def row(desk: str, writes: str, visits: Sequence[Visit]) -> list[str]:
    usages = [[reply.usage for reply in it.replies] for it in visits]
    ids = sum(len(it.asked_for_ids) for it in visits)
    return [
        desk,
        writes,
        f"{sum(it.solved for it in visits)} of {len(visits)}",
        str(ids),
        str(sum(len(it.asked_for) for it in visits) - ids),
        str(sum(it.go_ons for it in visits)),
        str(sum(it.approvals for it in visits)),
        f"{fmean(sum(usage.model_calls for usage in each) for each in usages):.1f}",
        f"{fmean(sum(usage.tokens for usage in each) for each in usages):,.0f}",
    ]


async def ceilings(tasks: Sequence[Task]) -> None:
    rows = []
    for desk, run in {"Raw tools": on_raw_tools, "The example": on_the_example}.items():
        for writes, together in {"together": True, "one by one": False}.items():
            visits = [await run(task, together=together) for task in tasks]
            for task, it in zip(tasks, visits, strict=True):
                if it.problems:
                    print(f"{desk}, {writes}, task {task.name}: {'; '.join(it.problems)}")
            rows.append(row(desk, writes, visits))
    print(table(HEADING, rows))


async def with_a_real_model(tasks: Sequence[Task], options: argparse.Namespace) -> None:
    """A seeded sample of the tasks that change the database, so that silence solves none."""
    in_order = sorted(tasks, key=lambda task: shuffled(task.name))
    visits: list[Visit] = []
    async with open_bench("desk", options, date(2024, 5, 15)) as bench:
        for task in sample([it for it in in_order if it.expected != it.before], options):
            visits.append(await visit_the_example(task, bench.model, plain_wishes(task), bench.ask))
            bench.end_case(task.name, visits[-1].problems)
        print(table(HEADING, [row("The example", "the model's choice", visits)]))
        print(f"Solved: {share([it.solved for it in visits])}\n{bench.costs()}")


def main() -> None:
    parser = option_parser(__doc__, count=10)
    parser.add_argument("--data", type=Path, required=True, help="holds db.json and tasks.jsonl")
    parser.add_argument("--real", action="store_true", help="run --count tasks on a real model")
    options = parser.parse_args()
    tasks = [task for task in load_tasks(options.data) if is_wanted(task.name, options)]
    asyncio.run(with_a_real_model(tasks, options) if options.real else ceilings(tasks))


if __name__ == "__main__":
    main()
