"""MetaQA's triples and questions, in cuegraph's terms."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from cuegraph.knowledge import Concept, Hop, normalize_label

RELATIONS = {
    "actor": "starred_actors",
    "director": "directed_by",
    "writer": "written_by",
    "genre": "has_genre",
    "language": "in_language",
    "year": "release_year",
}


def rows(data: Path) -> list[list[str]]:
    return [line.split("|") for line in (data / "kb.txt").read_text("utf-8").splitlines()]


def triples(data: Path) -> list[tuple[Concept, str, Concept]]:
    """Labels ignore case, so films whose titles differ in case alone get types of their own."""
    facts, spellings = rows(data), defaultdict(list)
    for title in sorted({source for source, _, _ in facts}):
        spellings[normalize_label(title)].append(title)
    films = {
        title: Concept(title, f"Film {number}" if number else "Film")
        for titles in spellings.values()
        for number, title in enumerate(titles)
    }
    return [(films[source], type, Concept(target, "Entity")) for source, type, target in facts]


def questions(data: Path, hops: int) -> list[tuple[str, list[Hop], set[str]]]:
    """Each question's topic, path and answers."""
    found = []
    for line in (data / f"{hops}hop.tsv").read_text("utf-8").splitlines():
        path, question, answers = line.split("\t")
        steps = [
            Hop(RELATIONS[end]) if start == "movie" else Hop(RELATIONS[start], reverse=True)
            for start, end in pairwise(path.split("_to_"))
        ]
        found.append((re.findall(r"\[(.*)\]", question)[0], steps, set(answers.split("|"))))
    return found
