"""Asks a server about its model. llama.cpp, vLLM and Ollama each tell in their own way."""

import asyncio
from contextlib import suppress
from time import monotonic
from typing import Any

from cuegraph.ai.abilities import MEMORY_SECONDS, OLLAMA_CONTEXT_WINDOW, Abilities
from cuegraph.ai.errors import ModelConnectionError, ModelError
from cuegraph.ai.messages import Json, user
from cuegraph.ai.provider_errors import model_error
from cuegraph.runtime.errors import ConfigurationError

_SECONDS = 5


async def survey_if_due(chat: Any, abilities: Abilities) -> None:
    """Update `abilities`. A server that does not answer leaves them as they are."""
    if monotonic() < abilities.survey_due:
        return
    is_settled = True
    # The replies come from any kind of server, so they may have any shape.
    with suppress(LookupError, TypeError, AttributeError):
        if abilities.provider == "ollama" and not chat.num_ctx:
            running = await _answer(chat._async_client.ps())
            is_settled = _read_ollama(running or {"models": []}, abilities)
        elif abilities.provider == "openai" and not abilities.is_openai:
            is_settled = await _survey_compatible_server(chat, abilities)
    if not abilities.model:
        raise ConfigurationError("The server's list of models cannot be read. Name the model.")
    if is_settled:
        abilities.survey_due = monotonic() + MEMORY_SECONDS


async def _survey_compatible_server(chat: Any, abilities: Abilities) -> bool:
    """Returns False if it is worth asking again at the next call."""
    client = chat.root_async_client.with_options(max_retries=0, timeout=_SECONDS)
    listed, failure = await _list_models(chat, client)
    status = getattr(failure, "status", None)
    is_down = isinstance(failure, ModelConnectionError) or status == 503  # 503: still loading
    if failure and not abilities.model and (is_down or status == 401):
        raise failure
    if is_down:
        return False
    abilities.model = abilities.model or _only_model(listed, str(client.base_url))
    # llama.cpp serves its one model under any name.
    entry = next((it for it in listed if it["id"] == abilities.model or len(listed) == 1), {})
    if isinstance(window := entry.get("max_model_len") or entry.get("context_length"), int):
        abilities.context_window = window

    abilities.opens_thinking = False  # until the server, or one of its replies, shows it
    root = str(client.base_url).rstrip("/").removesuffix("/v1")
    if entry.get("owned_by") == "vllm":
        body = {"model": abilities.model, "messages": [user("Hi")], "return_token_strs": True}
        prompt = await _answer(client.post(f"{root}/tokenize", cast_to=object, body=body))
        # Ċ is how tokenizers spell a line break.
        abilities.opens_thinking = "".join(prompt["token_strs"]).rstrip("Ċ\n").endswith("<think>")
        return True
    which = {"params": {"model": abilities.model}}
    props, running = await asyncio.gather(
        _answer(client.get(f"{root}/props", cast_to=object, options=which)),
        _answer(client.get(f"{root}/api/ps", cast_to=object)),
    )
    if "chat_template" in props:
        # llama.cpp silently drops the tools that its chat template cannot show or read back.
        can = props.get("chat_template_caps") or {}
        shows_tools = can.get("supports_tools", "tools" in props["chat_template"])
        window = props["default_generation_settings"].get("n_ctx")
        abilities.assume_llama_cpp(shows_tools and can.get("supports_tool_calls", True), window)
    elif entry.get("owned_by") == "llamacpp" and not abilities.gives_probabilities:
        abilities.assume_llama_cpp(False, None)  # a proxy hides /props; prompted tools always work
    return _read_ollama(running, abilities) if "models" in running else True


async def _list_models(chat: Any, client: Any) -> tuple[list[Json], ModelError | None]:
    try:
        return list((await client.get("models", cast_to=object))["data"]), None
    except Exception as error:
        return [], model_error(error, chat, "the model")


def _only_model(listed: list[Json], url: str) -> str:
    names = sorted(str(entry["id"]) for entry in listed)
    if len(names) == 1:
        return names[0]
    shown = ", ".join(names[:30]) + (f" and {len(names) - 30} more" if names[30:] else "")
    raise ConfigurationError(
        f"No model is named, and the server at {url} lists {shown or 'none'}. "
        "Name one with model= or CUEGRAPH_MODEL."
    )


def _read_ollama(running: Any, abilities: Abilities) -> bool:
    """Ollama tells a model's context size only while the model is loaded."""
    if abilities.model.endswith((":cloud", "-cloud")):  # these always have their full size
        return True
    names = (abilities.model, f"{abilities.model}:latest")
    loaded = next((it for it in running["models"] or () if it["name"] in names), None)
    window = loaded and loaded.get("context_length")
    abilities.context_window = window or abilities.context_window or OLLAMA_CONTEXT_WINDOW
    return loaded is not None


async def _answer(request: Any) -> Any:
    """The reply, or an empty one: most servers lack most of these paths."""
    try:
        async with asyncio.timeout(_SECONDS):
            return await request or {}
    except Exception:
        return {}
