"""Regression cases: what a user says, and what the assistant should do about it."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from cuegraph.runtime.errors import InvalidInputError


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


class Case(_Strict):
    """One message, after `earlier` ones on the same thread, with what must come of it.

    `calls` lists every tool that runs in that last turn. Left out, the runs are not checked.
    """

    id: str
    message: str = Field(min_length=1)
    earlier: tuple[str, ...] = ()
    group: str = ""
    calls: tuple[ExpectedCall, ...] | None = None
    asks: ExpectedQuestion | None = None
    declines: bool = False
    contains: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _named_by_its_messages(cls, value: Any) -> Any:
        if isinstance(value, dict) and "id" not in value:
            earlier = value.get("earlier")
            said = [*(earlier if isinstance(earlier, list | tuple) else ()), value.get("message")]
            return {**value, "id": " / ".join(map(str, said))}
        return value

    @model_validator(mode="after")
    def _expects_something_possible(self) -> Self:
        if self.calls is None and not (self.asks or self.declines or self.contains):
            raise ValueError("it expects nothing: add calls, asks, declines or contains")
        if self.declines and (self.calls or self.asks):
            raise ValueError("declines cannot go with calls or asks")
        return self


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
