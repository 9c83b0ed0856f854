"""`Knowledge`: the one way in to documents, search and the graph."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Self

from cuegraph.ai.embeddings import Embeddings
from cuegraph.knowledge.concepts import ALIAS, Concept, Hop, Relation, check_name, normalize_label
from cuegraph.knowledge.documents import Hit, Page, source_of
from cuegraph.knowledge.facts import Facts
from cuegraph.knowledge.search import Searcher
from cuegraph.knowledge.settings import Neo4jSettings
from cuegraph.knowledge.store import Start, Store
from cuegraph.knowledge.subgraph import Subgraph
from cuegraph.knowledge.worker import StoreWorker
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.sources import Source

Labels = str | Concept | Iterable[str | Concept]

_MAX_HOPS = 16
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

    @classmethod
    def open(
        cls,
        data: str | Path | None = None,
        *,
        neo4j: Neo4jSettings | None = None,
        embeddings: Embeddings | str | None = None,
    ) -> Self:
        """Use Neo4j, or else SQLite in the folder `data`, or else memory. It connects on first use.

        Without `embeddings`, search goes by keywords alone.
        """
        model = Embeddings(embeddings) if isinstance(embeddings, str) else embeddings
        worker = StoreWorker(partial(_connect, data, neo4j), in_memory=not neo4j and data is None)
        return cls(worker, model, neo4j)

    async def aclose(self) -> None:
        await self.worker.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def domains(self) -> list[str]:
        """The domains that hold a document or a concept."""
        return sorted(await self.worker.run(lambda store: store.domains()))

    async def has_documents(self, domain: str) -> bool:
        return bool(await self.worker.run(lambda store: store.library.entries(domain, limit=1)))

    async def documents(self, domain: str) -> list[str]:
        """The source of each stored document."""
        entries = await self.worker.run(lambda store: store.library.entries(domain))
        return sorted({entry.source for entry in entries})

    async def search(
        self, domain: str, query: str, limit: int = 5, *, relevant_only: bool = False
    ) -> list[Hit]:
        """The best passages, best first. With `relevant_only`, an off-topic query finds none."""
        if limit < 1:
            raise InvalidInputError(f"The limit of a search must be 1 or more, but is {limit}.")
        return await self._searcher.search(domain, query, limit, relevant_only)

    async def find_pages_by_name_suffix(self, domain: str, system: str, suffix: str) -> list[Page]:
        """Every page of the files whose name ends in `suffix`, in any letter case."""

        def find(store: Store) -> list[Page]:
            chosen = [
                entry.id
                for entry in store.library.entries(domain)
                if entry.system == system and entry.source.lower().endswith(suffix.lower())
            ]
            return store.library.pages(domain, chosen)

        return await self.worker.run(find)

    async def forget(
        self, domain: str, path: str | Path, *, system: str | None = None
    ) -> list[str]:
        """Remove a document, or all under a folder, with their facts. Returns their sources."""
        if path == "":
            raise InvalidInputError("Name the file or folder to forget.")

        def remove(store: Store) -> list[str]:
            prefix = source_of(path).rstrip("/") + "/"
            chosen = [
                entry
                for entry in store.library.entries(domain)
                if f"{entry.source}/".startswith(prefix) and system in (None, entry.system)
            ]
            if chosen:
                store.library.delete(domain, [entry.id for entry in chosen])
            return sorted({entry.source for entry in chosen})

        return await self.worker.run(remove)

    async def find_concepts(
        self, domain: str, labels: Labels | None = None, *, type: str | None = None
    ) -> list[Concept]:
        """The concepts with these labels or aliases; without `labels`, all of them."""
        if labels is None:
            found = await self.worker.run(lambda store: store.graph.concepts(domain, type))
        else:
            found = await self.traverse(domain, labels, [])
        return sorted(
            (c for c in found if c.type == type or (not type and c.type != ALIAS)), key=_BY_KEY
        )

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
        return await self.worker.run(
            lambda store: sorted(store.graph.walk(domain, starts, steps), key=_BY_KEY)
        )

    async def subgraph(
        self, domain: str, labels: Labels, depth: int = 1, *, limit: int = 100
    ) -> Subgraph:
        """Up to `limit` relations within `depth` steps of `labels`. It draws itself in Jupyter."""
        start = await self.find_concepts(domain, labels)
        return await self.worker.run(
            lambda store: Subgraph.around(
                start, partial(store.graph.relations, domain), depth, limit
            )
        )

    async def sources(
        self, domain: str, fact: Concept | tuple[Concept, str, Concept]
    ) -> list[Source]:
        """The documents and pages that state a concept or a relation."""
        stated = fact if isinstance(fact, Concept) else Relation(*fact)
        found = await self.worker.run(lambda store: store.graph.sources(domain, stated))
        return sorted(found, key=lambda source: (source.source, source.page or 0))

    async def upsert_concept(
        self, domain: str, concept: Concept, *, aliases: Iterable[str] = ()
    ) -> None:
        await self._write(domain, lambda facts: facts.add_aliases(concept, aliases))

    async def upsert_concepts(self, domain: str, concepts: Iterable[Concept]) -> None:
        await self._write(domain, lambda facts: facts.add_concepts(concepts))

    async def upsert_relation(
        self, domain: str, source: Concept, relation: str, target: Concept
    ) -> None:
        """Write a relation, and its two concepts if they are new."""
        await self.upsert_relations(domain, [(source, relation, target)])

    async def upsert_relations(
        self, domain: str, relations: Iterable[tuple[Concept, str, Concept]]
    ) -> None:
        """Write any number of relations, all or none."""
        await self._write(domain, lambda facts: facts.add_relations(relations))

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
