"""Documents, search and the knowledge graph, on SQLite or Neo4j."""

from cuegraph.knowledge.access import Knowledge
from cuegraph.knowledge.concepts import Concept, Hop, Relation, RelationType, normalize_label
from cuegraph.knowledge.documents import Document, Hit, Page
from cuegraph.knowledge.hooks import Batch, Hook
from cuegraph.knowledge.settings import Neo4jSettings
from cuegraph.knowledge.subgraph import Subgraph
from cuegraph.knowledge.vocabulary import EntityTypes, RelationTypes, Vocabulary

__all__ = [
    "Batch",
    "Concept",
    "Document",
    "EntityTypes",
    "Hit",
    "Hook",
    "Hop",
    "Knowledge",
    "Neo4jSettings",
    "Page",
    "Relation",
    "RelationType",
    "RelationTypes",
    "Subgraph",
    "Vocabulary",
    "normalize_label",
]
