"""Split the wave's documents into pages, and store them for search."""

from typing import Any

from cuegraph.knowledge.documents import Document, Page, document_id
from cuegraph.knowledge.splitting import into_pages
from cuegraph.knowledge.store import Store
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce
from cuegraph.state.ingestion import FileText, IngestionState, Progress


async def split(pipeline: Pipeline, state: IngestionState) -> dict[str, Any]:
    domain, system, wave = state["domain"], state["system"], state["wave"]

    def write(store: Store) -> int:
        documents = [_pages(domain, system, file) for file in wave]
        store.library.write(domain, documents)
        return sum(map(len, documents))

    pages = await pipeline.knowledge.worker.run(write) if wave else 0
    announce(Progress("read", state["position"], len(state["queue"])))
    return {
        "added": state["added"] + [file["source"] for file in wave if not file["known"]],
        "updated": state["updated"] + [file["source"] for file in wave if file["known"]],
        "pages": state["pages"] + pages,
        "wave": [],
    }


def _pages(domain: str, system: str, file: FileText) -> list[Page]:
    source, text = file["source"], "\n\n".join(text for _, text in file["parts"])
    document = Document(
        document_id(domain, system, source), system, source, file["fingerprint"], text
    )
    return into_pages(document, file["parts"])
