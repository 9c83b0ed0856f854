"""The contenders. Each module's `start(setup)` is a context that gives its `Ask`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

Ask = Callable[[str, str], Awaitable[str]]  # (thread, message) -> reply

FRAMEWORKS = {
    "cuegraph": "cuegraph",
    "langchain": "LangChain",
    "pydantic_ai": "Pydantic AI",
    "openai_agents": "OpenAI Agents",
}
SMALL, LARGE = 20, 200
_CAN_SEARCH = ("langchain", "pydantic_ai")


@dataclass(frozen=True)
class Contender:
    framework: str
    tools: int
    search: bool = False
    glued: bool = False

    @property
    def label(self) -> str:
        extras = ["tool search"] * self.search + ["hand-glued"] * self.glued
        return ", ".join([FRAMEWORKS[self.framework], *extras])

    @property
    def is_reference(self) -> bool:
        """Whether the targets are set against it: a peer as its docs advise for this catalog."""
        return self.framework != "cuegraph" and self == _advised(self.framework, self.tools)


@dataclass(frozen=True)
class Setup:
    contender: Contender
    url: str
    folder: Path
    stream: bool


def lineup() -> list[Contender]:
    peers = list(FRAMEWORKS)[1:]
    contenders = []
    for tools in (SMALL, LARGE):
        contenders += [Contender("cuegraph", tools), *(_advised(peer, tools) for peer in peers)]
        if tools == SMALL:
            contenders += [Contender(peer, tools, search=True) for peer in _CAN_SEARCH]
        contenders += [_advised(peer, tools, glued=True) for peer in peers]
    return contenders


def _advised(peer: str, tools: int, glued: bool = False) -> Contender:
    return Contender(peer, tools, search=tools == LARGE and peer in _CAN_SEARCH, glued=glued)
