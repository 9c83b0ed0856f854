"""What every turn of one assistant shares."""

from dataclasses import dataclass
from typing import Any

from cuegraph.ai import Ai
from cuegraph.knowledge import Knowledge
from cuegraph.runtime.limits import Limits
from cuegraph.state.phrases import Phrases
from cuegraph.tools.registry import Registry
from cuegraph.understanding.routing import Router


@dataclass(frozen=True, kw_only=True, repr=False)
class Setup:
    registry: Registry
    router: Router
    ai: Ai
    knowledge: Knowledge
    domains: tuple[str, ...]  # whose documents it answers from
    services: Any
    limits: Limits
    phrases: Phrases
    locale: str | None
    instructions: str
    answer_from_memory: bool
