"""Documents and pages in SQLite."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

from cuegraph.ai.embeddings import Vectors
from cuegraph.knowledge.documents import Document, DocumentEntry, Page, file_name
from cuegraph.knowledge.metadata import Filter, tags_of
from cuegraph.knowledge.sqlite.database import EACH, Database, listed, passes
from cuegraph.knowledge.sqlite.graph import retract
from cuegraph.knowledge.sqlite.schema import terms_table
from cuegraph.knowledge.store import PAGES_PER_WRITE, document_to_write, stored_document
from cuegraph.knowledge.terms import page_terms

_PAGES_OF_SYSTEM = """
    SELECT p.id, d.id FROM documents d CROSS JOIN pages p ON p.document = d.id
    WHERE d.domain = ? AND d.system = ?
"""


class SqliteLibrary:
    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(
        self, domain: str, where: Filter = (), limit: int | None = None
    ) -> list[DocumentEntry]:
        rows = self._database.read(
            f"""SELECT id, system, source, fingerprint, metadata FROM documents
            WHERE domain = ? AND {passes("id", where)} ORDER BY source, system LIMIT ?""",
            [domain, limit or -1],
        )
        return [DocumentEntry._make([*row, json.loads(metadata)]) for *row, metadata in rows]

    def sources_named(self, domain: str, names: Sequence[str], where: Filter) -> list[str]:
        rows = self._database.read(
            f"""SELECT source FROM documents INDEXED BY documents_named
            WHERE domain = ? AND name IN {EACH} AND {passes("id", where)}""",
            [domain, listed(names)],
        )
        return [source for (source,) in rows]

    def pages(self, domain: str, documents: Sequence[str]) -> list[Page]:
        read = self._database.read
        with self._database.snapshot():
            rows = read(
                f"""SELECT id, system, source, fingerprint, metadata, text FROM documents
                WHERE id IN {EACH} AND +domain = ? ORDER BY source, system""",
                [listed(documents), domain],
            )
            return [
                Page(id, document, number, heading, text)
                for document in map(stored_document, rows)
                for id, number, heading, text in read(
                    "SELECT id, number, heading, text FROM pages WHERE document = ? "
                    "ORDER BY position",
                    [document.key],
                )
            ]

    def write(self, domain: str, documents: Sequence[Sequence[Page]]) -> None:
        placed = [each for pages in documents for each in enumerate(pages[:PAGES_PER_WRITE])]
        terms = _terms_of(placed)
        heads = list(map(document_to_write, documents))
        keep = {page.id for pages in documents for page in pages}
        with self._database.write(domain) as db:
            _clear(db, domain, [document.key for document in heads], keep)
            db.executemany(
                "INSERT OR REPLACE INTO documents (id, domain, system, text) VALUES (?, ?, ?, ?)",
                [(d.key, domain, d.system, d.text) for d in heads],
            )
            _describe(db, heads)
            _add(db, domain, placed, terms)

    def add_pages(self, domain: str, pages: Sequence[Page], start: int) -> None:
        placed = list(enumerate(pages, start))
        terms = _terms_of(placed)
        with self._database.write(domain) as db:
            # The document may have been forgotten in the meantime.
            if db.execute(
                "SELECT 1 FROM documents WHERE id = ?", [pages[0].document.key]
            ).fetchone():
                _add(db, domain, placed, terms)

    def update(self, domain: str, entries: Sequence[DocumentEntry]) -> None:
        with self._database.write(domain) as db:
            _describe(db, entries)
            db.execute(
                f"UPDATE origins SET version = '' WHERE document IN {EACH} AND page = ''",
                [listed(entry.key for entry in entries)],
            )
            db.execute("UPDATE domains SET revision = revision + 1 WHERE name = ?", [domain])

    def delete(self, domain: str, documents: Sequence[str]) -> None:
        with self._database.write(domain) as db:
            _clear(db, domain, documents, keep=set())
            db.execute(f"DELETE FROM documents WHERE id IN {EACH}", [listed(documents)])
            db.execute(f"DELETE FROM tags WHERE document IN {EACH}", [listed(documents)])
            # A full-text index only marks words as deleted, until it is merged.
            for table in (terms_table(domain), "names"):
                db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        self._database.empty_log()

    def unembedded(self, domain: str, system: str, model: str) -> dict[str, str]:
        sql = f"{_PAGES_OF_SYSTEM} AND p.model IS NOT ?"
        return dict(self._database.read(sql, [domain, system, model]))

    def unextracted(self, domain: str, system: str, version: str) -> dict[str, str]:
        sql = f"""{_PAGES_OF_SYSTEM} AND NOT EXISTS (
            SELECT 1 FROM origins WHERE document = d.id AND page = p.id AND version = ?)"""
        return dict(self._database.read(sql, [domain, system, version]))

    def write_vectors(
        self, domain: str, model: str, pages: Sequence[str], vectors: Vectors
    ) -> None:
        with self._database.write(domain) as db:
            db.executemany(
                """INSERT OR REPLACE INTO vectors (page, domain, model, vector)
                SELECT n, ?, ?, ? FROM pages WHERE id = ?""",
                [(domain, model, v.tobytes(), id) for id, v in zip(pages, vectors, strict=True)],
            )
            db.execute(f"UPDATE pages SET model = ? WHERE id IN {EACH}", [model, listed(pages)])
            db.execute("UPDATE domains SET revision = revision + 1 WHERE name = ?", [domain])


def _terms_of(placed: Sequence[tuple[int, Page]]) -> dict[str, tuple[str, str]]:
    """This is the slow part of a write, so it is done before other writers are locked out."""
    return {page.id: page_terms(page.heading, page.text) for _, page in placed}


def _add(
    db: Connection,
    domain: str,
    placed: Sequence[tuple[int, Page]],
    terms: dict[str, tuple[str, str]],
) -> None:
    [(last,)] = db.execute("SELECT coalesce(max(n), 0) FROM pages")
    db.executemany(
        """INSERT INTO pages (id, document, position, number, heading, text)
        VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id)
        DO UPDATE SET position = excluded.position, number = excluded.number""",
        [(p.id, p.document.key, position, p.number, p.heading, p.text) for position, p in placed],
    )
    new = db.execute("SELECT n, id FROM pages WHERE n > ? ORDER BY n", [last]).fetchall()
    db.executemany(
        f"INSERT INTO {terms_table(domain)} (rowid, head, body) VALUES (?, ?, ?)",
        [(n, *terms[id]) for n, id in new],
    )
    db.execute(
        "UPDATE domains SET pages = pages + ?, revision = revision + 1 WHERE name = ?",
        [len(new), domain],
    )


def _describe(db: Connection, documents: Sequence[Document | DocumentEntry]) -> None:
    db.executemany(
        "UPDATE documents SET source = ?, name = ?, fingerprint = ?, metadata = ? WHERE id = ?",
        [
            (d.source, file_name(d.source), d.fingerprint, json.dumps(d.metadata), d.key)
            for d in documents
        ],
    )
    db.execute(f"DELETE FROM tags WHERE document IN {EACH}", [listed(d.key for d in documents)])
    db.executemany(
        "INSERT INTO tags SELECT id, ? FROM documents WHERE id = ?",
        [(tag, d.key) for d in documents for tag in tags_of(d.metadata)],
    )


def _clear(db: Connection, domain: str, documents: Sequence[str], keep: set[str]) -> None:
    """Remove these documents' pages and facts, except those of the pages in `keep`."""
    chosen = [listed(documents)]
    origins = db.execute(f"SELECT n, page FROM origins WHERE document IN {EACH}", chosen)
    retract(db, [n for n, page in origins if page not in keep])
    pages = dict(db.execute(f"SELECT id, n FROM pages WHERE document IN {EACH}", chosen))
    gone = sorted((n,) for id, n in pages.items() if id not in keep)
    db.executemany(f"DELETE FROM {terms_table(domain)} WHERE rowid = ?", gone)
    db.executemany("DELETE FROM vectors WHERE page = ?", gone)
    db.executemany("DELETE FROM pages WHERE n = ?", gone)
    db.execute(
        "UPDATE domains SET pages = pages - ?, revision = revision + 1 WHERE name = ?",
        [len(gone), domain],
    )
