"""Does search find the right passage, and nothing for a question that is off topic?"""

import argparse
import asyncio
import json
import random
import tempfile
from itertools import pairwise
from pathlib import Path

from cuegraph import Assistant
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Knowledge
from cuegraph.testing import ScriptedModel, call

# Questions about a condition, with the section of its article that answers them.
TEMPLATES = {
    "What is {}?": "Information",
    "What are the symptoms of {}?": "Information",
    "How common is {}?": "Frequency",
    "What causes {}?": "Genetic changes",
    "How is {} inherited?": "Inheritance",
    "How is {} treated?": "Treatment",
    "My sister has {}. Could I pass it on to my children?": "Inheritance",
}


def read_lines(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def write_abstracts(data: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for abstract in read_lines(data / "pubmedqa/abstracts.jsonl"):
        (folder / f"{abstract['id']}.txt").write_text(abstract["text"], "utf-8")


def about(article: Path) -> list[tuple[str, str]]:
    """Each question that the article answers, with the heading of the answer."""
    text = article.read_text("utf-8")
    title = text.partition("\n")[0].removeprefix("# ")
    return [
        (question.format(title), f"{title} > {section}")
        for question, section in TEMPLATES.items()
        if f"## {section}" in text
    ]


async def share_answered(knowledge: Knowledge, asked: list[tuple[str, str]]) -> str:
    found = [await knowledge.search(domain, text, 3, relevant_only=True) for domain, text in asked]
    return f"{sum(map(bool, found)) / len(found):6.1%} of {len(found):3}"


async def both_reach_the_model(knowledge: Knowledge, *names: str) -> bool:
    """A scripted model searches once for each condition, after the search for the message."""
    searches = [call("search_documents", query=f"How common is {name}?") for name in names]
    model = ScriptedModel(searches, "They are both rare.")
    async with Assistant([], model=model, domain="ghr", knowledge=knowledge) as assistant:
        await assistant.ask(f"Which is more common, {' or '.join(names)}?")
    return all(f": {name} > Frequency" in model.requests[-1].text for name in names)


async def measure(knowledge: Knowledge, data: Path, abstracts: Path, seed: int) -> None:
    chance = random.Random(seed)
    articles = chance.sample(sorted((data / "ghr").iterdir()), 60)
    questions = read_lines(data / "pubmedqa/questions.jsonl")
    clinc = json.loads((data / "clinc150/intents.json").read_text("utf-8"))
    off_topic = [text for text, _ in chance.sample(clinc["val"] + clinc["oos_val"], 400)]

    await ingest(abstracts, knowledge=knowledge, domain="pm")
    await ingest(data / "ghr", knowledge=knowledge, domain="ghr")
    right = 0
    for question in questions:
        hits = await knowledge.search("pm", question["question"], 1)
        right += [Path(hit.source).stem for hit in hits] == [question["abstract"]]
    print(f"  PubMedQA recall@1: {right / len(questions):.3f} ({right} of {len(questions)})")
    asked = [pair for article in articles for pair in about(article)]
    right = 0
    for question, heading in asked:
        hits = await knowledge.search("ghr", question, 3)
        right += any(hit.text.startswith(f"{heading}\n") for hit in hits)
    print(f"  GHR, the answering section in the top 3: {right / len(asked):.3f} of {len(asked)}")
    names = [heading.partition(" > ")[0] for _, heading in asked if heading.endswith("Information")]
    right = 0
    for name in dict.fromkeys(names):
        typos = random.Random(name)
        longest = max(name.split(), key=len)
        cut = name.index(longest) + typos.randrange(len(longest))
        hits = await knowledge.search("ghr", f"What is {name[:cut]}{name[cut + 1 :]}?")
        right += any(hit.title == name for hit in hits)
    print(f"  GHR, a letter dropped, the article in the top 5: {right} of {len(set(names))}")
    rated = [heading.partition(" > ")[0] for _, heading in asked if heading.endswith("Frequency")]
    reached = [await both_reach_the_model(knowledge, *pair) for pair in pairwise(rated)]
    print(f"  GHR, comparisons: both passages reach the model: {sum(reached)} of {len(reached)}")

    topics = {
        "ghr": [(path, text) for path in articles for text, _ in about(path)],
        "pm": [(abstracts / f"{q['abstract']}.txt", q["question"]) for q in questions],
    }
    print("  corpus       on topic, answered   off topic, answered")
    for name, pairs in topics.items():
        files = chance.sample(sorted({path for path, _ in pairs}), 60)
        for size in (None, 10, 1):
            domains = dict.fromkeys((path for path, _ in pairs), name)
            if size:
                domains = {path: f"{name}{size}.{seed}.{n // size}" for n, path in enumerate(files)}
                for path, domain in domains.items():
                    await ingest(path, knowledge=knowledge, domain=domain)
            on = [(domains[path], text) for path, text in pairs if path in domains]
            off = [(chance.choice(list(domains.values())), text) for text in off_topic]
            shares = [await share_answered(knowledge, group) for group in (on, off)]
            print(f"  {name:4}{size or 'all':>4}     {shares[0]}        {shares[1]}", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--store", type=Path, help="keep the store here, to embed only once")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = options.store or Path(scratch)
        store.mkdir(exist_ok=True)
        write_abstracts(options.data, store / "pm")
        for embeddings in (None, "local"):
            print("Hybrid" if embeddings else "Keywords only")
            data = store / (embeddings or "keywords")
            async with Knowledge.open(data, embeddings=embeddings) as knowledge:
                await measure(knowledge, options.data, store / "pm", options.seed)


if __name__ == "__main__":
    asyncio.run(main())
