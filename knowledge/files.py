"""Finding the files to ingest, and reading them as text."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISREG

from cuegraph.ai.document_text import document_suffixes, read_document
from cuegraph.knowledge.tables import tidy_tables
from cuegraph.runtime.bridge import wait
from cuegraph.runtime.errors import InvalidInputError

MAX_FILE_BYTES = 200 * 2**20
_SETTINGS_FILE = "cuegraph.yaml"  # it may hold keys
_PLAIN = (".md", ".markdown", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm")
# These fail with advice when the reader is not installed, where other files are skipped.
_COMMON = (
    *(".pdf", ".doc", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp"),
    *(".csv", ".tsv", ".html", ".htm"),
)


def is_readable(source: str) -> bool:
    name = source.lower()
    return name.endswith(_PLAIN + _COMMON) or Path(name).suffix in document_suffixes()


def files_under(folder: str) -> Iterator[str]:
    """All but hidden files, lock files and settings. Links to folders are listed, not followed."""
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not entry.name.startswith((".", "~$"))]
    for entry in entries:
        path = entry.path.replace(os.sep, "/")
        if entry.is_dir(follow_symlinks=False) and os.access(path, os.R_OK | os.X_OK):
            yield from files_under(path)
        elif entry.name != _SETTINGS_FILE:
            yield path


def load(source: str, content: str | bytes | None = None) -> tuple[str | bytes, str]:
    """A document's content, from its file unless it is given, and the content's fingerprint."""
    if printable(source) != source:
        raise InvalidInputError("Its name is not valid Unicode. Rename it.")
    if isinstance(content, str):
        content = printable(content)
        return content, hashlib.sha256(content.encode()).hexdigest()[:32]
    if not is_readable(source):
        raise InvalidInputError("Its name does not end as a text document's does, such as .pdf.")
    data = _read_file(Path(source)) if content is None else content
    return data, hashlib.sha256(data).hexdigest()[:32]


def _read_file(path: Path) -> bytes:
    try:
        status = path.stat()
        if not S_ISREG(status.st_mode):
            raise InvalidInputError("It is not a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise InvalidInputError(f"It is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"It cannot be opened: {error.strerror}.") from error


def printable(source: str) -> str:
    return source.encode(errors="replace").decode()


def read_parts(source: str, data: str | bytes) -> list[tuple[int | None, str]]:
    """The text as (printed page number, Markdown), with Unix line ends."""
    parts: list[tuple[int | None, str]]
    if isinstance(data, str):
        parts = [(None, data)]
    elif source.lower().endswith(_PLAIN):
        parts = [(None, _decode(data))]
    elif source.lower().endswith(_WORKBOOKS):
        from cuegraph.knowledge.workbooks import read_workbook

        parts = [(None, tidy_tables(read_workbook(data)))]
    else:
        read = wait(read_document(data, Path(source).name))
        parts = [(number, tidy_tables(text)) for number, text in read]
    parts = [
        (number, unicodedata.normalize("NFC", "\n".join(text.splitlines()).strip()))
        for number, text in parts
    ]
    if not any(text for _, text in parts):
        raise InvalidInputError("It holds no text.")
    return [(number, text) for number, text in parts if text]


def _decode(data: bytes) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"It is not UTF-8 or UTF-16 text (see byte {error.start:,}). Save it as UTF-8."
        ) from error
    if "\0" in text:
        raise InvalidInputError("It holds binary data, not text.")
    return text
