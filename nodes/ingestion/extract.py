"""Have the model read each page, several at once, and write each one's mentions as it finishes."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cuegraph.ai.errors import (
    ContextOverflowError,
    IncompleteReplyError,
    InvalidLlmReturnTypeError,
    ModelTimeoutError,
    RefusalError,
)
from cuegraph.knowledge import Page
from cuegraph.knowledge.extraction import Extractor
from cuegraph.nodes.ingestion.pipeline import Pipeline, announce, in_this_run
from cuegraph.state.ingestion import IngestionState, Progress
from cuegraph.state.sources import Source

if TYPE_CHECKING:
    from cuegraph.ai import PromptRunner

_PARALLEL_PAGES = 4
# Any other fault, such as a wrong key, would meet every page, so it ends the run.
_FAULTS_OF_A_PAGE = (
    InvalidLlmReturnTypeError,
    IncompleteReplyError,
    RefusalError,
    ContextOverflowError,
    ModelTimeoutError,
)


async def extract(pipeline: Pipeline, state: IngestionState) -> dict[str, Any]:
    vocabulary, domain, system = pipeline.vocabulary(state), state["domain"], state["system"]
    wanted: dict[str, str] = {}
    if vocabulary and state.get("extract", True):
        run, version = pipeline.knowledge.worker.run, vocabulary.version
        wanted = in_this_run(
            state, await run(lambda s: s.library.unextracted(domain, system, version))
        )
    if not vocabulary or not wanted:
        return {"extracted": 0, "discarded": []}

    reading = _Reading(pipeline, domain, Extractor(vocabulary), len(wanted))
    announce(Progress("extract", 0, len(wanted)))
    async for wave in pipeline.waves(domain, wanted):
        await reading.read_all(pipeline.runner(), iter(wave))
    return {
        "extracted": reading.finished,
        "failed": [*state["failed"], *sorted(reading.failed)],
        "discarded": sorted(reading.discarded),
    }


class _Reading:
    """Reads pages with a pool of tasks. A graph fan-out would wait for each step's slowest page."""

    def __init__(self, pipeline: Pipeline, domain: str, extractor: Extractor, total: int) -> None:
        self._worker = pipeline.knowledge.worker
        self._domain = domain
        self._extractor = extractor
        self._total = total
        self._timeouts = 0  # in a row: one may be a hard page, but several are a hung server
        self.finished = 0
        self.failed: list[tuple[str, str]] = []
        self.discarded: list[tuple[str, str]] = []

    async def read_all(self, runner: PromptRunner, pages: Iterator[Page]) -> None:
        async def reader() -> None:
            for page in pages:
                await self._read(runner, page)
                announce(Progress("extract", self.finished + len(self.failed), self._total))

        try:
            async with asyncio.TaskGroup() as readers:
                for _ in range(_PARALLEL_PAGES):
                    readers.create_task(reader())
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    async def _read(self, runner: PromptRunner, page: Page) -> None:
        extractor, where = self._extractor, str(Source(page.document.source, page.number))
        try:
            reply = await runner.create_object(extractor.prompt(page), extractor.reply_type)
        except _FAULTS_OF_A_PAGE as error:
            self._timeouts += isinstance(error, ModelTimeoutError)
            if self._timeouts >= _PARALLEL_PAGES:
                raise
            self.failed.append((where, f"Extraction failed under {page.heading!r}: {error}"))
            return
        self._timeouts = 0
        facts, discarded = extractor.check(page, reply)
        # The page is paid for, so it is saved even if the ingestion is cancelled just now.
        await asyncio.shield(self._worker.run(lambda s: s.graph.write(self._domain, [facts])))
        self.finished += 1
        self.discarded += [(where, reason) for reason in discarded]
