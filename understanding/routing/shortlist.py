"""Which of a catalog's tools are worth showing to the model."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from langchain_core.messages import BaseMessage

from cuegraph.understanding.routing.index import Scores, ToolIndex
from cuegraph.understanding.routing.wording import clauses, leans_back, only_looks, topic

# In cosines of the local embedding model.
_AS_NEAR_AS_THE_BEST = 0.1
_NEAR_TO_A_CLAUSE = 0.25
ACTING_UNASKED = 0.15
_MOST_RIVALS = 3


@dataclass(frozen=True)
class Ranking:
    """How well the tools match a message as a whole, each of its clauses, and the topic so far."""

    allowed: Sequence[int]
    whole: Scores
    clauses: Sequence[Scores]
    topic: Scores | None
    follows_up: bool

    def best(self, size: int) -> list[int]:
        """Each clause and the topic get a few places, so that no request crowds out another."""
        sides = [*self.clauses, *([self.topic] if self.topic else [])]
        leaders = [self._top(self.whole, size // 2), *(self._top(side, 2) for side in sides)]
        in_turn = [at for row in zip_longest(*leaders) for at in row if at is not None]
        rest = [*self._top(self.whole, size), *self.allowed[:size]]
        return list(dict.fromkeys([*in_turn, *rest]))[:size]

    def is_clueless(self) -> bool:
        """Whether, going by words, no tool has even one fairly rare word of the message."""
        best = max(max(scores.values(), default=0) for scores in self._readings)
        return best < math.log(len(self.allowed)) / 2

    def nearest(self) -> list[int]:
        """Only the tools that stand a chance, which is mostly just one. The nearest comes first."""
        chosen = set(self.asked_for())
        if len(chosen) > 1:  # With several requests, the whole says little about each.
            for scores in self.clauses:
                chosen.update(at for at in self._rivals(scores) if scores[at] > _NEAR_TO_A_CLAUSE)
        for scores in self._readings:
            chosen.update(self._rivals(scores))
        return sorted(chosen, key=lambda at: -max(scores[at] for scores in self._readings))

    def asked_for(self) -> list[int]:
        """The tools that a clause of their own asks for."""
        winners = ((at, scores[at]) for scores in self.clauses for at in self._top(scores, 1))
        return [at for at, score in winners if score > _NEAR_TO_A_CLAUSE]

    def similarity(self, at: int) -> float:
        return max(scores[at] for scores in [self.whole, *self.clauses])

    def similarity_in_context(self, at: int) -> float:
        return max(scores[at] for scores in self._readings)

    @property
    def _readings(self) -> list[Scores]:
        return [self.whole, self.topic] if self.topic and self.follows_up else [self.whole]

    def _rivals(self, scores: Scores) -> list[int]:
        top = self._top(scores, _MOST_RIVALS)
        return [at for at in top if scores[at] >= scores[top[0]] - _AS_NEAR_AS_THE_BEST]

    def _top(self, scores: Scores, count: int) -> list[int]:
        return heapq.nlargest(count, scores, key=scores.__getitem__)


async def rank(
    index: ToolIndex, allowed: Sequence[int], message: str, history: Sequence[BaseMessage]
) -> Ranking:
    """Score the tools at the `allowed` positions of the index."""
    parts, earlier = clauses(message), topic(history)
    in_context = [" ".join([*earlier, message])] if earlier else []
    scores = await index.scores([message, *parts, *in_context])
    if index.embeddings:
        for text, each in zip([message, *parts, *in_context], scores, strict=True):
            for at in index.acting if only_looks(text) else ():
                each[at] -= ACTING_UNASKED
    if len(allowed) < len(index.specs):
        kept = set(allowed)
        scores = [{at: score for at, score in each.items() if at in kept} for each in scores]
    return Ranking(
        allowed=allowed,
        whole=scores[0],
        clauses=scores[1 : 1 + len(parts)],
        topic=scores[-1] if earlier else None,
        follows_up=bool(earlier) and leans_back(message),
    )
