"""A tiny corpus about who works where, a plugin for it, and a model that reads it perfectly."""

import re

from cuegraph.knowledge import Concept
from cuegraph.tools import Plugin

WORKS_AT = re.compile(r"(\w+) works at (\w+)")

DOCUMENTS = {
    "a.team.md": "# Alpha\n\n## One\n\nR1 works at Acme.\n\n## Two\n\nR2 works at Acme. Site: Győr",
    "b.team.md": "# Beta\n\n## One\n\nR1 works at Acme.\n\n## Two\n\nR3 works at 北方. Site: Győr",
    "deep/c.team.md": "# Gamma\n\nR4 works at ACME. Site: Pécs",
    "notes.txt": "R5 works at Bolt. Site: Nowhere",
}
PAGES = 6


def write(folder, documents=DOCUMENTS):
    for name, text in documents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return sorted(folder / name for name in documents)


def extract(request):
    pairs = WORKS_AT.findall(request.text.rpartition("Text:")[2])
    return {
        "entities": {"Robot": [s for s, _ in pairs], "Firm": [t for _, t in pairs]},
        "relations": [{"source": s, "relation": "WORKS_AT", "target": t} for s, t in pairs],
    }


def team_plugin(domain, version=1, relation="BASED_IN", batches=None):
    plugin = Plugin("teams", domain=domain)
    plugin.extract(entities=["Robot", "Firm"], relations=[("Robot", "WORKS_AT", "Firm")])

    @plugin.post_process(version=version)
    def sites(batch):
        if batches is not None:
            batches.append([document.name for document in batch.documents])
        pages = batch.find_pages_by_name_suffix(batch.domain, batch.system, ".team.md")
        for document in {page.document for page in pages}:
            team = Concept(document.text.partition("\n")[0].lstrip("# "), "Team")
            for site in re.findall(r"Site: (\w+)", document.text):
                batch.upsert_relation(team, relation, Concept(site, "Site"), document=document)

    return plugin


async def snapshot(knowledge, domain):
    """All that a domain holds: pages, and every concept and relation with its sources."""
    concepts = await knowledge.find_concepts(domain)
    graph = await knowledge.subgraph(domain, concepts, limit=10_000)
    pages = await knowledge.find_pages_by_name_suffix(domain, "default", "")
    return {
        "pages": [(page.document.source, page.number, page.passage) for page in pages],
        **{fact: await knowledge.sources(domain, fact) for fact in [*concepts, *graph.relations]},
    }
