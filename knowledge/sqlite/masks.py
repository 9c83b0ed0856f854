"""Which pages a filter lets through, in a form that costs a search almost nothing."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cuegraph.knowledge.metadata import Filter
from cuegraph.knowledge.sqlite.database import Database


class PageMasks:
    """Caches each tag's pages. It is valid for one revision of one domain."""

    def __init__(self, database: Database, domain: str, revision: int) -> None:
        self.revision = revision
        [(self._size,)] = database.read("SELECT coalesce(max(n), 0) + 1 FROM pages")

        @lru_cache(maxsize=1 << 14)
        def pages_with(tag: str) -> NDArray[np.int64]:
            [(numbers,)] = database.read(
                """SELECT group_concat(p.n) FROM tags t
                CROSS JOIN documents d ON d.id = t.document AND d.domain = ?
                CROSS JOIN pages p ON p.document = t.document WHERE t.tag = ?""",
                [domain, tag],
            )
            return np.fromstring(numbers or "", np.int64, sep=",")

        self._pages_with = pages_with

    def mask(self, where: Filter) -> NDArray[np.bool_]:
        """For each page number, whether the page passes."""
        passing = np.zeros((len(where), self._size), np.bool_)
        for row, group in zip(passing, where, strict=True):
            for tag in group:
                row[self._pages_with(tag)] = True
        return np.asarray(passing.all(axis=0))
