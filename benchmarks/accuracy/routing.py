"""Routing accuracy: cuegraph against the model's own tool calling, on the same server.

python -m benchmarks.accuracy.routing DATA --model local
"""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from datetime import date
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.accuracy import baseline
from benchmarks.accuracy.routing_cases import MAIN_GROUPS, OTHER_GROUPS, Problem, problems
from cuegraph import Ai, Assistant, LlmOptions, Plugin, Reply, Result
from cuegraph.evaluation import Report, Verdict, evaluate
from cuegraph.evaluation.report import Rate
from cuegraph.evaluation.running import converse
from cuegraph.understanding.routing import router


class _WhenTheDataWasMade(date):
    """The answers put a date that names no year in 2023."""

    @classmethod
    def today(cls) -> date:
        return date(2023, 3, 1)


async def through_cuegraph(model: LlmOptions, problem: Problem) -> Reply:
    plugin = Plugin("benchmark")
    for tool in problem.tools:
        plugin.add(_done, name=tool.name, description=tool.description, schema=tool.parameters)
    async with Assistant([plugin], model=model) as assistant:
        reply = await converse(assistant, problem.case)
    # The built-in search of an empty document store is how the assistant declines.
    offered = {tool.name for tool in problem.tools}
    return reply.model_copy(update={"steps": [s for s in reply.steps if s.tool in offered]})


async def through_baseline(model: LlmOptions, problem: Problem) -> Reply:
    ai = Ai(model)
    try:
        return await baseline.respond(ai.with_default_llm(), problem)
    finally:
        await ai.aclose()


SYSTEMS = {"baseline": through_baseline, "cuegraph": through_cuegraph}


async def measure(
    respond: Callable[[Problem], Awaitable[Reply]],
    chosen: list[Problem],
    journal: Path,
    setup: str,
    concurrency: int,
) -> Report:
    by_id = {problem.case.id: problem for problem in chosen}
    return await evaluate(
        lambda case: respond(by_id[case.id]),
        [problem.case for problem in chosen],
        journal=journal,
        setup=setup,
        concurrency=concurrency,
    )


def ran_what_it_should_not(verdict: Verdict) -> bool:
    """A wrong run of the worse kind: not just other arguments, but a tool that was not wanted."""
    wanted = {call.tool for call in verdict.case.calls or ()}
    return any(step.tool not in wanted for step in verdict.reply.steps)


async def _done(arguments: dict[str, object]) -> Result:
    return Result.answer("Done.")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bfcl/ and when2call/")
    parser.add_argument("--model", default="local")
    parser.add_argument("--part", choices=["held-out", "tuning", "all"], default="held-out")
    parser.add_argument("--groups", nargs="+", choices=MAIN_GROUPS + OTHER_GROUPS)
    parser.add_argument("--each", type=int, default=25, help="the most cases from each group")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--failures", action="store_true", help="list the failed cases too")
    parser.add_argument("--words-only", action="store_true", help="route without embeddings")
    options = parser.parse_args()
    if options.words_only:
        patch.object(router, "local_embeddings", return_value=None).start()

    chosen = [
        problem
        for group in options.groups or MAIN_GROUPS
        for problem in problems(options.data, group, options.part)[: options.each]
    ]
    # This is what "local" knows of itself, and what a server would have to be asked.
    model = LlmOptions(model=options.model, native_tools=False)
    for name in options.systems:
        respond, journal = partial(SYSTEMS[name], model), Path(f".cuegraph/{name}.journal")
        report = await measure(respond, chosen, journal, options.model, options.concurrency)
        print(f"\n{name}\n{report if options.failures else report.table()}")
        unwanted = Rate(sum(map(ran_what_it_should_not, report.verdicts)), len(chosen))
        print(f"Runs of a tool that should not have run at all: {unwanted}")


if __name__ == "__main__":
    with patch("cuegraph.nodes.turn.live.date", _WhenTheDataWasMade):
        asyncio.run(main())
