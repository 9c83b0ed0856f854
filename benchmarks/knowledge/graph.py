"""Bulk writes and traversal on MetaQA, beside raw SQLite and the Neo4j writers of other libraries.

Each writer starts from the same rows of text, so making its objects is part of its time.
"""

import argparse
import asyncio
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path

import psutil

from benchmarks.knowledge.metaqa import questions, rows, triples
from cuegraph.knowledge import Concept, Knowledge

ROUNDS = 2


def server_cpu() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


async def timed(work) -> tuple[float, float]:
    """Wall time, and the CPU time of this process and its server, which other load hardly moves."""
    server, cpu, wall = server_cpu(), time.process_time(), time.perf_counter()
    await work
    return time.perf_counter() - wall, time.process_time() - cpu + server_cpu() - server


def compare(what: str, times: list, other: str, other_times: list) -> None:
    """Print the best of each one's rounds."""
    for kind, clock in (("wall", 0), ("CPU", 1)):
        one, two = (min(round[clock] for round in each) for each in (times, other_times))
        print(f"  {kind}: {what} {one:.3f} s, {other} {two:.3f} s, ratio {one / two:.1f}")


async def write_cuegraph(knowledge: Knowledge, facts) -> None:
    relations = ((Concept(s, "Entity"), r, Concept(t, "Entity")) for s, r, t in facts)
    await knowledge.upsert_relations("movies", relations)


async def write_raw(db: sqlite3.Connection, facts) -> None:
    """The fastest way to a table that can be walked in both directions: index it afterwards."""
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
    with db:
        db.execute("CREATE TABLE triples (source, type, target)")
        db.executemany("INSERT INTO triples VALUES (?, ?, ?)", facts)
        db.execute("CREATE INDEX forward ON triples (source, type)")
        db.execute("CREATE INDEX backward ON triples (target, type)")


async def write_graphrag(driver, facts) -> None:
    from neo4j_graphrag.components.kg_writer import Neo4jWriter
    from neo4j_graphrag.components.types import Neo4jGraph, Neo4jNode, Neo4jRelationship

    names = {name for s, _, t in facts for name in (s, t)}
    graph = Neo4jGraph(
        nodes=[Neo4jNode(id=name, label="Entity", properties={"name": name}) for name in names],
        relationships=[
            Neo4jRelationship(start_node_id=s, end_node_id=t, type=r) for s, r, t in facts
        ],
    )
    outcome = await Neo4jWriter(driver).run(graph)
    assert outcome.status == "SUCCESS", outcome


async def write_langchain(uri: str, facts) -> None:
    from langchain_neo4j import Neo4jGraph
    from langchain_neo4j.graphs.graph_document import GraphDocument, Node, Relationship

    names = {name for s, _, t in facts for name in (s, t)}
    nodes = {name: Node(id=name, type="Entity") for name in names}
    edges = [Relationship(source=nodes[s], target=nodes[t], type=r) for s, r, t in facts]
    document = GraphDocument(nodes=list(nodes.values()), relationships=edges)
    options = {"refresh_schema": False, "driver_config": {"telemetry_disabled": True}}
    with closing(Neo4jGraph(uri, "", "", **options)) as graph:
        graph.refresh_schema = lambda: None  # not part of writing
        graph.add_graph_documents([document], baseEntityLabel=True)


async def check_answers(knowledge: Knowledge, data: Path) -> None:
    await knowledge.upsert_relations("typed", triples(data))
    for domain, hops in product(("typed", "movies"), (2, 3)):
        cases, start = questions(data, hops), time.perf_counter()
        exact = 0
        for topic, path, answers in cases:
            exact += {c.label for c in await knowledge.traverse(domain, topic, path)} == answers
        each = (time.perf_counter() - start) / len(cases) * 1000
        titles = "kept apart" if domain == "typed" else "merged"
        print(f"  {hops} hops, titles that differ in case {titles}: ", end="")
        print(f"{exact} of {len(cases)} exact, {each:.2f} ms each")


async def compare_one_hop(knowledge: Knowledge, db: sqlite3.Connection, data: Path) -> None:
    cases = [(topic, hop) for topic, (hop,), _ in questions(data, 1)]

    async def raw() -> None:
        for topic, hop in cases:
            near, far = ("target", "source") if hop.reverse else ("source", "target")
            sql = f"SELECT {far} FROM triples WHERE {near} = ? AND type = ? ORDER BY 1"
            db.execute(sql, [topic, hop.relation]).fetchall()

    async def ours() -> None:
        for topic, hop in cases:
            await knowledge.find_connected_concepts("movies", topic, hop.relation, hop.reverse)

    times = [[await timed(run()) for _ in range(9)] for run in (ours, raw)]
    compare(f"{len(cases):,} single hops", times[0], "raw", times[1])


async def on_sqlite(data: Path) -> None:
    print("SQLite")
    facts, ours, raw = rows(data), [], []
    for round in range(1, ROUNDS + 1):
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(sqlite3.connect(f"{folder}/raw")) as db,
        ):
            async with Knowledge.open(folder) as knowledge:
                ours.append(await timed(write_cuegraph(knowledge, facts)))
                raw.append(await timed(write_raw(db, facts)))
                if round == ROUNDS:
                    compare("the write", ours, "raw", raw)
                    await compare_one_hop(knowledge, db, data)
                    await check_answers(knowledge, data)


async def on_neo4j(data: Path) -> None:
    from neo4j import GraphDatabase

    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    from support.neo4j_server import neo4j_server

    print("Neo4j")
    facts, times = rows(data), {}
    with (
        neo4j_server("-Xms2g", "-Xmx4g", "-XX:+UseSerialGC", apoc=True) as server,
        GraphDatabase.driver(server.uri, telemetry_disabled=True) as driver,
    ):
        async with Knowledge.open(neo4j=server) as knowledge:
            writers = {
                "neo4j-graphrag": lambda: write_graphrag(driver, facts),
                "langchain-neo4j": lambda: write_langchain(server.uri, facts),
                "cuegraph": lambda: write_cuegraph(knowledge, facts),
            }
            for name, write in [*writers.items()] * ROUNDS:
                driver.execute_query("MATCH (n) DETACH DELETE n")
                times.setdefault(name, []).append(await timed(write()))
                print(
                    f"  {name}: {times[name][-1][0]:.1f} s, {times[name][-1][1]:.1f} s CPU",
                    flush=True,
                )
                [(written,)] = driver.execute_query("MATCH ()-[r]->() RETURN count(r)").records
                assert written > 0.999 * len(facts), (name, written)
            for name in ("neo4j-graphrag", "langchain-neo4j"):
                compare(name, times[name], "cuegraph", times["cuegraph"])
            await check_answers(knowledge, data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--neo4j", action="store_true", help="measure Neo4j instead of SQLite")
    options = parser.parse_args()
    asyncio.run((on_neo4j if options.neo4j else on_sqlite)(options.data / "metaqa"))
