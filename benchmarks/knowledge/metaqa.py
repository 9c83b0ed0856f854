"""MetaQA's triples and questions, in cuegraph's terms."""

import re
from itertools import pairwise
from pathlib import Path

from cuegraph.knowledge import Concept, Hop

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
    """The data set has no types, so every concept is an Entity."""
    return [(Concept(s, "Entity"), r, Concept(t, "Entity")) for s, r, t in rows(data)]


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
