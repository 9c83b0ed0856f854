"""Finding pages in Neo4j, with its full-text and vector indexes."""

from collections.abc import Mapping, Sequence

from cuegraph.knowledge.neo4j.database import Database, index_label
from cuegraph.knowledge.store import Candidate, Query

_CACHED_TERMS = 50_000
_MATCHING = (
    "CALL db.index.fulltext.queryNodes($terms, $words, {limit: $count}) YIELD node RETURN node"
)
_NEAREST = "CALL db.index.vector.queryNodes($vectors, $count, $vector) YIELD node RETURN node"


class Neo4jIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._counted: dict[str, tuple[int, dict[str, int]]] = {}  # by domain, at a revision

    def dimensions(self, domain: str, model: str) -> int | None:
        rows = self._database.read(
            "MATCH (p:Page {space: $space}) RETURN size(p.embedding) LIMIT 1",
            space=index_label("Space", domain, model),
        )
        return next((size for (size,) in rows), None)

    def frequencies(self, domain: str, terms: Sequence[str]) -> tuple[int, Mapping[str, int]]:
        query = "MATCH (d:KnowledgeDomain {uid: $domain}) RETURN d.pages, d.revision"
        pages, revision = next(iter(self._database.read(query, domain=domain)), (0, 0))
        if not pages:
            return 0, {}
        # Counting a term visits each of its pages, so the counts are kept until the next write.
        counted_at, counts = self._counted.get(domain, (revision, {}))
        if counted_at != revision or len(counts) > _CACHED_TERMS:
            counts = {}
        if unknown := [term for term in terms if term not in counts]:
            counts |= self._database.read(
                """UNWIND $unknown AS term RETURN term,
                COUNT { CALL db.index.fulltext.queryNodes($index, term) YIELD node RETURN node }""",
                unknown=unknown,
                index=index_label("Terms", domain),
            )
        self._counted[domain] = (revision, counts)
        return pages, {term: counts[term] for term in terms if counts[term]}

    def candidates(self, domain: str, query: Query) -> list[Candidate]:
        vector = None if query.vector is None else query.vector.tolist()
        searches = [_MATCHING] * bool(query.terms) + [_NEAREST] * bool(vector)
        if not searches:
            return []
        rows = self._database.read(
            f"""CALL () {{ {" UNION ".join(searches)} }}
            MATCH (d:Document)-[:HAS_PAGE]->(node)
            RETURN node.uid, d.source, node.position, node.number, node.heading + '\\n' + node.text,
                node.heading_terms, node.text_terms, CASE WHEN node.space = $space
                THEN 2 * vector.similarity.cosine(node.embedding, $vector) - 1 END""",
            terms=index_label("Terms", domain),
            words=" ".join(query.terms),  # lower-case letters and digits, so never an operator
            vectors=index_label("Vectors", domain, query.model, len(vector or ())),
            vector=vector,
            space=index_label("Space", domain, query.model),
            count=query.limit,
        )
        return list(map(Candidate._make, rows))
