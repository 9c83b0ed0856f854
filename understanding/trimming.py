"""A result as compact text, and a large one cut down to the parts that bear on a message."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from cuegraph.ai import estimate_tokens

PART_CHARS = 600
STEM_CHARS = 6
TABLE_ROWS = 4  # from here on, naming the keys once is clearly shorter

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_PASSAGE = re.compile(
    rf"[^\n]{{1,{PART_CHARS}}}(?:$|(?<=[.!?。])|(?=\s))|[^\n]{{1,{PART_CHARS}}}", re.M
)


def verbatim(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value).decode()


def as_lines(value: Any) -> str:
    """A result as the model reads it: an item on each line, and like records as a table."""
    if not isinstance(value, list) or not value:
        return verbatim(_compact(value))
    if table := _as_table(value):
        columns, rows = table
        return "\n".join([f"{len(rows)} rows of {verbatim(columns)}", *map(verbatim, rows)])
    return "\n".join(verbatim(_compact(item)) for item in value)


def _compact(value: Any) -> Any:
    """The value with a table in place of each list of like records, or mapping of them by id."""
    if not isinstance(value, dict | list):
        return value
    if table := _as_table(_records(value)):
        return dict(zip(("columns", "rows"), table, strict=True))
    if isinstance(value, list):
        return list(map(_compact, value))
    return {key: _compact(item) for key, item in value.items()}


def _records(value: dict[str, Any] | list[Any]) -> list[Any]:
    """A mapping's keys can go if each stands in its own record too."""
    if isinstance(value, list):
        return value
    by_id = all(isinstance(it, dict) and key in it.values() for key, it in value.items())
    return list(value.values()) if by_id else []


def _as_table(records: list[Any]) -> tuple[list[str], list[list[Any]]] | None:
    """The columns and rows. Like records within a column become columns of their own."""
    if len(records) < TABLE_ROWS or not all(isinstance(it, dict) for it in records):
        return None
    if any(record.keys() != records[0].keys() for record in records):
        return None
    columns: list[str] = []
    rows: list[list[Any]] = [[] for _ in records]
    for key in records[0]:
        cells = [record[key] for record in records]
        inner = _as_table(cells) if cells[0] else None
        columns += [f"{key}.{name}" for name in inner[0]] if inner else [key]
        for row, part in zip(
            rows, inner[1] if inner else ([_compact(it)] for it in cells), strict=True
        ):
            row += part
    return columns, rows


def trim(value: Any, message: str, tokens: int) -> str | None:
    """The parts with the message's rarest words, in their own order. None if it all fits."""
    whole = as_lines(value)
    if len(whole) <= 8 * tokens and estimate_tokens(whole) <= tokens:
        return None
    parts = list(_parts(value, ""))
    wanted = _stems(message)
    matches = [_stems(part) & wanted for part in parts]
    counts = Counter(stem for stems in matches for stem in stems)
    weight = {stem: math.log(len(parts) / count) for stem, count in counts.items()}
    kept = []
    for index in sorted(range(len(parts)), key=lambda i: -sum(map(weight.__getitem__, matches[i]))):
        tokens -= estimate_tokens(parts[index]) + 1
        if tokens < 0:
            break
        kept.append(index)
    return "\n".join(parts[index] for index in sorted(kept))


def _parts(value: Any, path: str) -> Iterator[str]:
    """Pieces that make sense alone: a record stays whole, and says where it came from."""
    if isinstance(value, list):
        for item in value:
            yield from _parts(item, path)
    elif isinstance(value, str):
        yield from (path + passage for passage in _PASSAGE.findall(value))
    elif len(text := verbatim(value)) <= PART_CHARS or not isinstance(value, dict):
        yield path + text
    else:
        short = {k: v for k, v in value.items() if isinstance(v, str | int) and len(str(v)) < 60}
        identity = "".join(f"{key}={item} " for key, item in list(short.items())[:2])
        is_record = len(value) <= 50  # a larger dict is a table, and its entries stand alone
        for key, item in value.items():
            yield from _parts(item, f"{path}{identity if is_record else ''}{key}: ")


def _stems(text: str) -> set[str]:
    return {w[:STEM_CHARS] if w.isalpha() else w for w in _WORD.findall(text.casefold())}
