"""Concepts and relations in Neo4j."""

from collections.abc import Sequence

from cuegraph.knowledge.concepts import ALIAS, ALIAS_OF, Concept, Hop, Relation
from cuegraph.knowledge.facts import Facts
from cuegraph.knowledge.neo4j.database import Database
from cuegraph.knowledge.neo4j.statements import concept_prefix, concept_uid, state
from cuegraph.knowledge.store import Start
from cuegraph.state.sources import Source


class Neo4jGraph:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write(self, domain: str, statements: Sequence[Facts]) -> None:
        self._database.write(domain, lambda run: state(run, domain, statements))

    def versions(self, domain: str, system: str, producer: str) -> dict[str, str]:
        rows = self._database.read(
            """MATCH (d:Document {knowledge_domain: $domain, system: $system})
            MATCH (m:Marker {document: d.uid}) WHERE m.producer = $producer
            RETURN d.uid, m.version""",
            domain=domain,
            system=system,
            producer=producer,
        )
        return dict(rows)

    def walk(self, domain: str, starts: Sequence[Start], hops: Sequence[Hop]) -> list[Concept]:
        query = f"""UNWIND $starts AS given
        MATCH (named:Concept) WHERE named.uid STARTS WITH given[0]
        WITH named WHERE named.type = coalesce(given[1], named.type)
        OPTIONAL MATCH (named:{ALIAS})-[:{ALIAS_OF}]->(meant:Concept)
        WITH collect(DISTINCT coalesce(meant, named)) AS start UNWIND start AS c"""
        for step, hop in enumerate(hops):
            query += f"""
            MATCH (c){"<-[r]-" if hop.reverse else "-[r]->"}(next:Concept)
            WHERE type(r) = $hops[{step}][0] {"AND NOT next IN start" if step % 2 else ""}
            {f"AND next.type = $hops[{step}][2]" if hop.target_type else ""}
            WITH DISTINCT start, next AS c"""
        prefix = concept_prefix(domain)
        return self._concepts(
            query,
            starts=[(f"{prefix}{name}\t", type) for name, type in starts],
            hops=[*map(list, hops)],
        )

    def concepts(self, domain: str, type: str | None) -> list[Concept]:
        return self._concepts(
            """MATCH (c:Concept)
            WHERE c.uid STARTS WITH $prefix AND c.type = coalesce($type, c.type)""",
            prefix=concept_prefix(domain),
            type=type,
        )

    def relations(self, domain: str, around: Sequence[Concept], limit: int) -> list[Relation]:
        prefix = concept_prefix(domain)
        rows = self._database.read(
            """UNWIND $uids AS uid MATCH (:Concept {uid: uid})-[r]-(:Concept)
            WITH DISTINCT r, startNode(r) AS s, endNode(r) AS t
            RETURN s.name, s.type, type(r), t.name, t.type ORDER BY s.uid, type(r), t.uid
            LIMIT $limit""",
            uids=[concept_uid(prefix, concept) for concept in around],
            limit=limit,
        )
        return [Relation(Concept(*row[:2]), row[2], Concept(*row[3:])) for row in rows]

    def sources(self, domain: str, fact: Concept | Relation) -> list[Source]:
        prefix = concept_prefix(domain)
        if isinstance(fact, Concept):
            origins = "MATCH (:Concept {uid: $fact[0]})<-[r:MENTIONS]-() WITH r.origin AS origin"
            values = [concept_uid(prefix, fact)]
        else:
            origins = """MATCH (:Concept {uid: $fact[0]})-[r]->(:Concept {uid: $fact[2]})
            WHERE type(r) = $fact[1] UNWIND r.origins AS origin"""
            values = [concept_uid(prefix, fact.source), fact.type, concept_uid(prefix, fact.target)]
        rows = self._database.read(
            origins
            + """ MATCH (m:Marker {uid: origin}) MATCH (d:Document {uid: m.document})
            OPTIONAL MATCH (p:Page {uid: m.page}) RETURN DISTINCT d.source, p.number""",
            fact=values,
        )
        return [Source(*row) for row in rows]

    def _concepts(self, query: str, **values: object) -> list[Concept]:
        # Two lists decode several times faster than a record for each concept.
        [columns] = self._database.read(
            f"{query} RETURN collect(c.name), collect(c.type)", **values
        )
        return list(map(Concept, *columns))
