"""The helpdesk's documents: the fact sheets that it comes with, and any that are ingested."""

from dataclasses import replace
from pathlib import Path, PurePath

from cuegraph import Assistant, Context, Source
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
        sections |= await _sections(source, ctx)
    return sections


async def quoted_sources(condition: Condition, ctx: Context, *headings: str) -> list[Source]:
    """The condition's articles, each quoting its text under these headings."""
    sources = []
    for source in condition.sources:
        sections = await _sections(source, ctx)
        quoted = {heading: text for heading in headings if (text := sections.get(heading))}
        if quoted:
            section, quote = ", ".join(quoted), "\n\n".join(quoted.values())
            source = replace(source, title=condition.name, section=section, quote=quote)
        sources.append(source)
    return sources


async def _sections(source: Source, ctx: Context) -> dict[str, str]:
    pages = await ctx.knowledge.find_pages_by_name_suffix(ctx.domain, ctx.system, source.source)
    for page in pages:
        if page.document.source == source.source:
            return Article.read(page.document).sections or {"Information": page.document.text}
    return {}
