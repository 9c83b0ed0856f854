"""Precision and recall of extracted disease names, against the NCBI Disease annotations."""

import argparse
import asyncio
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from cuegraph.ai import Ai
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Knowledge, normalize_label
from cuegraph.tools import Plugin


def abstracts(data: Path) -> dict[str, tuple[str, set[str]]]:
    """Each abstract's text, with its distinct annotated names."""
    found = {}
    for block in (data / "ncbi_disease/develop.pubtator.txt").read_text().strip().split("\n\n"):
        title, abstract, *mentions = block.splitlines()
        id, _, heading = title.split("|", 2)
        names = {normalize_label(mention.split("\t")[3]) for mention in mentions}
        found[id] = (f"{heading} {abstract.split('|', 2)[2]}", names)
    return found


def write(folder: Path, texts: dict[str, str]) -> None:
    for id, text in texts.items():
        (folder / f"{id}.txt").write_text(text)


def overlaps(name: str, others: set[str]) -> bool:
    return any(f" {name} " in f" {other} " or f" {other} " in f" {name} " for other in others)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--model", default="local")
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0, help="start later in the seeded order")
    options = parser.parse_args()
    gold = abstracts(options.data)
    chosen = random.Random(0).sample(sorted(gold), len(gold))[options.skip :][: options.sample]
    plugin = Plugin("ncbi", domain="ncbi")
    plugin.extract(entities={"Disease": "a disease or disorder, or its abbreviation"})

    found, start = defaultdict(set), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), {id: gold[id][0] for id in chosen})
        async with Knowledge.open() as knowledge, Ai(options.model) as ai:
            report = await ingest(folder, plugins=[plugin], knowledge=knowledge, ai=ai)
            for concept in await knowledge.find_concepts("ncbi"):
                for source in await knowledge.sources("ncbi", concept):
                    found[Path(source.source).stem].add(normalize_label(concept.label))

    print(report, f"In {time.perf_counter() - start:.0f} s.")
    predicted = [(name, gold[id][1]) for id in chosen for name in found[id]]
    annotated = [(name, found[id]) for id in chosen for name in gold[id][1]]
    for kind, matches in (("exact", lambda name, others: name in others), ("overlap", overlaps)):
        precision, recall = (
            sum(matches(*p) for p in ps) / len(ps) for ps in (predicted, annotated)
        )
        print(f"{kind}: precision {precision:.2f} of {len(predicted)}, ", end="")
        print(f"recall {recall:.2f} of {len(annotated)}")


if __name__ == "__main__":
    asyncio.run(main())
