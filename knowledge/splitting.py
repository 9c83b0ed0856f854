"""Cutting a document into short pages, at the most natural breaks that it has."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt

from cuegraph.knowledge.documents import Document, Page, derive_id

PAGE_CHARS = 800
_HEADING_CHARS = 160

_FENCE_OR_HEADING = re.compile(r"^ {0,3}(?:(`{3,}|~{3,}).*|(#{1,6})[ \t]+(\S.*))$", re.MULTILINE)
_MARKDOWN = MarkdownIt().enable("table").disable(["inline", "text_join"])
_TABLE_SEARCH_CHARS = 4000
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"\n[ \t]*\n",
        r"\n(?=[ \t]*(?:[|*•-]|\d+[.)] ))",  # before a table row or a list item
        r"[.!?][\"')”]?\s+(?![a-z])|[。！？]",
        r"\n",
        r"[,;:]\s|[，；、]",
        r"\s",
    )
]
_AT_BLOCK, _AT_LINES = 1, 3  # depths in _BREAKS
_WIDE = re.compile(r"[\u3000-\u9fff\uac00-\ud7af]")


def into_pages(document: Document, parts: Iterable[tuple[int | None, str]]) -> list[Page]:
    """The pages of a document whose text comes as `parts`: (printed page number, Markdown)."""
    pages: list[Page] = []
    seen: Counter[tuple[str, str]] = Counter()
    title = document.name.rsplit(".", 1)[0]
    is_markdown = not document.name.lower().endswith(".txt")
    sections = _sections(title, parts) if is_markdown else [(n, title, text) for n, text in parts]
    for number, heading, section in sections:
        # A Chinese character holds about as much as three letters, and costs as many tokens.
        size = PAGE_CHARS * len(section) // (len(section) + 2 * len(_WIDE.findall(section)))
        for piece in _pieces(section, size):
            if text := piece.strip():
                seen[heading, text] += 1
                id = derive_id(document.key, heading, text, seen[heading, text])
                pages.append(Page(id, document, number, heading, text))
    return pages


def _sections(
    name: str, parts: Iterable[tuple[int | None, str]]
) -> Iterator[tuple[int | None, str, str]]:
    """Each run of text with the path of headings above it. The file's name is the default title."""
    path = {1: name}
    bare: tuple[int | None, int] | None = None  # the last heading, while no text has followed it

    def heading() -> str:
        return " > ".join(title[:_HEADING_CHARS] for title in path.values())

    for number, text in parts:
        for level, content in _outline(text):
            if not level:
                yield number, heading(), content
                bare = None
                continue
            if bare and level <= bare[1]:
                yield bare[0], heading(), path[bare[1]]
            path = {above: title for above, title in path.items() if above < level}
            path[level], bare = content, (number, level)
    if bare:
        yield bare[0], heading(), path[bare[1]]


def _outline(text: str) -> Iterator[tuple[int, str]]:
    """Headings with their level, and the text between them as level 0."""
    start, fence = 0, ""
    for line in _FENCE_OR_HEADING.finditer(text):
        if line[1]:
            fence = "" if fence and line[1].startswith(fence) else fence or line[1]
        elif not fence and len(line[3]) <= _HEADING_CHARS:
            if before := text[start : line.start()].strip():
                yield 0, before
            yield len(line[2]), line[3].strip()
            start = line.end()
    if rest := text[start:].strip():
        yield 0, rest


def _pieces(text: str, size: int, depth: int = 0) -> Iterator[str]:
    if len(text) <= size:
        yield text
    elif depth == len(_BREAKS):
        yield from (text[start : start + size] for start in range(0, len(text), size))
    elif depth == _AT_BLOCK and (table := _table_in(text)) and len(table[1]) < size:
        # Rows mean nothing without their column names.
        before, header, rows = table
        if len(before) > size // 4:  # a short introduction stays with the first rows
            yield from _pieces(before, size, depth + 1)
            before = ""
        room = max(size - len(before) - len(header), size // 2)
        for piece in filter(str.strip, _pack(rows, room, _AT_LINES)):
            yield before + header + piece
            before = ""
    else:
        yield from _pack(text, size, depth)


def _table_in(block: str) -> tuple[str, str, str] | None:
    """The text before a table, the table's two header lines, and the rest."""
    start = block[:_TABLE_SEARCH_CHARS]
    for token in _MARKDOWN.parse(start) if "|" in start else ():
        if token.type == "table_open" and token.map:
            *lines, rows = block.split("\n", token.map[0] + 2)
            if rows.strip() and len(lines) == token.map[0] + 2:
                return "\n".join([*lines[:-2], ""]), "\n".join([*lines[-2:], ""]), rows
    return None


def _pack(text: str, size: int, depth: int) -> Iterator[str]:
    """Join the units between breaks into pieces of about equal length, none above `size`."""
    target = len(text) / -(-len(text) // size) if text else 0
    start = end = 0
    for cut in [*(found.end() for found in _BREAKS[depth].finditer(text)), len(text)]:
        if end > start and (cut - start > size or end - start >= target):
            yield from _pieces(text[start:end], size, depth + 1)
            start = end
        end = cut
    yield from _pieces(text[start:], size, depth + 1)
