"""Facts, and the origin that states them. Removing an origin removes its facts."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from cuegraph.knowledge.concepts import ALIAS, ALIAS_OF, Concept, check_name
from cuegraph.knowledge.documents import derive_id
from cuegraph.knowledge.metadata import Metadata, checked
from cuegraph.runtime.errors import InvalidInputError

EXTRACTION = "extraction"

GivenRelation = tuple[Concept, str, Concept] | tuple[Concept, str, Concept, Metadata]
"""Source, type and target, and the relation's properties if it has any."""


def fact_key(fact: Concept | tuple[Concept, str, Concept]) -> str:
    """What the properties of a concept or a relation are stored under."""
    return fact.key if isinstance(fact, Concept) else derive_id(fact[0].key, fact[1], fact[2].key)


@dataclass(frozen=True, slots=True)
class Origin:
    """The hook or extraction that states some facts, with the document and page that it read.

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
        """Whether to drop the stored facts. Those of no document add up until a new version."""
        return bool(self.document) or stored_version != self.version


@dataclass(slots=True)
class Facts:
    """What one origin states. Facts without an origin were written directly, and stay."""

    origin: Origin | None = None
    concepts: dict[str, Concept] = field(default_factory=dict)
    relations: dict[str, set[tuple[str, str]]] = field(default_factory=dict)  # keys, by type
    properties: dict[tuple[str, str], str] = field(default_factory=dict)  # JSON, by fact and name

    def add_concepts(self, concepts: Iterable[Concept]) -> None:
        for concept in concepts:
            self._add(concept)

    def add_relations(self, relations: Iterable[GivenRelation]) -> None:
        for relation in relations:
            source, type, target = relation[:3]
            if type not in self.relations:
                self.relations[check_name(type, "relation type")] = set()
            self.relations[type].add((self._add(source), self._add(target)))
            for properties in relation[3:]:
                self._describe(fact_key((source, type, target)), properties)

    def add_aliases(self, concept: Concept, aliases: Iterable[str]) -> None:
        self._add(concept)
        names = [aliases] if isinstance(aliases, str) else aliases
        self.add_relations((Concept(name, ALIAS), ALIAS_OF, concept) for name in names)

    def spelling(self, concept: Concept) -> str:
        """The label after "0" if code wrote it, or "1" if a model found it.

        A concept shows the spelling that sorts first, so code wins, whatever the write order.
        """
        by_model = self.origin is not None and self.origin.producer == EXTRACTION
        return ("1" if by_model else "0") + concept.label

    def _add(self, concept: Concept) -> str:
        if not isinstance(concept, Concept):
            raise InvalidInputError(f"Expected a Concept(label, type), but got {concept!r}.")
        if concept.label < self.concepts.setdefault(concept.key, concept).label:
            self.concepts[concept.key] = concept
        if concept.properties:
            self._describe(concept.key, concept.properties)
        return concept.key

    def _describe(self, fact: str, properties: Metadata) -> None:
        for name, value in checked(properties, "properties").items():
            self.properties[fact, name] = json.dumps(value)
