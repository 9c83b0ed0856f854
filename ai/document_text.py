"""The text of a PDF or an office file."""

import atexit
import time
from functools import cache

from cuegraph.runtime.errors import InvalidInputError, needs_extra

# For other formats the reader's pages are guesses, or leave text out.
_PAGED = (".pdf", ".pptx")
_SLIDE_RULE = "-----\n"


class UnreadableDocumentError(InvalidInputError):
    """A file is empty, encrypted, corrupt, or a scan with no text."""


async def read_document(data: bytes, name: str) -> list[tuple[int | None, str]]:
    """Each page's number and Markdown. A format without pages gives one item, numbered None."""
    if not data:
        raise UnreadableDocumentError(f"{name} is empty.")
    with needs_extra("documents", f"Reading {name}"):
        import xberg
    _linger_at_exit()

    is_paged = name.lower().endswith(_PAGED)
    source = xberg.ExtractInput(kind="bytes", bytes=data, filename=name.lower())
    config = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr=True,
        output_format="markdown",
        escape_markdown=False,
        pages=xberg.PageConfig(extract_pages=is_paged),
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
    else:
        return [(None, document.content)]
    return [(number, text) for number, text in pages if text.strip()]


@cache
def _linger_at_exit() -> None:
    """The reader's thread needs Python for a moment after a result, and crashes if it has gone."""
    atexit.register(time.sleep, 0.1)
