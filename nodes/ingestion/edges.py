"""Where the ingestion graph goes next."""

from typing import Literal

from cuegraph.state.ingestion import IngestionState


async def read_or_embed(state: IngestionState) -> Literal["read", "embed"]:
    return "read" if state["position"] < len(state["queue"]) else "embed"
