"""The demo's graphs for LangGraph Studio, as `langgraph.json` names them."""

import os
from typing import Any

from cuegraph import Assistant, build_ingestion_graph
from cuegraph.demo import genetics, load_sheets

# The server allows no blocking call once it runs, so the settings are read now.
_settings = Assistant([genetics]).settings
_has_model = (
    _settings.model or os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENAI_BASE_URL")
)
_assistant = Assistant(
    [genetics], model=None if _has_model else "local", data=_settings.data or ".cuegraph"
)

ingestion = build_ingestion_graph([genetics], knowledge=_assistant.knowledge, ai=_assistant.ai)


async def chat() -> Any:
    """The server calls this for every run, so the sheets keep giving way to new articles."""
    await load_sheets(_assistant)
    return _assistant.graph
