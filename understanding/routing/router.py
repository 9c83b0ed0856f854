"""Chooses the tools to offer, and asks the model in the way that its endpoint allows."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date

from langchain_core.messages import BaseMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec, ToolsUnsupportedError
from cuegraph.ai.connect import default_model
from cuegraph.ai.embeddings import Embeddings
from cuegraph.ai.local.embedder import LOCAL_EMBEDDINGS, local_embeddings
from cuegraph.runtime.bridge import in_thread
from cuegraph.understanding.routing.index import ToolIndex
from cuegraph.understanding.routing.native import request_natively
from cuegraph.understanding.routing.prompted import Hints, request_by_prompt
from cuegraph.understanding.routing.request import Request
from cuegraph.understanding.routing.shortlist import rank

WHOLE_CATALOG = 20
SHORTLIST = 12
SMALL_MODEL_SHORTLIST = 6
MOST_TOOLS = 128  # in one request to OpenAI


class Router:
    """Turns a message into calls to a catalog's tools. Making one does no work."""

    def __init__(self, specs: Sequence[ToolSpec], *, embeddings: Embeddings | None = None) -> None:
        self._specs = tuple(specs)
        self._index = ToolIndex(self._specs, embeddings)
        self._small_model_index = self._index if embeddings else None

    async def route(
        self,
        runner: PromptRunner,
        message: str,
        *,
        history: Sequence[BaseMessage] = (),
        among: Collection[str] | None = None,
        forced: bool = False,
        today: date,
    ) -> list[ToolCall]:
        """The calls that the message asks for, unchecked. An empty list declines it.

        `among` limits the tools on offer. `forced` says that these will run in any case.
        """
        allowed = self._allowed(among)
        if forced or not allowed:
            return await self.request(
                runner, self._at(allowed), message, history=history, forced=True, today=today
            )
        request = Request(message, history, today)
        if await runner.has_native_tools():
            specs = await self._for_a_capable_model(allowed, request)
            with suppress(ToolsUnsupportedError):
                return await request_natively(runner, specs, request)
        return await self._route_by_prompt(runner, allowed, request)

    async def shortlist(
        self,
        message: str,
        *,
        history: Sequence[BaseMessage] = (),
        among: Collection[str] | None = None,
        size: int = SHORTLIST,
    ) -> list[ToolSpec]:
        """The `size` likeliest tools, in the catalog's order, which keeps prompts alike."""
        allowed = self._allowed(among)
        if len(allowed) > size:
            allowed = sorted((await rank(self._index, allowed, message, history)).best(size))
        return self._at(allowed)

    async def request(
        self,
        runner: PromptRunner,
        specs: Sequence[ToolSpec],
        message: str,
        *,
        history: Sequence[BaseMessage] = (),
        instruction: str = "",
        forced: bool = False,
        today: date,
    ) -> list[ToolCall]:
        """Put just these `specs` and a message to the model, with an extra `instruction`."""
        if not specs:
            return []
        request = Request(message, history, today, forced, instruction)
        if await runner.has_native_tools():
            with suppress(ToolsUnsupportedError):
                return await request_natively(runner, specs, request)
        return await request_by_prompt(runner, specs, request, Hints())

    async def _for_a_capable_model(
        self, allowed: Sequence[int], request: Request
    ) -> list[ToolSpec]:
        if len(allowed) <= WHOLE_CATALOG:
            return self._at(allowed)
        ranking = await rank(self._index, allowed, request.message, request.history)
        # Words fail on a paraphrase or another language, which the model itself would understand.
        blind = self._index.embeddings is None and ranking.is_clueless()
        return self._at(sorted(ranking.best(MOST_TOOLS if blind else SHORTLIST)))

    async def _route_by_prompt(
        self, runner: PromptRunner, allowed: Sequence[int], request: Request
    ) -> list[ToolCall]:
        """A small model does the better, the fewer tools it sees."""
        if self._small_model_index is None:
            named = (runner.options.model or default_model()) == "local"
            embeddings = await in_thread(local_embeddings, may_download=named)
            self._small_model_index = ToolIndex(self._specs, embeddings)
        index = self._small_model_index
        ranking = await rank(index, allowed, request.message, request.history)
        # Scores mean something in themselves only on the scale that the thresholds were set on.
        known_scale = index.embeddings is not None and index.embeddings.id == LOCAL_EMBEDDINGS.id
        offered = ranking.nearest() if known_scale else ranking.best(SMALL_MODEL_SHORTLIST)
        measured = {self._specs[at].name: at for at in offered if known_scale}
        hints = Hints(
            {name: ranking.similarity(at) for name, at in measured.items()},
            {name: ranking.similarity_in_context(at) for name, at in measured.items()},
            [spec.name for spec in self._at(ranking.asked_for())],
        )
        return await request_by_prompt(runner, self._at(offered), request, hints)

    def _allowed(self, among: Collection[str] | None) -> Sequence[int]:
        if among is None:
            return range(len(self._specs))
        return [at for at, spec in enumerate(self._specs) if spec.name in among]

    def _at(self, positions: Sequence[int]) -> list[ToolSpec]:
        return [self._specs[at] for at in positions]
