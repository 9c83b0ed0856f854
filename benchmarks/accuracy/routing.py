"""Single messages from When2Call and BFCL: call the right tool, ask for a value, or decline.

python -m benchmarks.accuracy.routing DATA --part held-out
"""

import asyncio
from collections.abc import Sequence
from datetime import date
from itertools import zip_longest
from pathlib import Path

from benchmarks.accuracy.bench import Bench, is_wanted, open_bench, option_parser, sample, share
from benchmarks.accuracy.routing_cases import MAIN_GROUPS, OTHER_GROUPS, Problem, problems
from cuegraph import Assistant, Plugin, Reply, Result
from cuegraph.evaluation import Case, Report, Verdict, evaluate

# The answers put a date that names no year in 2023.
TODAY = date(2023, 3, 1)


async def measure(bench: Bench, chosen: Sequence[Problem]) -> Report:
    tools = {problem.case.id: problem.tools for problem in chosen}

    async def respond(case: Case) -> Reply:
        plugin = Plugin("benchmark")
        for tool in tools[case.id]:
            plugin.add(_done, name=tool.name, description=tool.description, schema=tool.parameters)
        async with Assistant([plugin], model=bench.model) as assistant:
            reply = await bench.ask(assistant, case.message)
        # The built-in search of an empty document store is how the assistant declines.
        offered = {tool.name for tool in tools[case.id]}
        return reply.model_copy(update={"steps": [s for s in reply.steps if s.tool in offered]})

    return await evaluate(
        respond,
        [problem.case for problem in chosen],
        on_verdict=lambda verdict: bench.end_case(_name(verdict.case), verdict.problems),
    )


def ran_what_it_should_not(verdict: Verdict) -> bool:
    """A wrong run of the worse kind: not just other arguments, but a tool that was not wanted."""
    wanted = {call.tool for call in verdict.case.calls or ()}
    return verdict.wrong_run and any(step.tool not in wanted for step in verdict.reply.steps)


async def _done(arguments: dict[str, object]) -> Result:
    return Result.answer("Done.")


def _name(case: Case) -> str:
    return f"{case.group}-{case.id}"


async def main() -> None:
    parser = option_parser(__doc__, count=100)
    parser.add_argument("data", type=Path, help="the folder that holds bfcl/ and when2call/")
    groups = MAIN_GROUPS + OTHER_GROUPS
    parser.add_argument("--groups", nargs="+", choices=groups, default=MAIN_GROUPS)
    options = parser.parse_args()
    in_turn = zip_longest(*(problems(options.data, g, options.part) for g in options.groups))
    drawn = sample([problem for row in in_turn for problem in row if problem], options)
    chosen = [problem for problem in drawn if is_wanted(_name(problem.case), options)]
    if not chosen:
        parser.error("no message is chosen")
    async with open_bench("routing", options, TODAY) as bench:
        report = await measure(bench, chosen)
    unwanted = share([ran_what_it_should_not(verdict) for verdict in report.verdicts])
    print(f"\n{report.table()}\nRuns of a tool that should not have run at all: {unwanted}")
    print(f"\n{bench.costs()}")


if __name__ == "__main__":
    asyncio.run(main())
