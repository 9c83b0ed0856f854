"""A node's view of its turn, and the share of the reply that the node adds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from functools import cached_property
from typing import Any

from langgraph.config import get_config

from cuegraph.ai import ModelError, ModelTimeoutError, RateLimitError
from cuegraph.nodes.turn.setup import Setup
from cuegraph.nodes.wording.notices import write_notice
from cuegraph.runtime.budget import Budget
from cuegraph.runtime.errors import CuegraphError, LimitExceededError
from cuegraph.state.chat import TurnFacts
from cuegraph.state.context import RunContext
from cuegraph.state.draft import Draft, Part, add_to_draft
from cuegraph.state.events import ToolFinished
from cuegraph.state.reply import Cause
from cuegraph.state.steps import Step
from cuegraph.state.stream import Speaker
from cuegraph.state.work import Remembered
from cuegraph.state.writes import Write
from cuegraph.understanding.evidence import Conventions
from cuegraph.understanding.phrases import Phrases

_CAUSES: dict[type, Cause] = {
    LimitExceededError: "limit",
    ModelTimeoutError: "model_timeout",
    RateLimitError: "model_busy",
    ModelError: "model_error",
}


class ActiveTurn:
    """Made anew for each visit to a node. `state` is the graph's state, or the node's job."""

    def __init__(self, setup: Setup, context: RunContext, state: Any) -> None:
        self.setup = setup
        self.context = context
        self.state = state
        self.budget = Budget(setup.limits)  # counts this node's model calls
        self._share = Draft()

    @property
    def facts(self) -> TurnFacts:
        facts: TurnFacts = self.state["turn"]
        return facts

    @cached_property
    def phrases(self) -> Phrases:
        return self.setup.phrases_in(self.facts["language"])

    @property
    def conventions(self) -> Conventions:
        """English is only the default, so a locale of another language says more."""
        language, locale = self.facts["language"], self.facts["locale"]
        language = locale if locale and language == "en" else language
        return Conventions(language, locale, datetime.fromisoformat(self.facts["now"]))

    @property
    def remembered(self) -> dict[str, Remembered]:
        return dict(self.state["remembered"])

    @property
    def untold(self) -> dict[str, Write]:
        """The writes, of this turn or of a crashed one, that the user has yet to hear of."""
        told = self.draft.get("told", ())
        return {key: write for key, write in self.state["writes"].items() if key not in told}

    @property
    def step_number(self) -> int:
        """Nodes that run in parallel have the same."""
        return int(get_config()["metadata"]["langgraph_step"])

    @property
    def share(self) -> Draft:
        """What this node has added to the reply."""
        return self._share | {"turn": self.facts["id"], "usage": asdict(self.budget.usage)}

    @property
    def draft(self) -> Draft:
        """The reply so far."""
        return add_to_draft(self.state.get("reply", {}), self.share)

    def add(self, share: Draft) -> None:
        self._share = add_to_draft(self._share, share)

    @contextmanager
    def speaking(self) -> Iterator[Speaker]:
        """Streams a part of the reply."""
        speaker = Speaker(self.context.stream)
        try:
            yield speaker
        finally:
            speaker.close()
            if speaker.pieces:
                part = Part(order=[self.step_number, speaker.place], text=speaker.text)
                self.add({"parts": [part]})

    def say(self, paragraph: str) -> None:
        with self.speaking() as speaker:
            speaker.say(paragraph)

    def record(self, step: Step) -> None:
        self.add({"steps": [asdict(step)]})
        self.context.listener(ToolFinished(step))

    def fail(self, error: CuegraphError) -> str:
        """Fails the turn, and returns what the user may know of why."""
        self.add({"error": str(error)})
        if causes := [cause for kind, cause in _CAUSES.items() if isinstance(error, kind)]:
            self.add({"cause": causes[0]})
        return str(error) if isinstance(error, LimitExceededError) else self.phrases.broke_off

    def tell_of_writes(self) -> None:
        """However a turn ends, the user hears of every write that the reply has not covered."""
        for key, write in self.untold.items():
            self.add({"told": [key]})
            self.say(write_notice(write, self.setup.registry, self.phrases))
