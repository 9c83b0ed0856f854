"""Documents, the short pages that they are split into, and search hits."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple


def derive_id(*parts: object) -> str:
    """An id that depends on `parts` alone, so that any process derives the same one."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def document_id(domain: str, system: str, source: str) -> str:
    return derive_id(domain, system, source)


def source_of(path: str | PurePath) -> str:
    """The one spelling of a path under which its document is stored.

    Links to folders are followed. A link to a file keeps its own name, as it has in its folder.
    """
    given = Path(path).expanduser()
    return (given.resolve() if given.is_dir() else given.parent.resolve() / given.name).as_posix()


class DocumentEntry(NamedTuple):
    """A stored document, without its text. The `fingerprint` changes when its file does."""

    id: str
    system: str
    source: str
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Document:
    """A file as it was read. `text` is all of it, unsplit."""

    id: str
    system: str
    source: str
    fingerprint: str = field(repr=False)
    text: str = field(repr=False)

    @property
    def name(self) -> str:
        return self.source.rpartition("/")[2]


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
