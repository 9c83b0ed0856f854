"""Picks the tools of a large catalog that are worth showing to the model."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING

import regex

from cuegraph.ai.calls import ToolSpec
from cuegraph.ai.embeddings import EmbeddingError, Embeddings
from cuegraph.runtime.bridge import in_thread
from cuegraph.understanding.parsers.words import fold, words

if TYPE_CHECKING:
    from cuegraph.ai.embeddings import Vectors

Scores = dict[int, float]
"""By a tool's position in the catalog."""

MOST_TOOLS = 128  # in one request to OpenAI
_FEWEST = 4
_SHARE_OF_THE_BEST = 0.4
_EARLIER_MESSAGES = 2
_MOST_CLAUSES = 6
_EMBEDDED_CHARACTERS = 2_000
_FIELD_WEIGHT = 0.3
_WORDS_BESIDE_MEANING = 0.01
_STEM = 4  # A word's first letters stand in for its stem, in any language.
_CLAUSE_END = regex.compile(r"[.,;!?]\s|[\n。，；！？]")
_CAMEL_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")

logger = logging.getLogger(__name__)


class Shortlist:
    """Ranks tools by shared words and, given embeddings, by meaning. Making one does no work."""

    def __init__(self, specs: Sequence[ToolSpec], embeddings: Embeddings | None) -> None:
        self._specs = tuple(specs)
        self._embeddings = embeddings
        self._vectors: Vectors | None = None

    async def pick(
        self,
        messages: Sequence[str],
        *,
        among: Collection[str],
        keep: Collection[str] = (),
        size: int = 12,
        whole: int = 20,
    ) -> list[ToolSpec]:
        """The tools to offer, in the catalog's order, which keeps prompts alike.

        That is all of `among` if there are at most `whole`. Otherwise it is those in `keep`, and
        up to `size` likely ones for the user's `messages`, of which the newest comes last.
        """
        names = set(among)
        allowed = [at for at, spec in enumerate(self._specs) if spec.name in names]
        if len(allowed) <= whole:
            return [self._specs[at] for at in allowed]
        texts = _queries(messages)
        scores = await in_thread(lambda: [self._by_words(text, allowed) for text in texts])
        kept, fewest = {at for at in allowed if self._specs[at].name in keep}, _FEWEST
        if similarities := await self._by_meaning(texts):
            scores = [
                {at: near[at] + _WORDS_BESIDE_MEANING * shared[at] for at in allowed}
                for near, shared in zip(similarities, scores, strict=True)
            ]
        elif max(scores[0].values()) < math.log(len(allowed)) / 2:
            # Not even one fairly rare word is shared. The model may still understand the message.
            size = fewest = max(size, MOST_TOOLS - len(kept))
        return [self._specs[at] for at in sorted(kept.union(_likeliest(scores, fewest, size)))]

    def _by_words(self, text: str, allowed: Sequence[int]) -> Scores:
        scores = dict.fromkeys(allowed, 0.0)
        for term in dict.fromkeys(_terms(text)):
            for at, weight in self._weights.get(term, {}).items():
                if at in scores:
                    scores[at] += weight
        return scores

    @cached_property
    def _weights(self) -> dict[str, Scores]:
        """Each term's BM25 weight in each tool. A term that most tools have weighs little."""
        counts = [_term_counts(spec) for spec in self._specs]
        lengths = [sum(count.values()) for count in counts]
        usual_length = sum(lengths) / len(lengths) or 1
        tools_with = Counter(term for count in counts for term in count)
        weights: dict[str, Scores] = defaultdict(dict)
        for at, count in enumerate(counts):
            damping = 1.2 * (0.5 + 0.5 * lengths[at] / usual_length)
            for term, times in count.items():
                rarity = math.log((len(counts) + 1) / (tools_with[term] + 0.5))
                weights[term][at] = rarity * times * 2.2 / (times + damping)
        return weights

    async def _by_meaning(self, texts: Sequence[str]) -> list[list[float]]:
        """Each text's similarity to each tool, or nothing if there are no embeddings to be had."""
        if self._embeddings is None or not texts[0].strip():
            return []
        try:
            if self._vectors is None:
                groups = [
                    (f"{_about(spec)} {_fields(spec)}", *spec.examples) for spec in self._specs
                ]
                rows = await self._embeddings.embed([text for group in groups for text in group])
                self._vectors = await in_thread(_mean_directions, rows, list(map(len, groups)))
            queries = await self._embeddings.embed([text[:_EMBEDDED_CHARACTERS] for text in texts])
        except EmbeddingError as error:
            logger.warning("Tools are picked by their words alone. %s", error)
            return []
        similarities: list[list[float]] = (queries @ self._vectors.T).tolist()
        return similarities


def _queries(messages: Sequence[str]) -> list[str]:
    """The newest message, then its clauses and the messages before it."""
    *earlier, newest = messages or [""]
    clauses = [clause for clause in _CLAUSE_END.split(newest) if len(words(clause)) > 1]
    sides = [*reversed(earlier[-_EARLIER_MESSAGES:]), *clauses[:_MOST_CLAUSES]]
    return list(dict.fromkeys([newest, *filter(str.strip, sides)]))


def _likeliest(scores: Sequence[Scores], fewest: int, size: int) -> list[int]:
    """Each query gets a few places, so that no request crowds out another."""
    newest, sides = _ranked(scores[0], fewest), [_ranked(each, 0) for each in scores[1:]]
    leaders = [newest[: size // 2], *(side[:2] for side in sides)]
    in_turn = [at for row in zip_longest(*leaders) for at in row if at is not None]
    return list(dict.fromkeys([*in_turn, *newest]))[:size]


def _ranked(scores: Scores, fewest: int) -> list[int]:
    """A shortlist is never in a provider's cache, so a tool far behind the best is left out."""
    ranking = sorted(scores, key=scores.__getitem__, reverse=True)
    least = _SHARE_OF_THE_BEST * scores[ranking[0]]
    return [at for place, at in enumerate(ranking) if place < fewest or scores[at] > least]


def _terms(text: str) -> list[str]:
    found = words(fold(text))
    # Where each character counts as a word, a pair of them says more.
    pairs = [one + other for one, other in pairwise(found) if len(one) == len(other) == 1]
    return [*found, *pairs, *(f"{word[:_STEM]}-" for word in found if len(word) >= _STEM)]


def _term_counts(spec: ToolSpec) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for text, weight in (
        (" ".join([_about(spec), *spec.examples]), 1),
        (_fields(spec), _FIELD_WEIGHT),
    ):
        for term in _terms(text):
            counts[term] += weight
    return counts


def _about(spec: ToolSpec) -> str:
    return f"{_spaced(spec.name)}: {spec.description}"


def _fields(spec: ToolSpec) -> str:
    return "; ".join(
        " ".join(
            [_spaced(name), field.get("description", ""), *map(str, field.get("enum", [])[:10])]
        )
        for name, field in spec.parameters.get("properties", {}).items()
        if isinstance(field, dict)
    )


def _spaced(name: str) -> str:
    return _CAMEL_HUMP.sub(" ", name).replace("_", " ")


def _mean_directions(rows: Vectors, sizes: Sequence[int]) -> Vectors:
    """One unit vector for each group of rows: a tool's description and its examples."""
    import numpy as np

    sums = np.add.reduceat(rows, np.cumsum([0, *sizes[:-1]]))
    vectors: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
    return vectors
