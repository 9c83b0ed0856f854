"""Writing and retracting facts in Neo4j. The caller holds the domain's lock.

An origin is a `Marker`. Its page or document `MENTIONS` its concepts, and each of its relations
lists it in `origins`. A fact that was written directly has the origin "", which is also what a
relation without `origins` means.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from cuegraph.knowledge.concepts import Concept, normalize_label
from cuegraph.knowledge.documents import derive_id
from cuegraph.knowledge.facts import Facts
from cuegraph.knowledge.neo4j.database import OWN_LABELS, Run
from cuegraph.knowledge.terms import name_terms

_WITH_HOLDER = """
    OPTIONAL MATCH (p:Page {uid: m.page}) OPTIONAL MATCH (d:Document {uid: m.document})
    WITH *, coalesce(p, d, m) AS holder
"""
# Concepts travel once, and relations as positions among them.
_EACH_PAIR = """
    WITH COLLECT {
        UNWIND range(0, size($nodes) - 1) AS n MATCH (c) WHERE elementId(c) = $nodes[n]
        RETURN c ORDER BY n
    } AS nodes
    UNWIND range(0, size($sources) - 1) AS i
    WITH i, nodes[$sources[i]] AS source, nodes[$targets[i]] AS target
"""


class _Node(NamedTuple):
    """A concept, with the spelling that sorts first: of any origin, and of the direct writes."""

    uid: str
    type: str
    spelling: str
    direct: str | None = None

    def spelled(self, spelling: str, direct: str | None) -> _Node:
        least_direct = min(self.direct, direct) if self.direct and direct else self.direct or direct
        return _Node(self.uid, self.type, min(self.spelling, spelling), least_direct)


def concept_prefix(domain: str) -> str:
    """A concept's uid is domain, name and type, so one index finds it by any leading part."""
    return f"{derive_id(domain)[:16]}\t"


def concept_uid(prefix: str, concept: Concept) -> str:
    return f"{prefix}{normalize_label(concept.label)}\t{concept.type}"


def concept_terms(uid: str) -> str:
    """What the index of names holds for a concept: a term for its domain, then its name's."""
    domain, name, _ = uid.split("\t", 2)
    return f"§{domain} {name_terms(name)}"


def write_facts(run: Run, domain: str, statements: Sequence[Facts]) -> None:
    marked = _mark(run, domain, statements)
    stated = [(facts, facts.origin.id(domain) if facts.origin else "") for facts in statements]
    stated = [(facts, origin) for facts, origin in stated if not origin or origin in marked]
    nodes, new = _write_concepts(run, domain, [facts for facts, _ in stated])
    mentions = [
        (origin, [(nodes[key], facts.spelling(c)) for key, c in facts.concepts.items()])
        for facts, origin in stated
        if origin and facts.concepts
    ]
    if mentions:
        run(
            f"""UNWIND $rows AS row MATCH (m:Marker {{uid: row[0]}}) {_WITH_HOLDER}
            UNWIND row[1] AS mention MATCH (c) WHERE elementId(c) = mention[0]
            MERGE (holder)-[:MENTIONS {{origin: m.uid, spelling: mention[1]}}]->(c)""",
            rows=mentions,
        )
    if properties := [
        (derive_id(domain, fact, origin, name), concept_prefix(domain) + fact, origin, name, value)
        for facts, origin in stated
        for (fact, name), value in facts.properties.items()
    ]:
        run(
            """UNWIND $rows AS row MERGE (p:FactProperty {uid: row[0]})
            SET p.fact = row[1], p.origin = row[2], p.name = row[3], p.value = row[4]""",
            rows=properties,
        )
    groups: dict[tuple[str, bool], dict[tuple[str, str], list[str]]] = defaultdict(dict)
    for facts, origin in stated:
        for type, pairs in facts.relations.items():
            for pair in pairs:
                groups[type, new.isdisjoint(pair)].setdefault(pair, []).append(origin)
    for (type, may_exist), origins in groups.items():
        _write_relations(run, type, origins, nodes, may_exist)


def retract(run: Run, origins: Sequence[str]) -> None:
    """Remove origins, and the facts that nothing else states."""
    if not origins:
        return
    [(touched,)] = run(
        f"""UNWIND $origins AS uid MATCH (m:Marker {{uid: uid}}) {_WITH_HOLDER}
        MATCH (holder)-[mention:MENTIONS {{origin: uid}}]->(c) DELETE mention
        RETURN collect(DISTINCT c.uid)""",
        origins=origins,
    )
    run("UNWIND $origins AS uid MATCH (m:Marker {uid: uid}) DETACH DELETE m", origins=origins)
    run("UNWIND $origins AS uid MATCH (p:FactProperty {origin: uid}) DELETE p", origins=origins)
    run(
        """UNWIND $touched AS uid MATCH (:Concept {uid: uid})-[r]->()
        WHERE any(origin IN r.origins WHERE origin IN $origins)
        SET r.origins = [origin IN r.origins WHERE NOT origin IN $origins]
        WITH r WHERE r.origins = [] DELETE r""",
        touched=touched,
        origins=origins,
    )
    run(
        """UNWIND $touched AS uid MATCH (c:Concept {uid: uid})
        OPTIONAL MATCH (c)<-[mention:MENTIONS]-()
        WITH c, min(mention.spelling) AS least
        WITH c, CASE WHEN least < c.direct THEN least ELSE coalesce(c.direct, least) END AS least
        SET c.spelling = least, c.name = substring(least, 1)
        WITH c WHERE least IS NULL DETACH DELETE c""",
        touched=touched,
    )


def _mark(run: Run, domain: str, statements: Sequence[Facts]) -> set[str]:
    """Replace the origins' markers and return their ids. Skips those of a removed page or file."""
    origins = {facts.origin.id(domain): facts.origin for facts in statements if facts.origin}
    if not origins:
        return set()
    stored = run(
        "UNWIND $ids AS uid MATCH (m:Marker {uid: uid}) RETURN uid, m.version", ids=[*origins]
    )
    retract(run, [uid for uid, version in stored if origins[uid].replaces(version)])
    [(marked,)] = run(
        f"""UNWIND $markers AS m {_WITH_HOLDER}
        WHERE (p IS NOT NULL OR m.page = '') AND (d IS NOT NULL OR m.document = '')
        MERGE (marker:Marker {{uid: m.uid}}) SET marker += m, p.extracted = m.version
        WITH m OPTIONAL MATCH (hook:Marker {{document: CASE WHEN m.page <> '' THEN m.document END}})
        WHERE hook.page = '' SET hook.version = ''
        RETURN collect(DISTINCT m.uid)""",
        markers=[
            {"uid": uid, "knowledge_domain": domain, **asdict(origin)}
            for uid, origin in origins.items()
        ],
    )
    return set(marked)


def _write_concepts(
    run: Run, domain: str, statements: Sequence[Facts]
) -> tuple[dict[str, str], set[str]]:
    """Returns each concept's element id by key, and the keys of those that are new.

    Under the lock, looking first and then creating is safe, and quicker than MERGE.
    """
    prefix = concept_prefix(domain)
    wanted: dict[str, _Node] = {}
    for facts in statements:
        for key, concept in facts.concepts.items():
            spelling = facts.spelling(concept)
            node = wanted.get(key) or _Node(concept_uid(prefix, concept), concept.type, spelling)
            wanted[key] = node.spelled(spelling, None if facts.origin else spelling)
    keys, ids, changed = list(wanted), {}, []
    [(stored,)] = run(
        """UNWIND range(0, size($uids) - 1) AS n MATCH (c:Concept {uid: $uids[n]})
        RETURN collect([n, elementId(c), c.spelling, c.direct])""",
        uids=[node.uid for node in wanted.values()],
    )
    for position, id, *spellings in stored:
        ids[keys[position]] = id
        node = wanted.pop(keys[position]).spelled(*spellings)
        if [node.spelling, node.direct] != spellings:
            changed.append((node.uid, node.spelling, node.direct))
    if changed:
        run(
            """UNWIND $rows AS row MATCH (c:Concept {uid: row[0]})
            SET c.name = substring(row[1], 1), c.spelling = row[1], c.direct = row[2]""",
            rows=changed,
        )
    return ids | _create(run, wanted), set(wanted)


def _create(run: Run, nodes: dict[str, _Node]) -> dict[str, str]:
    by_type = defaultdict(list)
    ids: dict[str, str] = {}
    for key, node in nodes.items():
        by_type[node.type].append(key)
    for type, keys in by_type.items():
        [(created,)] = run(
            """UNWIND range(0, size($uids) - 1) AS n
            CREATE (c:Concept:$($labels) {uid: $uids[n], name: substring($spellings[n], 1),
                type: $type, spelling: $spellings[n], direct: $direct[n], name_terms: $terms[n]})
            WITH n, elementId(c) AS id ORDER BY n RETURN collect(id)""",
            uids=[nodes[key].uid for key in keys],
            spellings=[nodes[key].spelling for key in keys],
            direct=[nodes[key].direct for key in keys],
            terms=[concept_terms(nodes[key].uid) for key in keys],
            type=type,
            labels=[] if type in OWN_LABELS else [type],
        )
        ids.update(zip(keys, created, strict=True))
    return ids


def _write_relations(
    run: Run,
    type: str,
    origins: dict[tuple[str, str], list[str]],
    nodes: dict[str, str],
    may_exist: bool,
) -> None:
    keys = {key for pair in origins for key in pair}
    positions = {key: position for position, key in enumerate(keys)}
    direct = all(stated == [""] for stated in origins.values())
    if may_exist:
        write = """MERGE (source)-[r:$($type)]->(target)
        ON CREATE SET r.origins = $origins[i]
        ON MATCH SET r.origins = [old IN coalesce(r.origins, [''])
            WHERE NOT old IN coalesce($origins[i], [''])] + coalesce($origins[i], [''])"""
    else:
        write = "CREATE (source)-[:$($type) {origins: $origins[i]}]->(target)"
    run(
        _EACH_PAIR + write,
        type=type,
        nodes=[nodes[key] for key in positions],
        sources=[positions[source] for source, _ in origins],
        targets=[positions[target] for _, target in origins],
        origins=[] if direct else list(origins.values()),
    )
