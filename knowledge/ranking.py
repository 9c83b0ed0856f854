"""Ranking candidate pages, and judging whether they bear on the query at all.

It is done here and not in the stores, so that both give the same order. The weights were chosen
with `python -m benchmarks.knowledge.retrieval`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from cuegraph.knowledge.queries import STOP_WORDS, ParsedQuery, Word
from cuegraph.knowledge.store import Candidate
from cuegraph.knowledge.terms import OTHER_FORMS, stem

# BM25, against the terms of a typical page.
_SATURATION, _LENGTH_EFFECT, _TYPICAL_TERMS = 0.8, 0.75, 50
# A term that only starts like the query's ("treatment" for "treat") counts this much.
_NEAR_MATCH, _PREFIX_CHARS = 0.6, 5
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
    named: float  # the share of the query that the heading holds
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

    def __init__(self, query: ParsedQuery, pages: int) -> None:
        words = self._words = query.words
        counts = [max(query.frequencies.get(term, 0) for term in word) for word in words]
        self._guessed = [word in query.guessed for word in words]
        self._terms = {term for word in words for term in word}
        self._weights = _shares([math.log(1 + (pages - n + 0.5) / (n + 0.5)) for n in counts])
        self._information = _shares([math.log((pages + _ASSUMED_PAGES) / (n + 1)) for n in counts])
        weights = {word[0]: weight for word, weight in zip(words, self._weights, strict=True)}
        self._phrases = {f" {one} {other} ": weights[one] for one, other in pairwise(weights)}
        self._lettered = {f" {w} {letter} ": weights.get(w, 0) for w, letter in query.lettered}

    def rank(
        self, candidates: Sequence[Candidate], unrelated: float | None
    ) -> list[tuple[Candidate, float]]:
        """Pages and scores, best first.

        `unrelated` is the query's cosine with off-topic texts. If given, only relevant pages stay.
        """
        matches = [self._match(page) for page in candidates]
        titles: dict[str, float] = defaultdict(float)
        nearest: dict[str, float] = defaultdict(float)
        for match in matches:
            source = match.page.source
            titles[source] = max(titles[source], match.title)
            nearest[source] = max(nearest[source], match.page.similarity or 0)
        # A page that has no vector yet must not lose for that alone.
        cosines = [page.similarity for page in candidates if page.similarity is not None]
        usual = sum(cosines) / len(cosines) if cosines else 0.0

        def score(match: _Match) -> float:
            page = match.page
            meaning = usual if page.similarity is None else page.similarity
            # Where a query names a document, the cosines of its pages mostly say how often each
            # repeats that name. So they choose the document, and have less say within it.
            meaning += match.named * max(nearest[page.source] - meaning, 0)
            priors = _TITLE * titles[page.source] + _OPENING * (page.position == 0)
            return round(match.keywords + meaning + priors, 4)

        matches.sort(key=lambda match: (-score(match), match.page.source, match.page.position))
        return [
            (match.page, score(match))
            for match in matches
            if unrelated is None or match.is_relevant(unrelated)
        ]

    def _match(self, page: Candidate) -> _Match:
        heading, text = Counter(page.heading_terms.split()), Counter(page.text_terms.split())
        heading_words, text_words = _subject(page.heading_terms), _subject(page.text_terms)
        length = len(text_words)
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _TYPICAL_TERMS)
        in_heading = [min(_count(word, heading), 1) for word in self._words]
        in_text = [_count(word, text) for word in self._words]
        # A word in the heading is what the whole page is about, so it counts in full.
        strengths = [max(h, t / (t + damping)) for h, t in zip(in_heading, in_text, strict=True)]
        # A guess at a typo is weak evidence that the page is on topic.
        present = [
            min(h + t, _NEAR_MATCH if guessed else 1)
            for h, t, guessed in zip(in_heading, in_text, self._guessed, strict=True)
        ]
        in_order = " ".join(["", *heading_words, OTHER_FORMS, *text_words, ""])
        as_written = f" {page.heading_terms} {page.text_terms} "
        phrases = sum(weight for pair, weight in self._phrases.items() if pair in in_order)
        phrases += sum(weight for pair, weight in self._lettered.items() if pair in as_written)
        keywords = (
            _weighted(self._weights, strengths) + _PHRASES * phrases + _BREVITY * 20 / (20 + length)
        )
        title = len(self._terms.intersection(heading_words)) / max(len(set(heading_words)), 1)
        coverage = _weighted(self._information, present)
        named = _weighted(self._weights, in_heading)
        return _Match(page, keywords, coverage, title, named, sum(present))


def _subject(terms: str) -> list[str]:
    """The words among a page's terms, in order, without English stop words."""
    stop_words = _stop_terms()
    return [term for term in terms.partition(OTHER_FORMS)[0].split() if term not in stop_words]


@cache
def _stop_terms() -> frozenset[str]:
    return frozenset(map(stem, STOP_WORDS["en"]))


def _count(word: Word, terms: Counter[str]) -> float:
    if exact := max(terms.get(term, 0) for term in word):
        return exact
    start = word[0][: _PREFIX_CHARS + 2]
    if len(start) < _PREFIX_CHARS or not start.isalpha():
        return 0
    return _NEAR_MATCH * any(term.startswith(start) for term in terms)


def _shares(values: Sequence[float]) -> list[float]:
    total = sum(values)
    return [value / total for value in values]


def _weighted(weights: Sequence[float], values: Sequence[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values, strict=False))
