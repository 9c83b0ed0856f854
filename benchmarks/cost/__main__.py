"""Run the five scenarios on cuegraph and its peers, and print the comparison as Markdown."""

import argparse
import json
import os
import platform
import pstats
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

from benchmarks.cost.contenders import FRAMEWORKS, LARGE, SMALL, Contender, lineup
from benchmarks.cost.measure import FULL, QUICK, arena, measure, startup_seconds
from benchmarks.cost.report import markdown

PACKAGES = {
    "cuegraph": "langgraph",
    "langchain": "langchain",
    "pydantic_ai": "pydantic-ai-slim",
    "openai_agents": "openai-agents",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cost", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=FRAMEWORKS, default=list(FRAMEWORKS), help="these frameworks")
    add("--tools", type=int, choices=(SMALL, LARGE), help="this size of catalog only")
    add("--quick", action="store_true", help="fewer rounds, and none of the peers' variants")
    add("--stream", action="store_true", help="every contender streams its replies")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--profile", type=Path, metavar="FILE", help="profile the first contender into FILE")
    return parser.parse_args()


def profile(contender: Contender, stream: bool, path: Path) -> None:
    with arena([contender], stream) as (_, [worker]):
        worker.order("profile", 50, str(path.resolve()))
    print(f"{contender.label} at {contender.tools} tools: S1-S5 50 times")
    stats = pstats.Stats(str(path))
    stats.sort_stats("cumulative").print_stats(70)
    stats.sort_stats("tottime").print_stats(30)


def main() -> None:
    options = parse()
    try:
        versions = {PACKAGES[name]: version(PACKAGES[name]) for name in options.only}
    except PackageNotFoundError as error:
        raise SystemExit(f"{error.name} is missing. Run: uv sync --group benchmarks") from None
    contenders = [
        who
        for who in lineup()
        if who.framework in options.only
        and options.tools in (None, who.tools)
        and (not options.quick or who.is_reference or who.framework == "cuegraph")
    ]
    if options.profile:
        profile(contenders[0], options.stream, options.profile)
        return

    effort = QUICK if options.quick else FULL
    results = measure(contenders, effort, options.stream)
    both = {"cuegraph", "langchain"} <= set(options.only) and find_spec("cuegraph.cli")
    startup = startup_seconds(effort.startup_rounds) if both else None
    if options.json:
        figures = {"contenders": [asdict(result) for result in results], "startup": startup}
        print(json.dumps({"versions": versions, "stream": options.stream, **figures}, indent=2))
        return
    print(
        f"Python {platform.python_version()} on {os.cpu_count()} cores, with "
        f"{', '.join(f'{name} {number}' for name, number in versions.items())}. "
        f"Replies {'streamed' if options.stream else 'not streamed'}.\n"
    )
    print(markdown(results, startup))


if __name__ == "__main__":
    main()
