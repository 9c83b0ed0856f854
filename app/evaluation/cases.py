"""Regression cases: what a user says, and what the assistant should do about it."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.preferences import checked_language, checked_locale, checked_timezone


class _Strict(BaseModel):
    # A misspelt key would otherwise make a case that cannot fail.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class ExpectedCall(_Strict):
    """A tool that must run. Without `arguments`, any will do."""

    tool: str
    arguments: dict[str, Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"tool": value} if isinstance(value, str) else value


class ExpectedQuestion(_Strict):
    """The tool that must ask. Without `field`, any of its questions will do."""

    tool: str
    field: str | None = None


class ExpectedTurn(_Strict):
    """A message, with what must come of it.

    `calls` lists every tool that runs in the turn. Left out, the runs are not checked. The reply
    must be an answer, unless it `asks`, `waits` for staff, `declines` or `cancels`.
    """

    message: str = Field(min_length=1)
    calls: tuple[ExpectedCall, ...] | None = None
    asks: ExpectedQuestion | None = None
    waits: bool = False
    declines: bool = False
    cancels: bool = False  # the user says no to a confirmation, or gives the request up
    contains: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _expects_something_possible(self) -> Self:
        endings = sum(map(bool, (self.asks, self.waits, self.declines, self.cancels)))
        if endings > 1:
            raise ValueError("asks, waits, declines and cancels cannot go with one another")
        if not (endings or self.contains or self._lists_runs()):
            raise ValueError(
                "it expects nothing: add calls, asks, waits, declines, cancels or contains"
            )
        return self

    def _lists_runs(self) -> bool:
        return self.calls is not None


# Choosing by the input's type keeps a misspelt key from being reported as "not a string".
_EarlierTurn = Annotated[
    Annotated[str, Tag("text")] | Annotated[ExpectedTurn, Tag("turn")],
    Discriminator(lambda value: "turn" if isinstance(value, dict | ExpectedTurn) else "text"),
]


class Case(ExpectedTurn):
    """A conversation: its last turn, after `earlier` ones. One that is just text is not judged.

    `writes` lists every write of the whole conversation. Left out, they are not checked.
    """

    id: str = ""  # by default, its messages
    group: str = ""
    user: str | None = None
    language: Annotated[str, AfterValidator(checked_language)] | None = None
    locale: Annotated[str, AfterValidator(checked_locale)] | None = None
    timezone: Annotated[str, AfterValidator(checked_timezone)] | None = None
    earlier: tuple[_EarlierTurn, ...] = ()
    writes: tuple[ExpectedCall, ...] | None = None

    @model_validator(mode="after")
    def _named_by_its_messages(self) -> Self:
        vars(self)["id"] = self.id or " / ".join(self.messages)  # the model is frozen
        return self

    def _lists_runs(self) -> bool:
        return self.calls is not None or self.writes is not None

    @property
    def messages(self) -> list[str]:
        return [it if isinstance(it, str) else it.message for it in (*self.earlier, self)]

    @property
    def preferences(self) -> dict[str, Any]:
        return self.model_dump(include={"language", "locale", "timezone"}, exclude_none=True)

    @property
    def needs_earlier_replies(self) -> bool:
        return self.writes is not None or not all(isinstance(it, str) for it in self.earlier)

    def to_yaml(self) -> str:
        """The case as an entry to add to a YAML file, in the order of the conversation."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        keys = ("id", "group", "user", *self.preferences, "earlier")
        first = {key: fields[key] for key in keys if key in fields}
        return yaml.safe_dump([first | fields], sort_keys=False, allow_unicode=True)


def load_cases(path: str | Path) -> list[Case]:
    """Read a YAML or JSON list of cases, or JSON Lines if the name ends in `.jsonl`."""
    path = Path(path)
    entries = _entries(path)
    if not isinstance(entries, list) or not entries:
        raise InvalidInputError(f"{path} must hold a list of one or more cases.")
    cases = [_case(entry, f"{path}, case {number}") for number, entry in enumerate(entries, 1)]
    name, count = Counter(case.id for case in cases).most_common(1)[0]
    if count > 1:
        raise InvalidInputError(f"{path} has {count} cases named {name!r}. Give each its own id.")
    return cases


def _entries(path: Path) -> Any:
    try:
        content = path.read_bytes()
        match path.suffix.lower():
            case ".jsonl":
                return _json_lines(content.decode(json.detect_encoding(content)), path)
            case ".json":
                return json.loads(content)
            case _:
                # Every scalar stays text: YAML would read the reply `no` as false and 010 as 8.
                return yaml.load(content, yaml.BaseLoader)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, yaml.YAMLError) as error:
        raise InvalidInputError(f"Cannot read {path}: {' '.join(str(error).split())}") from error


def _json_lines(text: str, path: Path) -> list[Any]:
    entries = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                entries.append(json.loads(line))
        except json.JSONDecodeError as error:
            raise InvalidInputError(f"{path}, line {number} is not JSON: {error.msg}.") from error
    return entries


def _case(entry: Any, where: str) -> Case:
    try:
        return Case.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ")
        raise InvalidInputError(f"{where}: {f'{key}: ' if key else ''}{reason}.") from error
