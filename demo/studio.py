"""The demo's graphs for LangGraph Studio, as `langgraph.json` names them."""

import os

from cuegraph import Assistant, build_ingestion_graph
from cuegraph.demo import genetics, load_sheets


def _build_assistant() -> Assistant:
    """With the command line's defaults, so that the two share their documents."""
    settings = Assistant([genetics]).settings
    has_model = settings.model or os.getenv("OPENAI_API_KEY") or os.getenv("OPENAI_BASE_URL")
    model = None if has_model else "local"
    return Assistant([genetics], model=model, data=settings.data or ".cuegraph")


_assistant = _build_assistant()
_assistant.ai.wait(load_sheets(_assistant))

chat = _assistant.graph
ingestion = build_ingestion_graph([genetics], knowledge=_assistant.knowledge, ai=_assistant.ai)
