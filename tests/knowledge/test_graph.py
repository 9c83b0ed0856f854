"""The contract of the graph, on both stores."""

import asyncio
import random
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings, strategies as st

from cuegraph.knowledge import Concept, Hop, normalize_label
from cuegraph.runtime.errors import InvalidInputError
from support.requirements import public_data

AWKWARD = ["O'Brien", 'say "hi"', "a`b``c", "árvíztűrő kór", "马凡综合征", "x\\u0060}) DELETE n //"]


def labels(concepts):
    return [concept.label for concept in concepts]


def gene(label):
    return Concept(label, "Gene")


def condition(label):
    return Concept(label, "Condition")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Marfan  Syndrome ", "marfan\u00a0syndrome"),
        ("KÓR", "ko\u0301r"),
        ("ＦＢＮ１", "fbn1"),
        ("Straße", "STRASSE"),
        ("Tay–Sachs", "tay-sachs"),
        ("Crohn’s", "crohn's"),
    ],
)
def test_case_spacing_and_unicode_forms_fold(one, other):
    assert normalize_label(one) == normalize_label(other)


@pytest.mark.parametrize(("one", "other"), [("kor", "kór"), ("C", "C++"), ("HER2+", "HER2-")])
def test_accents_and_symbols_stay_distinct(one, other):
    assert normalize_label(one) != normalize_label(other)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text())
def test_a_normalized_label_is_stable(label):
    assert normalize_label(normalize_label(label)) == normalize_label(label)


async def test_any_text_serves_as_label_type_and_relation(knowledge, domain):
    await knowledge.upsert_relations(
        domain, [(Concept(text, text), text, Concept(f"{text}!", text)) for text in AWKWARD]
    )
    for text in AWKWARD:
        ahead = await knowledge.find_connected_concepts(domain, text, text, False, text)
        back = await knowledge.find_connected_concepts(domain, [f"{text}!"], text, reverse=True)
        assert (ahead, back) == ([Concept(f"{text}!", text)], [Concept(text, text)])


async def test_the_stores_own_names_are_free_to_use(knowledge, domain):
    page, document = Concept("p", "Page"), Concept("d", "Document")
    await knowledge.upsert_relations(
        domain, [(document, "HAS_PAGE", page), (page, "MENTIONS", document)]
    )
    assert await knowledge.find_connected_concepts(domain, "p", "MENTIONS") == [document]
    assert await knowledge.sources(domain, document) == []
    assert not await knowledge.has_documents(domain)


async def test_writing_again_changes_nothing_and_the_label_ignores_order(knowledge, domain):
    for where, spellings in ((domain, ["fbn1", "FBN1"]), (domain + "2", ["FBN1", "fbn1", "Fbn1"])):
        for spelling in spellings:
            await knowledge.upsert_relation(where, condition("Marfan"), "CAUSED_BY", gene(spelling))
        graph = await knowledge.subgraph(where, " MARFAN")
        assert graph.relations == [(condition("Marfan"), "CAUSED_BY", gene("FBN1"))]


async def test_domains_never_see_each_other(knowledge, domain):
    await knowledge.upsert_relation(domain, condition("A"), "R", gene("mine"))
    await knowledge.upsert_relation(domain + "2", condition("A"), "R", gene("theirs"))
    assert labels(await knowledge.find_connected_concepts(domain, "A", "R")) == ["mine"]
    assert await knowledge.find_concepts(domain, "theirs") == []
    assert await knowledge.find_concepts(domain + "3") == []
    assert {domain, domain + "2"} <= set(await knowledge.domains())


async def test_an_alias_stands_for_its_concepts(knowledge, domain):
    await knowledge.upsert_concept(domain, condition("Cystic fibrosis"), aliases=["CF", "muco"])
    await knowledge.upsert_concept(domain, condition("Cardiac failure"), aliases="CF")
    await knowledge.upsert_relation(domain, condition("cystic fibrosis"), "R", gene("CFTR"))
    both = ["Cardiac failure", "Cystic fibrosis"]
    assert labels(await knowledge.find_concepts(domain, "cf")) == both
    assert labels(await knowledge.find_concepts(domain, type="Condition")) == both
    assert labels(await knowledge.find_concepts(domain)) == [*both, "CFTR"]
    assert await knowledge.find_connected_concepts(domain, "MUCO", "R") == [gene("CFTR")]


async def test_a_label_means_every_type_and_a_concept_only_its_own(knowledge, domain):
    await knowledge.upsert_relations(
        domain, [(gene("APC"), "R", gene("a")), (condition("apc"), "R", gene("b"))]
    )
    assert labels(await knowledge.find_connected_concepts(domain, "APC", "R")) == ["a", "b"]
    assert labels(await knowledge.find_connected_concepts(domain, gene("apc"), "R")) == ["a"]
    assert await knowledge.find_connected_concepts(domain, [], "R") == []


async def test_a_long_list_is_whole_and_in_order(knowledge, domain):
    genes = [gene(f"G{number:04}") for number in range(3000)]
    await knowledge.upsert_relations(domain, ((g, "IN", condition("hub")) for g in reversed(genes)))
    assert await knowledge.find_connected_concepts(domain, "hub", "IN", reverse=True) == genes
    assert await knowledge.find_connected_concepts(domain, genes, "IN") == [condition("hub")]


async def test_traversal_agrees_with_sets_on_a_random_graph(knowledge, domain):
    chance = random.Random(5)
    concepts = [Concept(f"n{n}", chance.choice("XY")) for n in range(25)]
    edges = {
        (chance.choice(concepts), chance.choice("RS"), chance.choice(concepts)) for _ in range(120)
    }
    await knowledge.upsert_relations(domain, edges)
    for _ in range(12):
        start = reached = set(chance.sample(concepts, 2))
        hops = [
            Hop(chance.choice("RS"), chance.random() < 0.5, chance.choice([None, None, "X"]))
            for _ in range(chance.randint(1, 4))
        ]
        for step, hop in enumerate(hops, 1):
            pairs = [(t, s) if hop.reverse else (s, t) for s, r, t in edges if r == hop.relation]
            reached = {b for a, b in pairs if a in reached and hop.target_type in (None, b.type)}
            reached -= start if step % 2 == 0 else set()
        assert await knowledge.traverse(domain, start, hops) == sorted(reached, key=lambda c: c.key)


async def test_concurrent_writers_make_no_twins(place, domain):
    edges = [(condition(f"c{n}"), "R", gene(f"g{n % 5}")) for n in range(20)]
    async with place.open() as one, place.open() as other:
        await asyncio.gather(*(k.upsert_relations(domain, edges) for k in (one, other) * 3))
        assert len(await one.find_concepts(domain)) == 25
        assert len((await one.subgraph(domain, "g0")).relations) == 4


async def test_a_bad_item_fails_the_whole_write(knowledge, domain):
    with pytest.raises(InvalidInputError, match="relation type"):
        await knowledge.upsert_relations(
            domain, [(gene("a"), "R", gene("b")), (gene("a"), "", gene("b"))]
        )
    with pytest.raises(InvalidInputError, match=r"Concept\(label, type\)"):
        await knowledge.upsert_relation(domain, "a", "R", "b")
    with pytest.raises(InvalidInputError, match="Unicode"):
        await knowledge.upsert_concepts(domain, [gene("a"), gene("\ud800")])
    assert await knowledge.find_concepts(domain) == []


@pytest.mark.parametrize("label", ["", " \u200b", "a\0b", "x" * 1001, 7, ["a"]])
def test_an_unusable_label_is_refused(label):
    with pytest.raises(InvalidInputError, match="label"):
        gene(label)


async def test_a_subgraph_draws_its_labels_as_text(knowledge, domain):
    script = gene("<script>alert(1)</script>")
    chain = [(condition("A"), "R<", script), (condition("B"), "R<", script)]
    await knowledge.upsert_relations(domain, [*chain, (condition("B"), "R<", gene("far"))])
    graph = await knowledge.subgraph(domain, "a", depth=2)
    assert (graph.relations, graph.truncated) == (chain, False)
    texts = set(ElementTree.fromstring(graph._repr_svg_()).itertext())
    assert {"A", "B", script.label, "R<"} <= texts
    cut = await knowledge.subgraph(domain, "a", depth=3, limit=2)
    assert (cut.relations, cut.truncated) == (chain, True)
    assert "no concepts" in (await knowledge.subgraph(domain, "unknown"))._repr_svg_()


async def test_metaqa_answers_are_exact(knowledge, domain):
    from benchmarks.knowledge.metaqa import questions, triples

    data = public_data("metaqa")
    await knowledge.upsert_relations(domain, triples(data))
    for topic, hops, answers in questions(data, 2)[::20] + questions(data, 3)[::20]:
        assert set(labels(await knowledge.traverse(domain, topic, hops))) == answers


async def test_a_name_resolves_despite_accents_typos_and_missing_words(knowledge, domain):
    assert await knowledge.resolve(domain, "anything") == []
    drugs = ["Apixabán", "kor", "kór", "Vitamin B12", "Vitamin B6", "Co-trimoxazole", "C++"]
    await knowledge.upsert_concepts(domain, [Concept(label, "Drug") for label in drugs])
    await knowledge.upsert_concept(domain, condition("Marfan syndrome"), aliases=["Arachnodactyly"])
    await knowledge.upsert_concepts(domain, [condition("Vitamin deficiency"), gene("马凡")])
    await knowledge.upsert_concept(domain + "2", condition("Apixaban"))
    for text, type, expected in [
        ("apixaban", None, ["Apixabán"]),
        ("apixban", None, ["Apixabán"]),
        ("apixaban", "Condition", []),
        ("kor", None, ["kor"]),
        ("kör", None, ["kor", "kór"]),
        ("cotrimoxazole", None, ["Co-trimoxazole"]),
        ("vitamin b 12", None, ["Vitamin B12"]),
        ("vitamin b13", None, []),
        ("vitamin", "Drug", ["Vitamin B6", "Vitamin B12"]),
        ("marfan", None, ["Marfan syndrome"]),
        ("sindrome, Marfn", None, ["Marfan syndrome"]),
        ("arachnodactily", "Condition", ["Marfan syndrome"]),
        ("马凡?", None, ["马凡"]),
        ("C#", None, []),
        ('" OR * ~', None, []),
        ("", None, []),
    ]:
        assert labels(await knowledge.resolve(domain, text, type=type)) == expected, text


async def test_properties_add_up_and_the_last_write_wins(knowledge, domain):
    fact = (condition("Marfan"), "CAUSED_BY", gene("FBN1"))
    await knowledge.upsert_relation(domain, *fact, properties={"share": 0.9})
    await knowledge.upsert_relations(domain, [(*fact, {"studies": ["a", "b"]}), fact])
    for properties in ({"exons": 66, "band": "15q"}, {"exons": 65}):
        await knowledge.upsert_concept(domain, Concept("fbn1", "Gene", properties=properties))
    [found] = await knowledge.find_connected_concepts(domain, "marfan", "CAUSED_BY")
    assert (found, found.properties) == (gene("FBN1"), {"exons": 65, "band": "15q"})
    assert await knowledge.properties(domain, fact) == {"share": 0.9, "studies": ["a", "b"]}
    assert await knowledge.properties(domain + "2", fact) == {}
    with pytest.raises(InvalidInputError, match="`properties` takes"):
        await knowledge.upsert_relation(domain, *fact, properties={"when": object()})


async def test_the_schema_follows_the_writes(knowledge, domain):
    assert await knowledge.schema(domain) == []
    await knowledge.upsert_concept(domain, gene("a"), aliases=["b"])
    await knowledge.upsert_relations(domain, [(condition(c), "R", gene("a")) for c in "xy"])
    assert await knowledge.schema(domain) == [("Condition", "R", "Gene")]
    await knowledge.upsert_relation(domain, gene("a"), "R", gene("c"))
    assert await knowledge.schema(domain) == [("Condition", "R", "Gene"), ("Gene", "R", "Gene")]
