"""Concepts and relations in SQLite."""

from collections.abc import Sequence
from functools import lru_cache
from sqlite3 import Connection

from cuegraph.knowledge.concepts import (
    ALIAS,
    ALIAS_OF,
    Concept,
    Hop,
    Relation,
    RelationType,
    normalize_label,
)
from cuegraph.knowledge.facts import Facts, Origin
from cuegraph.knowledge.metadata import Filter
from cuegraph.knowledge.sqlite.database import EACH, Database, listed, passes
from cuegraph.knowledge.store import NameTerm, Start
from cuegraph.knowledge.terms import near_spellings
from cuegraph.state.sources import Source

_DIRECT = 0  # the origin of facts that have none
_NUMBER = "(SELECT n FROM concepts WHERE domain = ? AND name = ? AND type = ?)"


class SqliteGraph:
    def __init__(self, database: Database) -> None:
        self._database = database

    def write(self, domain: str, statements: Sequence[Facts]) -> None:
        origins = {facts.origin.id(domain): facts.origin for facts in statements if facts.origin}
        with self._database.write(domain) as db:
            stored = db.execute(
                f"SELECT n, id, version FROM origins WHERE id IN {EACH}", [listed(origins)]
            )
            retract(db, [n for n, id, version in stored if origins[id].replaces(version)])
            for facts in statements:
                origin = _mark(db, domain, facts.origin) if facts.origin else _DIRECT
                if origin is not None and facts.concepts:
                    _write_facts(db, domain, facts, origin)

    def versions(self, domain: str, system: str, producer: str) -> dict[str, str]:
        sql = "SELECT document, version FROM origins WHERE (domain, system, producer) = (?, ?, ?)"
        return dict(self._database.read(sql, [domain, system, producer]))

    def walk(
        self, domain: str, starts: Sequence[Start], hops: Sequence[Hop], where: Filter
    ) -> list[Concept]:
        single = len(starts) == 1
        values = [domain, *starts[0]] if single else [domain, listed(starts)]
        for hop in hops:
            values += [hop.relation, hop.target_type]
        rows = self._database.read(
            _walk_sql(single, tuple(hop.reverse for hop in hops), where), values
        )
        return [Concept(label, type, key=key) for label, type, key in rows]

    def concepts(self, domain: str, type: str | None, where: Filter) -> list[Concept]:
        rows = self._database.read(
            f"""SELECT {_label("c", where)} AS label, type, key FROM concepts c
            WHERE domain = ? AND type = coalesce(?, type) AND label IS NOT NULL""",
            [domain, type],
        )
        return [Concept(label, type, key=key) for label, type, key in rows]

    def named(
        self, domain: str, terms: Sequence[NameTerm], type: str | None, where: Filter, limit: int
    ) -> list[Concept]:
        groups = []
        for word, may_have_typo in terms:
            spellings = [word]
            if may_have_typo:
                sql = f"SELECT term FROM names_counts WHERE term IN {EACH}"
                spellings += [
                    t for (t,) in self._database.read(sql, [listed(near_spellings(word))])
                ]
            groups.append("(" + " OR ".join(f'"{spelling}"' for spelling in spellings) + ")")
        rows = self._database.read(
            f"""SELECT {_label("c", where)} AS label, type, key
            FROM names CROSS JOIN concepts c ON c.n = names.rowid
            WHERE names MATCH ? AND domain = ? AND type IN (coalesce(?, type), '{ALIAS}')
            AND label IS NOT NULL ORDER BY length(name), name LIMIT ?""",
            [" AND ".join(groups), domain, type, limit],
        )
        return [Concept(label, type, key=key) for label, type, key in rows]

    def properties(
        self, domain: str, facts: Sequence[str], where: Filter
    ) -> list[tuple[str, bool, str, str]]:
        if not self._database.read("SELECT 1 FROM properties WHERE domain = ? LIMIT 1", [domain]):
            return []
        return self._database.read(
            f"""SELECT fact, origin = {_DIRECT}, name, value FROM properties p
            WHERE domain = ? AND fact IN {EACH} AND {_visible("p", where)}""",
            [domain, listed(facts)],
        )

    def schema(self, domain: str, where: Filter) -> list[RelationType]:
        rows = self._database.read(
            f"""SELECT DISTINCT s.type, r.type, t.type FROM concepts s
            CROSS JOIN relations r ON r.source = s.n CROSS JOIN concepts t ON t.n = r.target
            WHERE s.domain = ? AND {_visible("r", where)}""",
            [domain],
        )
        return list(map(RelationType._make, rows))

    def relations(
        self, domain: str, around: Sequence[Concept], limit: int, where: Filter
    ) -> list[Relation]:
        visible = _visible("r", where)
        rows = self._database.read(
            f"""WITH chosen AS (
                SELECT n FROM json_each(?) CROSS JOIN concepts c
                ON domain = ? AND name = json_extract(value, '$[0]')
                AND c.type = json_extract(value, '$[1]')
            ), touching AS (
                SELECT source, type, target FROM relations r WHERE source IN chosen AND {visible}
                UNION SELECT source, type, target FROM relations r
                WHERE target IN chosen AND {visible}
            )
            SELECT {_label("s", where)}, s.type, r.type, {_label("t", where)}, t.type
            FROM touching r JOIN concepts s ON s.n = source JOIN concepts t ON t.n = target
            ORDER BY s.name, s.type, r.type, t.name, t.type LIMIT ?""",
            [listed(_identity(domain, concept)[1:] for concept in around), domain, limit],
        )
        return [Relation(Concept(*row[:2]), row[2], Concept(*row[3:])) for row in rows]

    def sources(self, domain: str, fact: Concept | Relation, where: Filter) -> list[Source]:
        if isinstance(fact, Concept):
            origins, values = f"mentions WHERE concept = {_NUMBER}", _identity(domain, fact)
        else:
            origins = f"relations WHERE source = {_NUMBER} AND type = ? AND target = {_NUMBER}"
            values = [*_identity(domain, fact.source), fact.type, *_identity(domain, fact.target)]
        rows = self._database.read(
            f"""SELECT DISTINCT d.source, p.number FROM origins o
            JOIN documents d ON d.id = o.document LEFT JOIN pages p ON p.id = o.page
            WHERE o.n IN (SELECT origin FROM {origins}) AND {passes("d.id", where)}""",
            values,
        )
        return [Source(*row) for row in rows]


def retract(db: Connection, origins: Sequence[int]) -> None:
    """Remove origins, and the facts that nothing else states."""
    if not origins:
        return
    chosen, theirs = [listed(origins)], f"WHERE origin IN {EACH} AND origin > 0"
    touched = db.execute(f"SELECT DISTINCT +concept FROM mentions {theirs}", chosen).fetchall()
    db.execute(f"DELETE FROM relations {theirs}", chosen)
    db.execute(f"DELETE FROM mentions {theirs}", chosen)
    db.execute(f"DELETE FROM properties {theirs}", chosen)
    db.execute(f"DELETE FROM origins WHERE n IN {EACH}", chosen)
    db.executemany(
        "UPDATE concepts SET spelling = (SELECT min(spelling) FROM mentions WHERE concept = n) "
        "WHERE n = ?",
        touched,
    )
    gone = db.execute(
        f"DELETE FROM concepts WHERE n IN {EACH} AND spelling IS NULL RETURNING n",
        [listed(n for (n,) in touched)],
    ).fetchall()
    db.executemany("DELETE FROM names WHERE rowid = ?", sorted(gone))


def _visible(row: str, where: Filter) -> str:
    """SQL for whether a row with an `origin` is a direct write or of a document that passes."""
    if not where:
        return "1"
    return f"""({row}.origin = {_DIRECT} OR EXISTS (
        SELECT 1 FROM origins o WHERE o.n = {row}.origin AND {passes("o.document", where)}))"""


def _label(concept: str, where: Filter) -> str:
    """SQL for a concept's label as the visible origins spell it. NULL if none of them names it."""
    if not where:
        return f"substr({concept}.spelling, 2)"
    return f"""(SELECT substr(min(m.spelling), 2) FROM mentions m
        WHERE m.concept = {concept}.n AND {_visible("m", where)})"""


def _identity(domain: str, concept: Concept) -> list[str]:
    return [domain, normalize_label(concept.label), concept.type]


def _mark(db: Connection, domain: str, origin: Origin) -> int | None:
    """Record an origin, unless what it read has been removed in the meantime."""
    table, held = ("pages", origin.page) if origin.page else ("documents", origin.document)
    if held and not db.execute(f"SELECT 1 FROM {table} WHERE id = ?", [held]).fetchone():
        return None
    if origin.page:
        db.execute(
            "UPDATE origins SET version = '' WHERE document = ? AND page = ''", [origin.document]
        )
    scope = [origin.id(domain), domain, origin.system]
    [(number,)] = db.execute(
        """INSERT INTO origins VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET version = excluded.version RETURNING n""",
        [*scope, origin.producer, origin.version, origin.document, origin.page],
    )
    return int(number)


def _write_facts(db: Connection, domain: str, facts: Facts, origin: int) -> None:
    rows = [
        (domain, normalize_label(concept.label), concept.type, key, facts.spelling(concept))
        for key, concept in facts.concepts.items()
    ]
    [(last,)] = db.execute("SELECT coalesce(max(n), 0) FROM concepts")
    db.executemany(
        """INSERT INTO concepts VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT (domain, name, type)
        DO UPDATE SET spelling = excluded.spelling WHERE excluded.spelling < spelling""",
        rows,
    )
    db.execute(
        "INSERT INTO names (rowid, terms) SELECT n, name_terms(name) FROM concepts WHERE n > ?",
        [last],
    )
    db.executemany(
        "INSERT OR REPLACE INTO properties VALUES (?, ?, ?, ?, ?)",
        [(domain, fact, origin, name, value) for (fact, name), value in facts.properties.items()],
    )
    numbers = dict(
        db.execute(
            f"SELECT key, n FROM concepts WHERE domain = ? AND name IN {EACH}",
            [domain, listed(row[1] for row in rows)],
        )
    )
    db.executemany(
        "INSERT OR IGNORE INTO mentions VALUES (?, ?, ?)",
        [(numbers[key], spelling, origin) for *_, key, spelling in rows],
    )
    for type, pairs in facts.relations.items():
        # Each pair travels as one number, so SQLite can sort and insert them without Python.
        db.execute(
            f"""INSERT OR IGNORE INTO relations
            SELECT value >> 32, ?, value & 0xFFFFFFFF, ? FROM {EACH} ORDER BY value""",
            [
                type,
                origin,
                listed(numbers[source] << 32 | numbers[target] for source, target in pairs),
            ],
        )


@lru_cache
def _walk_sql(single: bool, reversed_hops: tuple[bool, ...], where: Filter) -> str:
    """One set of concepts for each hop, so the work grows with the graph and not with its paths."""
    if single:  # the usual case, which needs no list to be parsed
        given, name, type = "", "?2", "?3"
    else:
        given = "json_each(?2) CROSS JOIN"
        name, type = "json_extract(value, '$[0]')", "json_extract(value, '$[1]')"
    sql = f"""WITH start(n) AS (
        SELECT coalesce(r.target, c.n) FROM {given} concepts c LEFT JOIN relations r
        ON c.type = '{ALIAS}' AND r.source = c.n AND r.type = '{ALIAS_OF}'
        AND {_visible("r", where)}
        WHERE domain = ?1 AND name = {name} AND c.type = coalesce({type}, c.type)
        AND {_label("c", where)} IS NOT NULL)"""
    reached = "start CROSS JOIN concepts c ON c.n = start.n"
    previous = "start"
    for step, reverse in enumerate(reversed_hops, 1):
        if step > 1:
            previous = f"hop{step - 1}"
            sql += f", {previous} AS (SELECT DISTINCT c.n FROM {reached})"
        near, far = ("target", "source") if reverse else ("source", "target")
        reached = f"""{previous} p CROSS JOIN relations r ON r.{near} = p.n AND r.type = ?
        CROSS JOIN concepts c ON c.n = r.{far} WHERE c.type = coalesce(?, c.type)
        AND {_visible("r", where)} {"" if step % 2 else "AND c.n NOT IN start"}"""
    return f"{sql} SELECT DISTINCT {_label('c', where)}, c.type, c.key FROM {reached}"
