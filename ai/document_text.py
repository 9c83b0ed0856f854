"""The text of a PDF, an office file, a web page or any other format that the reader takes."""

import atexit
import re
import time
import unicodedata
from functools import cache
from importlib import import_module

from cuegraph.runtime.bridge import in_thread
from cuegraph.runtime.errors import InvalidInputError, needs_extra

# For other formats the reader's pages are guesses, or leave text out.
_PAGED = (".pdf", ".pptx")
_SLIDE_RULE = "-----\n"
_WEB_PAGES = (".html", ".htm", ".xhtml", ".xht")
_MAX_TABLE_CELLS = 10_000_000
# The reader also takes these, but they are pictures, recordings, archives and databases.
_NOT_DOCUMENTS = re.compile(r"^(image|audio|video)/|/(x-7z-compressed|x-tar|g?zip)$|sqlite3$")


class UnreadableDocumentError(InvalidInputError):
    """A file is empty, encrypted, corrupt, or a scan with no text."""


@cache
def document_suffixes() -> frozenset[str]:
    """The file endings of all the text formats that the reader takes, if it is installed."""
    try:
        import xberg
    except ImportError:
        return frozenset()
    formats = xberg.list_supported_formats()
    return frozenset(f".{f.extension}" for f in formats if not _NOT_DOCUMENTS.search(f.mime_type))


async def read_document(data: bytes, name: str) -> list[tuple[int | None, str]]:
    """Each page's number and Markdown. A format without pages gives one item, numbered None."""
    if not data:
        raise UnreadableDocumentError(f"{name} is empty.")
    with needs_extra("documents", f"Reading {name}"):
        xberg = await in_thread(import_module, "xberg")
        if name.lower().endswith(_WEB_PAGES):
            data = await in_thread(_as_utf8, data)
    _linger_at_exit()

    is_paged = name.lower().endswith(_PAGED)
    source = xberg.ExtractInput(kind="bytes", bytes=data, filename=name.lower())
    config = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr=True,
        output_format="markdown",
        escape_markdown=False,
        pages=xberg.PageConfig(extract_pages=is_paged),
        html_options=xberg.ConversionOptions(sup_symbol="^", extract_metadata=False),
        security_limits=xberg.SecurityLimits(max_table_cells=_MAX_TABLE_CELLS),
    )
    try:
        document = (await xberg.extract(source, config)).results[0]
    except Exception as error:
        raise UnreadableDocumentError(f"{name} cannot be read: {error}") from error
    if not document.content.strip():
        raise UnreadableDocumentError(f"{name} holds no text. If it is a scan, run OCR on it.")
    if is_paged and document.pages:
        pages = [(page.page_number, page.content) for page in document.pages]
    elif name.lower().endswith(".odp") and document.content.startswith(_SLIDE_RULE):
        pages = list(enumerate(f"\n{document.content}".split(f"\n{_SLIDE_RULE}")))
    elif name.lower().endswith((".csv", ".tsv")) and document.tables:
        # One decomposed accent makes the reader flatten its text, but not its tables.
        return [(None, "\n\n".join(table.markdown for table in document.tables))]
    else:
        return [(None, document.content)]
    return [(number, text) for number, text in pages if text.strip()]


def _as_utf8(html: bytes) -> bytes:
    """The reader ignores a page's charset, and flattens one that has a decomposed accent."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(html, is_html=True).unicode_markup or ""
    return unicodedata.normalize("NFC", text).encode()


@cache
def _linger_at_exit() -> None:
    """The reader's thread needs Python for a moment after a result, and crashes if it has gone."""
    atexit.register(time.sleep, 0.1)
