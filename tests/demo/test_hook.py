"""What the hook reads from articles."""

import os
from pathlib import Path

import pytest

from cuegraph.demo import genetics, load_sheets

PUBLIC_DATA = os.environ.get("CUEGRAPH_PUBLIC_DATA") or Path(__file__).parents[3] / "shared/data"
ARTICLES = Path(PUBLIC_DATA, "ghr")


async def linked(assistant, label, relation, reverse=False):
    found = await assistant.knowledge.find_connected_concepts("genetics", label, relation, reverse)
    return {concept.label for concept in found}


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("This condition is inherited in an X-linked recessive pattern.", {"X-linked recessive"}),
        ("Type 2 has an x-linked\nrecessive pattern.", {"X-linked recessive"}),
        ("It is inherited in an X-linked pattern.", {"X-linked"}),
        ("It is inherited in an autosomal codominant pattern.", {"codominant"}),
        (
            "It can have an autosomal dominant, autosomal recessive, or X-linked pattern.",
            {"autosomal dominant", "autosomal recessive", "X-linked"},
        ),
        ("It is not inherited in an X-linked recessive pattern.", set()),
        ("It was previously thought to have an autosomal dominant pattern.", set()),
        ("Unlike X-linked recessive conditions, it strikes both sexes.", set()),
        ("The family tree resembles autosomal dominant inheritance.", set()),
    ],
)
async def test_patterns(make_assistant, add_article, text, patterns):
    await add_article(assistant := make_assistant([genetics]), "moon fever", Inheritance=text)

    assert await linked(assistant, "moon fever", "INHERITED_AS") == patterns


@pytest.mark.parametrize(
    ("text", "genes"),
    [
        ("Mutations in the AB1, MT-CD2, or C9orf72 gene cause it.", {"AB1", "MT-CD2", "C9orf72"}),
        ("It results from changes in either the AB1 gene or the CD2 gene.", {"AB1", "CD2"}),
        ("It is caused by mutations in two genes: AB1 and CD2.", {"AB1", "CD2"}),
        ("Mutations in the AB1 gene (also called the CD2 gene) cause MF.", {"AB1"}),
        (
            "AB1 gene mutations cause most MF, and CD2 and EF3 genes the rest.",
            {"AB1", "CD2", "EF3"},
        ),
        ("A few patients have mutations in a different gene, called AB1.", {"AB1"}),
        ("The AB1 gene provides instructions for making a protein that causes growth.", set()),
        ("Variants of the AB1 gene may modify its course.", set()),
        ("Mutations in the AB1 gene do not cause it.", set()),
        ("Mutations in the AB1 gene cause a related disorder.", set()),
        ("The deleted DNA holds 40 genes.", set()),
    ],
)
async def test_genes(make_assistant, add_article, text, genes):
    changes = f"Much has been learned. {text}"
    await add_article(
        assistant := make_assistant([genetics]), "moon fever", Genetic_changes=changes
    )

    assert await linked(assistant, "moon fever", "CAUSED_BY") == genes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_an_article_as_windows_saves_it(make_assistant, tmp_path, encoding):
    path = tmp_path / "A.CONDITION.MD"
    text = "# moon fever \r\n\r\n## Genetic Changes\r\nMutations in the AB1\r\ngene cause it.\r\n"
    path.write_bytes(text.encode(encoding))

    await (assistant := make_assistant([genetics])).ingest(path, extract=False)

    assert await linked(assistant, "moon fever", "CAUSED_BY") == {"AB1"}


@pytest.mark.skipif(not ARTICLES.is_dir(), reason="the public articles are not here")
async def test_the_real_articles_replace_the_sheets_and_agree_with_them(helpdesk):
    assistant = await helpdesk()
    sheets = await assistant.knowledge.find_concepts("genetics", type="Condition")

    async def facts():
        relations = ("CAUSED_BY", "INHERITED_AS")
        return {s.label: [await linked(assistant, s, r) for r in relations] for s in sheets}

    from_sheets = await facts()
    await assistant.ingest(ARTICLES, extract=False)
    await load_sheets(assistant)

    texts = [path.read_text(encoding="utf-8") for path in ARTICLES.iterdir()]
    template = "inherited in an X-linked recessive pattern"
    stated = {text.partition("\n")[0][2:] for text in texts if template in text}
    listed = await linked(assistant, "X-linked recessive", "INHERITED_AS", reverse=True)
    assert len(stated) == 62
    assert stated | {"cutis laxa", "Kallmann syndrome"} <= listed
    assert "Cornelia de Lange syndrome" not in listed
    assert len(await assistant.knowledge.documents("genetics")) == len(texts)
    assert await facts() == from_sheets
