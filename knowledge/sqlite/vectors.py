"""A domain's vectors from one model, held in memory for exact search."""

import numpy as np
from numpy.typing import NDArray

from cuegraph.ai.embeddings import Vectors
from cuegraph.knowledge.sqlite.database import Database

_ROWS_PER_READ = 4096


class Matrix:
    def __init__(self, domain: str, model: str) -> None:
        self._space = [domain, model]
        self._revision = -1
        self._rows = np.zeros(0, np.int64)  # ascending, and never reused by SQLite
        self._pages = np.zeros(0, np.int64)
        self._vectors = np.zeros((0, 0), np.float32)

    def refresh(self, database: Database) -> None:
        """Catch up with what any process wrote, reading only the vectors that are new."""
        [(revision,)] = database.read(
            "SELECT revision FROM domains WHERE name = ?", self._space[:1]
        )
        if revision == self._revision:
            return
        space = "FROM vectors WHERE domain = ? AND model = ?"
        rows = np.array(
            database.read(f"SELECT n {space} ORDER BY n", self._space), np.int64
        ).ravel()
        kept = np.isin(self._rows, rows)
        filled = int(kept.sum())
        pages = np.resize(self._pages[kept], len(rows))
        size = database.read(f"SELECT length(vector) / 4 {space} LIMIT 1", self._space)
        vectors = np.empty((len(rows), size[0][0] if size else 0), np.float32)
        if filled:
            np.compress(kept, self._vectors, axis=0, out=vectors[:filled])
        for start in range(filled, len(rows), _ROWS_PER_READ):
            new = database.read(
                f"SELECT page, vector {space} AND n >= ? ORDER BY n LIMIT {_ROWS_PER_READ}",
                [*self._space, int(rows[start])],
            )
            block = slice(start, start + len(new))
            pages[block] = [page for page, _ in new]
            vectors[block] = [np.frombuffer(vector, np.float32) for _, vector in new]
        self._revision, self._rows, self._pages, self._vectors = revision, rows, pages, vectors

    def nearest(
        self, vector: Vectors, count: int, also: list[int], mask: NDArray[np.bool_] | None
    ) -> dict[int, float]:
        """The cosine of the `count` nearest pages that `mask` allows, and of those in `also`."""
        if not len(self._pages):
            return {}
        cosines = self._vectors @ vector
        if mask is not None:
            cosines[~mask[self._pages]] = -np.inf
        chosen = np.isin(self._pages, also)
        chosen[np.argpartition(-cosines, min(count, len(cosines)) - 1)[:count]] = True
        chosen &= np.isfinite(cosines)
        return dict(zip(self._pages[chosen].tolist(), cosines[chosen].tolist(), strict=True))
