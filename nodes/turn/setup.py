"""What every turn of one assistant shares."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from langgraph.store.memory import InMemoryStore

from cuegraph.ai import Ai
from cuegraph.knowledge import Knowledge
from cuegraph.runtime.limits import Limits
from cuegraph.state.writes import WriteLog
from cuegraph.tools.registry import Registry
from cuegraph.understanding.phrases import Phrases
from cuegraph.understanding.shortlist import Shortlist


@dataclass(frozen=True, kw_only=True, repr=False)
class Setup:
    registry: Registry
    shortlist: Shortlist
    ai: Ai
    knowledge: Knowledge
    domains: tuple[str, ...]  # whose documents it answers from
    services: Any
    access: Callable[..., Any] | None  # gives a user's `where`, from `ctx`
    limits: Limits
    language: str
    locale: str | None
    timezone: str | None
    phrases: Phrases  # in `language`, with the host's replacements
    instructions: str
    answer_from_memory: bool
    write_log: Callable[[str], WriteLog] | None  # a host's thread's, in `data` or `database`
    aclose: Callable[[], Awaitable[None]]
    memory_store: InMemoryStore = field(default_factory=InMemoryStore)

    def phrases_in(self, language: str) -> Phrases:
        return self.phrases if language == self.language else Phrases.of(language)
