"""Split the wave's documents into pages, and store them for search."""

from functools import partial
from typing import Any

from cuegraph.knowledge.documents import Document, DocumentEntry, Page
from cuegraph.knowledge.splitting import into_pages
from cuegraph.knowledge.store import PAGES_PER_WRITE, Store
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce
from cuegraph.runtime.bridge import in_thread
from cuegraph.state.ingestion import FileText, IngestionState, Progress


async def split(pipeline: Pipeline, state: IngestionState) -> dict[str, Any]:
    domain, system, wave = state["domain"], state["system"], state["wave"]
    documents = await in_thread(lambda: [_pages(system, file) for file in wave])
    if wave:
        await pipeline.knowledge.worker.run(lambda store: store.library.write(domain, documents))
    for pages in documents:
        if len(pages) > PAGES_PER_WRITE:
            await _finish(pipeline, domain, pages)
    announce(Progress("read", state["position"], len(state["queue"])))
    return {
        "added": state["added"] + [file["source"] for file in wave if not file["known"]],
        "updated": state["updated"] + [file["source"] for file in wave if file["known"]],
        "keys": state["keys"] + [file["key"] for file in wave],
        "pages": state["pages"] + sum(map(len, documents)),
        "wave": [],
    }


async def _finish(pipeline: Pipeline, domain: str, pages: list[Page]) -> None:
    """Store the rest of a long document in slices, so that a cancel is prompt and keeps them."""
    run, document = pipeline.knowledge.worker.run, pages[0].document

    def add(start: int, store: Store) -> None:
        store.library.add_pages(domain, pages[start : start + PAGES_PER_WRITE], start)

    for start in range(PAGES_PER_WRITE, len(pages), PAGES_PER_WRITE):
        await run(partial(add, start))
    entry = DocumentEntry(
        document.key, document.system, document.source, document.fingerprint, document.metadata
    )
    await run(lambda store: store.library.update(domain, [entry]))


def _pages(system: str, file: FileText) -> list[Page]:
    document = Document(
        file["source"],
        "\n\n".join(text for _, text in file["parts"]),
        metadata=file["metadata"],
        system=system,
        key=file["key"],
        fingerprint=file["fingerprint"],
    )
    return into_pages(document, file["parts"])
