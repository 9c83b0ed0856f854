"""The built-in tool that searches the knowledge store's documents."""

from collections.abc import Sequence
from typing import Annotated, Any

from cuegraph.state.sources import Source
from cuegraph.tools.context import Context
from cuegraph.tools.markers import Inferred
from cuegraph.tools.plugin import BUILT_IN, Plugin
from cuegraph.tools.results import Result
from cuegraph.tools.tool import Tool

SEARCH_DOCUMENTS = "search_documents"
PASSAGES = 5


def is_built_in(tool: Tool[..., Any]) -> bool:
    """Whether it is ours, and not a plugin's own of the same name."""
    return tool.plugin == BUILT_IN


def document_search(domains: Sequence[str]) -> Tool[..., Any]:
    @Plugin(BUILT_IN).tool(name=SEARCH_DOCUMENTS, fallback=True)
    async def search_documents(query: Annotated[str, Inferred], ctx: Context) -> Result | None:
        """Search the documents. Make one call for each topic, and name its subject in full."""
        hits = [
            hit for domain in domains for hit in await ctx.knowledge.search(domain, query, PASSAGES)
        ]
        if not hits:
            return None
        sources = [
            Source(it.source, it.page, it.title, it.section, it.text.split("\n", 1)[-1], it.name)
            for it in hits
        ]
        return Result.context([f"{hit.name}: {hit.text}" for hit in hits], sources=sources)

    return search_documents
