"""Bringing a domain of format 1 up to date. Pages, vectors and facts stay as they are."""

from itertools import batched

from cuegraph.ai.embeddings import Embeddings
from cuegraph.knowledge.neo4j.database import Database, index_label
from cuegraph.knowledge.neo4j.statements import concept_prefix, concept_terms
from cuegraph.knowledge.store import FORMAT_VERSION
from cuegraph.knowledge.terms import page_terms

_ROWS_PER_WRITE = 2000


def upgrade(database: Database) -> None:
    """A domain's format is set last, so a run that is cut short just starts that domain again."""
    older = "MATCH (d:KnowledgeDomain) WHERE d.format < $format RETURN d.uid"
    for (domain,) in database.read(older, format=FORMAT_VERSION):
        _upgrade(database, domain)


def _upgrade(database: Database, domain: str) -> None:
    def write(query: str, rows: list[list[object]]) -> None:
        database.write(domain, lambda run: run(f"UNWIND $rows AS row {query}", rows=rows))

    database.ensure_terms_index(domain)
    pages = database.read(f"MATCH (p:{index_label('Terms', domain)}) RETURN p.uid")
    for rows in batched(pages, _ROWS_PER_WRITE, strict=False):
        texts = database.read(
            "UNWIND $rows AS row MATCH (p:Page {uid: row[0]}) RETURN p.uid, p.heading, p.text",
            rows=rows,
        )
        write(
            "MATCH (p:Page {uid: row[0]}) SET p.heading_terms = row[1], p.text_terms = row[2]",
            [[uid, *page_terms(heading, text)] for uid, heading, text in texts],
        )
    prefix = concept_prefix(domain)
    concepts = database.read(
        "MATCH (c:Concept) WHERE c.uid STARTS WITH $prefix RETURN c.uid", prefix=prefix
    )
    for rows in batched(concepts, _ROWS_PER_WRITE, strict=False):
        write(
            "MATCH (c:Concept {uid: row[0]}) SET c.name_terms = row[1]",
            [[uid, concept_terms(uid)] for (uid,) in rows],
        )
    write(
        "MATCH (d:KnowledgeDomain {uid: row[0]}) SET d.model = row[1], d.format = row[2]",
        [[domain, _embedding_model(database, domain), FORMAT_VERSION]],
    )
    database.drop_index(index_label("Terms", domain))


def _embedding_model(database: Database, domain: str) -> str | None:
    """Format 1 kept only a hash of the model's name, so only the default model can be named."""
    local = Embeddings("local").id
    for (space,) in database.read(
        f"MATCH (p:{index_label('Terms', domain)}) WHERE p.space <> '' RETURN p.space LIMIT 1"
    ):
        return local if space == index_label("Space", domain, local) else "(name not recorded)"
    return None
