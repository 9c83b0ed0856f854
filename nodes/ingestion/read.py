"""Read the next wave of files as text."""

import time
from collections.abc import Sequence
from typing import Any, Literal

from cuegraph.knowledge.files import load, printable, read_parts
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import CuegraphError
from cuegraph.state.ingestion import FileText, IngestionState, Queued

# A wave ends at whichever comes first. That bounds memory, and the wait after a cancel.
_FILES = 256
_BYTES = 2**21
_SECONDS = 0.5


async def read_or_embed(state: IngestionState) -> Literal["read", "embed"]:
    return "read" if state["position"] < len(state["queue"]) else "embed"


async def read(state: IngestionState) -> dict[str, Any]:
    start = state["position"]
    wave, failed = await in_thread(_read_wave, state["queue"][start : start + _FILES])
    position = start + len(wave) + len(failed)
    return {"wave": wave, "failed": [*state["failed"], *failed], "position": position}


def _read_wave(queue: Sequence[Queued]) -> tuple[list[FileText], list[tuple[str, str]]]:
    wave, failed, size = [], [], 0
    deadline = time.monotonic() + _SECONDS
    for queued in queue:
        source = queued["source"]
        try:
            content, fingerprint = load(source, queued["content"])
            size += len(content)
            wave.append(
                FileText(**queued, fingerprint=fingerprint, parts=read_parts(source, content))
            )
        except CuegraphError as error:
            kept = " Its earlier version stays in the store." if queued["known"] else ""
            failed.append((printable(source), f"{error}{kept}"))
        if size > _BYTES or time.monotonic() > deadline:
            break
    return wave, failed
