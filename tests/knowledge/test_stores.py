"""Opening a store, and what is particular to each one."""

import asyncio
import multiprocessing
import socket
import sqlite3
from contextlib import closing

import pytest

from cuegraph.ai import Ai
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Concept, Knowledge, Neo4jSettings
from cuegraph.runtime.errors import StorageError
from cuegraph.testing import ScriptedModel
from support.corpus import extract, team_plugin, write

OTTER = Concept("Otter", "Animal")


def test_it_opens_at_first_use_and_serves_several_loops(tmp_path):
    knowledge = Knowledge.open(tmp_path / "data")
    assert not (tmp_path / "data").exists()
    asyncio.run(knowledge.upsert_concept("zoo", OTTER))
    assert asyncio.run(knowledge.find_concepts("zoo")) == [OTTER]
    asyncio.run(knowledge.aclose())
    with pytest.raises(StorageError, match="closed"):
        asyncio.run(knowledge.domains())
    assert [file.name for file in (tmp_path / "data").iterdir()] == ["knowledge.db"]


async def test_a_newer_or_damaged_file_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "knowledge.db")) as db:
        db.execute("PRAGMA user_version = 3")
    async with Knowledge.open(tmp_path) as knowledge:
        with pytest.raises(StorageError, match="newer cuegraph"):
            await knowledge.domains()
    (tmp_path / "knowledge.db").write_text("not a database, " * 20)
    async with Knowledge.open(tmp_path) as knowledge:
        with pytest.raises(StorageError, match=r"knowledge\.db cannot be used"):
            await knowledge.domains()


async def test_a_newer_neo4j_store_is_refused(neo4j, cypher, domain):
    cypher("CREATE (:KnowledgeDomain {uid: $domain, format: 3})", domain=domain)
    try:
        async with Knowledge.open(neo4j=neo4j) as knowledge:
            with pytest.raises(StorageError, match="newer cuegraph"):
                await knowledge.domains()
    finally:
        cypher("MATCH (d:KnowledgeDomain {uid: $domain}) DELETE d", domain=domain)


@pytest.mark.parametrize("scheme", ["bolt", "blot"])
async def test_a_wrong_neo4j_address_is_named(scheme):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}"
        async with Knowledge.open(neo4j=Neo4jSettings(uri=uri, password="hush")) as knowledge:
            with pytest.raises(StorageError, match=f"^Neo4j at {uri} .*Check NEO4J_URI.$"):
                await knowledge.domains()


async def test_the_graph_reads_naturally_in_cypher(neo4j, cypher, folder, domain):
    write(folder, {"a.md": "R1 works at Acme."})
    async with Knowledge.open(neo4j=neo4j) as knowledge:
        ai = Ai(ScriptedModel(extract))
        await ingest(folder, plugins=[team_plugin(domain)], knowledge=knowledge, ai=ai)
    assert cypher(
        """MATCH (d:Document {knowledge_domain: $domain})-[:HAS_PAGE]->(:Page)
        -[:MENTIONS]->(r:Robot)-[:WORKS_AT]->(f:Firm) RETURN d.name, r.name, f.name""",
        domain=domain,
    ) == [["a.md", "R1", "Acme"]]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("in_memory", [False, True])
def test_a_forked_child_goes_on_after_its_parent_has_closed(place, domain, in_memory):
    knowledge = Knowledge.open() if in_memory else place.open()
    heron, forking = Concept("Heron", "Animal"), multiprocessing.get_context("fork")
    child_has_read, parent_has_closed = forking.Event(), forking.Event()

    def child():
        assert asyncio.run(knowledge.find_concepts(domain)) == [OTTER]
        child_has_read.set()
        parent_has_closed.wait(20)
        asyncio.run(knowledge.upsert_concept(domain, heron))

    asyncio.run(knowledge.upsert_concept(domain, OTTER))
    process = forking.Process(target=child, daemon=True)
    process.start()
    assert child_has_read.wait(20)
    assert asyncio.run(knowledge.find_concepts(domain)) == [OTTER]
    asyncio.run(knowledge.aclose())
    parent_has_closed.set()
    process.join(20)
    assert process.exitcode == 0
    if not in_memory:
        assert asyncio.run(place.open().find_concepts(domain)) == [heron, OTTER]
