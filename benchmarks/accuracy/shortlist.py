"""How often the right one of CLINC150's tools is in a shortlist of eight.

python -m benchmarks.accuracy.shortlist DATA
"""

import argparse
import asyncio
import json
import time
from collections import defaultdict
from pathlib import Path

from cuegraph.ai import ToolSpec
from cuegraph.ai.embeddings import Embeddings
from cuegraph.evaluation.report import Rate
from cuegraph.understanding.routing import Router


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
        router = Router(specs, embeddings=embeddings)
        await router.shortlist("Build the index first.")
        found, started = 0, time.process_time()
        for text, intent in intents["val"]:
            found += any(spec.name == intent for spec in await router.shortlist(text, size=8))
        total = len(intents["val"])
        each = (time.process_time() - started) / total * 1_000
        low, high = Rate(found, total).interval
        print(
            f"{name}: {found / total:.1%} ({low:.1%}-{high:.1%}) of {total}, {each:.2f} ms of CPU"
        )


if __name__ == "__main__":
    asyncio.run(main())
