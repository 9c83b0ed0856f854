"""Finding the concepts that a user may mean by a name."""

import re

from rapidfuzz import fuzz

from cuegraph.knowledge.concepts import ALIAS, Concept, normalize_label
from cuegraph.knowledge.metadata import Filter
from cuegraph.knowledge.queries import TYPO_CHARS
from cuegraph.knowledge.store import Graph, NameTerm
from cuegraph.knowledge.terms import name_words

_CANDIDATES = 200
_MOST_WORDS = 12


def resolve(graph: Graph, domain: str, text: str, type: str | None, where: Filter) -> list[Concept]:
    """The concepts of the closest kind of match that finds any, the likeliest first."""

    def meant(name: str, only: str | None = None) -> list[Concept]:
        found = graph.walk(domain, [(normalize_label(name), only)], [], where)
        return sorted((c for c in found if type in (None, c.type)), key=lambda c: c.key)

    words = name_words(text)
    if (exact := meant(text)) or not words:
        return exact
    whole, words = "".join(words), words[:_MOST_WORDS]
    exactly = [[NameTerm(whole, False)], [NameTerm(word, False) for word in words]]
    loosely = [[_loosely(whole)], [_loosely(word) for word in words]]
    found: dict[Concept, float] = {}
    for terms in exactly + loosely:
        for name in graph.named(domain, terms, type, where, _CANDIDATES):
            its_words = name_words(name.label)
            likeness = fuzz.ratio(whole, "".join(its_words))
            if likeness < 100 and not _numbers(words) <= _numbers(its_words):
                continue  # another number is no typo: B13 is not B12
            for concept in meant(name.label, ALIAS) if name.type == ALIAS else [name]:
                found[concept] = max(likeness, found.get(concept, 0))
        if same := [concept for concept, likeness in found.items() if likeness == 100]:
            return sorted(same, key=lambda c: c.key)
    return sorted(found, key=lambda c: (-found[c], c.key))


def _numbers(words: list[str]) -> set[str]:
    return set(re.findall(r"\d+", " ".join(words)))


def _loosely(word: str) -> NameTerm:
    return NameTerm(word, len(word) in TYPO_CHARS and not word.isdigit())
