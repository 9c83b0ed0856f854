"""The store on a Neo4j server.

(:Document)-[:HAS_PAGE]->(:Page)-[:MENTIONS]->(:Concept:Gene)<-[:CAUSED_BY]-(:Concept:Condition)
"""

from cuegraph.knowledge.neo4j.database import Database
from cuegraph.knowledge.neo4j.graph import Neo4jGraph
from cuegraph.knowledge.neo4j.index import Neo4jIndex
from cuegraph.knowledge.neo4j.library import Neo4jLibrary
from cuegraph.knowledge.neo4j.migration import upgrade
from cuegraph.knowledge.neo4j.statements import concept_prefix
from cuegraph.knowledge.settings import Neo4jSettings


class Neo4jStore:
    def __init__(self, settings: Neo4jSettings) -> None:
        self._database = Database(settings)
        upgrade(self._database)
        self.library = Neo4jLibrary(self._database)
        self.index = Neo4jIndex(self._database)
        self.graph = Neo4jGraph(self._database)

    def domains(self) -> list[str]:
        read = self._database.read
        holds_concepts = "MATCH (c:Concept) WHERE c.uid STARTS WITH $prefix RETURN 1 LIMIT 1"
        return [
            name
            for name, pages in read("MATCH (d:KnowledgeDomain) RETURN d.uid, d.pages")
            if pages or read(holds_concepts, prefix=concept_prefix(name))
        ]

    def revision(self, domain: str) -> int:
        query = "MATCH (d:KnowledgeDomain {uid: $domain}) RETURN d.revision"
        return next((revision for (revision,) in self._database.read(query, domain=domain)), 0)

    def close(self) -> None:
        self._database.close()
