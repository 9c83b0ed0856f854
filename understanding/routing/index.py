"""Scores a catalog's tools for a message, by shared words and, given embeddings, by meaning."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cuegraph.ai.calls import ToolSpec
from cuegraph.knowledge.stopwords import ENGLISH
from cuegraph.knowledge.terms import page_terms, query_words
from cuegraph.understanding.routing.schemas import fields_of, per_spec
from cuegraph.understanding.routing.wording import acts, spaced

if TYPE_CHECKING:
    from cuegraph.ai.embeddings import Embeddings, Vectors

Scores = dict[int, float]

_CHOICES_EMBEDDED = 10
_PHRASING_WEIGHT = 0.5
_FIELD_WEIGHT = 0.3
_WORDS_BESIDE_MEANING = 0.01


class ToolIndex:
    """The catalog, indexed when it is first searched."""

    def __init__(self, specs: Sequence[ToolSpec], embeddings: Embeddings | None) -> None:
        self.specs = specs
        self.embeddings = embeddings
        self._vectors: Vectors | None = None

    async def scores(self, texts: Sequence[str]) -> list[Scores]:
        """For each text, the scores by tool position. A tool with nothing in common is left out."""
        by_words = [self._word_scores(text) for text in texts]
        if self.embeddings is None:
            return by_words
        if self._vectors is None:
            self._vectors = await self._tool_vectors(self.embeddings)
        similarities = await self.embeddings.embed(texts) @ self._vectors.T
        return [
            {at: near + _WORDS_BESIDE_MEANING * words.get(at, 0) for at, near in enumerate(row)}
            for row, words in zip(similarities.tolist(), by_words, strict=True)
        ]

    @cached_property
    def acting(self) -> list[int]:
        """The tools whose names say that they do something."""
        return [at for at, spec in enumerate(self.specs) if acts(spec.name)]

    def _word_scores(self, text: str) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for word in query_words(text):
            best: dict[int, float] = {}
            for term in word:
                for at, weight in self._postings.get(term, {}).items():
                    best[at] = max(weight, best.get(at, 0))
            for at, weight in best.items():
                scores[at] += weight
        for term in dict.fromkeys(_phrasing(text)):
            for at, weight in self._postings.get(term, {}).items():
                scores[at] += _PHRASING_WEIGHT * weight
        return scores

    @cached_property
    def _postings(self) -> dict[str, dict[int, float]]:
        """Each term's BM25 weight in each tool."""
        counts = [term_counts(spec) for spec in self.specs]
        lengths = [sum(count.values()) for count in counts]
        usual_length = sum(lengths) / len(lengths) or 1
        tools_with = Counter(term for count in counts for term in count)
        postings: dict[str, dict[int, float]] = defaultdict(dict)
        for at, count in enumerate(counts):
            damping = 1.2 * (0.5 + 0.5 * lengths[at] / usual_length)
            for term, times in count.items():
                rarity = math.log((len(counts) + 1) / (tools_with[term] + 0.5))
                postings[term][at] = rarity * times * 2.2 / (times + damping)
        return postings

    async def _tool_vectors(self, embeddings: Embeddings) -> Vectors:
        """Each tool is the mean direction of its description and its examples."""
        import numpy as np

        texts = [(_summary(spec), *spec.examples) for spec in self.specs]
        rows = await embeddings.embed([text for group in texts for text in group])
        sums = np.add.reduceat(rows, np.cumsum([0, *map(len, texts[:-1])]))
        vectors: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
        return vectors


def _summary(spec: ToolSpec) -> str:
    fields = (
        " ".join([spaced(name), *map(str, field.get("enum", [])[:_CHOICES_EMBEDDED])])
        for name, field in fields_of(spec).items()
    )
    return f"{spaced(spec.name)}: {spec.description} {'; '.join(fields)}"


@per_spec
def term_counts(spec: ToolSpec) -> dict[str, float]:
    """The search terms of a tool. Those of its fields count for less."""
    counts: dict[str, float] = defaultdict(float)
    weighted = [(text, 1.0) for text in (spaced(spec.name), spec.description, *spec.examples)]
    for name, field in fields_of(spec).items():
        words = [spaced(name), field.get("description", ""), *map(str, field.get("enum", ()))]
        weighted.append((" ".join(words), _FIELD_WEIGHT))
    for text, weight in weighted:
        for term in page_terms("", text)[1].split():
            counts[term] += weight
    for term in _phrasing(" ".join(spec.examples)):
        counts[term] += 1
    return counts


def _phrasing(text: str) -> list[str]:
    """The small words that a search skips, but that tell examples apart: "how much", "when"."""
    return [f"_{word}" for word in re.findall(r"\w+", text.lower()) if word in ENGLISH]
