"""The built-in fallback tool, which answers from the knowledge store's documents."""

import re
from collections.abc import Sequence
from functools import partial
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
    async def search_documents(ctx: Context) -> Result | None:
        """Searches the ingested documents when no other tool has anything."""
        hits = []
        for domain in domains:
            search = partial(ctx.knowledge.search, domain, relevant_only=True)
            if topic := _topic(ctx):
                hits += await search(f"{topic} {ctx.message}", PASSAGES)
            hits += await search(ctx.message, 1 if topic else PASSAGES)
        passages = {(hit.source, hit.page, hit.text): hit for hit in hits}.values()
        if not passages:
            return None
        return Result.context(
            [
                f"From {Source(hit.source, hit.page).without_folder()}: {hit.text}"
                for hit in passages
            ],
            sources=[Source(hit.source, hit.page) for hit in passages],
        )

    return search_documents


def _topic(ctx: Context) -> str | None:
    """For a message like "How is it treated?", the last one that named its own subject."""
    if not _REFERS_BACK.search(ctx.message):
        return None
    earlier = ctx.earlier_messages
    standalone = (message for message in reversed(earlier) if not _REFERS_BACK.search(message))
    return next(standalone, earlier[-1] if earlier else None)
