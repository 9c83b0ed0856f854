"""Settings: from arguments, then the environment, then `cuegraph.yaml`."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from cuegraph.ai import LlmOptions
from cuegraph.knowledge import Neo4jSettings
from cuegraph.runtime.errors import ConfigurationError
from cuegraph.runtime.limits import Limits
from cuegraph.state.preferences import checked_language, checked_locale, checked_timezone

FILE = Path("cuegraph.yaml")


# Made absolute at once: a folder opens on first use, when the working folder may have changed.
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    """What can be set outside code. `CUEGRAPH_NAME` sets `name`, `CUEGRAPH_LIMITS_NAME` a limit."""

    model_config = SettingsConfigDict(
        frozen=True,
        hide_input_in_errors=True,
        validate_default=False,
        env_prefix="CUEGRAPH_",
        env_ignore_empty=True,
        enable_decoding=False,  # a variable is plain text, never JSON
    )

    model: str | LlmOptions | None = None
    roles: dict[str, str | LlmOptions] = Field(default_factory=dict)
    embeddings: str | None = None
    data: Folder | None = None
    database: SecretStr | None = None
    neo4j: Neo4jSettings | None = None
    domain: str | None = None
    system: str | None = None
    language: Annotated[str, AfterValidator(checked_language)] = "en"
    locale: Annotated[str, AfterValidator(checked_locale)] | None = None
    timezone: Annotated[str, AfterValidator(checked_timezone)] | None = None
    instructions: str = ""
    answer_from_memory: bool = False
    templates: Folder | None = None
    retention_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    limits: Limits = Limits()

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return sources["init_settings"], _from_environment, _from_file

    @classmethod
    def load(cls, **arguments: Any) -> Self:
        """Returns the settings in force. An argument that is None counts as not given."""
        given = _without_none(arguments)
        if isinstance(limits := given.get("limits"), Limits):  # so that it merges limit by limit
            given["limits"] = limits.model_dump(exclude_unset=True)
        try:
            return cls(**given)
        except ValidationError as error:
            detail = error.errors()[-1]
        name = ".".join(str(part) for part in detail["loc"] if part != "LlmOptions")
        origin = "the environment" if detail["loc"][0] in _from_environment() else _file()
        where = "" if detail["loc"][0] in given else f" in {origin}"
        reason = "there is no such setting" if "extra" in detail["type"] else detail["msg"]
        reason = reason.removeprefix("Value error, ")
        raise ConfigurationError(f"The setting {name!r}{where} is wrong: {reason}.")


class _LimitVariables(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="CUEGRAPH_LIMITS_", env_ignore_empty=True)


def _from_environment() -> dict[str, Any]:
    groups = {
        "limits": EnvSettingsSource(_LimitVariables)() or None,
        "neo4j": Neo4jSettings.from_environment(),
        "roles": None,
    }
    return _without_none(EnvSettingsSource(Settings)() | groups)


def _file() -> Path:
    return Path(os.environ.get("CUEGRAPH_SETTINGS") or FILE)


def _from_file() -> dict[str, Any]:
    """The library's own YAML source skips a missing file in silence, and cannot read UTF-16."""
    if (path := _file()) == FILE and not path.exists():
        return {}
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
    return _without_none(found)


def _without_none(values: dict[Any, Any]) -> dict[str, Any]:
    return {str(name): value for name, value in values.items() if value is not None}
