"""Find the files, and which of them are new or changed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuegraph.knowledge.concepts import check_name
from cuegraph.knowledge.documents import source_of
from cuegraph.knowledge.files import files_under, is_readable, load, printable
from cuegraph.nodes.ingestion.pipeline import Pipeline
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.ingestion import IngestionInput
from cuegraph.tools.plugin import DEFAULT

_FILES_PER_CHECK = 512


async def scan(pipeline: Pipeline, state: IngestionInput) -> dict[str, Any]:
    domain, system = _scope(pipeline, state)
    folders, sources, skipped = await in_thread(_find, state.get("paths"))
    worker = pipeline.knowledge.worker
    entries = await worker.run(lambda store: store.library.entries(domain))
    stored = {entry.source: entry for entry in entries if entry.system == system}
    fingerprints = {source: entry.fingerprint for source, entry in stored.items()}

    unchanged: set[str] = set()
    for start in range(0, len(sources), _FILES_PER_CHECK):
        some = sources[start : start + _FILES_PER_CHECK]
        unchanged |= await in_thread(_unchanged, some, fingerprints)

    unseen = sorted(s for s in stored.keys() - sources if s.startswith(folders))
    gone = await in_thread(_gone, unseen) if unseen else []
    prune = state.get("prune", False)
    if gone and prune:
        await worker.run(lambda s: s.library.delete(domain, [stored[each].id for each in gone]))
    return {
        "domain": domain,
        "system": system,
        "queue": [(source, source in stored) for source in sources if source not in unchanged],
        "position": 0,
        # A checkpointed thread must not carry these into its next run.
        "added": [],
        "updated": [],
        "failed": [],
        "pages": 0,
        "prune": False,
        "unchanged": sorted(unchanged),
        "skipped": skipped,
        "missing": [] if prune else gone,
        "removed": gone if prune else [],
    }


def _scope(pipeline: Pipeline, state: IngestionInput) -> tuple[str, str]:
    """The domain and system that were given, or else the plugins' own."""
    domain, system = state.get("domain"), state.get("system")
    scopes = {
        (plugin.domain, plugin.system)
        for plugin in pipeline.plugins
        if domain in (None, plugin.domain) and system in (None, plugin.system)
    } or {(DEFAULT if domain is None else domain, DEFAULT if system is None else system)}
    if len(scopes) > 1:
        raise InvalidInputError(f"Give a domain and a system: the plugins have {sorted(scopes)}.")
    domain, system = scopes.pop()
    return check_name(domain, "domain"), check_name(system, "system")


def _find(paths: Sequence[str] | None) -> tuple[tuple[str, ...], list[str], list[str]]:
    """The folders, the files to read, and the folders' files of other types."""
    if not isinstance(paths, list) or not all(isinstance(path, str) and path for path in paths):
        raise InvalidInputError(f"`paths` must be a list of files or folders, but is {paths!r}.")
    folders: list[str] = []
    sources: set[str] = set()
    skipped: set[str] = set()
    for path in paths:
        try:
            source = source_of(path)
            Path(source).stat()
            if not Path(source).is_dir():
                sources.add(source)
                continue
            folders.append(source.rstrip("/") + "/")
            for file in files_under(source):
                (sources if is_readable(file) else skipped).add(file)
        except OSError as error:
            raise InvalidInputError(f"{path} cannot be ingested: {error.strerror}.") from error
    return tuple(folders), sorted(sources), sorted(map(printable, skipped - sources))


def _unchanged(sources: Sequence[str], fingerprints: Mapping[str, str]) -> set[str]:
    unchanged = set()
    for source in sources:
        with suppress(InvalidInputError):  # reading it will report why
            if source in fingerprints and load(source)[1] == fingerprints[source]:
                unchanged.add(source)
    return unchanged


def _gone(sources: Sequence[str]) -> list[str]:
    """Those known not to exist. One in a folder that cannot be opened may well be there."""
    gone = []
    for source in sources:
        with suppress(OSError):
            if not Path(source).exists():
                gone.append(source)
    return gone
