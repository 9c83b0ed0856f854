"""Time each feature at a usual size and at ten times that, and print how the time grows."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks.cost.server import serving
from benchmarks.cost.worker import isolate
from benchmarks.tables import table
from benchmarks.wide import approvals, conversations, documents, timing
from benchmarks.wide.app import respond
from benchmarks.wide.stage import Stage

# Each feature: how to time it, its usual size, and what that counts.
FEATURES = {
    "tools": (conversations.tools, 100, "tools"),
    "subtasks": (conversations.subtasks, 20, "subtasks"),
    "records": (conversations.records, 100, "KB of records from a tool"),
    "text": (conversations.text, 100, "KB of text from a tool"),
    "list": (conversations.streamed_list, 1_000, "streamed lines"),
    "thread": (conversations.thread, 200, "earlier turns"),
    "rounds": (conversations.rounds, 10, "KB from each of 12 rounds"),
    "results": (conversations.earlier_results, 20, "earlier turns with results"),
    "figures": (conversations.figures, 100, "sentences with figures"),
    "approvals": (approvals.queue, 1_000, "open approvals"),
    "pdf": (documents.pdf, 50, "pages of PDF"),
    "corpus": (documents.corpus, 10_000, "pages in the store"),
    "neighbours": (documents.neighbours, 5_000, "neighbours"),
    "resolve": (documents.misspelt_name, 100_000, "concepts"),
}
FACTOR = 10
NOISE = 1.25  # growth within this of the input's own is not flagged


async def rows_of(feature: str, model_url: str) -> list[list[str]]:
    timings, usual, unit = FEATURES[feature]
    seconds = []
    for size in (usual, usual * FACTOR):
        print(f"{size:,} {unit}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            stage = Stage(Path(folder), model_url)
            seconds.append({way: taken async for way, taken in timings(stage, size)})
    small, large = seconds
    titles = [f"{usual:,} and {usual * FACTOR:,} {unit}", *[""] * (len(small) - 1)]
    return [
        [title, way, _ms(small[way]), _ms(large[way]), _growth(large[way] / small[way])]
        for title, way in zip(titles, small, strict=True)
    ]


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f}"


def _growth(ratio: float) -> str:
    return f"**{ratio:.1f}**" if ratio > FACTOR * NOISE else f"{ratio:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wide", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--once", action="store_true", help="one run of each, as a smoke test")
    arguments = parser.parse_args()
    features, timing.once = arguments.only, arguments.once
    isolate()
    with serving(respond) as server:
        rows = [row for name in features for row in asyncio.run(rows_of(name, server.url))]
    print(table(["Input", "Through", "Usual, ms", "Ten times, ms", "Growth"], rows))


if __name__ == "__main__":
    main()
