"""Chooses the tools to offer, and asks the model in the way that its endpoint allows."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date

from langchain_core.messages import BaseMessage

from cuegraph.ai import PromptRunner, ToolCall, ToolSpec, ToolsUnsupportedError
from cuegraph.ai.embeddings import Embeddings
from cuegraph.nodes.understanding.routing.native import request_natively
from cuegraph.nodes.understanding.routing.prompted import request_by_prompt
from cuegraph.nodes.understanding.routing.shortlist import ToolIndex

WHOLE_CATALOG = 20
SHORTLIST = 12


class Router:
    """Turns a message into calls to a catalog's tools. Making one does no work."""

    def __init__(self, specs: Sequence[ToolSpec], *, embeddings: Embeddings | None = None) -> None:
        self._specs = tuple(specs)
        self._index = ToolIndex(self._specs, embeddings)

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
        specs = [spec for spec in self._specs if among is None or spec.name in among]
        if len(specs) > WHOLE_CATALOG and not forced:
            specs = await self.shortlist(message, history=history, among=among)
        return await self.request(
            runner, specs, message, history=history, forced=forced, today=today
        )

    async def shortlist(
        self,
        message: str,
        *,
        history: Sequence[BaseMessage] = (),
        among: Collection[str] | None = None,
        size: int = SHORTLIST,
    ) -> list[ToolSpec]:
        """The `size` likeliest tools, in the catalog's order."""
        allowed = [at for at, s in enumerate(self._specs) if among is None or s.name in among]
        if len(allowed) > size:
            [scores] = await self._index.scores([message])
            allowed = sorted(sorted(allowed, key=lambda at: -scores.get(at, 0))[:size])
        return [self._specs[at] for at in allowed]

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
        """Put any `specs` and a message to the model, with an extra `instruction`."""
        if not specs:
            return []
        k = dict(history=history, instruction=instruction, forced=forced, today=today)
        calls = None
        if await runner.has_native_tools():
            with suppress(ToolsUnsupportedError):
                calls = await request_natively(runner, specs, message, **k)
        if calls is None:
            calls = await request_by_prompt(runner, specs, message, **k)
        offered = {spec.name for spec in specs}
        return [call for call in calls if call.name in offered]
