"""Which model to call, where, and with what hyperparameters."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Concatenate,
    Literal,
    Self,
)
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from cuegraph.ai.names import split_name
from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

type ModelLike = str | LlmOptions | BaseChatModel
type OutputMode = Literal["json_schema", "tool", "prompt"]
type _Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

# These describe one model on one server, so they do not carry over to another.
_MODEL_TRAITS = ("context_window", "structured_output", "native_tools", "extra_body")


class _Starter[**P]:
    """A method that also works on the class, so a chain can start with `LlmOptions.with_...`."""

    def __init__(self, method: Callable[Concatenate[LlmOptions, P], LlmOptions]) -> None:
        self._method = method

    def __get__(
        self, options: LlmOptions | None, owner: type[LlmOptions]
    ) -> Callable[P, LlmOptions]:
        return partial(self._method, options or owner())


class LlmOptions(BaseModel):
    """Immutable settings for model calls. What is left unset comes from the role or the default."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, ignored_types=(_Starter,)
    )

    model: _Name | None = None
    role: _Name | None = None
    base_url: _Name | None = None
    api_key: SecretStr | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    top_k: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    persona: str | None = None
    timeout: PositiveFloat | None = None
    max_retries: NonNegativeInt | None = None
    max_tool_rounds: PositiveInt | None = None
    context_window: PositiveInt | None = None
    structured_output: OutputMode | None = None
    native_tools: bool | None = None
    extra_body: dict[str, Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("must be a URL such as http://localhost:8080/v1")
            if parts.password:
                raise ValueError("must not hold a password: use api_key")
        return url

    @classmethod
    def from_yaml(cls, path: str | os.PathLike[str]) -> Self:
        """Read the options from a YAML file whose keys are the field names."""
        import yaml

        try:
            values = yaml.safe_load(Path(path).read_bytes())
        except OSError as error:
            raise ConfigurationError(f"Cannot read {path}: {error.strerror}.") from None
        except yaml.YAMLError as error:
            # The parser's own message quotes the line, which may hold a key.
            mark = getattr(error, "problem_mark", None)
            place = f" (line {mark.line + 1})" if mark else ""
            raise ConfigurationError(f"{path} is not valid YAML{place}.") from None
        return cls._checked({} if values is None else values, str(path))

    @classmethod
    def _checked(cls, values: Any, origin: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = (": ".join([*map(str, e["loc"]), e["msg"]]) for e in error.errors())
            raise ConfigurationError(f"{origin}: {'; '.join(problems)}.") from None

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self._checked(self._given() | changes, "LlmOptions")

    def over(self, base: LlmOptions) -> LlmOptions:
        """These options, completed from `base`. A key never follows to another endpoint."""
        inherited = base._given()
        provider, base_provider = (split_name(it.model)[0] or "openai" for it in (self, base))
        if self.model and provider != base_provider:
            inherited.pop("base_url", None)
            inherited.pop("api_key", None)
        moved = self.base_url not in (None, inherited.get("base_url"))
        if moved:
            inherited["api_key"] = SecretStr("")
        if moved or self.model not in (None, base.model):
            for trait in _MODEL_TRAITS:
                inherited.pop(trait, None)
        return LlmOptions(**inherited | self._given())

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @_Starter
    def with_model(self, model: str) -> LlmOptions:
        return self.replace(model=model)

    @_Starter
    def with_role(self, role: str) -> LlmOptions:
        return self.replace(role=role)

    @_Starter
    def with_temperature(self, temperature: float) -> LlmOptions:
        return self.replace(temperature=temperature)

    @_Starter
    def with_top_p(self, top_p: float) -> LlmOptions:
        return self.replace(top_p=top_p)

    @_Starter
    def with_top_k(self, top_k: int) -> LlmOptions:
        return self.replace(top_k=top_k)

    @_Starter
    def with_persona(self, persona: str) -> LlmOptions:
        return self.replace(persona=persona)

    @_Starter
    def with_max_tokens(self, max_tokens: int) -> LlmOptions:
        return self.replace(max_tokens=max_tokens)

    @_Starter
    def with_timeout(self, seconds: float) -> LlmOptions:
        return self.replace(timeout=seconds)
