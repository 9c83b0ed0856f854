"""Finds the endpoint for a model's name, options or LangChain object."""

import os
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from cuegraph.ai.endpoint import Endpoint
from cuegraph.ai.options import LlmOptions
from cuegraph.runtime.errors import ConfigurationError

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_openai import ChatOpenAI

DEFAULT_MODEL = "gpt-5-mini"
LOCAL_TIMEOUT = 900.0
_OPENAI_URL = "https://api.openai.com/v1"

# A `ChatOpenAI` with any of these needs its own call path.
_CUSTOM_BEHAVIOUR = (
    *("callbacks", "cache", "rate_limiter", "disable_streaming", "disabled_params"),
    *("http_async_client", "openai_proxy", "model_kwargs"),
)


def default_model() -> str | None:
    if name := os.environ.get("CUEGRAPH_MODEL", "").strip():
        return name
    return DEFAULT_MODEL if os.environ.get("OPENAI_API_KEY") or _environment_url() else None


def is_local(name: str | None) -> bool:
    return name is not None and name.partition(":")[0] == "local"


def connect(chat: "BaseChatModel | None", options: LlmOptions) -> Endpoint:
    """This imports large libraries and may load a model, so call it on a worker thread."""
    if chat is not None:
        return _for_chat_model(chat, options.model)
    name = options.model or default_model() or (options.base_url and DEFAULT_MODEL)
    if not name:
        raise ConfigurationError(
            'No model is configured. Pass model="local" or a model\'s name, '
            "or set CUEGRAPH_MODEL, OPENAI_API_KEY or OPENAI_BASE_URL."
        )
    if is_local(name):
        return _for_local_model(name)
    usual_url = _environment_url() or _OPENAI_URL
    url = options.base_url or usual_url
    key = options.api_key.get_secret_value().strip() if options.api_key else ""
    if not key and (options.api_key is None or url.rstrip("/") == usual_url.rstrip("/")):
        key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and url.rstrip("/") == _OPENAI_URL:
        raise ConfigurationError(
            f"The model '{name}' needs a key. Set OPENAI_API_KEY, "
            'point OPENAI_BASE_URL at your own server, or use model="local".'
        )
    return _for_chat_model(_chat_openai(name, url, key), None)


def _environment_url() -> str | None:
    for variable in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        if url := os.environ.get(variable, "").strip():
            return LlmOptions._checked({"base_url": url}, variable).base_url
    return None


def _chat_openai(name: str, url: str, key: str) -> "ChatOpenAI":
    from langchain_openai import ChatOpenAI

    # The client insists on a key, which a server of one's own does not need.
    secret = SecretStr(key or "-")
    return ChatOpenAI(model=name, base_url=url, api_key=secret, use_responses_api=False)


def _for_local_model(name: str) -> Endpoint:
    from cuegraph.ai.local import serve
    from cuegraph.ai.openai_endpoint import OpenAiEndpoint

    served = serve(name)
    endpoint = OpenAiEndpoint(_chat_openai(served.model, served.base_url, served.api_key))
    endpoint.assume_llama_cpp(
        native_tools=served.native_tools, context_window=served.context_window
    )
    endpoint.timeout = LOCAL_TIMEOUT
    return endpoint


def _for_chat_model(chat: Any, name: str | None) -> Endpoint:
    from langsmith.utils import tracing_is_enabled

    if _is_plain_chat_openai(chat) and not tracing_is_enabled():
        from cuegraph.ai.openai_endpoint import OpenAiEndpoint

        return OpenAiEndpoint(chat, name)
    from cuegraph.ai.langchain_endpoint import LangChainEndpoint

    return LangChainEndpoint(chat, name)


def _is_plain_chat_openai(chat: Any) -> bool:
    kind = type(chat)
    return (
        (kind.__module__.partition(".")[0], kind.__name__) == ("langchain_openai", "ChatOpenAI")
        and isinstance(chat.openai_api_key, SecretStr)
        and chat.root_async_client is not None
        and not chat._use_responses_api({})
        and not any(getattr(chat, setting) for setting in _CUSTOM_BEHAVIOUR)
    )
