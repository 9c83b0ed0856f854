"""Markdown tables as spreadsheets give them, tidied so that their header names their columns."""

import re

_TABLE = re.compile(r"^(\|.*\|)\n\|[ :|]*-[ :|-]*\|$((?:\n\|.*\|$)*)", re.MULTILINE)
_BORDER = re.compile(r"(?<!\\)\|")
_TITLE_ROWS = 5


def tidy_tables(text: str) -> str:
    """Drop empty rows and columns, and move titles above the header out of the table."""
    return _TABLE.sub(lambda table: _tidy((table[1] + table[2]).split("\n")), text)


def _tidy(lines: list[str]) -> str:
    cells = ([cell.strip() for cell in _BORDER.split(line)[1:-1]] for line in lines)
    rows = [row for row in cells if any(row)]
    top = rows[: _TITLE_ROWS + 1]
    header = next((index for index, row in enumerate(top) if sum(map(bool, row)) > 1), 0)
    titles, rows = ["".join(row) for row in rows[:header]], rows[header:]
    used = {column for row in rows for column, cell in enumerate(row) if cell}
    rows = [[cell for column, cell in enumerate(row) if column in used] for row in rows]
    if rows:
        rows.insert(1, ["---"] * len(used))
    return "\n\n".join([*titles, "\n".join(f"| {' | '.join(row)} |" for row in rows)])
