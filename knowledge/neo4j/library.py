"""Documents and pages in Neo4j."""

import json
from collections.abc import Sequence

from cuegraph.ai.embeddings import Vectors
from cuegraph.knowledge.documents import Document, DocumentEntry, Page, file_name
from cuegraph.knowledge.metadata import Filter, tags_of
from cuegraph.knowledge.neo4j.database import Database, Run, index_label, passes
from cuegraph.knowledge.neo4j.statements import retract
from cuegraph.knowledge.store import PAGES_PER_WRITE, document_to_write, stored_document
from cuegraph.knowledge.terms import page_terms

_PAGES_OF_SYSTEM = """
    MATCH (d:Document {knowledge_domain: $domain, system: $system})-[:HAS_PAGE]->(p:Page)
"""


class Neo4jLibrary:
    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(
        self, domain: str, where: Filter = (), limit: int | None = None
    ) -> list[DocumentEntry]:
        rows = self._database.read(
            f"""MATCH (d:Document {{knowledge_domain: $domain}}) WHERE {passes("d")}
            RETURN d.uid, d.system, d.source, d.fingerprint, coalesce(d.metadata, '{{}}')
            LIMIT $limit""",
            domain=domain,
            where=where,
            limit=limit or 2**31 - 1,
        )
        entries = [DocumentEntry._make([*row, json.loads(metadata)]) for *row, metadata in rows]
        return sorted(entries, key=lambda entry: (entry.source, entry.system))

    def sources_named(self, domain: str, names: Sequence[str], where: Filter) -> list[str]:
        rows = self._database.read(
            f"""UNWIND $names AS name MATCH (d:Document {{name: name}})
            WITH DISTINCT d WHERE d.knowledge_domain = $domain AND {passes("d")} RETURN d.source""",
            names=names,
            domain=domain,
            where=where,
        )
        return [source for (source,) in rows]

    def pages(self, domain: str, documents: Sequence[str]) -> list[Page]:
        rows = self._database.read(
            """UNWIND $documents AS uid MATCH (d:Document {uid: uid})
            RETURN d.uid, d.system, d.source, d.fingerprint, coalesce(d.metadata, '{}'), d.text,
            COLLECT {
                MATCH (d)-[:HAS_PAGE]->(p:Page)
                RETURN [p.uid, p.number, p.heading, p.text] ORDER BY p.position
            } ORDER BY d.source, d.system""",
            documents=documents,
        )
        return [
            Page(id, document, number, heading, text)
            for document, pages in ((stored_document(row[:6]), row[6]) for row in rows)
            for id, number, heading, text in pages
        ]

    def write(self, domain: str, documents: Sequence[Sequence[Page]]) -> None:
        self._database.ensure_terms_index(domain)
        heads = list(map(document_to_write, documents))
        rows = [_page_rows(pages[:PAGES_PER_WRITE], 0) for pages in documents]
        keep = {page.id for pages in documents for page in pages}

        def write(run: Run) -> None:
            _clear(run, domain, [document.key for document in heads], keep)
            run(
                """UNWIND $rows AS row MERGE (d:Document {uid: row[0]})
                SET d.knowledge_domain = $domain, d.system = row[1], d.text = row[2]""",
                rows=[(document.key, document.system, document.text) for document in heads],
                domain=domain,
            )
            _add(run, domain, rows)
            _describe(run, heads)

        self._database.write(domain, write)

    def add_pages(self, domain: str, pages: Sequence[Page], start: int) -> None:
        rows = [_page_rows(pages, start)]
        self._database.write(domain, lambda run: _add(run, domain, rows))

    def update(self, domain: str, entries: Sequence[DocumentEntry]) -> None:
        def update(run: Run) -> None:
            _describe(run, entries)
            run(
                """UNWIND $ids AS uid MATCH (m:Marker {document: uid}) WHERE m.page = ''
                SET m.version = '' """,
                ids=[entry.key for entry in entries],
            )

        self._database.write(domain, update)

    def delete(self, domain: str, documents: Sequence[str]) -> None:
        def delete(run: Run) -> None:
            _clear(run, domain, documents, keep=set())
            run("UNWIND $ids AS uid MATCH (d:Document {uid: uid}) DETACH DELETE d", ids=documents)

        self._database.write(domain, delete)

    def unembedded(self, domain: str, system: str, model: str) -> dict[str, str]:
        query = f"{_PAGES_OF_SYSTEM} WHERE coalesce(p.space, '') <> $space RETURN p.uid, d.uid"
        space = index_label("Space", domain, model)
        return dict(self._database.read(query, domain=domain, system=system, space=space))

    def unextracted(self, domain: str, system: str, version: str) -> dict[str, str]:
        query = (
            f"{_PAGES_OF_SYSTEM} WHERE coalesce(p.extracted, '') <> $version RETURN p.uid, d.uid"
        )
        return dict(self._database.read(query, domain=domain, system=system, version=version))

    def write_vectors(
        self, domain: str, model: str, pages: Sequence[str], vectors: Vectors
    ) -> None:
        size = vectors.shape[1]
        label = index_label("Vectors", domain, model, size)
        self._database.ensure_index(
            label,
            f"""VECTOR INDEX {{}} FOR (p:{label}) ON p.embedding OPTIONS {{indexConfig:
            {{`vector.dimensions`: {size}, `vector.similarity_function`: 'cosine'}}}}""",
        )
        self._database.write(
            domain,
            lambda run: run(
                """MATCH (d:KnowledgeDomain {uid: $domain}) SET d.model = $model
                WITH d UNWIND $rows AS row MATCH (p:Page {uid: row[0]})
                REMOVE p:$([old IN labels(p) WHERE old STARTS WITH 'Vectors_'])
                SET p:$($label), p.space = $space
                WITH p, row CALL db.create.setNodeVectorProperty(p, 'embedding', row[1])""",
                rows=list(zip(pages, vectors.tolist(), strict=True)),
                label=label,
                space=index_label("Space", domain, model),
                domain=domain,
                model=model,
            ),
        )


def _page_rows(pages: Sequence[Page], start: int) -> dict[str, object]:
    """Some pages of one document, as `_add` takes them."""
    rows = []
    for position, page in enumerate(pages, start):
        heading_terms, text_terms = page_terms(page.heading, page.text)
        rows.append(
            {
                "uid": page.id,
                "heading": page.heading,
                "text": page.text,
                "position": position,
                "number": page.number,
                "heading_terms": heading_terms,
                "text_terms": text_terms,
            }
        )
    return {"document": pages[0].document.key, "pages": rows}


def _add(run: Run, domain: str, rows: Sequence[dict[str, object]]) -> None:
    [(added,)] = run(
        """UNWIND $rows AS row MATCH (d:Document {uid: row.document}) UNWIND row.pages AS page
        MERGE (p:Page {uid: page.uid}) WITH d, p, page, p.text IS NULL AS is_new
        SET p += page, p:$($label)
        WITH d, p WHERE is_new CREATE (d)-[:HAS_PAGE]->(p) RETURN count(*)""",
        rows=rows,
        label=index_label("Terms", domain),
    )
    _count_pages(run, domain, added)


def _describe(run: Run, documents: Sequence[Document | DocumentEntry]) -> None:
    """Pages carry their document's tags too, so that the full-text index can filter by them."""
    run(
        """UNWIND $rows AS row MATCH (d:Document {uid: row.uid}) SET d += row
        WITH d, reduce(text = '', tag IN row.tags | text + ' ' + tag) AS tags
        MATCH (d)-[:HAS_PAGE]->(p:Page) WHERE coalesce(p.tags, '') <> tags SET p.tags = tags""",
        rows=[
            {
                "uid": document.key,
                "source": document.source,
                "name": file_name(document.source),
                "fingerprint": document.fingerprint,
                "metadata": json.dumps(document.metadata),
                "tags": tags_of(document.metadata),
            }
            for document in documents
        ],
    )


def _clear(run: Run, domain: str, documents: Sequence[str], keep: set[str]) -> None:
    """Remove these documents' pages and facts, except those of the pages in `keep`."""
    markers = run(
        "UNWIND $ids AS uid MATCH (m:Marker {document: uid}) RETURN m.uid, m.page", ids=documents
    )
    retract(run, [marker for marker, page in markers if page not in keep])
    pages = run(
        "UNWIND $ids AS uid MATCH (:Document {uid: uid})-[:HAS_PAGE]->(p:Page) RETURN p.uid",
        ids=documents,
    )
    if gone := [page for (page,) in pages if page not in keep]:
        run("UNWIND $ids AS uid MATCH (p:Page {uid: uid}) DETACH DELETE p", ids=gone)
        _count_pages(run, domain, -len(gone))


def _count_pages(run: Run, domain: str, change: int) -> None:
    query = "MATCH (d:KnowledgeDomain {uid: $domain}) SET d.pages = d.pages + $change"
    run(query, domain=domain, change=change)
