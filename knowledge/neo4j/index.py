"""Finding pages in Neo4j, with its full-text and vector indexes."""

from collections.abc import Mapping, Sequence

from cuegraph.knowledge.neo4j.database import Database, index_label, passes
from cuegraph.knowledge.store import Candidate, Query

_CACHED_TERMS = 50_000
_SPARE_VECTORS = 10  # times as many as are wanted, where a filter will drop some

_MATCHING = "CALL db.index.fulltext.queryNodes($terms, $words, {limit: $count}) YIELD node"
_NEAREST = f"""CALL db.index.vector.queryNodes($vectors, $asked, $vector) YIELD node
    MATCH (d:Document)-[:HAS_PAGE]->(node) WHERE {passes("d")} WITH node LIMIT $count"""
_NEAREST_THAT_PASS = """CALL db.index.fulltext.queryNodes($terms, $tags) YIELD node
    WITH node WHERE node.space = $space
    WITH node ORDER BY vector.similarity.cosine(node.embedding, $vector) DESC LIMIT $count"""


class Neo4jIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._counted: dict[str, tuple[int, dict[str, int]]] = {}  # by domain, at a revision

    def model(self, domain: str) -> str | None:
        query = "MATCH (d:KnowledgeDomain {uid: $domain}) WHERE d.pages > 0 RETURN d.model"
        return next((model for (model,) in self._database.read(query, domain=domain)), None)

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
                index=index_label("Words", domain),
            )
        self._counted[domain] = (revision, counts)
        return pages, {term: counts[term] for term in terms if counts[term]}

    def candidates(self, domain: str, query: Query) -> list[Candidate]:
        found = self._find(domain, query, _MATCHING) if query.terms else []
        if query.vector is not None:
            nearest = self._find(domain, query, _NEAREST)
            # The vector index cannot filter. If few pages pass, all of them are compared instead.
            if query.where and len(nearest) < query.limit:
                nearest = self._find(domain, query, _NEAREST_THAT_PASS)
            found += nearest
        return list({page.id: page for page in found}.values())

    def _find(self, domain: str, query: Query, search: str) -> list[Candidate]:
        vector = None if query.vector is None else query.vector.tolist()
        # Terms and tags are lower-case letters, digits and marks, so never Lucene's operators.
        tags = " ".join(f"+tags:({' '.join(group)})^0" for group in query.where)
        rows = self._database.read(
            f"""{search} MATCH (d:Document)-[:HAS_PAGE]->(node) WHERE {passes("d")}
            RETURN node.uid, d.source, node.position, node.number, node.heading + '\\n' + node.text,
                node.heading_terms, node.text_terms, CASE WHEN node.space = $space
                THEN 2 * vector.similarity.cosine(node.embedding, $vector) - 1 END""",
            terms=index_label("Words", domain),
            words=f"+({' '.join(query.terms)}) {tags}",
            tags=tags,
            where=query.where,
            vectors=index_label("Vectors", domain, query.model, len(vector or ())),
            vector=vector,
            space=index_label("Space", domain, query.model),
            count=query.limit,
            asked=query.limit * (_SPARE_VECTORS if query.where else 1),
        )
        return list(map(Candidate._make, rows))
