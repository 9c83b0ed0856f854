"""Run each hook on the documents that it has not seen."""

import logging
from typing import Any

from cuegraph.knowledge import Batch, Hook
from cuegraph.knowledge.store import Store
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce
from cuegraph.runtime.bridge import invoke
from cuegraph.state.ingestion import IngestionState, Progress

_DOCUMENTS_PER_BATCH = 20_000

_log = logging.getLogger("cuegraph.ingestion")


async def post_process(pipeline: Pipeline, state: IngestionState) -> dict[str, Any]:
    ran, failed = [], list(state["failed"])
    for hook in pipeline.hooks(state):
        unseen = await _unseen(pipeline, state, hook)
        for start in range(0, len(unseen), _DOCUMENTS_PER_BATCH):
            announce(Progress("post_process", start, len(unseen)))
            if fault := await _run(pipeline, state, hook, unseen[start:][:_DOCUMENTS_PER_BATCH]):
                failed.append((f"hook {hook.name}", fault))
                break
        else:
            if unseen:
                announce(Progress("post_process", len(unseen), len(unseen)))
                ran.append(hook.name)
    return {"hooks": ran, "failed": failed}


async def _unseen(pipeline: Pipeline, state: IngestionState, hook: Hook) -> list[str]:
    domain, system = state["domain"], state["system"]

    def find(store: Store) -> list[str]:
        seen = store.graph.versions(domain, system, hook.producer)
        return [
            entry.key
            for entry in store.library.entries(domain)
            if entry.system == system and seen.get(entry.key) != hook.stamp(entry)
        ]

    return await pipeline.knowledge.worker.run(find)


async def _run(
    pipeline: Pipeline, state: IngestionState, hook: Hook, documents: list[str]
) -> str | None:
    """Store the hook's facts with its success marker, or else nothing, and say why."""
    domain = state["domain"]
    pages = await pipeline.pages(domain, documents)
    batch = Batch(hook, pipeline.knowledge, domain, state["system"], pages)
    try:
        await invoke(hook.function, batch)
    except Exception as error:
        _log.info("The hook %s failed.", hook.name, exc_info=True)
        return f"{type(error).__name__}: {error}"
    await pipeline.knowledge.worker.run(lambda store: store.graph.write(domain, batch.facts))
    return None
