"""`Ai`: the models, roles, tool groups and services that a host offers."""

import os
from collections.abc import Awaitable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cuegraph.ai.connections import Connections
from cuegraph.ai.names import default_model, is_local, split_name
from cuegraph.ai.options import LlmOptions, ModelLike
from cuegraph.ai.runner import PromptRunner
from cuegraph.ai.templates import Templates
from cuegraph.ai.toolbox import ToolLike
from cuegraph.runtime import bridge
from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

type _Choice = tuple[BaseChatModel | None, LlmOptions]


class Ai:
    """Typed access to models. Making one does no I/O, and it works on any event loop.

    `templates` is a folder of Jinja templates, or a mapping from name to source.
    """

    def __init__(
        self,
        model: ModelLike | None = None,
        *,
        roles: Mapping[str, ModelLike | Mapping[str, Any]] | None = None,
        tool_groups: Mapping[str, Iterable[ToolLike]] | None = None,
        services: Any = None,
        templates: str | os.PathLike[str] | Mapping[str, str] | None = None,
    ) -> None:
        self.services = {} if services is None else services
        self._roles = {name: _split(role, f"Role '{name}'") for name, role in (roles or {}).items()}
        self._tool_groups = {name: tuple(tools) for name, tools in (tool_groups or {}).items()}
        self._templates = Templates(templates)
        self._connections = Connections()
        self._default: _Choice = (None, LlmOptions()) if model is None else _split(model, "model")
        if (role := self._default[1].role) is not None:
            chat, options = self._role(role)
            self._default = (chat, self._default[1].over(options).replace(role=None))

    @property
    def roles(self) -> frozenset[str]:
        return frozenset(self._roles)

    @property
    def tool_groups(self) -> frozenset[str]:
        return frozenset(self._tool_groups)

    @property
    def validation_context(self) -> dict[str, Any]:
        """What Pydantic validators find in `info.context`."""
        return {"ai": self, "services": self.services}

    def with_default_llm(self) -> PromptRunner:
        return self._default_runner

    def with_llm(self, model: ModelLike) -> PromptRunner:
        """A runner for a model's name, options or LangChain object."""
        return PromptRunner(self, *self._choose(model))

    def with_role(self, role: str) -> PromptRunner:
        return self.with_llm(LlmOptions(role=role))

    @staticmethod
    def wait[T](awaitable: Awaitable[T]) -> T:
        """Get the result of a call from sync code, such as a script or a validator."""
        return bridge.wait(awaitable)

    async def aclose(self) -> None:
        """Close the connections now. Otherwise they close with the event loop."""
        await self._connections.aclose()

    async def __aenter__(self) -> Ai:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @cached_property
    def _default_runner(self) -> PromptRunner:
        return PromptRunner(self, *self._default)

    def _choose(self, model: ModelLike) -> _Choice:
        """The call site's values win over its role's, and those over the default's."""
        chosen = _split(model, "with_llm")
        role = chosen[1].role
        return _over(chosen, _over(self._role(role), self._default) if role else self._default)

    def _role(self, name: str) -> _Choice:
        if name not in self._roles:
            raise _unknown("role", name, self._roles, "roles")
        return self._roles[name]

    def _tool_group(self, name: str) -> tuple[ToolLike, ...]:
        if name not in self._tool_groups:
            raise _unknown("tool group", name, self._tool_groups, "tool_groups")
        return self._tool_groups[name]


def _split(model: ModelLike | Mapping[str, Any], origin: str) -> _Choice:
    if isinstance(model, LlmOptions):
        return None, model
    if isinstance(model, str | Mapping):
        return None, LlmOptions._checked(model, origin)
    if not hasattr(model, "ainvoke"):
        raise ConfigurationError(
            f"{origin} must be a name, LlmOptions or a LangChain chat model, "
            f"not {type(model).__name__}."
        )
    return model, LlmOptions()


def _over(choice: _Choice, base: _Choice) -> _Choice:
    """A bare name stays with the base's provider, so nothing goes where nobody configured."""
    chat, options = choice
    if chat is not None:
        return chat, options
    provider = split_name(options.model)[0]
    usual = split_name(base[1].model or default_model())[0] if base[0] is None else None
    is_bare = options.model and not (provider or options.base_url or is_local(options.model))
    if is_bare and usual not in (None, "openai"):
        options = options.replace(model=f"{usual}:{options.model}")
    elsewhere = provider or options.base_url or options.api_key or is_local(options.model)
    return None if elsewhere else base[0], options.over(base[1])


def _unknown(kind: str, name: str, known: Iterable[str], setting: str) -> ConfigurationError:
    return ConfigurationError(
        f"There is no {kind} '{name}' (known: {', '.join(sorted(known)) or 'none'}). "
        f"Add it to `{setting}`."
    )
