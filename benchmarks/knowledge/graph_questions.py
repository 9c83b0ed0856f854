"""MetaQA's questions of one to three hops, in their own words, through `graph_tool`.

python -m benchmarks.knowledge.graph_questions DATA --part held-out
"""

import asyncio
from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy.bench import (
    in_part,
    is_wanted,
    open_bench,
    option_parser,
    sample,
    share,
    shuffled,
)
from benchmarks.knowledge import metaqa
from benchmarks.tables import table
from cuegraph import Assistant, Concept, Plugin
from cuegraph.knowledge import normalize_label

TARGET_TYPES = {
    **dict.fromkeys(["starred_actors", "directed_by", "written_by"], "Person"),
    "has_genre": "Genre",
    "in_language": "Language",
    "release_year": "Year",
    "has_tags": "Tag",
    "has_imdb_rating": "Rating",
    "has_imdb_votes": "Popularity",
}


class Question(NamedTuple):
    name: str
    hops: int
    text: str
    answers: set[str]


def questions(folder: Path, part: str) -> list[Question]:
    """One of each number of hops in turn, without the brackets that mark the topic."""
    by_hops = []
    for hops in (1, 2, 3):
        lines = (folder / f"{hops}hop.tsv").read_text("utf-8").splitlines()
        found = [
            Question(
                f"{path}-{number}",
                hops,
                text.replace("[", "").replace("]", ""),
                set(map(normalize_label, answers.split("|"))),
            )
            for number, (path, text, answers) in enumerate(line.split("\t") for line in lines)
        ]
        chosen = [question for question in found if in_part(question.name, part)]
        by_hops.append(sorted(chosen, key=lambda question: shuffled(question.name)))
    return [question for row in zip(*by_hops, strict=False) for question in row]


async def main() -> None:
    parser = option_parser(__doc__, count=51)
    parser.add_argument("data", type=Path, help="the folder that holds metaqa/")
    options = parser.parse_args()
    folder = options.data / "metaqa"
    drawn = sample(questions(folder, options.part), options)
    films = Plugin("films", domain="films")
    films.graph_tool()
    exact = defaultdict(list)
    async with (
        open_bench("graph_questions", options, date(2025, 3, 3)) as bench,
        Assistant([films], model=bench.model) as assistant,
    ):
        facts = [
            (Concept(film, "Film"), relation, Concept(target, TARGET_TYPES[relation]))
            for film, relation, target in metaqa.rows(folder)
        ]
        await assistant.knowledge.upsert_relations("films", facts)
        for question in (it for it in drawn if is_wanted(it.name, options)):
            reply = await bench.ask(assistant, question.text)
            lines = [line for line in reply.text.splitlines() if line.startswith("- ")]
            is_exact = {normalize_label(line[2:]) for line in lines} == question.answers
            calls = [step.arguments for step in reply.steps]
            bench.end_case(question.name, [] if is_exact else [f"{question.text}: {calls}"])
            exact[str(question.hops)].append(is_exact)
            exact["All"].append(is_exact)
    print(table(("Hops", "Exact"), [(hops, share(it)) for hops, it in sorted(exact.items())]))
    print(f"\n{bench.costs()}")


if __name__ == "__main__":
    asyncio.run(main())
