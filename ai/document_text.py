"""The text of a PDF or an office file."""

from cuegraph.state.errors import InvalidInputError, needs_extra

# For other formats the reader's pages are guesses, or leave text out.
_PAGED = (".pdf", ".pptx")


class UnreadableDocumentError(InvalidInputError):
    """A file is empty, encrypted, corrupt, or a scan with no text."""


async def read_document(data: bytes, name: str) -> list[tuple[int | None, str]]:
    """Each page's number and Markdown. A format without pages gives one item, numbered None."""
    if not data:
        raise UnreadableDocumentError(f"{name} is empty.")
    with needs_extra("documents", f"Reading {name}"):
        import xberg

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
    if not (is_paged and document.pages):
        return [(None, document.content)]
    return [(page.page_number, page.content) for page in document.pages if page.content.strip()]
