"""The built-in fallback tool, which answers from the knowledge store's documents."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from cuegraph.state.sources import Source
from cuegraph.tools.context import Context
from cuegraph.tools.plugin import Plugin
from cuegraph.tools.results import Result
from cuegraph.tools.tool import Tool

SEARCH_DOCUMENTS = "search_documents"
PASSAGES = 3

_REFERS_BACK = re.compile(
    r"\b(it|its|they|them|their|this|that|these|those|ezt?|azt|ennek|annak|ezek|azok)\b|[它这那其]",
    re.IGNORECASE,
)


def document_search(domains: Sequence[str]) -> Tool[..., Any]:
    @Plugin("cuegraph").tool(name=SEARCH_DOCUMENTS, fallback=True)
    async def search(ctx: Context) -> Result | None:
        """Searches the ingested documents when no other tool has anything."""
        hits = []
        for domain in domains:
            found = await ctx.knowledge.search(domain, ctx.message, PASSAGES, relevant_only=True)
            if ctx.earlier_messages and _REFERS_BACK.search(ctx.message):
                # "How is it treated?" is about whatever came before it.
                query = f"{ctx.earlier_messages[-1]} {ctx.message}"
                in_context = await ctx.knowledge.search(domain, query, PASSAGES, relevant_only=True)
                found = [*in_context, *found[:1]]
            hits += found
        passages = {(hit.source, hit.page, hit.text): hit for hit in hits}.values()
        if not passages:
            return None
        return Result.context(
            [f"From {Source(PurePath(hit.source).name, hit.page)}: {hit.text}" for hit in passages],
            sources=[Source(hit.source, hit.page) for hit in passages],
        )

    return search
