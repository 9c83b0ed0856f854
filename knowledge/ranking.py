"""Ranking candidate pages, and judging whether they bear on the query at all.

It is done here and not in the stores, so that both give the same order. The weights were chosen
with `python -m benchmarks.knowledge.retrieval`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cuegraph.knowledge.documents import Hit
from cuegraph.knowledge.store import Candidate
from cuegraph.knowledge.terms import Word, without_seams

# BM25, against the terms of a typical page.
_SATURATION, _LENGTH_EFFECT, _TYPICAL_TERMS = 0.8, 0.75, 50
# A term that only starts like the query's ("treatment" for "treat") counts this much.
_KIN, _KIN_CHARS = 0.6, 5
# Beside a keyword score and a cosine of up to 1 each: words in the query's order, a document whose
# title the query names, its opening page, and a short page, which is quick to read.
_PHRASES, _TITLE, _OPENING, _BREVITY = 0.15, 0.1, 0.04, 0.06
# A few pages say little about which words are rare, so relevance assumes this many more.
_ASSUMED_PAGES = 300
_ENOUGH_WORDS, _ENOUGH_MEANING, _ENOUGH_OF_BOTH = 0.55, 0.35, 0.85


@dataclass(frozen=True, slots=True)
class _Match:
    page: Candidate
    keywords: float
    coverage: float  # the share of the query's information that the page holds
    title: float  # the share of the page's heading that the query holds
    words: float  # how many of the query's words the page holds

    def is_relevant(self, unrelated: float) -> bool:
        # One or two words meet by chance, so more count for more.
        evidence = max(self.coverage + 0.4 * self.title + 0.1 * (min(self.words, 8) - 2), 0)
        if self.page.similarity is None:
            return evidence > _ENOUGH_WORDS
        closeness = max(self.page.similarity - unrelated, 0) / (1 - unrelated)
        return closeness > _ENOUGH_MEANING or evidence + 1.5 * closeness > _ENOUGH_OF_BOTH


class Ranking:
    """One query's words, weighted by how few of the domain's `pages` hold them."""

    def __init__(self, words: Sequence[Word], pages: int, frequencies: Mapping[str, int]) -> None:
        words = without_seams(words, frequencies)
        counts = [max(frequencies.get(term, 0) for term in word) for word in words]
        self._words = words
        self._terms = {term for word in words for term in word}
        self._weights = _shares([math.log(1 + (pages - n + 0.5) / (n + 0.5)) for n in counts])
        self._information = _shares([math.log((pages + _ASSUMED_PAGES) / (n + 1)) for n in counts])

    def hits(self, candidates: Sequence[Candidate], unrelated: float | None) -> list[Hit]:
        """Best first. Given the cosine of `unrelated` texts, pages beside the point are dropped."""
        matches = [self._match(page) for page in candidates]
        titles: dict[str, float] = defaultdict(float)
        for match in matches:
            titles[match.page.source] = max(titles[match.page.source], match.title)
        # A page that has no vector yet must not lose for that alone.
        cosines = [page.similarity for page in candidates if page.similarity is not None]
        usual = sum(cosines) / len(cosines) if cosines else 0.0

        def score(match: _Match) -> float:
            page = match.page
            meaning = usual if page.similarity is None else page.similarity
            priors = _TITLE * titles[page.source] + _OPENING * (page.position == 0)
            return round(match.keywords + meaning + priors, 4)

        matches.sort(key=lambda match: (-score(match), match.page.source, match.page.position))
        return [
            Hit(match.page.source, match.page.number, match.page.passage, score(match))
            for match in matches
            if unrelated is None or match.is_relevant(unrelated)
        ]

    def _match(self, page: Candidate) -> _Match:
        heading, text = Counter(page.heading_terms.split()), Counter(page.text_terms.split())
        length = text.total()
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _TYPICAL_TERMS)
        in_heading = [min(_count(word, heading), 1) for word in self._words]
        in_text = [_count(word, text) for word in self._words]
        # A word in the heading is what the whole page is about, so it counts in full.
        strengths = [max(h, t / (t + damping)) for h, t in zip(in_heading, in_text, strict=True)]
        present = [min(h + t, 1) for h, t in zip(in_heading, in_text, strict=True)]
        keywords = (
            _weighted(self._weights, strengths)
            + _PHRASES * _weighted(self._weights, self._in_phrase(page))
            + _BREVITY * 20 / (20 + length)
        )
        title = len(self._terms.intersection(heading)) / max(len(heading), 1)
        return _Match(page, keywords, _weighted(self._information, present), title, sum(present))

    def _in_phrase(self, page: Candidate) -> list[bool]:
        """For each word, whether the page has it right before the query's next word."""
        terms = f" {page.heading_terms} | {page.text_terms} "
        return [f" {word[0]} {after[0]} " in terms for word, after in pairwise(self._words)]


def _count(word: Word, terms: Counter[str]) -> float:
    if exact := max(terms.get(term, 0) for term in word):
        return exact
    start = word[0][: _KIN_CHARS + 2]
    if len(start) < _KIN_CHARS or not start.isalpha():
        return 0
    return _KIN * any(term.startswith(start) for term in terms)


def _shares(values: Sequence[float]) -> list[float]:
    total = sum(values)
    return [value / total for value in values]


def _weighted(weights: Sequence[float], values: Sequence[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values, strict=False))
