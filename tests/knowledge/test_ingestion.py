"""The contract of ingestion, on both stores."""

import asyncio
import errno
import os
import random
import subprocess
import sys

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph

from cuegraph.ai import Ai, ModelAuthenticationError, ModelTimeoutError
from cuegraph.graphs.ingestion import build_ingestion_graph, ingest
from cuegraph.knowledge import Concept, Document
from cuegraph.knowledge.store import PAGES_PER_WRITE
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.sources import Source
from cuegraph.testing import ScriptedModel
from cuegraph.tools import Plugin
from support.corpus import DOCUMENTS, PAGES, extract, snapshot, team_plugin, write
from support.openai_server import HANG, Failure, OpenAiServer, Reply
from support.pdf import pdf_of
from support.requirements import ROOT


@pytest.fixture
def server():
    with OpenAiServer(respond=extract) as running:
        yield running


@pytest.fixture
async def run(knowledge, server):
    async with Ai(server.options()) as ai:

        def run(paths, domain, plugin=None, **options):
            plugins = [plugin or team_plugin(domain)]
            return ingest(paths, plugins=plugins, knowledge=knowledge, ai=ai, **options)

        yield run


async def connected(knowledge, domain, label, relation):
    found = await knowledge.find_connected_concepts(domain, label, relation, reverse=True)
    return [concept.label for concept in found]


async def test_a_folder_becomes_pages_mentions_and_hook_facts(knowledge, run, folder, domain):
    files, progress = write(folder), []
    report = await run(folder, domain, on_progress=progress.append)
    assert report.added == [str(file) for file in files]
    assert (report.pages, report.extracted, report.hooks) == (PAGES, PAGES, ["teams.sites"])
    assert await connected(knowledge, domain, "acme", "WORKS_AT") == ["R1", "R2", "R4"]
    assert await connected(knowledge, domain, "győr", "BASED_IN") == ["Alpha", "Beta"]
    assert await knowledge.find_concepts(domain, "Nowhere") == []
    shared = (Concept("R1", "Robot"), "WORKS_AT", Concept("Acme", "Firm"))
    assert await knowledge.sources(domain, shared) == [Source(str(file)) for file in files[:2]]
    last = {event.stage: (event.done, event.total) for event in progress}
    assert last == {"read": (4, 4), "extract": (PAGES, PAGES), "post_process": (4, 4)}


async def test_repeats_order_and_batching_change_nothing(knowledge, run, server, folder, domain):
    files, batches = write(folder), []
    plugin = team_plugin(domain, batches=batches)
    await run(folder, domain, plugin)
    once = await snapshot(knowledge, domain)
    again = await run([folder, folder / "deep" / ".." / "notes.txt"], domain, plugin)
    assert (again.added, len(again.unchanged), again.hooks) == ([], 4, [])
    assert (len(server.requests), len(batches)) == (PAGES, 1)
    assert await snapshot(knowledge, domain) == once
    for file in reversed(files):
        await run(file, domain + "2")
    assert await snapshot(knowledge, domain + "2") == once


async def test_a_change_pays_for_new_pages_only(knowledge, run, server, folder, domain):
    write(folder)
    await run(folder, domain)
    changed = DOCUMENTS["a.team.md"].replace("R2 works at Acme. Site: Győr", "R2 works at Bolt.")
    [file] = write(folder, {"a.team.md": changed})
    report = await run(folder, domain)
    assert (report.updated, len(server.requests)) == ([str(file)], PAGES + 1)
    assert await connected(knowledge, domain, "Acme", "WORKS_AT") == ["R1", "R4"]
    assert await connected(knowledge, domain, "Bolt", "WORKS_AT") == ["R2", "R5"]
    assert await connected(knowledge, domain, "Győr", "BASED_IN") == ["Beta"]


async def test_forgetting_takes_only_the_documents_own_facts(knowledge, run, folder, domain):
    first, *_ = write(folder)
    await run(folder, domain)
    await knowledge.upsert_relation(
        domain, Concept("R4", "Robot"), "WORKS_AT", Concept("acme", "Firm")
    )
    assert await knowledge.forget(domain, folder / "a") == []
    assert await knowledge.forget(domain, first) == [str(first)]
    assert await connected(knowledge, domain, "Acme", "WORKS_AT") == ["R1", "R4"]
    assert await knowledge.find_concepts(domain, ["R2", "Alpha"]) == []
    assert await knowledge.search(domain, "Alpha") == []
    assert len(await knowledge.forget(domain, folder)) == 3
    direct = (Concept("R4", "Robot"), "WORKS_AT", Concept("acme", "Firm"))
    assert await snapshot(knowledge, domain) == {
        "pages": [],
        direct[0]: [],
        direct[2]: [],
        direct: [],
    }
    assert not await knowledge.has_documents(domain)


async def test_any_history_of_edits_equals_a_fresh_ingestion(knowledge, run, folder, domain):
    chance = random.Random(11)

    def section():
        firm = chance.choice(["Acme", "ACME", "acme", "Bolt"])
        return f"## Part\n\nR{chance.randrange(3)} works at {firm}. Site: {chance.choice('XxY')}"

    for _ in range(12):
        file = folder / f"{chance.randrange(4)}.team.md"
        if file.exists() and chance.random() < 0.3:
            file.unlink()
        else:
            parts = [section() for _ in range(chance.randint(1, 3))]
            file.write_text("\n\n".join([f"# T{chance.randrange(2)}", *parts]))
        await run(folder, domain, prune=True, extract=chance.random() < 0.7)
    await run(folder, domain)
    await run(folder, domain + "2")
    history = await snapshot(knowledge, domain)
    assert len(history) > 8
    assert history == await snapshot(knowledge, domain + "2")


async def test_equal_names_in_other_folders_and_systems_do_not_collide(knowledge, folder, domain):
    one, other = write(folder, {"x/README.md": "About otters.", "y/README.md": "About herons."})
    await ingest([one, other], knowledge=knowledge, domain=domain, system="web")
    await ingest(one, knowledge=knowledge, domain=domain, system="app")
    await knowledge.forget(domain, one, system="app")
    pages = await knowledge.find_pages_by_name_suffix(domain, "web", "readme.MD")
    assert [page.document.text for page in pages] == ["About otters.", "About herons."]
    assert await knowledge.find_pages_by_name_suffix(domain, "app", ".md") == []


async def test_a_new_hook_version_replaces_its_facts(knowledge, run, folder, domain):
    first, *_ = write(folder)
    await run(folder, domain, extract=False)
    await run(first, domain, team_plugin(domain, 2, "LOCATED_IN"), extract=False)
    assert await connected(knowledge, domain, "Győr", "BASED_IN") == []
    assert await connected(knowledge, domain, "Győr", "LOCATED_IN") == ["Alpha", "Beta"]


async def test_facts_of_no_document_add_up_until_a_new_version(knowledge, run, folder, domain):
    def plugin(version):
        made = Plugin("p", domain=domain)

        @made.post_process(version=version)
        async def count(batch):
            label = f"v{version} {batch.documents[0].name}"
            batch.upsert_concept(Concept(label, "Run"), document=None)

        return made

    for file in write(folder, {"a.md": "a", "b.md": "b"}):
        await run(file, domain, plugin(1))
    assert [c.label for c in await knowledge.find_concepts(domain)] == ["v1 a.md", "v1 b.md"]
    await run(folder, domain, plugin(2))
    assert [c.label for c in await knowledge.find_concepts(domain)] == ["v2 a.md"]


async def test_a_hook_sees_the_mentions_and_a_failed_one_leaves_nothing(
    knowledge, run, folder, domain
):
    plugin, seen = team_plugin(domain), []

    @plugin.post_process
    async def flaky(batch):
        seen.append(len(await batch.knowledge.find_concepts(domain, type="Robot")))
        batch.upsert_concept(Concept(f"try {len(seen)}", "Try"), document=batch.documents[0])
        if len(seen) == 1:
            raise ValueError("not yet")

    write(folder)
    report = await run(folder, domain, plugin, extract=False)
    assert [str(problem) for problem in report.failed] == ["hook teams.flaky: ValueError: not yet"]
    assert (report.hooks, await knowledge.find_concepts(domain, type="Try")) == (
        ["teams.sites"],
        [],
    )
    assert (await run(folder, domain, plugin, extract=False)).hooks == ["teams.flaky"]
    await run(folder, domain, plugin)
    assert seen == [0, 0, 5]
    assert await knowledge.find_concepts(domain, type="Try") == [Concept("try 3", "Try")]


async def test_a_file_that_is_gone_stays_until_pruned(knowledge, run, folder, domain):
    first, *_ = write(folder)
    await run(folder, domain, extract=False)
    first.unlink()
    assert (await run(folder, domain, extract=False)).missing == [str(first)]
    assert (await run(folder / "deep", domain, extract=False, prune=True)).removed == []
    assert (await run(folder, domain, extract=False, prune=True)).removed == [str(first)]
    assert len(await knowledge.documents(domain)) == 3


async def test_a_bad_reply_fails_its_page_and_a_bad_key_ends_the_run(run, server, folder, domain):
    write(folder)
    server.respond = lambda request: Failure(401)
    with pytest.raises(ModelAuthenticationError):
        await run(folder, domain)
    cut = Reply("{", finish_reason="length")
    server.respond = lambda request: cut if "R5" in request.text else extract(request)
    report = await run(folder, domain)
    assert [problem.source for problem in report.failed] == [str(folder / "notes.txt")]
    server.respond = extract
    assert (report.extracted, (await run(folder, domain)).extracted) == (PAGES - 1, 1)


async def test_one_timeout_fails_its_page_and_several_end_the_run(memory, folder):
    write(folder)
    ai = Ai(ScriptedModel(*[ModelTimeoutError("Too slow.")] * 20))
    options = {"plugins": [team_plugin("d")], "knowledge": memory, "ai": ai}
    assert len((await ingest(folder / "notes.txt", **options)).failed) == 1
    with pytest.raises(ModelTimeoutError):
        await ingest(folder, **options)


async def test_cancelling_closes_requests_and_keeps_finished_pages(run, server, folder, domain):
    write(folder)
    server.add(extract, extract)
    server.respond = lambda request: HANG
    task = asyncio.create_task(run(folder, domain))
    await server.received(PAGES)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    for request in server.requests[2:]:
        assert await asyncio.to_thread(request.closed.wait, 10)
    server.respond = extract
    assert (await run(folder, domain)).extracted == PAGES - 2


INGESTING = """
import asyncio, sys
from cuegraph.ai import Ai, LlmOptions
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Knowledge, Neo4jSettings
from support.corpus import team_plugin

folder, domain, data, url = sys.argv[1:]
knowledge = Knowledge.open(data, neo4j=Neo4jSettings.from_environment())
ai = Ai(LlmOptions(model="test", base_url=url))
asyncio.run(ingest(folder, plugins=[team_plugin(domain)], knowledge=knowledge, ai=ai))
"""


async def test_another_process_ingests_is_killed_and_is_resumed(
    place, knowledge, run, server, folder, domain, monkeypatch
):
    write(folder)
    await run(folder, domain + "2")
    for name, value in place.neo4j or ():
        if value:
            monkeypatch.setenv(
                f"NEO4J_{name.upper()}", getattr(value, "get_secret_value", lambda v=value: v)()
            )
    server.add(extract, extract)
    server.respond = lambda request: HANG
    command = [sys.executable, "-c", INGESTING, folder, domain, place.data, server.url]
    with subprocess.Popen(command, cwd=ROOT / "tests") as process:
        try:
            while len(server.requests) < 2 * PAGES:
                assert process.poll() is None
                await asyncio.sleep(0.02)
            [hit] = await knowledge.search(domain, "Where is Pécs?", relevant_only=True)
            assert hit.source.endswith("c.team.md")
        finally:
            process.kill()
    server.respond = extract
    assert (await run(folder, domain)).extracted == PAGES - 2
    assert await snapshot(knowledge, domain) == await snapshot(knowledge, domain + "2")


async def test_the_graph_runs_alone_on_plain_input(memory, folder):
    write(folder)
    graph = build_ingestion_graph([team_plugin("teams")], knowledge=memory)
    output = await graph.ainvoke({"paths": [str(folder)], "extract": False})
    assert (len(output["added"]), await memory.domains()) == (4, ["teams"])
    with pytest.raises(InvalidInputError, match="`paths` must be a list"):
        await graph.ainvoke({"paths": str(folder)})


async def test_a_wrong_path_or_an_unclear_domain_is_refused(memory, folder):
    write(folder)
    with pytest.raises(InvalidInputError, match="nowhere cannot be ingested: No such file"):
        await ingest([folder, folder / "nowhere"], knowledge=memory)
    with pytest.raises(InvalidInputError, match="Give a domain"):
        await ingest(folder, knowledge=memory, plugins=[team_plugin("a"), team_plugin("b")])
    assert await memory.domains() == []


async def test_a_hosts_checkpoints_hold_no_documents_and_no_earlier_run(memory, folder):
    async def node(state):
        return {"added": (await ingest(folder, knowledge=memory)).added}

    first, *_ = write(folder)
    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "t"}}
    host = StateGraph(dict).add_node(node).set_entry_point("node").compile(saver)
    assert len((await host.ainvoke({}, thread))["added"]) == 4
    assert set(saver.storage["t"]) == {""}

    graph = build_ingestion_graph([], knowledge=memory).copy({"checkpointer": InMemorySaver()})
    write(folder, {"new.md": "New."})
    await graph.ainvoke({"paths": [str(folder)], "prune": True}, thread)
    first.unlink()
    output = await graph.ainvoke({"paths": [str(folder)]}, thread)
    assert (output["added"], output["missing"]) == ([], [str(first)])


async def test_extraction_sets_no_temperature_of_its_own(run, server, folder, domain):
    await run(write(folder, {"a.md": "R1 works at Acme."}), domain)
    assert ["temperature" in request.body for request in server.requests] == [False]


async def test_documents_from_memory_are_known_by_their_id(knowledge, run, domain):
    documents = [
        Document(id="crm/7.pdf", text="R1 works at Acme.", metadata={"tags": ("a", "b")}),
        Document(id="scan.pdf", data=pdf_of(["Cover", "R2 works at Acme."])),
        Document(id="empty"),
    ]
    report = await run(documents, domain)
    assert (report.added, report.failed[0].source) == (["crm/7.pdf", "scan.pdf"], "empty")
    assert (await run(documents[:2], domain)).unchanged == report.added
    [page] = await knowledge.find_pages_by_name_suffix(domain, "default", "7.pdf")
    assert (page.document.id, page.document.metadata) == ("crm/7.pdf", {"tags": ["a", "b"]})
    await run(Document(id="crm/7.pdf", text="R3 works at Acme."), domain)
    assert await connected(knowledge, domain, "Acme", "WORKS_AT") == ["R2", "R3"]
    assert await knowledge.sources(domain, Concept("R2", "Robot")) == [Source("scan.pdf", 2)]
    for wrong in ([Document("a", "x"), Document("a", "y")], Document("a", "x", data=b"x")):
        with pytest.raises(InvalidInputError, match="'a'"):
            await run(wrong, domain)


async def test_a_renamed_folder_pays_only_for_its_edits(knowledge, run, folder, domain):
    write(folder)
    await run(folder, domain)
    moved = folder.rename(folder.with_name("renamed"))
    [edited] = write(moved, {"a.team.md": DOCUMENTS["a.team.md"].replace("R2", "R9")})
    (moved / "notes.txt").unlink()
    report = await run(moved, domain, prune=True)
    assert (report.added, report.updated, report.extracted) == ([], [str(edited)], 1)
    assert report.removed == [str(moved / "notes.txt")]

    write(folder)
    await run(folder, domain)
    await run([folder, moved], domain + "2")
    assert await snapshot(knowledge, domain) == await snapshot(knowledge, domain + "2")


async def test_a_folder_that_is_away_or_empty_loses_nothing(memory, folder):
    files = write(folder / "drive")
    await ingest(folder / "drive", knowledge=memory)
    (folder / "drive").rename(folder / ".away")
    [copy] = write(folder / "other", {"notes.txt": DOCUMENTS["notes.txt"]})
    assert (await ingest(folder / "other", knowledge=memory, prune=True)).added == [str(copy)]
    (folder / "drive").mkdir()
    report = await ingest(folder / "drive", knowledge=memory, prune=True)
    assert (report.removed, report.missing) == ([], [str(file) for file in files])


async def test_files_that_are_out_of_reach_are_not_taken_for_gone(memory, folder, monkeypatch):
    files = write(folder, {"a.md": "Otters.", "b.md": "Herons.", "locked/c.md": "Swifts."})
    await ingest(folder, knowledge=memory)
    stat, access = os.stat, os.access

    def denying_stat(path, **options):  # real permissions would not stop a test that runs as root
        if str(path) in map(str, files[1:]):
            raise PermissionError(errno.EACCES, "Permission denied")
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", denying_stat)
    monkeypatch.setattr(
        os, "access", lambda path, mode: not str(path).endswith("locked") and access(path, mode)
    )
    report = await ingest(folder, knowledge=memory, prune=True)
    assert (report.removed, report.missing) == ([], [])
    assert [problem.source for problem in report.failed] == [str(files[1])]
    assert "Permission denied" in report.failed[0].reason


async def test_a_cancel_in_a_long_document_keeps_its_pages_and_resumes(knowledge, domain):
    def pages():
        return knowledge.find_pages_by_name_suffix(domain, "default", "")

    total = 4 * PAGES_PER_WRITE + 1
    text = "\n".join(f"# {n}\nOtter." for n in range(total))
    document = Document("long", text, metadata={"team": "zoo"})
    task = asyncio.create_task(ingest(document, knowledge=knowledge, domain=domain))
    while not await knowledge.has_documents(domain):
        await asyncio.sleep(0.001)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert PAGES_PER_WRITE <= len(await pages()) < total
    assert (await ingest(document, knowledge=knowledge, domain=domain)).added == ["long"]
    assert [page.heading for page in await pages()] == [str(n) for n in range(total)]
    assert await knowledge.search(domain, str(total - 1), where={"team": "zoo"})
    assert (await ingest(document, knowledge=knowledge, domain=domain)).unchanged == ["long"]
