"""Split the wave's documents into pages, and store them for search."""

from typing import Any

from cuegraph.knowledge.documents import Document, Page
from cuegraph.knowledge.splitting import into_pages
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce
from cuegraph.runtime.bridge import in_thread
from cuegraph.state.ingestion import FileText, IngestionState, Progress


async def split(pipeline: Pipeline, state: IngestionState) -> dict[str, Any]:
    domain, system, wave = state["domain"], state["system"], state["wave"]
    documents = await in_thread(lambda: [_pages(system, file) for file in wave])
    if wave:
        await pipeline.knowledge.worker.run(lambda store: store.library.write(domain, documents))
    announce(Progress("read", state["position"], len(state["queue"])))
    return {
        "added": state["added"] + [file["source"] for file in wave if not file["known"]],
        "updated": state["updated"] + [file["source"] for file in wave if file["known"]],
        "keys": state["keys"] + [file["key"] for file in wave],
        "pages": state["pages"] + sum(map(len, documents)),
        "wave": [],
    }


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
