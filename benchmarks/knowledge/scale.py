"""Ingestion, search and traversal at and above their usual size."""

import argparse
import asyncio
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.knowledge.retrieval import about
from cuegraph.ai.embeddings import Embeddings
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Concept, Knowledge
from cuegraph.tools import Plugin

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.neo4j_server import neo4j_server
from support.pdf import pdf_of


class RandomVectors(Embeddings):
    """Measures the store, and not a model."""

    async def embed(self, texts):
        return np.random.default_rng().standard_normal((len(texts), 384), np.float32) / 384**0.5


@contextmanager
def timing(what: str):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{what:52}{wall:8.3f} s{cpu:8.3f} s CPU{peak:6.0f} MB peak", flush=True)


def titles(domain: str) -> Plugin:
    plugin = Plugin("titles", domain=domain)

    @plugin.post_process
    def link(batch):
        for document in batch.documents:
            title = Concept(document.text.partition("\n")[0], "Condition")
            batch.upsert_relation(title, "IS_A", Concept("Condition", "Kind"), document=document)

    return plugin


async def search_times(knowledge: Knowledge, domain: str, queries: list[str], what: str) -> None:
    print(f"  {what}")
    readers = {
        "unrestricted": knowledge,
        "all copies": knowledge.restricted({"copy": [str(n) for n in range(12)]}),
        "one copy": knowledge.restricted({"copy": "1" if domain == "x12" else "0"}),
    }
    for name, reader in readers.items():
        with timing(f"  the first search, {name}"):
            await reader.search(domain, "muscle weakness")
    times = {name: [] for name in readers}
    for query in queries:
        await knowledge.search(domain, query)  # so that no reader pays for the others' caches
        for name, reader in readers.items():
            start = time.perf_counter()
            await reader.search(domain, query)
            times[name].append((time.perf_counter() - start) * 1000)
    for name, each in times.items():
        print(
            f"  then, {name}: median {statistics.median(each):.1f} ms, slowest {max(each):.0f} ms"
        )


async def resolve_times(knowledge: Knowledge, count: int) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubdgklmnprst", k=7)) for _ in range(count // 20)]
    names = [" ".join(chance.sample(words, 2)) for _ in range(count)]
    with timing(f"write {count:,} concepts"):
        for start in range(0, count, 50_000):
            concepts = [Concept(name, "Name") for name in names[start : start + 50_000]]
            await knowledge.upsert_concepts("names", concepts)
    with timing("  resolve 100 names, each with a letter dropped"):
        for name in names[:100]:
            assert Concept(name, "Name") in await knowledge.resolve("names", name[:3] + name[4:])


async def measure(knowledge: Knowledge, ghr: Path, scratch: Path, vectors: bool) -> None:
    files = await asyncio.to_thread(lambda: sorted(ghr.iterdir()))
    articles = random.Random(0).sample(files, 12)
    queries = [question for article in articles for question, _ in about(article)]
    for copies in (1, 10, 12) if vectors else (1, 12):
        folder, domain = scratch / f"x{copies}", f"x{copies}"
        for copy in range(copies):
            shutil.copytree(ghr, folder / str(copy))
        options = {"plugins": [titles(domain)], "knowledge": knowledge}
        options["metadata"] = lambda path: {"copy": path.parent.name}
        with timing(f"ingest {copies} x GHR, with a hook and no models"):
            report = await ingest(folder, embed=False, **options)
        with timing(f"  again, unchanged ({report.pages:,} pages)"):
            await ingest(folder, embed=False, **options)
        with timing("  forget one document"):
            await knowledge.forget(domain, report.added[0])
        if copies != 10:
            await search_times(knowledge, domain, queries, "keywords")
        if copies != 10 and vectors:
            with timing("  store a vector for each page"):
                await ingest(folder, **options)
            await search_times(knowledge, domain, queries, "hybrid")

    texts = [path.read_text("utf-8")[:3000] for path in files[:500]]
    (scratch / "long.pdf").write_bytes(pdf_of(texts))
    with timing("ingest a 500-page PDF"):
        report = await ingest(scratch / "long.pdf", knowledge=knowledge, embed=False)
    assert report.pages >= 500, report

    await resolve_times(knowledge, 1_000_000)

    hub = Concept("hub", "Hub")
    with timing("write a concept with 50,000 neighbours"):
        await knowledge.upsert_relations(
            "hub", ((Concept(f"n{n}", "N"), "R", hub) for n in range(50_000))
        )
    with timing("  list them"):
        assert len(await knowledge.find_connected_concepts("hub", "hub", "R", True)) == 50_000
    with timing("  add one"):
        await knowledge.upsert_relation("hub", Concept("one more", "N"), "R", hub)
    with timing("  draw 100 of them"):
        (await knowledge.subgraph("hub", "hub"))._repr_svg_()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--neo4j", action="store_true", help="measure Neo4j, without vectors")
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(neo4j_server("-Xmx4g")) if options.neo4j else None
        async with Knowledge.open(
            scratch, neo4j=server, embeddings=RandomVectors("r")
        ) as knowledge:
            await ingest([], knowledge=knowledge)  # so that no import is timed
            await measure(knowledge, options.data / "ghr", scratch, vectors=not server)


if __name__ == "__main__":
    asyncio.run(main())
