"""`Knowledge`: the one way in to documents, search and the graph."""

import copy
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from cuegraph.ai.embeddings import Embeddings
from cuegraph.knowledge.concepts import (
    ALIAS,
    Concept,
    Hop,
    Relation,
    RelationType,
    check_name,
    normalize_label,
)
from cuegraph.knowledge.documents import Hit, Page, file_name, shown_name, source_of
from cuegraph.knowledge.facts import Facts, GivenRelation, fact_key
from cuegraph.knowledge.metadata import Filter, Metadata, as_filter
from cuegraph.knowledge.resolving import resolve
from cuegraph.knowledge.search import Searcher
from cuegraph.knowledge.settings import Neo4jSettings
from cuegraph.knowledge.store import Graph, Start, Store
from cuegraph.knowledge.subgraph import Subgraph
from cuegraph.knowledge.worker import StoreWorker
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.sources import Source

Labels = str | Concept | Iterable[str | Concept]

_MAX_HOPS = 16
_CACHED_SCHEMAS = 256
_BY_KEY = attrgetter("key")


class Knowledge:
    """Documents and a graph of concepts, in domains that never see each other.

    Labels may be given in any case and spacing, and an alias stands for its concept. A label
    means the concepts of every type that have it; pass a `Concept` to mean just that one.
    """

    def __init__(
        self,
        worker: StoreWorker,
        embeddings: Embeddings | None = None,
        neo4j: Neo4jSettings | None = None,
    ) -> None:
        self.worker = worker
        self.embeddings = embeddings
        self.neo4j = neo4j
        self._searcher = Searcher(worker, embeddings)
        self._schemas: dict[tuple[str, int, Filter], list[RelationType]] = {}
        self._where: Filter = ()
        self._is_view = False

    @classmethod
    def open(
        cls,
        data: str | Path | None = None,
        *,
        neo4j: Neo4jSettings | None = None,
        embeddings: Embeddings | str | None = None,
    ) -> Self:
        """Use Neo4j, or else SQLite in the folder `data`, or else memory. It connects on first use.

        Without `embeddings`, search uses keywords, and any local model that embedded the pages.
        """
        model = Embeddings(embeddings) if isinstance(embeddings, str) else embeddings
        worker = StoreWorker(partial(_connect, data, neo4j), in_memory=not neo4j and data is None)
        return cls(worker, model, neo4j)

    def restricted(self, where: Metadata) -> Self:
        """A view that reads only the documents that match `where`, and the facts that they state.

        Facts that were written directly stay visible. A further `where` can only narrow a view.
        """
        view = copy.copy(self)
        view._where, view._is_view = self._where + as_filter(where), True
        return view

    async def aclose(self) -> None:
        """Close the store. On a restricted view this does nothing."""
        if not self._is_view:
            await self.worker.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def domains(self) -> list[str]:
        """The domains that hold a document or a concept."""
        domains = sorted(await self.worker.run(lambda store: store.domains()))
        if not self._where:
            return domains
        return [d for d in domains if await self.has_documents(d) or await self.find_concepts(d)]

    async def has_documents(self, domain: str) -> bool:
        return bool(
            await self.worker.run(lambda store: store.library.entries(domain, self._where, 1))
        )

    async def documents(self, domain: str) -> list[str]:
        """The source of each stored document."""
        entries = await self.worker.run(lambda store: store.library.entries(domain, self._where))
        return sorted({entry.source for entry in entries})

    async def name_of(self, domain: str, source: str) -> str:
        """What to show a user in place of a document's source, as `Hit.name` has it."""
        namesakes = await self.worker.run(
            lambda store: store.library.sources_named(domain, [file_name(source)], self._where)
        )
        return shown_name(source, namesakes)

    async def search(
        self,
        domain: str,
        query: str,
        limit: int = 5,
        *,
        where: Metadata | None = None,
        relevant_only: bool = False,
    ) -> list[Hit]:
        """The best passages, best first, of the documents whose metadata matches `where`.

        With `relevant_only`, an off-topic query finds none.
        """
        if limit < 1:
            raise InvalidInputError(f"The limit of a search must be 1 or more, but is {limit}.")
        both = self._where + (() if where is None else as_filter(where))
        return await self._searcher.search(domain, query, limit, both, relevant_only)

    async def find_pages_by_name_suffix(self, domain: str, system: str, suffix: str) -> list[Page]:
        """Every page of the files whose name ends in `suffix`, in any letter case."""

        def find(store: Store) -> list[Page]:
            chosen = [
                entry.key
                for entry in store.library.entries(domain, self._where)
                if entry.system == system and entry.source.lower().endswith(suffix.lower())
            ]
            return store.library.pages(domain, chosen)

        return await self.worker.run(find)

    async def forget(
        self, domain: str, path: str | Path, *, system: str | None = None
    ) -> list[str]:
        """Remove a document by id or path, or a folder, with their facts. Returns the sources."""
        if path == "":
            raise InvalidInputError("Name the file or folder to forget.")

        def remove(store: Store) -> list[str]:
            entries = store.library.entries(domain, self._where)
            entries = [entry for entry in entries if system in (None, entry.system)]
            chosen = [entry for entry in entries if entry.source == path]
            if not chosen:
                prefix = source_of(path).rstrip("/") + "/"
                chosen = [entry for entry in entries if f"{entry.source}/".startswith(prefix)]
            if chosen:
                store.library.delete(domain, [entry.key for entry in chosen])
            return sorted({entry.source for entry in chosen})

        return await self.worker.run(remove)

    async def find_concepts(
        self, domain: str, labels: Labels | None = None, *, type: str | None = None
    ) -> list[Concept]:
        """The concepts with these labels or aliases; without `labels`, all of them."""
        if labels is None:
            found = await self._concepts(
                domain, lambda graph: graph.concepts(domain, type, self._where)
            )
        else:
            found = await self.traverse(domain, labels, [])
        return sorted(
            (c for c in found if c.type == type or (not type and c.type != ALIAS)), key=_BY_KEY
        )

    async def resolve(
        self, domain: str, text: str, *, type: str | None = None, limit: int = 10
    ) -> list[Concept]:
        """The concepts that `text` may mean, the likeliest first.

        An exact label or alias wins, then one that differs only in accents and punctuation. Failing
        both, it gives the names that have all the words of `text`, with up to one typo in each.
        """
        if limit < 1:
            raise InvalidInputError(f"The limit must be 1 or more, but is {limit}.")
        return await self._concepts(
            domain, lambda graph: resolve(graph, domain, text, type, self._where)[:limit]
        )

    async def schema(self, domain: str) -> list[RelationType]:
        """The kinds of relation that the graph has. It is worked out once after each write."""

        def read(store: Store) -> list[RelationType]:
            key = (domain, store.revision(domain), self._where)
            if (found := self._schemas.get(key)) is None:
                if len(self._schemas) >= _CACHED_SCHEMAS:
                    self._schemas.clear()
                found = self._schemas[key] = store.graph.schema(domain, self._where)
            return sorted(kind for kind in found if kind.source != ALIAS)

        return await self.worker.run(read)

    async def properties(
        self, domain: str, fact: Concept | tuple[Concept, str, Concept]
    ) -> dict[str, Any]:
        """The properties of a concept or a relation."""
        key = fact_key(fact)
        found = await self.worker.run(lambda store: self._properties(store.graph, domain, [key]))
        return found.get(key, {})

    async def find_connected_concepts(
        self,
        domain: str,
        labels: Labels,
        relation: str,
        reverse: bool = False,
        target_type: str | None = None,
    ) -> list[Concept]:
        """Every concept one `relation` away from any of `labels`, ordered by key."""
        return await self.traverse(domain, labels, [Hop(relation, reverse, target_type)])

    async def traverse(
        self, domain: str, labels: Labels, hops: Sequence[Hop | str]
    ) -> list[Concept]:
        """Every concept at the end of `hops`, ordered by key, in one query.

        Going out and back does not find the start: it is left out after every second hop.
        """
        starts, steps = _starts(labels), _steps(hops)
        return await self._concepts(
            domain,
            lambda graph: sorted(graph.walk(domain, starts, steps, self._where), key=_BY_KEY),
        )

    async def subgraph(
        self, domain: str, labels: Labels, depth: int = 1, *, limit: int = 100
    ) -> Subgraph:
        """Up to `limit` relations within `depth` steps of `labels`. It draws itself in Jupyter."""
        start = await self.find_concepts(domain, labels)
        return await self.worker.run(
            lambda store: Subgraph.around(
                start, partial(store.graph.relations, domain, where=self._where), depth, limit
            )
        )

    async def sources(
        self, domain: str, fact: Concept | tuple[Concept, str, Concept]
    ) -> list[Source]:
        """The documents and pages that state a concept or a relation."""
        stated = fact if isinstance(fact, Concept) else Relation(*fact)
        found = await self.worker.run(
            lambda store: store.graph.sources(domain, stated, self._where)
        )
        return sorted(found, key=lambda source: (source.source, source.page or 0))

    async def upsert_concept(
        self, domain: str, concept: Concept, *, aliases: Iterable[str] = ()
    ) -> None:
        await self._write(domain, lambda facts: facts.add_aliases(concept, aliases))

    async def upsert_concepts(self, domain: str, concepts: Iterable[Concept]) -> None:
        await self._write(domain, lambda facts: facts.add_concepts(concepts))

    async def upsert_relation(
        self,
        domain: str,
        source: Concept,
        relation: str,
        target: Concept,
        *,
        properties: Metadata | None = None,
    ) -> None:
        """Write a relation, and its two concepts if they are new."""
        await self.upsert_relations(domain, [(source, relation, target, properties or {})])

    async def upsert_relations(self, domain: str, relations: Iterable[GivenRelation]) -> None:
        """Write any number of relations, all or none. A tuple's fourth item is its properties."""
        await self._write(domain, lambda facts: facts.add_relations(relations))

    async def _concepts(self, domain: str, find: Callable[[Graph], list[Concept]]) -> list[Concept]:
        """The concepts that `find` gives, with their properties."""

        def read(store: Store) -> list[Concept]:
            concepts = find(store.graph)
            stated = self._properties(store.graph, domain, [concept.key for concept in concepts])
            return [
                replace(c, properties=stated[c.key]) if c.key in stated else c for c in concepts
            ]

        return await self.worker.run(read)

    def _properties(self, graph: Graph, domain: str, facts: list[str]) -> dict[str, dict[str, Any]]:
        """Where origins disagree, a direct write wins, and then the last value in sorted order."""
        merged: dict[str, dict[str, Any]] = {}
        for fact, _, name, value in sorted(graph.properties(domain, facts, self._where)):
            merged.setdefault(fact, {})[name] = json.loads(value)
        return merged

    async def _write(self, domain: str, state: Callable[[Facts], None]) -> None:
        def write(store: Store) -> None:
            state(facts := Facts())
            store.graph.write(check_name(domain, "domain"), [facts])

        await self.worker.run(write)


def _connect(data: str | Path | None, neo4j: Neo4jSettings | None) -> Store:
    if neo4j:
        from cuegraph.knowledge.neo4j import Neo4jStore

        return Neo4jStore(neo4j)
    from cuegraph.knowledge.sqlite import SqliteStore

    return SqliteStore(None if data is None else Path(source_of(data), "knowledge.db"))


def _starts(labels: Labels) -> list[Start]:
    given = [labels] if isinstance(labels, (str, Concept)) else labels
    return [
        (normalize_label(x.label), x.type) if isinstance(x, Concept) else (normalize_label(x), None)
        for x in given
    ]


def _steps(hops: Sequence[Hop | str]) -> list[Hop]:
    if isinstance(hops, (str, Hop)) or len(hops) > _MAX_HOPS:
        raise InvalidInputError(
            f'Give up to {_MAX_HOPS} hops as a list, such as ["A", Hop("B", reverse=True)].'
        )
    return [hop if isinstance(hop, Hop) else Hop(check_name(hop, "hop's relation")) for hop in hops]
