"""Concepts and relations in Neo4j."""

from collections.abc import Sequence

from cuegraph.knowledge.concepts import ALIAS, ALIAS_OF, Concept, Hop, Relation, RelationType
from cuegraph.knowledge.facts import Facts
from cuegraph.knowledge.metadata import Filter
from cuegraph.knowledge.neo4j.database import NAMES_INDEX, Database, passes
from cuegraph.knowledge.neo4j.statements import concept_prefix, concept_uid, write_facts
from cuegraph.knowledge.store import NameTerm, Start
from cuegraph.state.sources import Source


class Neo4jGraph:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write(self, domain: str, statements: Sequence[Facts]) -> None:
        self._database.write(domain, lambda run: write_facts(run, domain, statements))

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

    def walk(
        self, domain: str, starts: Sequence[Start], hops: Sequence[Hop], where: Filter
    ) -> list[Concept]:
        query = f"""UNWIND $starts AS given
        MATCH (named:Concept) WHERE named.uid STARTS WITH given[0]
        WITH named WHERE named.type = coalesce(given[1], named.type)
        AND {_label("named", where)} IS NOT NULL
        OPTIONAL MATCH (named:{ALIAS})-[r:{ALIAS_OF}]->(meant:Concept) WHERE {_stated(where)}
        WITH collect(DISTINCT coalesce(meant, named)) AS start UNWIND start AS c"""
        for step, hop in enumerate(hops):
            query += f"""
            MATCH (c){"<-[r]-" if hop.reverse else "-[r]->"}(next:Concept)
            WHERE type(r) = $hops[{step}][0] AND {_stated(where)}
            {"AND NOT next IN start" if step % 2 else ""}
            {f"AND next.type = $hops[{step}][2]" if hop.target_type else ""}
            WITH DISTINCT start, next AS c"""
        prefix = concept_prefix(domain)
        return self._concepts(
            query,
            where,
            starts=[(f"{prefix}{name}\t", type) for name, type in starts],
            hops=[*map(list, hops)],
        )

    def concepts(self, domain: str, type: str | None, where: Filter) -> list[Concept]:
        return self._concepts(
            """MATCH (c:Concept)
            WHERE c.uid STARTS WITH $prefix AND c.type = coalesce($type, c.type)""",
            where,
            prefix=concept_prefix(domain),
            type=type,
        )

    def named(
        self, domain: str, terms: Sequence[NameTerm], type: str | None, where: Filter, limit: int
    ) -> list[Concept]:
        prefix = concept_prefix(domain)
        if not self._database.read("MATCH (d:KnowledgeDomain {uid: $uid}) RETURN 1", uid=domain):
            return []  # before the first write there is no index
        words = " ".join(f"+{word}{'~1' * may_have_typo}" for word, may_have_typo in terms)
        return self._concepts(
            f"""CALL db.index.fulltext.queryNodes('{NAMES_INDEX}', $words) YIELD node AS c
            WHERE c.type IN [coalesce($type, c.type), '{ALIAS}']
            AND {_label("c", where)} IS NOT NULL WITH c LIMIT $limit""",
            where,
            words=f"+§{prefix.strip()} {words}",
            type=type,
            limit=limit,
        )

    def properties(
        self, domain: str, facts: Sequence[str], where: Filter
    ) -> list[tuple[str, bool, str, str]]:
        rows = self._database.read(
            f"""MATCH (any:FactProperty) WHERE any.fact STARTS WITH $prefix WITH any LIMIT 1
            UNWIND $facts AS fact MATCH (p:FactProperty {{fact: $prefix + fact}})
            WHERE {_visible("p.origin", where)} RETURN fact, p.origin = '', p.name, p.value""",
            prefix=concept_prefix(domain),
            facts=facts,
            where=where,
        )
        return list(map(tuple, rows))

    def schema(self, domain: str, where: Filter) -> list[RelationType]:
        rows = self._database.read(
            f"""MATCH (s:Concept)-[r]->(t:Concept) WHERE s.uid STARTS WITH $prefix
            AND {_stated(where)} RETURN DISTINCT s.type, type(r), t.type""",
            prefix=concept_prefix(domain),
            where=where,
        )
        return list(map(RelationType._make, rows))

    def relations(
        self, domain: str, around: Sequence[Concept], limit: int, where: Filter
    ) -> list[Relation]:
        prefix = concept_prefix(domain)
        rows = self._database.read(
            f"""UNWIND $uids AS uid MATCH (:Concept {{uid: uid}})-[r]-(:Concept)
            WHERE {_stated(where)}
            WITH DISTINCT r, startNode(r) AS s, endNode(r) AS t
            ORDER BY s.uid, type(r), t.uid LIMIT $limit
            RETURN {_label("s", where)}, s.type, type(r), {_label("t", where)}, t.type""",
            where=where,
            uids=[concept_uid(prefix, concept) for concept in around],
            limit=limit,
        )
        return [Relation(Concept(*row[:2]), row[2], Concept(*row[3:])) for row in rows]

    def sources(self, domain: str, fact: Concept | Relation, where: Filter) -> list[Source]:
        prefix = concept_prefix(domain)
        if isinstance(fact, Concept):
            origins = "MATCH (:Concept {uid: $fact[0]})<-[r:MENTIONS]-() WITH r.origin AS origin"
            values = [concept_uid(prefix, fact)]
        else:
            origins = """MATCH (:Concept {uid: $fact[0]})-[r]->(:Concept {uid: $fact[2]})
            WHERE type(r) = $fact[1] UNWIND r.origins AS origin"""
            values = [concept_uid(prefix, fact.source), fact.type, concept_uid(prefix, fact.target)]
        rows = self._database.read(
            f"""{origins} MATCH (m:Marker {{uid: origin}})
            MATCH (d:Document {{uid: m.document}}) WHERE {passes("d")}
            OPTIONAL MATCH (p:Page {{uid: m.page}}) RETURN DISTINCT d.source, p.number""",
            where=where,
            fact=values,
        )
        return [Source(*row) for row in rows]

    def _concepts(self, query: str, where: Filter, **values: object) -> list[Concept]:
        # Two lists decode several times faster than a record for each concept.
        [columns] = self._database.read(
            f"""{query} WITH c.type AS type, {_label("c", where)} AS label WHERE label IS NOT NULL
            RETURN collect(label), collect(type)""",
            where=where,
            **values,
        )
        return list(map(Concept, *columns, strict=True))


def _visible(origin: str, where: Filter) -> str:
    """Cypher for whether an origin is a direct write or a document that passes."""
    if not where:
        return "true"
    return f"""({origin} = '' OR EXISTS {{ MATCH (marker:Marker {{uid: {origin}}})
        MATCH (stating:Document {{uid: marker.document}}) WHERE {passes("stating")} }})"""


def _stated(where: Filter) -> str:
    """Cypher for whether the relation `r` has a visible origin."""
    if not where:
        return "true"
    return f"""EXISTS {{ UNWIND coalesce(r.origins, ['']) AS origin
        WITH origin WHERE {_visible("origin", where)} RETURN origin }}"""


def _label(concept: str, where: Filter) -> str:
    """Cypher for a concept's label as the visible origins spell it. Null if none names it."""
    if not where:
        return f"{concept}.name"
    return f"""substring(reduce(least = {concept}.direct, spelling IN COLLECT {{
        MATCH ({concept})<-[mention:MENTIONS]-() WHERE {_visible("mention.origin", where)}
        RETURN mention.spelling
    }} | CASE WHEN least < spelling THEN least ELSE spelling END), 1)"""
