"""Settings: from arguments, then the environment, then `cuegraph.yaml`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from cuegraph.ai import LlmOptions
from cuegraph.knowledge import Neo4jSettings
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.runtime.limits import Limits

PREFIX = "CUEGRAPH_"
FILE = "cuegraph.yaml"


class Settings(BaseModel):
    """What can be set outside code. `CUEGRAPH_NAME` sets `name`, `CUEGRAPH_LIMITS_NAME` a limit."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    model: str | LlmOptions | None = None
    roles: dict[str, str | LlmOptions] = Field(default_factory=dict)
    embeddings: str | None = None
    data: Path | None = None
    database: SecretStr | None = None
    neo4j: Neo4jSettings | None = None
    domain: str | None = None
    system: str | None = None
    language: Literal["en", "hu", "zh"] = "en"
    locale: str | None = None
    instructions: str = ""
    answer_from_memory: bool = False
    templates: Path | None = None
    limits: Limits = Limits()

    @field_validator("data", "templates")
    @classmethod
    def _anchored(cls, path: Path | None) -> Path | None:
        """Folders open on first use, by when the working folder may have changed."""
        return path and path.expanduser().absolute()

    @field_validator("locale")
    @classmethod
    def _known_locale(cls, locale: str | None) -> str | None:
        if locale is None:
            return None
        from babel import Locale, UnknownLocaleError

        try:
            return str(Locale.parse(locale.replace("-", "_")))
        except UnknownLocaleError:
            raise ValueError(f"{locale!r} is no locale; write one like en_GB or hu_HU") from None

    @classmethod
    def load(cls, **arguments: Any) -> "Settings":
        """The settings in force. An argument that is None counts as not given."""
        path = Path(os.environ.get(f"{PREFIX}SETTINGS") or FILE)
        given = {name: value for name, value in arguments.items() if value is not None}
        if isinstance(limits := given.get("limits"), Limits):
            given["limits"] = limits.model_dump(exclude_unset=True)
        layers = {str(path): _from_file(path), "the environment": _from_environment(), "": given}
        merged: dict[str, Any] = {}
        for layer in layers.values():
            for name, value in layer.items():
                both = name == "limits" and isinstance(value, Mapping) and name in merged
                merged[name] = {**merged[name], **value} if both else value
        try:
            return cls.model_validate(merged)
        except ValidationError as error:
            detail = error.errors()[-1]
            name = ".".join(str(part) for part in detail["loc"] if str(part) != "LlmOptions")
            origin = [where for where, layer in layers.items() if detail["loc"][0] in layer][-1]
            reason = "there is no such setting" if "extra" in detail["type"] else detail["msg"]
            where = f" in {origin}" if origin else ""
            raise ConfigurationError(f"The setting {name!r}{where} is wrong: {reason}.") from None


def _from_environment() -> dict[str, Any]:
    def read(prefix: str, names: Any) -> dict[str, Any]:
        return {n: value for n in names if (value := os.environ.get(f"{prefix}{n.upper()}"))}

    found = read(PREFIX, Settings.model_fields.keys() - {"roles", "neo4j", "limits"})
    if limits := read(f"{PREFIX}LIMITS_", Limits.model_fields):
        found["limits"] = limits
    if neo4j := Neo4jSettings.from_environment():
        found["neo4j"] = neo4j
    return found


def _from_file(path: Path) -> dict[str, Any]:
    if path == Path(FILE) and not path.exists():
        return {}
    import yaml

    try:
        found = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise ConfigurationError(f"Cannot read the settings in {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:  # its own message quotes the line, which may hold a key
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "")
        where = f" at line {mark.line + 1}: {problem}" if mark else ": save it as UTF-8"
        raise ConfigurationError(f"{path} is not valid YAML{where}.") from None
    if not isinstance(found, dict):
        raise ConfigurationError(f"{path} must hold settings as `name: value` lines.")
    return {name: value for name, value in found.items() if value is not None}
