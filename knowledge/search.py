"""One search, from the query's words and vector to ranked hits."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cuegraph.knowledge.documents import Hit
from cuegraph.knowledge.ranking import Ranking
from cuegraph.knowledge.store import Query, Store
from cuegraph.knowledge.terms import query_words
from cuegraph.knowledge.worker import StoreWorker
from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from cuegraph.ai.embeddings import Embeddings, Vectors

_SPARE_CANDIDATES = 40
_QUERY_CHARS = 2000
_QUERY_TERMS = 64
_SCORED_PAGES = 20_000

# Models differ in how alike they find unrelated texts: from a cosine of 0 to over 0.7. And a model
# finds all texts alike in a language that it does not know.
_UNRELATED = (
    "The committee postponed its vote on the harbour wall until the spring session.",
    "Granite forms when magma cools slowly, deep below the surface.",
    "Her second symphony opens with a long solo for the oboe.",
    "Prune the pear trees in winter, before the buds begin to swell.",
    "A triangle's interior angles always add up to two right angles.",
    "A múzeum bronzsisakjait egy kiszáradt folyómederben találták meg a régészek.",
    "Mikor kell megmetszeni a körtefát, és miért érdemes ezt még télen elvégezni?",
    "Die Spindel wird von Hand geölt, bevor man den Webstuhl bespannt.",
    "Los cascos de bronce del museo aparecieron en el lecho de un río.",
    "Гранит образуется, когда магма медленно остывает глубоко под землёй.",
    "博物馆里的青铜头盔是在一条干涸的河床中发现的。",
    "为什么梨树要在冬天发芽之前修剪？",
)


class Searcher:
    def __init__(self, worker: StoreWorker, embeddings: Embeddings | None) -> None:
        self._worker = worker
        self._embeddings = embeddings
        self._unrelated: Vectors | None = None

    async def search(self, domain: str, query: str, limit: int, relevant_only: bool) -> list[Hit]:
        query = query[:_QUERY_CHARS].encode(errors="ignore").decode()
        vector = await self._embed(domain, query)
        unrelated = await self._unrelated_cosine(vector) if relevant_only else None
        model = self._embeddings.id if self._embeddings else ""

        def find(store: Store) -> list[Hit]:
            words = query_words(query)
            pages, frequencies = store.index.frequencies(domain, [t for w in words for t in w])
            if not pages:
                return []
            wanted = Query(_telling(frequencies), model, vector, limit + _SPARE_CANDIDATES)
            candidates = store.index.candidates(domain, wanted)
            return Ranking(words, pages, frequencies).hits(candidates, unrelated)[:limit]

        return await self._worker.run(find)

    async def _embed(self, domain: str, query: str) -> Vectors | None:
        """The query's vector, if there are stored ones to compare it with."""
        model = self._embeddings
        if model is None or not query.strip():
            return None
        size = await self._worker.run(lambda store: store.index.dimensions(domain, model.id))
        if size is None:
            return None
        vectors = await model.embed([query])
        check_dimensions(model, size, vectors)
        return vectors.ravel()

    async def _unrelated_cosine(self, vector: Vectors | None) -> float:
        if vector is None or self._embeddings is None:
            return 0.0
        if self._unrelated is None:
            self._unrelated = await self._embeddings.embed(_UNRELATED)
        return min(float((self._unrelated @ vector).max()), 0.99)


def check_dimensions(model: Embeddings, stored: int | None, vectors: Vectors) -> None:
    """Catch an endpoint that now serves another model under the same name."""
    if stored not in (None, vectors.shape[1]):
        raise ConfigurationError(
            f"The embedding model {model.id!r} now gives {vectors.shape[1]} numbers for a text, "
            f"but gave {stored} for the stored pages. Serve the new model under a new name, "
            "and ingest again."
        )


def _telling(frequencies: Mapping[str, int]) -> list[str]:
    """The rarest terms. Those on a great many pages are slow to score, and hardly choose any."""
    chosen: list[str] = []
    for term in sorted(frequencies, key=lambda term: (frequencies[term], term))[:_QUERY_TERMS]:
        if frequencies[term] > _SCORED_PAGES and len(chosen) >= 3:
            break
        chosen.append(term)
    return chosen
