"""Metadata, `where` and restricted views, on both stores."""

import random
import re

import pytest

from cuegraph import Plugin
from cuegraph.ai import Ai
from cuegraph.ai.embeddings import Embeddings
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Concept, Document, Hop
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.testing import ScriptedModel, call
from support.corpus import extract, snapshot, team_plugin, write
from support.openai_server import OpenAiServer

GROUPS = ["hr", "it", "legal"]
FIRMS = ["Acme", "ACME", "Bolt", "Crane", "crane"]


async def found(knowledge, domain, query="policy", **options):
    return sorted(hit.name for hit in await knowledge.search(domain, query, **options))


async def test_where_compares_values_and_hides_what_lacks_the_key(knowledge, domain):
    metadata = {
        "a": {"team": "hr", "year": 2024},
        "b": {"team": ["hr", "it"], "year": "2024"},
        "c": {"team": "it", "open": True},
        "d": {},
    }
    documents = [Document(id, "The policy.", metadata=each) for id, each in metadata.items()]
    await ingest(documents, knowledge=knowledge, domain=domain)
    for where, expected in [
        ({}, "abcd"),
        ({"team": "hr"}, "ab"),
        ({"team": ["it", "legal"]}, "bc"),
        ({"team": "hr", "year": 2024.0}, "a"),
        ({"team": []}, ""),
        ({"team": "HR"}, ""),
        ({"open": True}, "c"),
        ({"open": 1}, ""),
        ({"team') OR 1 --": "*"}, ""),
    ]:
        assert await found(knowledge, domain, where=where) == list(expected), where
        assert await knowledge.restricted(where).documents(domain) == list(expected), where

    async with knowledge.restricted({"team": "hr"}) as hr:
        assert await found(hr, domain, where={"team": "it"}) == ["b"]
        assert await found(hr.restricted({}), domain) == ["a", "b"]
        assert await hr.forget(domain, "c") == []
    assert await knowledge.forget(domain, "c") == ["c"]
    assert domain not in await knowledge.restricted({"team": "legal"}).domains()


@pytest.mark.parametrize("where", [None, "hr", {"team": None}, {"team": {"$ne": 1}}, {1: "a"}])
def test_a_filter_that_cannot_be_compared_is_refused(memory, where):
    with pytest.raises(InvalidInputError, match="`where`"):
        memory.restricted(where)


async def test_the_filter_comes_before_the_ranking(place, domain):
    many = "\n\n".join(f"## {n}\n\nPolicy policy." for n in range(500))
    documents = [
        Document("hidden", many),
        Document("mine", "Here is one policy among other words.", metadata={"user": "me"}),
    ]
    with OpenAiServer(embed=lambda text: [1.0, float("words" in text)]) as server:
        async with place.open(embeddings=Embeddings("small", server.url)) as knowledge:
            await ingest(documents, knowledge=knowledge, domain=domain)
            mine = knowledge.restricted({"user": "me"})
            assert await found(mine, domain) == await found(mine, domain, "rules") == ["mine"]


async def test_files_get_metadata_and_lose_access_even_if_they_break(knowledge, folder, domain):
    def run(**options):
        return ingest(folder, knowledge=knowledge, domain=domain, **options)

    first, _ = write(folder, {"hr/policy.md": "Leave policy.", "it/policy.md": "Laptop policy."})
    await run(metadata=lambda path: {"team": path.parent.name})
    first.write_text("New leave policy.")
    await run()
    assert await found(knowledge, domain) == ["hr/policy.md", "it/policy.md"]
    assert await found(knowledge, domain, where={"team": "hr"}) == ["policy.md"]
    first.write_bytes(b"")
    report = await run(metadata={"team": "board"})
    assert (len(report.failed), report.pages) == (1, 0)
    assert await found(knowledge, domain, where={"team": ["hr", "it"]}) == []
    assert len(await found(knowledge, domain, where={"team": "board"})) == 2


def describing_plugin(domain):
    plugin = team_plugin(domain)

    @plugin.post_process
    def describe(batch):
        for document in batch.documents:
            for robot, firm in re.findall(r"(\w+) works at (\w+)", document.text):
                said = {"said in": document.id, document.id: True}
                firm = Concept(firm, "Firm", properties=said)
                alias = f"firm of {robot}"
                batch.upsert_concept(firm, document=document, aliases=[alias])
                owns = (firm, f"OWNS_{robot}", Concept(robot, "Robot"))
                batch.upsert_relation(*owns, document=document, properties=said)

    return plugin


async def everything(knowledge, domain):
    """The result of every kind of read."""
    facts = await snapshot(knowledge, domain)
    names = [*FIRMS, "Acne", "firm", *(f"firm of R{n}" for n in range(5)), "R1", "R2"]
    there_and_back = [Hop("WORKS_AT", reverse=True), "WORKS_AT"]
    queries = ["acme", "who works at bolt", "crame", "R3", "site"]
    return [
        facts,
        [await knowledge.properties(domain, fact) for fact in facts if fact != "pages"],
        [(c, c.properties) for c in await knowledge.find_concepts(domain, names)],
        [await knowledge.resolve(domain, name) for name in names],
        [await knowledge.traverse(domain, name, there_and_back) for name in names],
        await knowledge.find_concepts(domain, type="Alias"),
        await knowledge.schema(domain),
        await knowledge.documents(domain),
        await knowledge.has_documents(domain),
        [{(h.name, h.text) for h in await knowledge.search(domain, q, 99)} for q in queries],
    ]


@pytest.mark.parametrize("seed", range(2))
async def test_a_view_equals_a_store_of_only_its_documents(knowledge, memory, domain, seed):
    chance = random.Random(seed)

    def document(number):
        lines = [
            f"## {part}\n\nR{chance.randrange(5)} works at {chance.choice(FIRMS)}. Site: S{number}"
            for part in "AB"
        ]
        metadata = {"groups": chance.sample(GROUPS, chance.randrange(3)), "level": number % 2}
        metadata.pop(chance.choice(["groups", "level", "", "", ""]), None)
        return Document(
            f"{number}.team.md", "\n\n".join([f"# T{number}", *lines]), metadata=metadata
        )

    async def fill(store, domain, documents):
        ai = Ai(ScriptedModel(*[extract] * 2 * len(documents)))
        report = await ingest(
            documents, knowledge=store, plugins=[describing_plugin(domain)], ai=ai
        )
        assert not report.failed
        await store.upsert_relation(
            domain, Concept("R1", "Robot"), "WORKS_AT", Concept("bolt", "Firm")
        )

    await fill(knowledge, domain, [document(number) for number in range(4)])
    documents = [document(number) for number in range(8)]
    await fill(knowledge, domain, documents)
    whole = await everything(knowledge, domain)
    for user in range(4):
        groups, levels = chance.sample(GROUPS, user), chance.choice([[0], [1], [0, 1]])
        theirs = [
            d
            for d in documents
            if {*groups} & {*d.metadata.get("groups", [])} and d.metadata.get("level") in levels
        ]
        await fill(memory, str(user), theirs)
        view = knowledge.restricted({"groups": groups}).restricted({"level": levels})
        assert await everything(view, domain) == await everything(memory, str(user)) != whole


async def test_a_hooks_facts_of_no_document_are_hidden(knowledge, domain):
    plugin = team_plugin(domain)
    plugin.post_process(lambda batch: batch.upsert_concept(Concept("Sum", "X"), document=None))
    document = Document("a", "Text.", metadata={"team": "hr"})
    await ingest(document, knowledge=knowledge, plugins=[plugin], extract=False)
    assert await knowledge.find_concepts(domain) == [Concept("Sum", "X")]
    assert await knowledge.restricted({"team": "hr"}).find_concepts(domain) == []


@pytest.mark.parametrize("seed", range(3))
async def test_nothing_restricted_reaches_a_prompt_a_reply_or_a_source(
    make_assistant, knowledge, domain, seed
):
    chance, films = random.Random(seed), Plugin("films", domain=domain)
    readers = {f"secret{it * 4}": chance.sample(GROUPS, chance.randint(0, 2)) for it in "abcdef"}
    films.graph_tool()

    @films.post_process
    def link(batch):
        for document in batch.documents:
            fact = Concept(document.id, "Film"), "DIRECTED_BY", Concept("somebody", "Person")
            batch.upsert_relation(*fact, document=document)

    def model_step(request):
        if "<results>" in request.messages[-1].text:
            return "Here it is [1]."
        query = chance.choice(["somebody directed", "somebody", *readers])
        links = dict.fromkeys(["start_link", "answer_link"], "DIRECTED_BY")
        walk = call("query_graph", start="somebody", answer_type="Film", **links)
        return [call("search_documents", query=query), walk]

    model = ScriptedModel(*[model_step] * 12)
    assistant = make_assistant(
        [films], model, knowledge=knowledge, access=lambda ctx: {"group": ctx.user}
    )
    await assistant.ingest(
        Document(film, f"somebody directed {film}", metadata={"group": its} if its else {})
        for film, its in readers.items()
    )
    for user in GROUPS:
        before = len(model.requests)
        reply = await assistant.ask("What has somebody made?", user=user)
        shown = reply.model_dump_json() + "".join(it.text for it in model.requests[before:])
        shown = re.sub(r'"query": ?"\w+"', "", shown)  # the model's own guess is no leak
        assert {film for film in readers if film in shown} == {
            film for film, its in readers.items() if user in its
        }
