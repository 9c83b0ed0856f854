"""One search, from the query's words and vector to ranked hits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cuegraph.knowledge.documents import Hit
from cuegraph.knowledge.ranking import rank, weigh
from cuegraph.knowledge.store import Query, Store
from cuegraph.knowledge.terms import query_words
from cuegraph.knowledge.worker import StoreWorker
from cuegraph.state.errors import ConfigurationError

if TYPE_CHECKING:
    from cuegraph.ai.embeddings import Embeddings, Vectors

_CANDIDATES = 60


class Searcher:
    def __init__(self, worker: StoreWorker, embeddings: Embeddings | None) -> None:
        self._worker = worker
        self._embeddings = embeddings

    async def search(self, domain: str, query: str, limit: int, relevant_only: bool) -> list[Hit]:
        model = self._embeddings.id if self._embeddings else ""
        vector = None
        if self._embeddings and await self._worker.run(lambda s: s.index.dimensions(domain, model)):
            (vector,) = await self._embeddings.embed([query])

        def find(store: Store) -> list[Hit]:
            words = query_words(query)
            pages, frequencies = store.index.frequencies(domain, [t for w in words for t in w])
            if not pages:
                return []
            wanted = Query(list(frequencies), model, vector, limit + _CANDIDATES)
            candidates = store.index.candidates(domain, wanted)
            return rank(candidates, weigh(words, pages, frequencies), relevant_only)[:limit]

        return await self._worker.run(find)


def check_dimensions(model: Embeddings, stored: int | None, vectors: Vectors) -> None:
    """Catch an endpoint that now serves another model under the same name."""
    if stored not in (None, vectors.shape[1]):
        raise ConfigurationError(
            f"The embedding model {model.id!r} now gives {vectors.shape[1]} numbers for a text, "
            f"but gave {stored} for the stored pages. Serve the new model under a new name, "
            "and ingest again."
        )
