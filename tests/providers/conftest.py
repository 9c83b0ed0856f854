import os

import pytest
from providers import chat_completions, own_apis
from providers.script import shop_model

MOCKS = [
    chat_completions.ChatCompletions,
    own_apis.Responses,
    own_apis.Anthropic,
    own_apis.Gemini,
    chat_completions.GeminiCompatible,
    chat_completions.DeepSeek,
    chat_completions.Groq,
    own_apis.Ollama,
    chat_completions.OllamaCompatible,
    chat_completions.Vllm,
    chat_completions.VllmWithoutParser,
]


@pytest.fixture(autouse=True)
def without_the_developers_providers(monkeypatch):
    prefixes = ("ANTHROPIC_", "GOOGLE_", "GEMINI_", "DEEPSEEK_", "GROQ_", "OLLAMA_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(params=MOCKS, ids=lambda mock: mock.__name__)
def provider(request):
    """Each provider's mock. Set its `model` to script other replies."""
    with request.param(shop_model) as mock:
        yield mock
