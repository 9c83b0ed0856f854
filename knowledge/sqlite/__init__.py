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

    def close(self) -> None:
        self._database.close()
