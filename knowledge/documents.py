"""Documents, the short pages that they are split into, and search hits."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple


def derive_id(*parts: object) -> str:
    """An id that depends on `parts` alone, so that any process derives the same one."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def source_of(path: str | PurePath) -> str:
    """The one spelling of a path under which its document is stored.

    Links to folders are followed. A link to a file keeps its own name, as it has in its folder.
    """
    given = Path(path).expanduser()
    return (given.resolve() if given.is_dir() else given.parent.resolve() / given.name).as_posix()


def file_name(source: str) -> str:
    return source.rpartition("/")[2]


def shown_name(source: str, others: Iterable[str]) -> str:
    """A document's id as it was given, or the shortest end of its path that no other source has."""
    if not PurePath(source).is_absolute():
        return source
    parts, rivals = source.split("/"), {f"/{other}" for other in others if other != source}
    for start in range(len(parts) - 1, 0, -1):
        name = "/".join(parts[start:])
        rivals = {rival for rival in rivals if rival.endswith(f"/{name}")}
        if name and not rivals:
            return name
    return source


class DocumentEntry(NamedTuple):
    """A stored document, without its text."""

    key: str
    system: str
    source: str
    fingerprint: str
    metadata: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Document:
    """A document to ingest, or one that was: a page's `document` has all its text, unsplit."""

    id: str
    """Any name that you know it by. A file's id is its absolute path."""
    text: str = field(default="", repr=False)
    """Plain text or Markdown."""
    _: KW_ONLY
    data: bytes = field(default=b"", repr=False)
    """In place of `text`, the bytes of a file. The ending of `id` tells their format."""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What `where` compares: text, numbers, booleans and lists of them."""

    # The store sets the rest. The key stays when a file moves; the fingerprint follows its content.
    system: str = ""
    key: str = field(default="", repr=False)
    fingerprint: str = field(default="", repr=False)

    @property
    def source(self) -> str:
        """The id, under the name that hits and sources have for it."""
        return self.id

    @property
    def name(self) -> str:
        return file_name(self.id)


@dataclass(frozen=True, slots=True)
class Page:
    """A passage, under its document's title and headings.

    `number` is the page or slide that it is on, in formats that have them.
    """

    id: str
    document: Document
    number: int | None
    heading: str
    text: str

    @property
    def name(self) -> str:
        return self.document.name

    @property
    def passage(self) -> str:
        """What a model reads: the text, made self-contained by its heading."""
        return f"{self.heading}\n{self.text}"


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage that a search found. The first line of `text` is its title and heading."""

    source: str
    page: int | None
    text: str
    score: float
    title: str = ""
    """The document's first heading, or else its file name without the ending."""
    section: str = ""
    """The headings below the title, as in "Setup > Linux". Empty if there are none."""
    name: str = ""
    """What to show a user in place of `source`, such as `hr/policy.md`."""
