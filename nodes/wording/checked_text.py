"""The model's text on its way to the user: a sentence at a time, once its figures are checked."""

import asyncio
import re
from collections.abc import Callable

from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.text import well_formed
from cuegraph.understanding.citations import Citations
from cuegraph.understanding.figures import Figures, may_hold_figures

_SENTENCE_END = re.compile(r"(?<!^\d)(?<!^\d\d)[.!?]\s|[。！？\n]")  # but no list number


class CheckedText:
    """From the first sentence that fails, nothing more is said. `unsupported` then names why."""

    def __init__(self, say: Callable[[str], None], figures: Figures, citations: Citations) -> None:
        self.unsupported: list[str] = []
        self._say, self._figures, self._citations = say, figures, citations
        self._pieces: asyncio.Queue[str | bool] = asyncio.Queue()

    def add(self, piece: str) -> None:
        self._pieces.put_nowait(piece)

    def end(self, *, is_whole: bool) -> None:
        """Half a sentence of a text that broke off is not said."""
        self._pieces.put_nowait(is_whole)

    async def pass_on(self) -> None:
        held = ""
        while isinstance(piece := await self._pieces.get(), str):
            held, start = held + piece, 0
            for end in _SENTENCE_END.finditer(held, max(len(held) - len(piece) - 4, 0)):
                await self._check(held[start : end.end()])
                start = end.end()
            held = held[start:]
        if piece:
            await self._check(held)

    async def _check(self, sentence: str) -> None:
        failures = self._citations.unknown_in(sentence)
        if may_hold_figures(bare := self._citations.removed_from(sentence)):
            failures += await in_thread(self._unsupported, bare, sentence)
        self.unsupported += failures
        if not self.unsupported:
            self._say(well_formed(self._citations.renumbered(sentence)))

    def _unsupported(self, bare: str, sentence: str) -> list[str]:
        """A reader checks a figure in the passage that is cited for it."""
        failures = self._figures.unsupported(bare)
        if failures or not (others := self._citations.passed_over_by(sentence)):
            return failures
        return [f"{it} in the cited passage" for it in self._figures.missing_without(others, bare)]
