"""One search, from the query's words and vector to ranked hits."""

import logging
from collections.abc import Mapping

from cuegraph.ai.embeddings import Embeddings, Vectors
from cuegraph.knowledge.documents import Hit, file_name, shown_name
from cuegraph.knowledge.metadata import Filter
from cuegraph.knowledge.queries import read_query
from cuegraph.knowledge.ranking import Ranking
from cuegraph.knowledge.store import Candidate, Query, Store
from cuegraph.knowledge.worker import StoreWorker
from cuegraph.runtime.errors import ConfigurationError, CuegraphError

_log = logging.getLogger("cuegraph.knowledge")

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
        self._unrelated: dict[str, Vectors] = {}  # by model
        self._warnings: dict[str, str] = {}  # the last one for each domain

    async def search(
        self, domain: str, query: str, limit: int, where: Filter, relevant_only: bool
    ) -> list[Hit]:
        query = query[:_QUERY_CHARS].encode(errors="ignore").decode()
        if not query.strip() or not all(where):
            return []
        model, vector, unrelated = await self._embed(domain, query, relevant_only)

        def find(store: Store) -> list[Hit]:
            pages, _ = store.index.frequencies(domain, [])
            if not pages:
                return []
            parsed = read_query(query, lambda terms: store.index.frequencies(domain, terms)[1])
            terms = _rarest(parsed.frequencies)
            wanted = Query(terms, model, vector, limit + _SPARE_CANDIDATES, where)
            candidates = store.index.candidates(domain, wanted)
            ranking = Ranking(parsed, max([pages, *parsed.frequencies.values()]))
            best = ranking.rank(candidates, unrelated if relevant_only else None)[:limit]
            names = list({file_name(page.source) for page, _ in best})
            namesakes = store.library.sources_named(domain, names, where)
            return [_hit(page, score, namesakes) for page, score in best]

        return await self._worker.run(find)

    async def _embed(
        self, domain: str, query: str, relevant_only: bool
    ) -> tuple[str, Vectors | None, float]:
        """The model's id, the query's vector or None, and its highest cosine with `_UNRELATED`."""
        model, size = await self._worker.run(lambda store: self._choose_model(store, domain))
        if model is None:
            return "", None, 0.0
        try:
            vectors = await model.embed([query])
            if relevant_only and model.id not in self._unrelated:
                self._unrelated[model.id] = await model.embed(_UNRELATED)
        except CuegraphError as error:
            self._warn(domain, str(error))
            return "", None, 0.0
        self._warnings.pop(domain, None)
        check_dimensions(model, size, vectors)
        vector = vectors.ravel()
        noise = float((self._unrelated[model.id] @ vector).max()) if relevant_only else 0.0
        return model.id, vector, min(noise, 0.99)

    def _choose_model(self, store: Store, domain: str) -> tuple[Embeddings | None, int | None]:
        """The model to embed a query with, and the length of its stored vectors."""
        if self._embeddings and (size := store.index.dimensions(domain, self._embeddings.id)):
            return self._embeddings, size
        stored = store.index.model(domain)
        if stored and stored.startswith("local:"):
            return Embeddings(stored), store.index.dimensions(domain, stored)
        if stored:  # a query is never sent to an endpoint that nobody configured
            self._warn(
                domain,
                f"Its pages were embedded with the model {stored!r}. "
                "Set `embeddings` or CUEGRAPH_EMBEDDINGS to that, or ingest again with another.",
            )
        return None, None

    def _warn(self, domain: str, reason: str) -> None:
        if self._warnings.get(domain) != reason:
            self._warnings[domain] = reason
            _log.warning("The domain %r is searched by keywords alone. %s", domain, reason)


def _hit(page: Candidate, score: float, namesakes: list[str]) -> Hit:
    title, _, section = page.passage.partition("\n")[0].partition(" > ")
    name = shown_name(page.source, namesakes)
    return Hit(page.source, page.number, page.passage, score, title, section, name)


def check_dimensions(model: Embeddings, stored: int | None, vectors: Vectors) -> None:
    """Catch an endpoint that now serves another model under the same name."""
    if stored not in (None, vectors.shape[1]):
        raise ConfigurationError(
            f"The embedding model {model.id!r} now gives {vectors.shape[1]} numbers for a text, "
            f"but gave {stored} for the stored pages. Serve the new model under a new name, "
            "and ingest again."
        )


def _rarest(frequencies: Mapping[str, int]) -> list[str]:
    """Terms that stand on a great many pages are slow to score, and say little."""
    chosen: list[str] = []
    for term in sorted(frequencies, key=lambda term: (frequencies[term], term))[:_QUERY_TERMS]:
        if frequencies[term] > _SCORED_PAGES and len(chosen) >= 3:
            break
        chosen.append(term)
    return chosen
