"""A tool as its author declares it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypedDict

from cuegraph.ai.calls import JsonSchema


class ToolOptions(TypedDict, total=False):
    """What `plugin.tool` and `plugin.add` take. `Tool` says what each one means."""

    name: str
    title: str
    description: str
    instruction: str
    examples: Sequence[str]
    priority: int
    key: str
    writes: bool
    confirm: bool | Callable[..., Any]
    approver: str | Callable[..., Any]
    visible: Callable[..., Any]
    remember: bool
    idempotent: bool
    always: bool
    fallback: bool
    exclude: bool
    timeout: float
    roles: Sequence[str]
    tool_groups: Sequence[str]


@dataclass(eq=False, kw_only=True, repr=False)
class Tool[**P, R]:
    """A registered function. It can still be called directly, as in a unit test."""

    function: Callable[P, R]
    plugin: str
    domain: str
    system: str
    name: str
    title: str  # its name for users
    description: str  # when to run it
    key: str  # its results' name in `ctx.prior`
    instruction: str = ""  # how to fill in its fields
    examples: Sequence[str] = ()  # messages that should run it
    priority: int | None = None
    writes: bool = False
    confirm: bool | Callable[..., Any] = True  # a function words the confirmation
    approver: str | Callable[..., Any] | None = None  # the role that must approve it, if any
    visible: Callable[..., Any] | None = None  # takes `ctx`; a hidden tool is not offered or run
    remember: bool = False  # it runs once in a thread
    idempotent: bool = False
    always: bool = False
    fallback: bool = False
    exclude: bool = False  # only `Needs` and subtasks reach it
    timeout: float | None = None
    roles: Sequence[str] = ()  # the model roles and tool groups it uses, checked at start-up
    tool_groups: Sequence[str] = ()
    schema: JsonSchema | None = None  # when set, the function takes one dict
    namespace: Mapping[str, Any] = field(default_factory=dict)  # for annotations given as text
    field_details: Callable[..., Any] | None = None  # takes `ctx`; adds to its fields' schemas
    decomposer: Callable[..., Any] | None = None
    decider: Callable[..., Any] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Tool {self.plugin}.{self.name}>"

    def decompose[F: Callable[..., Any]](self, function: F) -> F:
        """Register a function that takes any of this tool's parameters and returns `Subtask`s."""
        self.decomposer = function
        return function

    def decide[F: Callable[..., Any]](self, function: F) -> F:
        """Register `(subtask, ctx) -> bool`, which says whether a conditional subtask runs."""
        self.decider = function
        return function


@dataclass(frozen=True)
class GuardedCall:
    """What a guard judges. `arguments` are JSON, and lack the fields still to be asked for."""

    tool: str
    arguments: Mapping[str, Any]
    writes: bool

    @property
    def name(self) -> str:
        return self.tool


def name_of(tool: Callable[..., Any] | str) -> str:
    """The name of a tool that is given as itself, as its function, or by name."""
    if isinstance(tool, str):
        return tool
    tool = underlying(tool)
    return str(getattr(tool, "name", None) or getattr(tool, "__name__", repr(tool)))


def underlying(function: Callable[..., Any]) -> Callable[..., Any]:
    return function.func if isinstance(function, partial) else function
