"""The ingestion graph's state, its progress events and its report."""

from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Self, TypedDict


class GivenDocument(TypedDict):
    """A `Document` as plain data."""

    id: str
    text: NotRequired[str]
    data: NotRequired[bytes]
    metadata: NotRequired[dict[str, Any]]


class IngestionInput(TypedDict):
    """Files, folders and documents. `prune` forgets those whose file has left a given folder."""

    paths: NotRequired[list[str]]
    documents: NotRequired[list[GivenDocument]]
    domain: NotRequired[str]
    system: NotRequired[str]
    extract: NotRequired[bool]
    embed: NotRequired[bool]
    prune: NotRequired[bool]


class IngestionOutput(TypedDict):
    """`IngestReport` as JSON. Problems are (source, reason)."""

    added: list[str]
    updated: list[str]
    unchanged: list[str]
    skipped: list[str]
    missing: list[str]
    removed: list[str]
    failed: list[tuple[str, str]]
    discarded: list[tuple[str, str]]
    pages: int
    embedded: int
    extracted: int
    hooks: list[str]


class Queued(TypedDict):
    """A new or changed document."""

    source: str
    key: str
    known: bool  # whether an earlier version is stored
    metadata: dict[str, Any]
    content: str | bytes | None  # None for a file


class FileText(Queued):
    """A document that has been read: `parts` are (printed page number, Markdown)."""

    fingerprint: str
    parts: list[tuple[int | None, str]]


class IngestionState(IngestionInput, IngestionOutput):
    """Files go through in waves, so that memory does not grow with the corpus."""

    queue: list[Queued]
    keys: list[str]  # of the stored documents that this run was asked for
    position: int
    wave: list[FileText]


@dataclass(frozen=True, slots=True)
class Progress:
    """Counts files while reading, documents while post-processing, and pages in between."""

    stage: Literal["read", "embed", "extract", "post_process"]
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Problem:
    source: str
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"


@dataclass(frozen=True)
class IngestReport:
    """What one ingestion did.

    `skipped` files have a type that cannot be read. `missing` documents are still stored, though
    their file is gone; `removed` ones were pruned. `failed` lists files, pages and hooks, which the
    next run tries again. `discarded` is what the model found but could not support.
    """

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)
    discarded: list[Problem] = field(default_factory=list)
    pages: int = 0
    embedded: int = 0
    extracted: int = 0
    hooks: list[str] = field(default_factory=list)

    @classmethod
    def from_output(cls, output: dict[str, Any]) -> Self:
        values = {name: output[name] for name in IngestionOutput.__annotations__ if name in output}
        for name in ("failed", "discarded"):
            values[name] = [Problem(*problem) for problem in values.get(name, [])]
        return cls(**values)

    def __str__(self) -> str:
        always = f"{len(self.added):,} added, {len(self.updated):,} updated"
        counts = {
            "unchanged": len(self.unchanged),
            "removed": len(self.removed),
            "stored but gone from the folder": len(self.missing),
            "skipped for their file type": len(self.skipped),
            "failed": len(self.failed),
            "pages embedded": self.embedded,
            "pages extracted": self.extracted,
            "unsupported facts discarded": len(self.discarded),
        }
        summary = ", ".join([always, *(f"{n:,} {what}" for what, n in counts.items() if n)])
        return "\n".join([f"{summary}.", *(f"Failed: {problem}" for problem in self.failed)])
