"""Facts, and the origin that they live and die with."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cuegraph.knowledge.concepts import ALIAS, ALIAS_OF, Concept, check_name
from cuegraph.knowledge.documents import derive_id
from cuegraph.runtime.errors import InvalidInputError

EXTRACTION = "extraction"


@dataclass(frozen=True, slots=True)
class Origin:
    """A producer's reading of a page, of a document, or of neither.

    A stored origin is also the success marker: it is written in one transaction with its facts.
    """

    system: str
    producer: str
    version: str
    document: str = ""
    page: str = ""

    def id(self, domain: str) -> str:
        return derive_id(domain, self.system, self.producer, self.document, self.page)

    def replaces(self, stored_version: str) -> bool:
        """What a hook states about no document adds up over its batches, until its next version."""
        return bool(self.document) or stored_version != self.version


@dataclass(slots=True)
class Facts:
    """What one origin states. Facts without an origin were written directly, and stay."""

    origin: Origin | None = None
    concepts: dict[str, Concept] = field(default_factory=dict)
    relations: dict[str, set[tuple[str, str]]] = field(default_factory=dict)  # keys, by type

    def add_concepts(self, concepts: Iterable[Concept]) -> None:
        for concept in concepts:
            self._add(concept)

    def add_relations(self, relations: Iterable[tuple[Concept, str, Concept]]) -> None:
        for source, type, target in relations:
            if type not in self.relations:
                self.relations[check_name(type, "relation type")] = set()
            self.relations[type].add((self._add(source), self._add(target)))

    def add_aliases(self, concept: Concept, aliases: Iterable[str]) -> None:
        self._add(concept)
        names = [aliases] if isinstance(aliases, str) else aliases
        self.add_relations((Concept(name, ALIAS), ALIAS_OF, concept) for name in names)

    def spelling(self, concept: Concept) -> str:
        """A rank, then the label. A concept shows its least spelling, whatever the write order.

        So a label that code wrote wins over one that a model found.
        """
        by_model = self.origin is not None and self.origin.producer == EXTRACTION
        return ("1" if by_model else "0") + concept.label

    def _add(self, concept: Concept) -> str:
        if not isinstance(concept, Concept):
            raise InvalidInputError(f"Expected a Concept(label, type), but got {concept!r}.")
        if concept.label < self.concepts.setdefault(concept.key, concept).label:
            self.concepts[concept.key] = concept
        return concept.key
