"""Give a vector to each page that has none from the current model."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

from cuegraph.ai.embeddings import Embeddings
from cuegraph.knowledge import Page
from cuegraph.knowledge.search import check_dimensions
from cuegraph.knowledge.store import Store
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce, in_this_run
from cuegraph.state.ingestion import IngestionState, Progress

_PAGES_PER_WRITE = 32


async def embed(pipeline: Pipeline, state: IngestionState) -> dict[str, Any]:
    model, domain, system = pipeline.knowledge.embeddings, state["domain"], state["system"]
    if model is None or not state.get("embed", True):
        return {"embedded": 0}
    run = pipeline.knowledge.worker.run
    wanted = in_this_run(state, await run(lambda s: s.library.unembedded(domain, system, model.id)))
    done = 0
    async for wave in pipeline.waves(domain, wanted):
        for pages in batched(wave, _PAGES_PER_WRITE, strict=False):
            announce(Progress("embed", done, len(wanted)))
            await _embed_pages(pipeline, domain, model, pages)
            done += len(pages)
    if done:
        announce(Progress("embed", done, done))
    return {"embedded": done}


async def _embed_pages(
    pipeline: Pipeline, domain: str, model: Embeddings, pages: Sequence[Page]
) -> None:
    vectors = await model.embed([page.passage for page in pages])

    def write(store: Store) -> None:
        check_dimensions(model, store.index.dimensions(domain, model.id), vectors)
        store.library.write_vectors(domain, model.id, [page.id for page in pages], vectors)

    await pipeline.knowledge.worker.run(write)
