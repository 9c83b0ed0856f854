"""What a model's name says: its provider, and whether it runs in this process."""

import os

DEFAULT_MODEL = "gpt-6-luna"
OPENAI_URL = "https://api.openai.com/v1"

# The prefixes that LangChain's `init_chat_model` knows, listed here as importing it is slow.
PROVIDERS = {
    *("anthropic", "anthropic_bedrock", "azure_ai", "azure_openai", "baseten", "bedrock"),
    *("bedrock_converse", "cohere", "deepseek", "fireworks", "google_anthropic_vertex"),
    *("google_genai", "google_vertexai", "groq", "huggingface", "ibm", "litellm", "meta"),
    *("mistralai", "nvidia", "ollama", "openai", "openrouter", "perplexity", "together"),
    *("upstage", "xai"),
}


def split_name(name: str | None) -> tuple[str | None, str]:
    """The provider, if one is named, and the model. In `qwen3:8b` the colon is the model's own."""
    provider, colon, model = (name or "").partition(":")
    return (provider, model) if colon and provider in PROVIDERS else (None, name or "")


def is_local(name: str | None) -> bool:
    return name is not None and name.partition(":")[0] == "local"


def default_model() -> str | None:
    """The model that the environment gives. "openai:" leaves the choice to the server."""
    if name := os.environ.get("CUEGRAPH_MODEL", "").strip():
        return name
    if environment_url():
        return "openai:"
    return DEFAULT_MODEL if os.environ.get("OPENAI_API_KEY") else None


def environment_url() -> str:
    return (os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE", "")).strip()
