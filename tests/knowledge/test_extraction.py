"""Only what is declared, and what the page supports, is written."""

import pytest

from cuegraph.ai import Ai
from cuegraph.graphs.ingestion import ingest
from cuegraph.knowledge import Concept, Vocabulary
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.testing import ScriptedModel
from cuegraph.tools import Plugin
from support.corpus import write

TEXT = "Marfan syndrome also involves FBN1. Győrben kezelik. 该病由TGFBR2基因引起。"


def reply(entities, relations=()):
    return {
        "entities": {type: [name for name, t in entities if t == type] for _, type in entities},
        "relations": [
            dict(zip(("source", "relation", "target"), r, strict=True)) for r in relations
        ],
    }


@pytest.fixture
def plugin(folder):
    write(folder, {"a.txt": TEXT})
    made = Plugin("genes")
    made.extract(
        entities={"Disease": "a named disease", "Gene": "", "Town": ""},
        relations=[("Disease", "CAUSED_BY", "Gene")],
    )
    return made


async def test_unsupported_facts_are_discarded_and_reported(memory, folder, plugin):
    supported = [
        ("Marfan syndrome", "disease"),
        ("FBN1", "Gene"),
        ("TGFBR2", "Gene"),
        ("Győr", "Town"),
    ]
    unsupported = [("ALS", "Disease"), ("FBN", "Gene"), ("", "Gene"), ("Marfan", "Surname")]
    relations = [
        ("marfan syndrome", "CAUSED_BY", "FBN1"),
        ("FBN1", "CAUSED_BY", "Marfan syndrome"),
        ("Marfan syndrome", "CURED_BY", "TGFBR2"),
        ("ALS", "CAUSED_BY", "FBN1"),
    ]
    model = ScriptedModel(reply(supported + unsupported, relations))
    report = await ingest(folder, plugins=[plugin], knowledge=memory, ai=Ai(model))
    concepts = await memory.find_concepts("default")
    assert [concept.label for concept in concepts] == [name for name, _ in supported]
    assert (await memory.subgraph("default", concepts)).relations == [
        (Concept("Marfan syndrome", "Disease"), "CAUSED_BY", Concept("FBN1", "Gene"))
    ]
    assert len(report.discarded) == len(unsupported) + len(relations) - 1
    assert "Disease: a named disease" in model.requests[0].text


async def test_a_new_vocabulary_reads_pages_again_and_code_spells_the_label(memory, folder, plugin):
    model = ScriptedModel(reply([("FBN1", "Gene")]), reply([("MARFAN SYNDROME", "Disease")]))
    options = {"plugins": [plugin], "knowledge": memory, "ai": Ai(roles={"extraction": model})}
    await memory.upsert_concept("default", Concept("Marfan syndrome", "Disease"))
    await ingest(folder, **options)
    plugin.extract(entities=["Disease"])
    assert (await ingest(folder, **options)).extracted == 1
    assert await memory.find_concepts("default") == [Concept("Marfan syndrome", "Disease")]


@pytest.mark.parametrize(
    ("entities", "relations", "culprit"),
    [
        ([], [], "at least one"),
        ("Gene", [], "as lists"),
        (["A"], [("A", "R", "B")], "'B'"),
        ([3], [], "3"),
    ],
)
def test_a_wrong_vocabulary_is_refused(entities, relations, culprit):
    with pytest.raises(ConfigurationError, match=culprit):
        Vocabulary.of(entities, relations)
