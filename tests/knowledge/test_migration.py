"""Stores of format 1 open whole. Those in `format_1/` were written by the release that had it,
from the corpus in `support.corpus`, with embeddings and one alias.
"""

import json
import shutil
from pathlib import Path

import pytest

from cuegraph.ai import Ai
from cuegraph.ai.embeddings import Embeddings
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Concept
from cuegraph.knowledge.neo4j.statements import concept_prefix
from support.corpus import extract, snapshot, team_plugin, write
from support.openai_server import OpenAiServer

FIXTURES = Path(__file__).with_name("format_1")
DOMAIN = "format-1"
ACME = Concept("Acme", "Firm")


@pytest.fixture
def old_place(place, request):
    if not place.neo4j:
        place.data.mkdir()
        shutil.copy(FIXTURES / "knowledge.db", place.data)
        yield place
        return
    cypher = request.getfixturevalue("cypher")
    dump = json.loads((FIXTURES / "neo4j.json").read_text("utf-8"))
    for statement in dump["indexes"]:
        cypher(statement.replace(" FOR ", " IF NOT EXISTS FOR ", 1))
    cypher("UNWIND $rows AS row CREATE (n:$(row[0])) SET n = row[1]", rows=dump["nodes"])
    cypher(
        """UNWIND $rows AS row MATCH (a {uid: row[0]}), (b {uid: row[2]})
        CREATE (a)-[r:$(row[1])]->(b) SET r = row[3]""",
        rows=dump["relationships"],
    )
    yield place
    cypher(
        """MATCH (n) WHERE n.uid IN $uids OR n.uid STARTS WITH $prefix
        OR n.knowledge_domain = $domain DETACH DELETE n""",
        uids=[properties["uid"] for _, properties in dump["nodes"]],
        prefix=concept_prefix(DOMAIN),
        domain=DOMAIN,
    )


async def test_nothing_is_lost_embedded_or_extracted_again(old_place, memory, folder, caplog):
    async with old_place.open() as knowledge:
        [hit] = await knowledge.search(DOMAIN, "Pécs")
        assert (hit.name, hit.title) == ("c.team.md", "Gamma")
        assert "were embedded with" in caplog.text
        assert await knowledge.resolve(DOMAIN, "acme wroks") == [ACME]
        assert not await knowledge.restricted({"team": "hr"}).has_documents(DOMAIN)

    write(folder)
    with OpenAiServer(respond=extract, embed=lambda text: [1.0, float("olt" in text)]) as server:
        model = Embeddings("small", server.url)
        async with old_place.open(embeddings=model) as knowledge, Ai(server.options()) as ai:
            options = {"plugins": [team_plugin(DOMAIN)], "ai": ai, "metadata": {"team": "hr"}}
            report = await ingest(folder, knowledge=knowledge, **options)
            assert (len(report.unchanged), server.requests, server.embedding_requests) == (
                4,
                [],
                [],
            )
            [hit] = await knowledge.search(DOMAIN, "thunderbolt", 1, where={"team": "hr"})
            assert hit.name == "notes.txt"

            await ingest(folder, knowledge=memory, **options)
            await memory.upsert_concept(DOMAIN, ACME, aliases=["Ácme Works"])
            assert await snapshot(knowledge, DOMAIN) == await snapshot(memory, DOMAIN)
