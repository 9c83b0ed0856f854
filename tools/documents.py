"""The built-in tool that searches the knowledge store's documents."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import zip_longest
from typing import Annotated, Any

from cuegraph.knowledge import Hit
from cuegraph.state.sources import Source
from cuegraph.tools.context import Context
from cuegraph.tools.markers import Inferred
from cuegraph.tools.plugin import BUILT_IN, Plugin
from cuegraph.tools.results import Result
from cuegraph.tools.tool import Tool

SEARCH_DOCUMENTS = "search_documents"
PASSAGES = 5
Sift = Callable[[Context, str, list[Hit]], Awaitable[list[Hit]]]  # keeps a query's useful hits


def is_built_in(tool: Tool[..., Any]) -> bool:
    """Whether it is ours, and not a plugin's own of the same name."""
    return tool.plugin == BUILT_IN


def document_search(domains: Sequence[str], sift: Sift) -> Tool[..., Any]:
    @Plugin(BUILT_IN).tool(name=SEARCH_DOCUMENTS, fallback=True)
    async def search_documents(query: Annotated[str, Inferred], ctx: Context) -> Result | None:
        """Search the documents. Make one call for each topic, and name its subject in full."""
        found = [hit for domain in domains for hit in await _search(domain, query, ctx)]
        if not (hits := await sift(ctx, query, found)):
            return None
        sources = [
            Source(it.source, it.page, it.title, it.section, it.text.split("\n", 1)[-1], it.name)
            for it in hits
        ]
        return Result.context([f"{hit.name}: {hit.text}" for hit in hits], sources=sources)

    return search_documents


async def _search(domain: str, query: str, ctx: Context) -> list[Hit]:
    """The user's own words may lean on what they said before, or not. Both readings get places."""
    queries = [query]
    if query == ctx.message and ctx.earlier_messages:
        queries.insert(0, f"{query} {ctx.earlier_messages[-1]}")
    rankings = [await ctx.knowledge.search(domain, it, PASSAGES) for it in queries]
    in_turn = [hit for rank in zip_longest(*rankings) for hit in rank if hit]
    return list({(hit.source, hit.text): hit for hit in in_turn}.values())[:PASSAGES]
