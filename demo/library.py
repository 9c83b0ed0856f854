"""The helpdesk's documents: the fact sheets that it comes with, and any that are ingested."""

from pathlib import Path, PurePath

from cuegraph import Assistant, Context
from cuegraph.demo.articles import SUFFIX, Article
from cuegraph.demo.conditions import Condition
from cuegraph.demo.plugin import genetics

SHEETS = sorted(sheet.resolve() for sheet in Path(__file__).parent.glob(f"sheets/*{SUFFIX}"))
_SHEET_IN_ANY_INSTALL = f"demo/sheets/*{SUFFIX}"


async def load_sheets(assistant: Assistant) -> None:
    """Ingest the built-in fact sheets, with no model call. Calling it again is cheap.

    A sheet gives way to an ingested article with the same file name.
    """
    knowledge = assistant.knowledge
    stored = [PurePath(source) for source in await knowledge.documents(genetics.domain)]
    loaded = {path for path in stored if path.match(_SHEET_IN_ANY_INSTALL)}
    replaced = {path.name.lower() for path in stored if path not in loaded}
    wanted = [sheet for sheet in SHEETS if sheet.name not in replaced]
    for sheet in loaded.difference(wanted):
        await knowledge.forget(genetics.domain, str(sheet))
    if wanted:
        await assistant.ingest(wanted, extract=False, embed=False)


async def sections_about(condition: Condition, ctx: Context) -> dict[str, str]:
    """The text under each heading of the condition's articles."""
    sections: dict[str, str] = {}
    for source in condition.sources:
        pages = await ctx.knowledge.find_pages_by_name_suffix(ctx.domain, ctx.system, source.source)
        for document in {page.document for page in pages}:
            sections |= Article.read(document).sections or {"Information": document.text}
    return sections
