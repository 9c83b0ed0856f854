"""The tables, and the steps that bring an older file up to date."""

from sqlite3 import Connection

from cuegraph.knowledge.documents import derive_id, file_name
from cuegraph.knowledge.store import FORMAT_VERSION
from cuegraph.knowledge.terms import page_terms

# `n` is a row's number, for compact joins; `id` is derived from content, and the same everywhere.
_FORMAT_1 = """
CREATE TABLE domains (
    name TEXT PRIMARY KEY, pages INTEGER DEFAULT 0, revision INTEGER DEFAULT 0
);
CREATE TABLE documents (
    id TEXT PRIMARY KEY, domain TEXT, system TEXT, source TEXT, fingerprint TEXT, text TEXT
);
CREATE INDEX documents_listed ON documents (domain, source, system, fingerprint, id);
CREATE TABLE pages (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, document TEXT, position INTEGER, number INTEGER,
    model TEXT, heading TEXT, text TEXT
);
CREATE INDEX pages_of_document ON pages (document, model, id);
CREATE TABLE vectors (
    n INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER UNIQUE, domain TEXT, model TEXT, vector BLOB
);
CREATE INDEX vectors_of_model ON vectors (domain, model);
CREATE TABLE origins (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, domain TEXT, system TEXT, producer TEXT, version TEXT,
    document TEXT, page TEXT
);
CREATE INDEX origins_of_producer ON origins (domain, system, producer);
CREATE INDEX origins_of_document ON origins (document, page);
CREATE TABLE concepts (
    n INTEGER PRIMARY KEY, domain TEXT, name TEXT, type TEXT, key TEXT, spelling TEXT,
    UNIQUE (domain, name, type)
);
CREATE TABLE mentions (
    concept INTEGER, spelling TEXT, origin INTEGER, PRIMARY KEY (concept, spelling, origin)
) WITHOUT ROWID;
CREATE INDEX mentions_of_origin ON mentions (origin) WHERE origin > 0;
CREATE TABLE relations (
    source INTEGER, type TEXT, target INTEGER, origin INTEGER,
    PRIMARY KEY (source, type, target, origin)
) WITHOUT ROWID;
CREATE INDEX relations_reversed ON relations (target, type);
CREATE INDEX relations_of_origin ON relations (origin) WHERE origin > 0;
"""

# A domain's `revision` counts the writes to its pages, and `writes` counts all writes.
_FORMAT_2 = """
ALTER TABLE domains ADD writes INTEGER DEFAULT 0;
ALTER TABLE documents ADD name TEXT;
ALTER TABLE documents ADD metadata TEXT DEFAULT '{}';
DROP INDEX documents_listed;
CREATE INDEX documents_listed ON documents (domain, source, system, fingerprint, id, metadata);
CREATE INDEX documents_named ON documents (domain, name, source, id);
CREATE TABLE tags (document TEXT, tag TEXT, PRIMARY KEY (document, tag)) WITHOUT ROWID;
CREATE INDEX tagged ON tags (tag);
CREATE TABLE properties (
    domain TEXT, fact TEXT, origin INTEGER, name TEXT, value TEXT,
    PRIMARY KEY (domain, fact, origin, name)
) WITHOUT ROWID;
CREATE INDEX properties_of_origin ON properties (origin) WHERE origin > 0;
CREATE VIRTUAL TABLE names USING fts5(terms, tokenize=ascii);
CREATE VIRTUAL TABLE names_counts USING fts5vocab(names, row);
INSERT INTO names (rowid, terms) SELECT n, name_terms(name) FROM concepts;
"""


def terms_table(domain: str) -> str:
    """Each domain has its own full-text table, so that no other's words weigh on its ranking."""
    return f"terms_{derive_id(domain)}"


def create_terms_table(db: Connection, domain: str) -> None:
    table = terms_table(domain)
    db.execute(f"CREATE VIRTUAL TABLE {table} USING fts5(head, body, tokenize=ascii)")
    db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {table}_counts USING fts5vocab({table}, row)")


def upgrade(db: Connection) -> None:
    """Create or migrate the tables in one transaction, unless another process just has."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version >= FORMAT_VERSION:
            return
        for statement in "".join([_FORMAT_1, _FORMAT_2][version:]).split(";"):
            db.execute(statement)
        sources = db.execute("SELECT source, id FROM documents").fetchall()
        db.executemany(
            "UPDATE documents SET name = ? WHERE id = ?",
            [(file_name(source), id) for source, id in sources],
        )
        for (domain,) in db.execute("SELECT name FROM domains").fetchall():
            _index_again(db, domain)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _index_again(db: Connection, domain: str) -> None:
    """Format 2 has other search terms. Pages, vectors and facts stay as they are."""
    db.execute(f"DROP TABLE {terms_table(domain)}")
    create_terms_table(db, domain)
    pages = db.execute(
        """SELECT n, heading, text FROM pages
        WHERE +document IN (SELECT id FROM documents WHERE domain = ?) ORDER BY n""",
        [domain],
    )
    db.executemany(
        f"INSERT INTO {terms_table(domain)} (rowid, head, body) VALUES (?, ?, ?)",
        ((n, *page_terms(heading, text)) for n, heading, text in pages),
    )
