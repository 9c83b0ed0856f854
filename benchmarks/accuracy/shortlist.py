"""How often the right one of CLINC150's tools is in a shortlist of up to eight.

python -m benchmarks.accuracy.shortlist DATA
"""

import argparse
import asyncio
import json
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from cuegraph.ai import ToolSpec
from cuegraph.ai.embeddings import Embeddings
from cuegraph.evaluation.report import Rate
from cuegraph.understanding.shortlist import Shortlist


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds clinc150/")
    intents = json.loads((parser.parse_args().data / "clinc150/intents.json").read_bytes())
    examples = defaultdict(list)
    for text, intent in intents["train"]:
        examples[intent].append(text)
    specs = [
        ToolSpec(intent, intent.replace("_", " "), {}, tuple(texts[:3]))
        for intent, texts in examples.items()
    ]

    for name, embeddings in {"words only": None, "local embeddings": Embeddings("local")}.items():
        pick = partial(Shortlist(specs, embeddings).pick, among=examples, size=8)
        await pick(["Build the index first."])
        found, widened, started = 0, 0, time.process_time()
        for text, intent in intents["val"]:
            names = [spec.name for spec in await pick([text])]
            widened += len(names) > 8
            found += intent in names and len(names) <= 8
        total = len(intents["val"])
        each = (time.process_time() - started) / total * 1_000
        low, high = Rate(found, total).interval
        print(
            f"{name}: {found / total:.1%} ({low:.1%}-{high:.1%}) of {total}, {each:.2f} ms of CPU"
        )
        print(f"  {widened} more had no clue and got a long list, which counts as a miss here")


if __name__ == "__main__":
    asyncio.run(main())
