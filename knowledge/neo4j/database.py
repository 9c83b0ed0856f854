"""The driver, the schema, and transactions."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from neo4j import GraphDatabase, ManagedTransaction, NotificationMinimumSeverity, Session
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from cuegraph.knowledge.documents import derive_id
from cuegraph.knowledge.settings import Neo4jSettings
from cuegraph.knowledge.store import FORMAT_VERSION, check_format
from cuegraph.runtime.errors import StorageError

OWN_LABELS = ("KnowledgeDomain", "Document", "Page", "Concept", "Marker", "FactProperty")
NAMES_INDEX = "cuegraph_names"

_OLDEST_SERVER = (5, 26)  # the first that takes labels and relation types as parameters
_SPLIT_AT_SPACES = "OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}"
_SCHEMA = {
    **{
        f"cuegraph_{label}": f"CONSTRAINT {{}} FOR (n:{label}) REQUIRE n.uid IS UNIQUE"
        for label in OWN_LABELS
    },
    "cuegraph_documents": "INDEX {} FOR (n:Document) ON (n.knowledge_domain)",
    "cuegraph_vectors": "INDEX {} FOR (n:Page) ON (n.space)",
    "cuegraph_markers": "INDEX {} FOR (n:Marker) ON (n.document)",
    "cuegraph_file_names": "INDEX {} FOR (n:Document) ON (n.name)",
    "cuegraph_properties": "INDEX {} FOR (n:FactProperty) ON (n.fact)",
    "cuegraph_property_origins": "INDEX {} FOR (n:FactProperty) ON (n.origin)",
    NAMES_INDEX: f"FULLTEXT INDEX {{}} FOR (n:Concept) ON EACH [n.name_terms] {_SPLIT_AT_SPACES}",
}

Run = Callable[..., list[Any]]
"""Runs a query with keyword parameters in the current transaction, and returns its rows."""


def index_label(kind: str, *scope: object) -> str:
    """A label or an index's name, for one scope: an index covers all the nodes with a label.

    The scope is hashed, so no text of the user's ever stands in a query.
    """
    return f"{kind}_{derive_id(*scope)}"


def passes(document: str) -> str:
    """Cypher for whether a document passes the filter in the parameter `$where`."""
    return f"all(tags IN $where WHERE any(tag IN coalesce({document}.tags, []) WHERE tag IN tags))"


class Database:
    def __init__(self, settings: Neo4jSettings) -> None:
        self._name = settings.database
        self._where = f"Neo4j at {settings.uri.rpartition('@')[2]}"
        password = settings.password
        with self._explained():
            self._driver = GraphDatabase.driver(
                settings.uri,
                auth=(settings.username, password.get_secret_value()) if password else None,
                connection_timeout=10,
                telemetry_disabled=True,
                notifications_min_severity=NotificationMinimumSeverity.OFF,
            )
            self.close = weakref.finalize(self, self._driver.close)
            # Transactions retry for half a minute; a wrong address should fail at once.
            self._driver.verify_connectivity()
        self._check_versions()
        online = self.read("SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN name")
        self._indexes = {name for (name,) in online}

    def read(self, query: str, /, **values: Any) -> list[Any]:
        with self._explained(), self._session() as session:
            return session.execute_read(lambda tx: _runner(tx)(query, **values))

    def write(self, domain: str, work: Callable[[Run], object]) -> None:
        """Run `work` as the domain's only writer, so that what it reads holds until it commits."""

        def locked(run: Run) -> None:
            run(
                """MERGE (d:KnowledgeDomain {uid: $domain})
                ON CREATE SET d.format = $format, d.pages = 0, d.revision = 0
                SET d.revision = d.revision + 1""",
                domain=domain,
                format=FORMAT_VERSION,
            )
            work(run)

        for name, definition in _SCHEMA.items():
            self.ensure_index(name, definition)
        self._transact(locked)

    def ensure_index(self, name: str, definition: str) -> None:
        """Create an index unless it exists. `definition` has `{}` in place of the name."""
        if name not in self._indexes:
            query = "CREATE " + definition.replace("{}", f"{name} IF NOT EXISTS", 1)
            try:
                self._transact(lambda run: run(query))
            except StorageError:  # IF NOT EXISTS does not cover two processes that race
                self._transact(lambda run: run(query))
            self.read("CALL db.awaitIndexes(300)")
            self._indexes.add(name)

    def ensure_terms_index(self, domain: str) -> None:
        self.ensure_index(
            index_label("Words", domain),
            f"""FULLTEXT INDEX {{}} FOR (p:{index_label("Terms", domain)})
            ON EACH [p.heading_terms, p.text_terms, p.tags] {_SPLIT_AT_SPACES}""",
        )

    def drop_index(self, name: str) -> None:
        self._transact(lambda run: run(f"DROP INDEX {name} IF EXISTS"))

    def _session(self) -> Session:
        """In a cluster, the shared bookmarks make a read see this process's earlier writes."""
        bookmarks = self._driver.execute_query_bookmark_manager
        return self._driver.session(database=self._name, bookmark_manager=bookmarks)

    def _transact(self, work: Callable[[Run], object]) -> None:
        with self._explained(), self._session() as session:
            session.execute_write(lambda tx: work(_runner(tx)))

    def _check_versions(self) -> None:
        with self._explained():  # not through `read`, whose prefix an old server may refuse
            [(version,)] = self._driver.execute_query(
                "CALL dbms.components() YIELD name, versions WHERE name <> 'Cypher' "
                "RETURN versions[0] LIMIT 1",
                database_=self._name,
                routing_="r",
            ).records
        if tuple(map(int, version.replace("-", ".").split(".")[:2])) < _OLDEST_SERVER:
            raise StorageError(f"{self._where} has version {version}, but 5.26 or later is needed.")
        [(format,)] = self.read("MATCH (d:KnowledgeDomain) RETURN max(d.format)")
        check_format(format or 0, self._where)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except AuthError as error:
            raise StorageError(
                f"{self._where} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from error
        except Neo4jError as error:
            raise StorageError(f"{self._where} reports: {error.message}") from error
        except (DriverError, OSError) as error:
            reason = str(error).partition("\n")[0].rstrip(":.")
            raise StorageError(
                f"{self._where} cannot be used: {reason}. Check NEO4J_URI."
            ) from error


def _runner(transaction: ManagedTransaction) -> Run:
    """Every supported server speaks Cypher 5, though newer ones default to another version."""
    return lambda query, /, **values: transaction.run(f"CYPHER 5 {query}", values).values()
