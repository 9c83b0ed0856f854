"""What a database must do to hold knowledge. Its methods block, and each write is atomic.

A read that takes `where` sees only the documents that pass it, and the facts that those state or
that were written directly. An empty `where` sees everything.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from cuegraph.ai.embeddings import Vectors
from cuegraph.knowledge.concepts import Concept, Hop, Relation, RelationType
from cuegraph.knowledge.documents import Document, DocumentEntry, Page
from cuegraph.knowledge.facts import Facts
from cuegraph.knowledge.metadata import Filter
from cuegraph.runtime.errors import StorageError
from cuegraph.state.sources import Source

FORMAT_VERSION = 2
PAGES_PER_WRITE = 2000

Start = tuple[str, str | None]
"""A normalized label or alias, and a type if only one is meant."""


def check_format(version: int, where: object) -> None:
    if version > FORMAT_VERSION:
        raise StorageError(
            f"The knowledge in {where} has format {version}, from a newer cuegraph. "
            f"This one reads format {FORMAT_VERSION}: upgrade it."
        )


def document_to_write(pages: Sequence[Page]) -> Document:
    """The document of these pages. A long one gets no fingerprint until all of them are stored."""
    document = pages[0].document
    return replace(document, fingerprint="") if len(pages) > PAGES_PER_WRITE else document


def stored_document(row: Sequence[str]) -> Document:
    key, system, source, fingerprint, metadata, text = row
    return Document(
        source, text, metadata=json.loads(metadata), system=system, key=key, fingerprint=fingerprint
    )


class Candidate(NamedTuple):
    """A page that may match a query. `similarity` is None if either of them has no vector."""

    id: str
    source: str
    position: int
    number: int | None
    passage: str
    heading_terms: str
    text_terms: str
    similarity: float | None


class Query(NamedTuple):
    """Asks for the `limit` best pages by `terms`, and the `limit` nearest to `vector`."""

    terms: Sequence[str]
    model: str
    vector: Vectors | None
    limit: int
    where: Filter


class NameTerm(NamedTuple):
    """A word that a concept's name must have, or nearly have if it may hold a typo."""

    word: str
    may_have_typo: bool


class Library(Protocol):
    """Documents and their pages."""

    def entries(
        self, domain: str, where: Filter = (), limit: int | None = None
    ) -> list[DocumentEntry]:
        """In the order of their sources."""

    def sources_named(self, domain: str, names: Sequence[str], where: Filter) -> list[str]:
        """The sources that have one of these file names."""

    def pages(self, domain: str, documents: Sequence[str]) -> list[Page]:
        """In the order of their sources, then as they stand in the document."""

    def write(self, domain: str, documents: Sequence[Sequence[Page]]) -> None:
        """Store each document as these pages. A page that was there keeps its vector and facts.

        It adds only a document's first `PAGES_PER_WRITE`. One that has more is left without a
        fingerprint, to be finished with `add_pages` and `update`.
        """

    def add_pages(self, domain: str, pages: Sequence[Page], start: int) -> None:
        """Add more pages of one document, the first of them at position `start`."""

    def update(self, domain: str, entries: Sequence[DocumentEntry]) -> None:
        """Give documents these sources, fingerprints and metadata. Hooks will read them again."""

    def delete(self, domain: str, documents: Sequence[str]) -> None:
        """Remove documents, with every fact that has no other origin."""

    def unembedded(self, domain: str, system: str, model: str) -> dict[str, str]:
        """The document of each page that has no vector from `model`."""

    def unextracted(self, domain: str, system: str, version: str) -> dict[str, str]:
        """The document of each page that has not been read with this version of a vocabulary."""

    def write_vectors(
        self, domain: str, model: str, pages: Sequence[str], vectors: Vectors
    ) -> None: ...


class Index(Protocol):
    """Finding pages."""

    def model(self, domain: str) -> str | None:
        """An embedding model that the domain's pages have vectors from."""

    def dimensions(self, domain: str, model: str) -> int | None:
        """The length of the domain's vectors from `model`, if it has any."""

    def frequencies(self, domain: str, terms: Sequence[str]) -> tuple[int, Mapping[str, int]]:
        """How many pages the domain has, and how many of them hold each term."""

    def candidates(self, domain: str, query: Query) -> list[Candidate]: ...


class Graph(Protocol):
    """Concepts and relations."""

    def write(self, domain: str, statements: Sequence[Facts]) -> None:
        """Replace what each origin stated before. An origin whose page is gone is skipped.

        After a page's mentions change, the hooks run again on its document.
        """

    def versions(self, domain: str, system: str, producer: str) -> dict[str, str]:
        """The version at which a hook last read each document."""

    def walk(
        self, domain: str, starts: Sequence[Start], hops: Sequence[Hop], where: Filter
    ) -> list[Concept]:
        """Where the hops end, in no order. Every second hop leaves out where the walk began."""

    def concepts(self, domain: str, type: str | None, where: Filter) -> list[Concept]: ...

    def named(
        self, domain: str, terms: Sequence[NameTerm], type: str | None, where: Filter, limit: int
    ) -> list[Concept]:
        """Concepts of `type`, and aliases, whose names have all the terms. Short names first."""

    def properties(
        self, domain: str, facts: Sequence[str], where: Filter
    ) -> list[tuple[str, bool, str, str]]:
        """Each stated property: its fact's key, whether it was written directly, name and JSON."""

    def schema(self, domain: str, where: Filter) -> list[RelationType]: ...

    def relations(
        self, domain: str, around: Sequence[Concept], limit: int, where: Filter
    ) -> list[Relation]:
        """The first relations that touch these concepts, by the names of their ends."""

    def sources(self, domain: str, fact: Concept | Relation, where: Filter) -> list[Source]: ...


class Store(Protocol):
    @property
    def library(self) -> Library: ...

    @property
    def index(self) -> Index: ...

    @property
    def graph(self) -> Graph: ...

    def domains(self) -> list[str]: ...

    def revision(self, domain: str) -> int:
        """A number that changes with every write to the domain."""

    def close(self) -> None: ...
