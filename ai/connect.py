"""Makes the LangChain chat model for a name.

`connect` imports large libraries and may load a model, so call it on a worker thread.
"""

import math
import os
from collections.abc import Callable
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from cuegraph.ai.abilities import Abilities
from cuegraph.ai.names import (
    DEFAULT_MODEL,
    OPENAI_URL,
    default_model,
    environment_url,
    is_local,
    split_name,
)
from cuegraph.ai.options import LlmOptions
from cuegraph.runtime.errors import ConfigurationError, MissingExtraError

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

__all__ = ["HTTP_SETTINGS", "connect", "default_model", "disconnect", "is_local", "openai_address"]

LOCAL_TIMEOUT = 900.0
NO_KEY = "-"  # clients insist on a key, which a server of one's own does not need

# A redirect, or a proxy in front of this machine, would take text where nobody configured.
HTTP_SETTINGS: dict[str, Any] = {
    "follow_redirects": False,
    "mounts": dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
    "cookies": CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # many keys share one client
}


def connect(
    given: BaseChatModel | None, options: LlmOptions, http_client: Callable[[], Any]
) -> tuple[BaseChatModel, Abilities]:
    """The chat model to use on one event loop, whose connections `http_client` gives."""
    import_module("cuegraph.ai.exchange")  # here, and not on the event loop at the first call
    if given is not None:
        chat = _with_connections(given, options, http_client)
        return chat, Abilities.of(chat, options.model)
    name = options.model or os.environ.get("CUEGRAPH_MODEL", "").strip()
    if not (name or options.base_url or default_model()):
        raise ConfigurationError(
            'No model is configured. Pass model="local" or a model\'s name, '
            "or set CUEGRAPH_MODEL, OPENAI_API_KEY or OPENAI_BASE_URL."
        )
    if is_local(name):
        return _local_model(name, options, http_client())
    provider, model = split_name(name)
    if provider and provider != "openai":
        chat = _providers_model(provider, model, options)
    else:
        chat = _named_model(model, options, http_client())
    return chat, Abilities.of(chat)


async def disconnect(chat: Any) -> None:
    """Close the connections that a provider's model made itself. LangChain has no one way."""
    if hasattr(chat, "aclose"):  # Gemini
        await chat.aclose()
    elif hasattr(chat, "_async_client"):  # Anthropic, Ollama
        await chat._async_client.close()
    elif client := getattr(getattr(chat, "async_client", None), "_client", None):  # Groq, DeepSeek
        await client.close()


def openai_address(url: str, key: str) -> dict[str, Any]:
    """Arguments for OpenAI's client, which wants a query such as `?api-version=` apart."""
    if not (key.isascii() and key.isprintable()):
        raise ConfigurationError("The API key holds a line break or a stray character.")
    base_url, _, query = url.partition("?")
    return {"base_url": base_url, "default_query": dict(parse_qsl(query)), "api_key": key or NO_KEY}


def _named_model(model: str, options: LlmOptions, http_client: Any) -> BaseChatModel:
    """With no `model`, it is OpenAI's default or, elsewhere, the one that the server lists."""
    usual = LlmOptions._checked({"base_url": environment_url() or OPENAI_URL}, "OPENAI_BASE_URL")
    usual_url = str(usual.base_url).rstrip("/")
    url = (options.base_url or usual_url).rstrip("/")
    key = options.api_key.get_secret_value().strip() if options.api_key else ""
    if not key and (options.api_key is None or url == usual_url):
        key = os.environ.get("OPENAI_API_KEY", "").strip()
    if url == OPENAI_URL:
        model = model or DEFAULT_MODEL
        if not key:
            raise ConfigurationError(
                f"The model '{model}' needs a key. Set OPENAI_API_KEY, "
                'point OPENAI_BASE_URL at your own server, or use model="local".'
            )
    return _chat_openai(model, url, key, options, http_client)


def _local_model(
    name: str, options: LlmOptions, http_client: Any
) -> tuple[BaseChatModel, Abilities]:
    from cuegraph.ai.local import serve

    served = serve(name)
    chat = _chat_openai(served.model, served.base_url, served.api_key, options, http_client)
    abilities = Abilities.of(chat)
    abilities.assume_llama_cpp(served.native_tools, served.context_window)
    abilities.timeout, abilities.survey_due = LOCAL_TIMEOUT, math.inf
    return chat, abilities


def _chat_openai(
    model: str, url: str, key: str, options: LlmOptions, http_client: Any
) -> BaseChatModel:
    from langchain_openai import ChatOpenAI
    from openai import Timeout

    proxy = None if is_local(options.model or default_model()) else os.environ.get("OPENAI_PROXY")
    return ChatOpenAI(
        model=model,
        **openai_address(url, key),
        max_retries=options.max_retries,
        # The `timeout` option limits the whole call, however slowly its first token comes.
        timeout=Timeout(None, connect=10),
        stream_chunk_timeout=None,
        openai_proxy=proxy,
        http_async_client=None if proxy else http_client,
        http_socket_options=(),
    )


def _providers_model(provider: str, model: str, options: LlmOptions) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    settings: dict[str, Any] = options.model_dump(
        include={"base_url", "max_retries"}, exclude_none=True
    )
    if options.api_key is not None:
        settings["api_key"] = options.api_key.get_secret_value().strip() or NO_KEY
    try:
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **settings)
    except ImportError as error:  # its message has the install command
        raise MissingExtraError(f"Cannot use {provider}:{model}. {error}") from error
    except Exception as error:
        # Pydantic's full message quotes the input, which holds the key.
        reason = error.errors()[0]["msg"] if hasattr(error, "errors") else error
    else:
        return chat
    raise ConfigurationError(f"Cannot use {provider}:{model}. {reason}")


def _with_connections(chat: Any, options: LlmOptions, http_client: Callable[[], Any]) -> Any:
    """Connections belong to one event loop, so each loop gets its own copy of a `ChatOpenAI`."""
    if type(chat).__name__ != "ChatOpenAI" or chat.root_async_client is None:
        return chat
    client = chat.root_async_client.with_options(
        http_client=chat.http_async_client or http_client(),
        **options.model_dump(include={"max_retries"}, exclude_none=True),
    )
    changes = {"root_async_client": client, "async_client": client.chat.completions}
    if "stream_chunk_timeout" not in chat.model_fields_set:
        changes["stream_chunk_timeout"] = None
    return chat.model_copy(update=changes)
