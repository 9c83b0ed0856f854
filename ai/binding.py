"""Sets a chat model up for one request, in the terms of its own provider."""

from typing import Any

from cuegraph.ai.abilities import NAME_FIELDS, Abilities, own_name
from cuegraph.ai.completion import SAMPLING, Request
from cuegraph.ai.errors import ToolsUnsupportedError
from cuegraph.ai.messages import Json
from cuegraph.ai.wire_tools import wire_tool

_FIELD_NAMES = {
    "model": NAME_FIELDS,
    "max_tokens": ("max_tokens", "max_output_tokens", "num_predict"),
}


def bound(chat: Any, abilities: Abilities, request: Request, lacking: set[str]) -> Any:
    """The model with the request's options and tools, less the features in `lacking`."""
    settings = {name: value for name, value in request.sampling.items() if name not in lacking}
    if abilities.model != own_name(chat):
        settings["model"] = abilities.model
    arguments: Json = {}
    if abilities.speaks_openai:
        arguments = _for_openai(chat, abilities, request, lacking, settings)
    elif abilities.provider == "ollama":
        if "response_format" in request.extras:
            arguments["response_format"] = request.extras["response_format"]
        settings["num_ctx"] = request.options.context_window or chat.num_ctx
    if abilities.is_well_known and not (request.on_text or getattr(chat, "streaming", False)):
        settings["disable_streaming"] = True  # or else a host's callbacks could make it stream

    # A copy of the model knows its provider's names for its fields. The rest go with the call.
    fields, changes = getattr(type(chat), "model_fields", {}), {}
    for name, value in settings.items():
        if field := next((it for it in _FIELD_NAMES.get(name, [name]) if it in fields), None):
            changes[field] = value
        elif not abilities.is_well_known:
            arguments[name] = value
    model = chat.model_copy(update=changes) if changes else chat

    if request.tools:
        choice = (
            {"tool_choice": "any"} if request.must_call and "tool_choice" not in lacking else {}
        )
        try:
            tools = [wire_tool(spec) for spec in request.tools]
            is_gemini = abilities.provider == "google_genai"
            model = model.bind_tools(_as_unions(tools) if is_gemini else tools, **choice)
        except NotImplementedError, AttributeError:
            abilities.absent.add("tools")
            raise ToolsUnsupportedError(f"{abilities.model} has no native tool calling.") from None
    return model.bind(**arguments) if arguments else model


def _as_unions(node: Any) -> Any:
    """Gemini's package reads a list of types as "string", and refuses a null among choices."""
    if isinstance(node, list):
        return [_as_unions(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _as_unions(value) for key, value in node.items()}
    if not isinstance(node.get("type"), list):
        return node
    if "enum" in node:
        node["enum"] = [choice for choice in node["enum"] if choice is not None]
    return {"anyOf": [({} if it == "null" else node) | {"type": it} for it in node["type"]]}


def _for_openai(
    chat: Any, abilities: Abilities, request: Request, lacking: set[str], settings: Json
) -> Json:
    """Adds to the model's `settings`, and returns the arguments for the call."""
    extras = {name: value for name, value in request.extras.items() if name not in SAMPLING}
    # A call's `extra_body` replaces the model's own, and is the only way in for `top_k`.
    body = {**(chat.extra_body or {}), **(request.options.extra_body or {}), **extras}
    if "top_k" in settings:
        body["top_k"] = settings.pop("top_k")
    limit = request.sampling.get("max_tokens") or chat.max_tokens
    if abilities.opens_thinking:  # one call's limit, chosen for its answer, would end the thinking
        limit = request.options.max_tokens or chat.max_tokens
    settings["max_tokens"] = limit
    settings["stream_usage"] = chat.stream_usage is not False and "stream_options" not in lacking

    arguments: Json = {}
    if chat.use_responses_api is None and abilities.prefers_responses:
        settings["use_responses_api"] = "responses" not in lacking
        if settings["use_responses_api"] and chat.store is None:
            # That API stores conversations unless told not to, so reasoning travels with them.
            arguments = {"store": False, "include": ["reasoning.encrypted_content"]}
    if settings.get("use_responses_api", chat._use_responses_api({})):
        if "response_format" in body:
            arguments["response_format"] = body.pop("response_format")
    elif limit and "max_tokens" not in lacking:
        # ChatOpenAI would send it as `max_completion_tokens`, which Ollama and others ignore.
        body["max_tokens"], settings["max_tokens"] = limit, None
    settings["extra_body"] = body or None
    return arguments
