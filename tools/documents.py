"""The built-in tool that searches the knowledge store's documents."""

from collections.abc import Sequence
from typing import Annotated, Any

from cuegraph.state.sources import Source
from cuegraph.tools.context import Context
from cuegraph.tools.markers import Inferred
from cuegraph.tools.plugin import Plugin
from cuegraph.tools.results import Result
from cuegraph.tools.tool import Tool

SEARCH_DOCUMENTS = "search_documents"
PASSAGES = 3


def is_built_in(tool: Tool[..., Any]) -> bool:
    """Whether it is this search, and not a plugin's own of the same name."""
    return (tool.plugin, tool.name) == ("cuegraph", SEARCH_DOCUMENTS)


def document_search(domains: Sequence[str]) -> Tool[..., Any]:
    @Plugin("cuegraph").tool(name=SEARCH_DOCUMENTS, fallback=True)
    async def search_documents(query: Annotated[str, Inferred], ctx: Context) -> Result | None:
        """Search the documents. Make one call for each topic, and name its subject in full."""
        hits = [
            hit for domain in domains for hit in await ctx.knowledge.search(domain, query, PASSAGES)
        ]
        if not hits:
            return None
        return Result.context(
            [f"From {Source(hit.source, hit.page).without_folder()}: {hit.text}" for hit in hits],
            sources=[Source(hit.source, hit.page) for hit in hits],
        )

    return search_documents
