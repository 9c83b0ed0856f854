"""Finding pages in SQLite: FTS5 for terms, and a matrix in memory for vectors."""

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cuegraph.knowledge.sqlite.database import EACH, Database, listed
from cuegraph.knowledge.sqlite.schema import terms_table
from cuegraph.knowledge.store import Candidate, Query

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from cuegraph.knowledge.sqlite.masks import PageMasks
    from cuegraph.knowledge.sqlite.vectors import Matrix

    _Mask = NDArray[np.bool_] | None


class SqliteIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._matrices: dict[tuple[str, str], Matrix] = {}
        self._masks: dict[str, PageMasks] = {}
        self._refreshing = threading.Lock()

    def model(self, domain: str) -> str | None:
        sql = "SELECT model FROM vectors WHERE domain = ? LIMIT 1"
        return next((model for (model,) in self._database.read(sql, [domain])), None)

    def dimensions(self, domain: str, model: str) -> int | None:
        sql = "SELECT length(vector) / 4 FROM vectors WHERE domain = ? AND model = ? LIMIT 1"
        return next((size for (size,) in self._database.read(sql, [domain, model])), None)

    def frequencies(self, domain: str, terms: Sequence[str]) -> tuple[int, Mapping[str, int]]:
        read = self._database.read
        for (pages,) in read("SELECT pages FROM domains WHERE name = ?", [domain]):
            sql = f"SELECT term, doc FROM {terms_table(domain)}_counts WHERE term IN {EACH}"
            return pages, dict(read(sql, [listed(terms)]))
        return 0, {}

    def candidates(self, domain: str, query: Query) -> list[Candidate]:
        table = terms_table(domain)
        with self._refreshing, self._database.snapshot():
            mask = self._mask(domain, query)
            pages = self._matching(table, query, mask)
            similarities = self._similarities(domain, query, pages, mask)
            rows = self._database.read(
                f"""SELECT p.n, p.id, d.source, p.position, p.number,
                    p.heading || char(10) || p.text, head, body
                FROM pages p CROSS JOIN documents d ON d.id = p.document
                CROSS JOIN {table} t ON t.rowid = p.n WHERE p.n IN {EACH}""",
                [listed({*pages, *similarities})],
            )
        return [Candidate._make((*row, similarities.get(n))) for n, *row in rows]

    def _mask(self, domain: str, query: Query) -> _Mask:
        if not query.where:
            return None
        from cuegraph.knowledge.sqlite.masks import PageMasks

        [(revision,)] = self._database.read("SELECT revision FROM domains WHERE name = ?", [domain])
        if domain not in self._masks or self._masks[domain].revision != revision:
            self._masks[domain] = PageMasks(self._database, domain, revision)
        return self._masks[domain].mask(query.where)

    def _matching(self, table: str, query: Query, mask: _Mask) -> list[int]:
        if not query.terms:
            return []
        rows = self._database.read(
            f"""SELECT rowid FROM {table} WHERE {table} MATCH :terms
            {"" if mask is None else "AND substr(:mask, rowid + 1, 1) = x'01'"}
            ORDER BY bm25({table}, 3) LIMIT :limit""",
            {
                "terms": " OR ".join(f'"{term}"' for term in query.terms),
                "mask": None if mask is None else mask.tobytes(),
                "limit": query.limit,
            },
        )
        return [n for (n,) in rows]

    def _similarities(
        self, domain: str, query: Query, also: list[int], mask: _Mask
    ) -> dict[int, float]:
        if query.vector is None:
            return {}
        from cuegraph.knowledge.sqlite.vectors import Matrix

        matrix = self._matrices.setdefault((domain, query.model), Matrix(domain, query.model))
        matrix.refresh(self._database)
        return matrix.nearest(query.vector, query.limit, also, mask)
