"""The last question of each MTRAG conversation: is the right passage cited, or is it declined?

python -m benchmarks.knowledge.answers DATA --part held-out

The earlier turns are given as people wrote them, and each collection is a domain of its own.
"""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.accuracy.bench import (
    Bench,
    in_part,
    is_wanted,
    open_bench,
    option_parser,
    sample,
    share,
    shuffled,
)
from benchmarks.tables import table
from cuegraph import Assistant, Document, Knowledge, Reply, TurnFinished


@dataclass(frozen=True)
class Question:
    name: str
    collection: str
    messages: list[tuple[str, str]]
    right_passages: list[str]  # none if it cannot be answered


@dataclass(frozen=True)
class Outcome:
    question: Question
    reply: Reply

    @property
    def sources_are_right(self) -> list[bool]:
        return [it.source in self.question.right_passages for it in self.reply.sources]

    @property
    def problems(self) -> list[str]:
        if not self.question.right_passages:
            return [] if self.reply.status == "declined" else [f"{self.reply.status}, not declined"]
        if not any(self.sources_are_right):
            return [f"{self.reply.status}, with no right source"]
        return [] if all(self.sources_are_right) else ["a wrong source too"]


def _rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def questions(data: Path, kind: str, part: str) -> list[Question]:
    found = [
        Question(
            f"{kind}-{row['id'].replace('<::>', '-')}",
            row["collection"],
            [(role.replace("agent", "assistant"), text) for role, text in row["conversation"]],
            row["passages"] if kind == "answerable" else [],
        )
        for row in _rows(data / "mtrag/questions.jsonl")
        if row["kind"] == kind and in_part(row["id"], part)
    ]
    return sorted(found, key=lambda question: shuffled(question.name))


def documents(data: Path, collection: str) -> list[Document]:
    return [
        Document(id=row["id"], text=(f"# {row['title']}\n\n" if row["title"] else "") + row["text"])
        for row in _rows(data / "mtrag/passages.jsonl")
        if row["collection"] == collection
    ]


async def put(bench: Bench, assistant: Assistant, question: Question) -> Outcome:
    async def last_reply() -> Reply:
        *_, finished = [event async for event in assistant.stream_transcript(question.messages)]
        assert isinstance(finished, TurnFinished)
        return finished.reply

    outcome = Outcome(question, await bench.turn(question.messages[-1][1], last_reply()))
    bench.end_case(question.name, outcome.problems)
    return outcome


def summary(outcomes: Sequence[Outcome]) -> str:
    answerable = [it for it in outcomes if it.question.right_passages]
    others = [it for it in outcomes if not it.question.right_passages]
    measures = {
        "Answerable: cites a right passage": [any(it.sources_are_right) for it in answerable],
        "Their sources: right": [right for it in answerable for right in it.sources_are_right],
        "Answerable: declined": [it.reply.status == "declined" for it in answerable],
        "Unanswerable: declined": [it.reply.status == "declined" for it in others],
    }
    return table(("Measure", "Share"), [(name, share(hits)) for name, hits in measures.items()])


async def main() -> None:
    parser = option_parser(__doc__, count=40)
    parser.add_argument("data", type=Path, help="the folder that holds mtrag/")
    parser.add_argument("--embeddings", help="such as local; with none, keywords alone")
    parser.add_argument("--store", type=Path, help="keep the store here, to embed only once")
    options = parser.parse_args()
    answerable = sample(questions(options.data, "answerable", options.part), options)
    others = sample(questions(options.data, "unanswerable", options.part), options)
    drawn = [*answerable, *others[: options.count // 2]]
    chosen = [question for question in drawn if is_wanted(question.name, options)]
    outcomes = []
    async with open_bench("answers", options, date(2025, 3, 3)) as bench:
        for collection in sorted({question.collection for question in chosen}):
            async with (
                Knowledge.open(options.store, embeddings=options.embeddings) as knowledge,
                Assistant([], model=bench.model, domain=collection, knowledge=knowledge) as desk,
            ):
                await desk.ingest(documents(options.data, collection), extract=False)
                asked = [it for it in chosen if it.collection == collection]
                outcomes += [await put(bench, desk, question) for question in asked]
    print(f"\n{summary(outcomes)}\n\n{bench.costs()}")


if __name__ == "__main__":
    asyncio.run(main())
