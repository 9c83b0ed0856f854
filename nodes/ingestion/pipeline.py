"""What the ingestion nodes share."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import batched
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING

from langgraph.config import get_stream_writer

from cuegraph.knowledge import Hook, Knowledge, Page, Vocabulary
from cuegraph.knowledge.metadata import Metadata
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.state.ingestion import IngestionState, Progress

if TYPE_CHECKING:
    from cuegraph.ai import Ai, PromptRunner
    from cuegraph.tools import Plugin

_DOCUMENTS_PER_LOAD = 64


@dataclass(frozen=True)
class Pipeline:
    plugins: Sequence[Plugin]
    knowledge: Knowledge
    ai: Ai | None
    metadata: Metadata | Callable[[Path], Metadata] | None = None

    def vocabulary(self, state: IngestionState) -> Vocabulary | None:
        declared = [plugin.vocabulary for plugin in self._of(state) if plugin.vocabulary]
        return reduce(or_, declared) if declared else None

    def runner(self) -> PromptRunner:
        """The model of the role `extraction` if the host has one, or else the default model."""
        if self.ai is None:
            raise ConfigurationError("Extraction needs a model. Give one, or pass extract=False.")
        own = "extraction" in self.ai.roles
        return self.ai.with_role("extraction") if own else self.ai.with_default_llm()

    def hooks(self, state: IngestionState) -> list[Hook]:
        return [hook for plugin in self._of(state) for hook in plugin.hooks]

    async def pages(self, domain: str, documents: Sequence[str]) -> list[Page]:
        return await self.knowledge.worker.run(lambda s: s.library.pages(domain, documents))

    async def waves(self, domain: str, wanted: Mapping[str, str]) -> AsyncIterator[list[Page]]:
        """Loads pages, a few documents at a time. `wanted` maps their ids to document keys."""
        for documents in batched(dict.fromkeys(wanted.values()), _DOCUMENTS_PER_LOAD, strict=False):
            yield [page for page in await self.pages(domain, documents) if page.id in wanted]

    def _of(self, state: IngestionState) -> list[Plugin]:
        scope = (state["domain"], state["system"])
        return [plugin for plugin in self.plugins if (plugin.domain, plugin.system) == scope]


def in_this_run(state: IngestionState, pages: Mapping[str, str]) -> dict[str, str]:
    """Keeps only the pages of this run's documents, so that no model call goes to others."""
    documents = set(state["keys"])
    return {page: document for page, document in pages.items() if document in documents}


def announce(progress: Progress) -> None:
    get_stream_writer()(progress)
