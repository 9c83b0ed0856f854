import importlib.util

import pytest

from cuegraph.ai import Ai
from cuegraph.ai.embeddings import Embeddings
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Knowledge
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.testing import ScriptedModel
from support.corpus import PAGES, extract, snapshot, team_plugin, write
from support.openai_server import OpenAiServer
from support.requirements import unavailable

TWO_EXECUTORS = "local-cluster[2,1,1024]"


@pytest.fixture(autouse=True)
def spark_is_installed():
    if not importlib.util.find_spec("pyspark"):
        unavailable("the spark extra is not installed")


async def test_two_executors_give_the_same_graph_as_one_process(neo4j, folder, domain, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv(
        "JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    )  # quick start
    write(folder)
    (folder / "empty.md").touch()
    with OpenAiServer(respond=extract) as server:
        embeddings = Embeddings("test", server.url)
        opened = Knowledge.open(neo4j=neo4j, embeddings=embeddings)
        async with opened as knowledge, Ai(server.options()) as ai:
            alone, spread = [
                await ingest(
                    folder, plugins=[team_plugin(where)], knowledge=knowledge, ai=ai, spark=master
                )
                for where, master in ((domain, None), (domain + "2", TWO_EXECUTORS))
            ]
            assert spread == alone
            assert (spread.extracted, spread.embedded, len(spread.failed)) == (PAGES, PAGES, 1)
            assert await snapshot(knowledge, domain + "2") == await snapshot(knowledge, domain)


async def test_what_cannot_reach_an_executor_is_refused(memory, neo4j, folder, domain):
    write(folder)
    options = {"plugins": [team_plugin(domain)], "ai": Ai(ScriptedModel()), "spark": "local"}
    with pytest.raises(ConfigurationError, match="NEO4J_URI"):
        await ingest(folder, knowledge=memory, **options)
    async with Knowledge.open(neo4j=neo4j) as knowledge:
        with pytest.raises(ConfigurationError, match="by name or as LlmOptions"):
            await ingest(folder, knowledge=knowledge, **options)
