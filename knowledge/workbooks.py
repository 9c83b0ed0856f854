"""An Excel workbook as Markdown tables, with each cell as Excel shows it."""

import io
from collections import defaultdict
from datetime import timedelta
from typing import Any

from cuegraph.runtime.errors import InvalidInputError, needs_extra

with needs_extra("documents", "Reading a workbook"):
    from openpyxl.packaging.manifest import Override  # type: ignore[import-untyped]
    from openpyxl.reader.excel import ExcelReader  # type: ignore[import-untyped]
    from openpyxl.xml.constants import XLSX  # type: ignore[import-untyped]
    from xlfmt import format_value  # type: ignore[import-untyped]

_MAX_UNPACKED_BYTES = 500 * 2**20
# Excel shows these two in each reader's own order of day and month. ISO dates suit all readers.
_LOCAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}


class _Reader(ExcelReader):  # type: ignore[misc]
    def read_manifest(self) -> None:
        """Some exporters do not list the workbook's own part, so offer its usual place last."""
        super().read_manifest()
        self.package.Override.append(Override("/xl/workbook.xml", XLSX))


def read_workbook(data: bytes) -> str:
    """Each sheet that is not hidden, under its name."""
    try:
        reader = _Reader(io.BytesIO(data), data_only=True, keep_links=False)
        unpacked = sum(part.file_size for part in reader.archive.infolist())
        if unpacked > _MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 2**20} MiB")
        reader.read()
        tables = {s.title: _table(s) for s in reader.wb.worksheets if s.sheet_state == "visible"}
    except Exception as error:  # a damaged file can raise nearly anything in the library
        raise InvalidInputError(f"It cannot be read as a workbook: {error}") from error
    return "\n\n".join(f"## {title}\n\n{table}" for title, table in tables.items() if table)


def _table(sheet: Any) -> str:
    rows: dict[int, dict[int, str]] = defaultdict(dict)
    # `iter_rows` would create every empty cell up to the last one that has a style.
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            rows[row][column] = " ".join(_shown(cell).split()).replace("|", "\\|")
    columns = sorted({column for cells in rows.values() for column in cells})
    # A merged cell holds for all that it covers, but a title that is alone in its row stands once.
    for merged in sheet.merged_cells.ranges:
        top = rows.get(merged.min_row, {})
        if value := top.get(merged.min_col):
            last = merged.max_col if len(top) > 1 else merged.min_col
            for row in filter(rows.__contains__, range(merged.min_row, merged.max_row + 1)):
                rows[row] |= {c: value for c in columns if merged.min_col <= c <= last}
    lines = [[rows[row].get(column, "") for column in columns] for row in sorted(rows)]
    if lines:
        lines.insert(1, ["---"] * len(columns))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _shown(cell: Any) -> str:
    value, code = cell.value, cell.number_format
    if isinstance(value, str):
        return value
    if code == "General" and type(value) in (int, float):
        return f"{value:.15g}"  # every digit that Excel keeps: a barcode is not 4.00638E+12
    if isinstance(value, timedelta):
        value /= timedelta(days=1)
    return str(format_value(value, _LOCAL_DATES.get(code, code)))
