"""A long PDF, a large corpus, a well-connected concept and a large graph."""

import json
import random
import sys
from itertools import accumulate, batched, islice, product

from benchmarks.long_thread import prose
from benchmarks.wide.app import NEEDLE, REQUESTS
from benchmarks.wide.conversations import one_turn
from benchmarks.wide.stage import CHECKOUT, Stage
from benchmarks.wide.timing import IN_PROCESS, NEW_PROCESS, Timings, best_of
from cuegraph import Concept, Knowledge

PAGES_A_FILE = 100
_WORDS = list(dict.fromkeys(prose("words", 300_000).rstrip(".").split()))
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def pages(count: int, words: int) -> list[str]:
    """Words that are as unevenly common as a language's, and one sentence to find."""
    chance = random.Random(count)
    texts = [" ".join(chance.choices(_WORDS, cum_weights=_ZIPF, k=words)) for _ in range(count)]
    texts[count * 2 // 3] += f". {NEEDLE}"
    return texts


async def ingested(stage: Stage, path: object) -> dict[str, object]:
    return json.loads(await stage.cli("ingest", str(path), "--no-extract", "--no-embed", "--json"))


async def found(stage: Stage) -> bool:
    query = f"zeppelin hangar {' '.join(_WORDS[:3])}"  # with the three commonest words
    return NEEDLE in " ".join(
        json.loads(await stage.cli("search", query, "--json"))[0]["text"].split()
    )


async def pdf(stage: Stage, count: int) -> Timings:
    sys.path.append(str(CHECKOUT / "tests"))
    from support.pdf import pdf_of

    path = stage.data / "long.pdf"
    path.write_bytes(pdf_of(pages(count, 400)))

    async def is_whole() -> bool:
        return (await ingested(stage, path))["pages"] >= count

    yield "CLI: `ingest`", await best_of(1, is_whole, True)
    assert await found(stage)


async def corpus(stage: Stage, count: int) -> Timings:
    folder, texts = stage.data / "corpus", pages(count, 100)
    folder.mkdir()
    for start in range(0, count, PAGES_A_FILE):
        sections = (f"## Part {n}\n\n{texts[n]}\n" for n in range(start, start + PAGES_A_FILE))
        (folder / f"{start}.md").write_text("\n".join(sections), "utf-8")

    async def is_whole() -> bool:
        return (await ingested(stage, folder))["pages"] >= count

    async def unchanged() -> int:
        return len((await ingested(stage, folder))["unchanged"])

    yield "CLI: `ingest`", await best_of(1, is_whole, True)
    yield "CLI: `ingest`, unchanged", await best_of(1, unchanged, count // PAGES_A_FILE)
    yield "CLI: `search`", await best_of(NEW_PROCESS, lambda: found(stage), True)


async def neighbours(stage: Stage, count: int) -> Timings:
    hub = Concept("hub", "Hub")
    async with Knowledge.open(stage.data) as knowledge:
        spokes = [(hub, "HAS", Concept(f"spoke {number}", "Spoke")) for number in range(count)]
        await knowledge.upsert_relations("default", spokes)

    async def listed() -> int:
        return len((await stage.cli("connected", "hub", "--relation", "HAS")).splitlines())

    yield "CLI: `connected`", await best_of(NEW_PROCESS, listed, count)


async def misspelt_name(stage: Stage, count: int) -> Timings:
    """Each name has two words, and shares each of them with as many as 1,000 others."""
    words = [word for word in _WORDS if len(word) == 8][:1_000]
    names = map(" ".join, islice(product(words, words), count))
    meant = f"{words[50]} {words[500]}"
    misspelt = f"{meant[:3]}x{meant[4:]}"

    async def resolved() -> list[str]:
        return [it.label for it in await knowledge.resolve("default", misspelt, limit=1)]

    async with Knowledge.open(stage.data) as knowledge:
        for some in batched(names, 50_000, strict=False):
            await knowledge.upsert_concepts("default", [Concept(name, "Part") for name in some])
        yield "Python: `resolve`", await best_of(IN_PROCESS, resolved, [meant])
    async for timing in one_turn(stage, REQUESTS["find_part"].format(misspelt), meant):
        yield timing
