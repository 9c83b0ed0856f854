"""Ranking candidate pages, and judging whether they bear on the query at all."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from cuegraph.knowledge.documents import Hit
from cuegraph.knowledge.store import Candidate
from cuegraph.knowledge.terms import Word


def weigh(words: Sequence[Word], pages: int, frequencies: Mapping[str, int]) -> dict[Word, float]:
    counts = {word: max(frequencies.get(term, 0) for term in word) for word in words}
    return {word: math.log(1 + (pages - n + 0.5) / (n + 0.5)) for word, n in counts.items()}


def rank(
    candidates: Sequence[Candidate], weights: Mapping[Word, float], relevant_only: bool
) -> list[Hit]:
    hits = []
    total = sum(weights.values()) or 1
    for page in candidates:
        head, body = set(page.heading_terms.split()), Counter(page.text_terms.split())
        norm = 1.2 * (0.25 + 0.75 * body.total() / 50)
        score = covered = 0.0
        for word, weight in weights.items():
            count = 4 if head.intersection(word) else max(body[term] for term in word)
            score += weight * count / (count + norm)
            covered += weight * bool(count)
        if not relevant_only or covered / total > 0.5:
            score = score / total + (page.similarity or 0)
            hits.append(Hit(page.source, page.number, page.passage, score))
    return sorted(hits, key=lambda hit: (-hit.score, hit.source, hit.text))
