"""What one model on one server can do, as far as that is known."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Self

DEFAULT_TIMEOUT = 180.0
MEMORY_SECONDS = 600.0
OLLAMA_CONTEXT_WINDOW = 4096  # its default below 24 GiB of video memory

NAME_FIELDS = ("model_name", "model", "model_id")

# OpenAI's models from GPT-5.6 on take tools only on the Responses API, and these others need it.
_NEEDS_RESPONSES = re.compile(r"(ft:)?gpt-(5\.([6-9]|\d\d)|[6-9]\b|5.*-(pro|codex))")
_WELL_KNOWN = ("anthropic", "google_genai", "groq", "ollama")


@dataclass
class Abilities:
    """`absent` holds the features that the model is known to lack, such as "tools" or "top_k".

    A feature that the server only refused is left out for ten minutes, and then tried again.
    """

    model: str
    provider: str  # as its LangChain package is named
    speaks_openai: bool
    is_openai: bool  # OpenAI or Azure itself, not just a server with their API
    context_window: int | None
    timeout: float
    absent: set[str]
    gives_probabilities: bool = False
    opens_thinking: bool = False  # the chat template writes `<think>`, so a reply only closes it
    survey_due: float = 0.0
    _refused_until: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, chat: Any, name: str | None = None) -> Self:
        """What a LangChain model tells of itself, when it is to call the model `name`."""
        from langchain_core.language_models import BaseChatModel

        name = name or own_name(chat)
        # A profile describes only the model that the object was made for.
        profile = (getattr(chat, "profile", None) if name == own_name(chat) else None) or {}
        provider, client = _provider(chat), getattr(chat, "root_async_client", None)
        is_openai = client and client.base_url.host.endswith(
            ("api.openai.com", ".openai.azure.com")
        )
        # Clients make these at their first use, which would stall the event loop.
        _ = client and client.responses, getattr(chat, "_async_client", None)

        absent = {"top_k", "max_tokens"} if is_openai else set()
        if profile.get("temperature") is False:
            absent |= {"temperature", "top_p", "top_k"}
        if profile.get("tool_choice") is False or getattr(chat, "thinking", None):
            absent.add("tool_choice")
        if getattr(type(chat), "bind_tools", None) is BaseChatModel.bind_tools:
            absent.add("tools")
        if not client and provider != "ollama":
            absent.add("json_schema")
        seconds = getattr(chat, "request_timeout", None)
        return cls(
            model=name,
            provider=provider,
            speaks_openai=bool(client),
            is_openai=bool(is_openai),
            context_window=getattr(chat, "num_ctx", None) or profile.get("max_input_tokens"),
            timeout=seconds if isinstance(seconds, int | float) else DEFAULT_TIMEOUT,
            absent=absent,
        )

    @property
    def is_well_known(self) -> bool:
        """Whether we know its fields, and that its streams say when they are complete."""
        return self.speaks_openai or self.provider in _WELL_KNOWN

    @property
    def may_open_thinking(self) -> bool:
        """OpenAI, the providers with their own API and llama.cpp all keep thinking apart."""
        return self.provider == "openai" and not (self.is_openai or self.gives_probabilities)

    @property
    def prefers_responses(self) -> bool:
        return self.provider == "openai" and bool(_NEEDS_RESPONSES.match(self.model))

    @property
    def lacking(self) -> set[str]:
        now = monotonic()
        return self.absent | {name for name, end in list(self._refused_until.items()) if end > now}

    def note_refused(self, features: Iterable[str]) -> None:
        self._refused_until.update(dict.fromkeys(features, monotonic() + MEMORY_SECONDS))

    def assume_llama_cpp(self, has_tools: bool, context_window: int | None) -> None:
        self.gives_probabilities = True
        self.context_window = context_window or self.context_window
        self.absent = self.absent - {"tools"} | ({"pdf"} if has_tools else {"pdf", "tools"})


def own_name(chat: Any) -> str:
    names = (getattr(chat, field, None) for field in NAME_FIELDS)
    return next((name for name in names if isinstance(name, str)), type(chat).__name__)


def _provider(chat: Any) -> str:
    for kind in type(chat).__mro__:
        package = kind.__module__.partition(".")[0]
        if package.startswith("langchain_") and package != "langchain_core":
            return package.removeprefix("langchain_")
    return getattr(chat, "_llm_type", "langchain")
