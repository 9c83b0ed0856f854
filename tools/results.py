"""What a tool can return, raise, or split itself into."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from enum import Enum
from typing import Any, Literal, Self, get_args

from pydantic_core import to_json

from cuegraph.runtime.errors import ConfigurationError, CuegraphError
from cuegraph.runtime.text import well_formed
from cuegraph.state.questions import Option
from cuegraph.state.sources import Source
from cuegraph.state.work import Mode
from cuegraph.tools.markers import Choices
from cuegraph.tools.serialization import as_json

Sources = Iterable[Source | str]
Data = Mapping[str, Any] | None


class ToolError(CuegraphError):
    """Raise it in a tool to tell the model and the user why it failed, with no effect.

    Other errors' text stays in the log.
    """


@dataclass(frozen=True)
class Result:
    """A tool's value, and how it is to reach the user. Make one with a class method.

    Each takes `sources`, for `Reply.sources`, and `data`, a JSON dict for `Reply.data`.
    """

    mode: Mode | Literal["ask"]
    value: Any = None
    sources: tuple[Source, ...] = ()
    data: Data = None
    field: str | None = None
    options: tuple[Option, ...] | None = None

    def __post_init__(self) -> None:
        if self.mode not in (*get_args(Mode), "ask"):
            raise ConfigurationError(
                "Make a Result with one of its methods, such as Result.answer(text)."
            )

    @classmethod
    def context(cls, value: Any, *, sources: Sources = (), data: Data = None) -> Self:
        """Material for the final answer, trimmed by relevance if the prompt would overflow."""
        return cls("context", value, _as_sources(sources), data)

    @classmethod
    def guaranteed(cls, value: Any, *, sources: Sources = (), data: Data = None) -> Self:
        """Material that the model sees whole. If it cannot fit, the turn fails."""
        return cls("guaranteed", value, _as_sources(sources), data)

    @classmethod
    def answer(cls, text: str, *, sources: Sources = (), data: Data = None) -> Self:
        """Text that reaches the user verbatim, with no model call."""
        return cls("answer", str(text), _as_sources(sources), data)

    @classmethod
    def answered(cls, *, sources: Sources = (), data: Data = None) -> Self:
        """The tool has streamed its own answer with `ctx.emit`."""
        return cls("answered", None, _as_sources(sources), data)

    @classmethod
    def handover(cls, summary: str, *, data: Data = None) -> Self:
        """Give the thread to a person. `summary` is for them; the user does not see it."""
        return cls("handover", str(summary), data=data)

    @classmethod
    def ask(
        cls, field: str, text: str, options: Choices | None = None, *, data: Data = None
    ) -> Self:
        """Ask the user for one of this tool's fields, then run the tool again from its start."""
        offered = None if options is None else as_options(options)
        return cls("ask", well_formed(text), data=data, field=field, options=offered)


@dataclass(frozen=True)
class Subtask:
    """A part of a task. With `tools`, just those run; with `arguments` too, no model is called."""

    prompt: str
    tools: Sequence[Callable[..., Any] | str] | None = None
    arguments: Mapping[str, Any] | None = None
    conditional: bool = False


@dataclass(frozen=True)
class SubtaskOutcome:
    """How a subtask ended. `empty` found nothing; `skipped` was decided or answered against."""

    prompt: str
    status: Literal["ok", "empty", "skipped", "failed"]
    results: list[Any]
    reason: str | None = None


def as_options(choices: Choices) -> tuple[Option, ...]:
    """Each with a label of its own: two patients of one name are told apart by their values."""
    if isinstance(choices, Mapping):
        given = [Option(well_formed(str(label)), value) for label, value in choices.items()]
    else:
        given = [_as_option(choice) for choice in choices]
    values = {(option.label, to_json(as_json(option.value))): option.value for option in given}
    uses = Counter(label.casefold() for label, _ in values)
    return tuple(
        Option(label if uses[label.casefold()] == 1 else f"{label} ({value})", as_json(value))
        for (label, _), value in values.items()
    )


def _as_option(choice: Any) -> Option:
    if isinstance(choice, Option):
        return choice
    return Option(well_formed(label_of(choice)), choice)


def label_of(value: Any) -> str:
    """A value as people write it, and as they will type it back."""
    if isinstance(value, Enum):
        is_text = isinstance(value.value, str)
        return value.value if is_text else value.name.lower().replace("_", " ")
    if isinstance(value, time | datetime) and not (value.second or value.microsecond):
        return value.isoformat(timespec="minutes").replace("T", " ")
    return str(value)


def _as_sources(sources: Sources) -> tuple[Source, ...]:
    listed = [sources] if isinstance(sources, str) else sources
    return tuple(map(_as_source, listed))


def _as_source(given: Source | str) -> Source:
    if isinstance(given, str):
        return Source(given)
    return given if isinstance(given, Source) else Source(given.source, given.page)  # as a `Hit`
