"""Find the documents, and which of them are new, changed, moved or gone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import batched, count
from pathlib import Path
from typing import Any

from cuegraph.knowledge.concepts import check_name
from cuegraph.knowledge.documents import DocumentEntry, derive_id, source_of
from cuegraph.knowledge.files import files_under, is_readable, load, printable
from cuegraph.knowledge.metadata import Metadata, checked, tags_of
from cuegraph.nodes.ingestion.moves import find_moves, is_gone
from cuegraph.nodes.ingestion.pipeline import Pipeline
from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import InvalidInputError
from cuegraph.state.ingestion import GivenDocument, IngestionInput, Queued
from cuegraph.tools.plugin import DEFAULT

_FILES_PER_CHECK = 512


async def scan(pipeline: Pipeline, state: IngestionInput) -> dict[str, Any]:
    domain, system = _scope(pipeline, state)
    given = _by_id(state.get("documents", []))
    folders, files, skipped = await in_thread(_find, state.get("paths", [] if given else None))
    metadata = await in_thread(_metadata, pipeline, files, given)
    sources = sorted({*files, *given})
    stored = await _update_entries(pipeline, domain, system, files, metadata)

    unchanged: set[str] = set()
    for some in batched(sources, _FILES_PER_CHECK, strict=False):
        unchanged |= await in_thread(_unchanged, some, stored, given)

    unseen = sorted(s for s in stored.keys() - sources if s.startswith(folders))
    gone = await in_thread(lambda: list(filter(is_gone, unseen)))
    # A folder with no documents at all may be a drive that is not mounted just now.
    filled = tuple(folder for folder in folders if any(f.startswith(folder) for f in files))
    removed = [source for source in gone if state.get("prune") and source.startswith(filled)]
    if removed:
        keys = [stored[source].key for source in removed]
        await pipeline.knowledge.worker.run(lambda store: store.library.delete(domain, keys))

    taken = {entry.key for entry in stored.values()}
    queue = [
        Queued(
            source=source,
            key=entry.key if entry else _new_key(domain, system, source, taken),
            known=bool(entry and entry.fingerprint),
            metadata=metadata.get(source, dict(entry.metadata) if entry else {}),
            content=_content(given.get(source)),
        )
        for source, entry in ((source, stored.get(source)) for source in sources)
        if source not in unchanged
    ]
    return {
        "domain": domain,
        "system": system,
        "queue": queue,
        "position": 0,
        "keys": [stored[source].key for source in sorted(unchanged)],
        # A checkpointed thread must not carry these into its next run.
        "documents": [],
        "added": [],
        "updated": [],
        "failed": [],
        "pages": 0,
        "prune": False,
        "unchanged": sorted(unchanged),
        "skipped": skipped,
        "missing": sorted({*gone} - {*removed}),
        "removed": removed,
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


def _by_id(documents: Sequence[GivenDocument]) -> dict[str, GivenDocument]:
    by_id: dict[str, GivenDocument] = {}
    for document in documents:
        id = check_name(document.get("id", ""), "document's id")
        if by_id.setdefault(id, document) != document:
            raise InvalidInputError(f"Two different documents have the id {id!r}.")
        if not isinstance(document.get("text", ""), str) or not isinstance(
            document.get("data", b""), bytes
        ):
            raise InvalidInputError(f"The document {id!r} needs text= as str, or data= as bytes.")
        if document.get("text") and document.get("data"):
            raise InvalidInputError(f"The document {id!r} has both text= and data=. Give one.")
    return by_id


def _content(document: GivenDocument | None) -> str | bytes | None:
    return None if document is None else document.get("data") or document.get("text", "")


def _metadata(
    pipeline: Pipeline, files: Sequence[str], given: Mapping[str, GivenDocument]
) -> dict[str, dict[str, Any]]:
    """The metadata that this run gives, by source. Files get none unless the run has some."""
    shared = pipeline.metadata

    def of(source: str) -> dict[str, Any]:
        return (
            {} if shared is None else checked(shared(Path(source)) if callable(shared) else shared)
        )

    own = {id: of(id) | checked(document.get("metadata", {})) for id, document in given.items()}
    return own if shared is None else {file: of(file) for file in files} | own


async def _update_entries(
    pipeline: Pipeline,
    domain: str,
    system: str,
    files: Sequence[str],
    metadata: Mapping[str, Metadata],
) -> dict[str, DocumentEntry]:
    """Store new places and new metadata, and return the system's entries by source.

    This comes before any reading, so that access is withdrawn even from a file that fails.
    """
    run = pipeline.knowledge.worker.run
    entries = [e for e in await run(lambda s: s.library.entries(domain)) if e.system == system]
    fingerprints = {entry.source: entry.fingerprint for entry in entries}
    moves = await in_thread(find_moves, fingerprints, set(files) - fingerprints.keys())
    stored, changed = {}, []
    for old in entries:
        source = moves.get(old.source, old.source)
        new = stored[source] = old._replace(
            source=source, metadata=metadata.get(source, old.metadata)
        )
        # The tags tell 1 from True, which Python finds equal.
        if new != old or {*tags_of(new.metadata)} != {*tags_of(old.metadata)}:
            changed.append(new)
    if changed:
        await run(lambda store: store.library.update(domain, changed))
    return stored


def _new_key(domain: str, system: str, source: str, taken: set[str]) -> str:
    """The same in any process. A document that has moved away from `source` keeps its key."""
    keys = (derive_id(domain, system, source + "\0" * attempt) for attempt in count())
    return next(key for key in keys if key not in taken)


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


def _unchanged(
    sources: Sequence[str], stored: Mapping[str, DocumentEntry], given: Mapping[str, GivenDocument]
) -> set[str]:
    unchanged = set()
    for source in filter(stored.__contains__, sources):
        with suppress(InvalidInputError):  # reading it will report why
            if load(source, _content(given.get(source)))[1] == stored[source].fingerprint:
                unchanged.add(source)
    return unchanged
