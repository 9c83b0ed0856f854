"""A test that takes `place` or `knowledge` runs on both stores, in domains of its own."""

import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from neo4j import GraphDatabase

from cuegraph.knowledge import Knowledge, Neo4jSettings
from cuegraph.knowledge.neo4j.statements import concept_prefix
from support.neo4j_server import Neo4jUnavailableError, neo4j_server
from support.requirements import unavailable

GIVEN_SERVER = Neo4jSettings.from_environment()
PREFIX = f"test-{uuid.uuid4().hex[:8]}"


@dataclass
class Place:
    data: Path
    neo4j: Neo4jSettings | None

    def open(self, **options):
        return Knowledge.open(self.data, neo4j=self.neo4j, **options)


@pytest.fixture(scope="session")
def neo4j():
    if GIVEN_SERVER:
        indexes = _cypher(GIVEN_SERVER, "SHOW INDEXES YIELD name")
        yield GIVEN_SERVER
        _clean_up(GIVEN_SERVER, indexes)
        return
    with ExitStack() as stack:
        try:
            quick_start = ("-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
            server = stack.enter_context(neo4j_server(*quick_start))
        except Neo4jUnavailableError as error:
            unavailable(str(error))
        yield server


@pytest.fixture
def cypher(neo4j):
    return lambda query, **values: _cypher(neo4j, query, **values)


@pytest.fixture(params=["sqlite", "neo4j"])
def place(request, tmp_path):
    server = request.getfixturevalue("neo4j") if request.param == "neo4j" else None
    return Place(tmp_path / "data", server)


@pytest.fixture
async def knowledge(place):
    async with place.open() as opened:
        yield opened


@pytest.fixture
async def memory():
    async with Knowledge.open() as opened:
        yield opened


@pytest.fixture
def domain():
    return f"{PREFIX} `o'dd\" 域 {uuid.uuid4().hex[:8]}"


@pytest.fixture
def folder(tmp_path):
    path = tmp_path.resolve() / "docs"
    path.mkdir()
    return path


def _cypher(server, query, **values):
    auth = (server.username, server.password.get_secret_value()) if server.password else None
    with GraphDatabase.driver(server.uri, auth=auth, telemetry_disabled=True) as driver:
        records = driver.execute_query(query, values, database_=server.database).records
        return [record.values() for record in records]


def _clean_up(server, earlier_indexes):
    ours = "MATCH (k:KnowledgeDomain) WHERE k.uid STARTS WITH $prefix"
    for (domain,) in _cypher(server, f"{ours} RETURN k.uid", prefix=PREFIX):
        for match in (
            "MATCH (n:Concept) WHERE n.uid STARTS WITH $concepts",
            "MATCH (n:FactProperty) WHERE n.fact STARTS WITH $concepts",
            "MATCH (n:Marker {knowledge_domain: $domain})",
            "MATCH (:Document {knowledge_domain: $domain})-[:HAS_PAGE*0..1]->(n)",
            "MATCH (n:KnowledgeDomain {uid: $domain})",
        ):
            query = f"{match} DETACH DELETE n"
            _cypher(server, query, domain=domain, concepts=concept_prefix(domain))
    for row in _cypher(server, "SHOW INDEXES YIELD name"):
        name = row[0]
        made_here = row not in earlier_indexes and name.startswith(("Words_", "Vectors_"))
        label = name.replace("Words_", "Terms_")
        if made_here and not _cypher(server, f"MATCH (n:{label}) RETURN 1 LIMIT 1"):
            _cypher(server, f"DROP INDEX {name}")
