"""Post-processing: code that turns a batch of documents into facts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cuegraph.knowledge.concepts import Concept
from cuegraph.knowledge.documents import Document, DocumentEntry, Page
from cuegraph.knowledge.facts import Facts, GivenRelation, Origin
from cuegraph.knowledge.metadata import Metadata
from cuegraph.runtime.errors import InvalidInputError

if TYPE_CHECKING:
    from cuegraph.knowledge.access import Knowledge


@dataclass(frozen=True)
class Hook:
    """A function of a `Batch`, sync or async. A new `version` replaces all that it wrote."""

    name: str
    function: Callable[[Batch], object]
    version: int | str = 1

    @property
    def producer(self) -> str:
        return f"hook:{self.name}"

    def stamp(self, document: Document | DocumentEntry | None) -> str:
        """The marker that says this version of the hook has read this version of a document."""
        return f"{self.version}:{document.fingerprint if document else ''}"


class Batch:
    """The documents that a hook has not seen yet, and the facts that it draws from them.

    Its methods are plain calls. The facts are stored together once the hook returns. Each names
    its `document`, and goes when that changes or is forgotten; with `document=None` it stays until
    the hook's version changes. `knowledge` is the whole store, for async hooks to read.
    """

    def __init__(
        self, hook: Hook, knowledge: Knowledge, domain: str, system: str, pages: Sequence[Page]
    ) -> None:
        self.knowledge = knowledge
        self.domain = domain
        self.system = system
        self.pages = pages
        self.documents = list({page.document.key: page.document for page in pages}.values())
        self._facts = {
            document.key: Facts(Origin(system, hook.producer, hook.stamp(document), document.key))
            for document in self.documents
        }
        self._facts[""] = Facts(Origin(system, hook.producer, hook.stamp(None)))

    @property
    def facts(self) -> list[Facts]:
        return list(self._facts.values())

    def find_pages_by_name_suffix(self, domain: str, system: str, suffix: str) -> list[Page]:
        """The batch's pages from files whose name ends in `suffix`, in any letter case."""
        if (domain, system) != (self.domain, self.system):
            raise InvalidInputError(
                f"This batch is of domain {self.domain!r} and system {self.system!r}. "
                "Pass batch.domain and batch.system."
            )
        return [page for page in self.pages if page.name.lower().endswith(suffix.lower())]

    def upsert_concept(
        self, concept: Concept, *, document: Document | None, aliases: Iterable[str] = ()
    ) -> None:
        self._stated_by(document).add_aliases(concept, aliases)

    def upsert_concepts(self, concepts: Iterable[Concept], *, document: Document | None) -> None:
        self._stated_by(document).add_concepts(concepts)

    def upsert_relation(
        self,
        source: Concept,
        relation: str,
        target: Concept,
        *,
        document: Document | None,
        properties: Metadata | None = None,
    ) -> None:
        self.upsert_relations([(source, relation, target, properties or {})], document=document)

    def upsert_relations(
        self, relations: Iterable[GivenRelation], *, document: Document | None
    ) -> None:
        self._stated_by(document).add_relations(relations)

    def _stated_by(self, document: Document | None) -> Facts:
        if document is None:
            return self._facts[""]
        if not isinstance(document, Document) or document.key not in self._facts:
            raise InvalidInputError(
                f"document= must be one of batch.documents, a page's .document, or None, "
                f"but got {document!r:.80}."
            )
        return self._facts[document.key]
