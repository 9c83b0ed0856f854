"""The types that a model may extract."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from cuegraph.knowledge.documents import derive_id
from cuegraph.runtime.errors import ConfigurationError

EntityTypes = Iterable[str | tuple[str, str]] | Mapping[str, str]
RelationTypes = Iterable[str | tuple[str, str, str]]


@dataclass(frozen=True)
class Vocabulary:
    """Entity types as (name, description), and relation types as (source type, name, target type).

    An empty source or target type stands for any.
    """

    entities: tuple[tuple[str, str], ...]
    relations: tuple[tuple[str, str, str], ...] = ()

    @classmethod
    def of(cls, entities: EntityTypes, relations: RelationTypes = ()) -> Self:
        """Take entities as names or `{name: description}`, and relations as names or triples."""
        if isinstance(entities, str) or isinstance(relations, str):
            raise ConfigurationError('Give the types to extract as lists: entities=["Gene"].')
        described = entities.items() if isinstance(entities, Mapping) else entities
        return cls(
            tuple((item, "") if isinstance(item, str) else item for item in described),
            tuple(("", item, "") if isinstance(item, str) else item for item in relations),
        )

    def __post_init__(self) -> None:
        if not self.entities:
            raise ConfigurationError('Name at least one type to extract: entities=["Gene"].')
        for entity in self.entities:
            if not _is_row(entity, 2) or not entity[0].strip():
                raise ConfigurationError(
                    f"The entity type {entity!r} must be a name or (name, description)."
                )
        for relation in self.relations:
            if not _is_row(relation, 3) or not relation[1].strip():
                raise ConfigurationError(
                    f"The relation {relation!r} must be a name or (source type, name, target type)."
                )
            if unknown := {relation[0], relation[2]} - {"", *dict(self.entities)}:
                raise ConfigurationError(
                    f"The relation {relation[1]} uses {min(unknown)!r}. Add that to entities."
                )

    def __or__(self, other: Vocabulary) -> Vocabulary:
        return Vocabulary(
            tuple(dict.fromkeys(self.entities + other.entities)),
            tuple(dict.fromkeys(self.relations + other.relations)),
        )

    @property
    def version(self) -> str:
        """Changes with the declared types, so that pages are read again when they do."""
        return derive_id(sorted(self.entities), sorted(self.relations))

    def allows(self, source_type: str, relation: str, target_type: str) -> bool:
        return any(
            name == relation and source in ("", source_type) and target in ("", target_type)
            for source, name, target in self.relations
        )


def _is_row(item: object, length: int) -> bool:
    return isinstance(item, tuple) and len(item) == length and all(isinstance(x, str) for x in item)
