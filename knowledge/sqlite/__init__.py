"""The embedded store."""

from pathlib import Path

from cuegraph.knowledge.sqlite.database import Database
from cuegraph.knowledge.sqlite.graph import SqliteGraph
from cuegraph.knowledge.sqlite.index import SqliteIndex
from cuegraph.knowledge.sqlite.library import SqliteLibrary


class SqliteStore:
    def __init__(self, path: Path | None) -> None:
        self._database = Database(path)
        self.library = SqliteLibrary(self._database)
        self.index = SqliteIndex(self._database)
        self.graph = SqliteGraph(self._database)

    def domains(self) -> list[str]:
        rows = self._database.read(
            """SELECT name FROM domains
            WHERE EXISTS (SELECT 1 FROM documents WHERE domain = domains.name)
               OR EXISTS (SELECT 1 FROM concepts WHERE domain = domains.name)"""
        )
        return [name for (name,) in rows]

    def revision(self, domain: str) -> int:
        rows = self._database.read("SELECT writes FROM domains WHERE name = ?", [domain])
        return int(rows[0][0]) if rows else 0

    def close(self) -> None:
        self._database.close()
