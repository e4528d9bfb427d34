"""Finding a CSV file's delimiter, title and header, as far as the user has not given them."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ...errors import FullboreError
from ...files import TableLayout, sniff_table
from ...files.tables import DELIMITERS
from ..staging import start_of_line
from . import cells
from .dialects import Dialect
from .files import Request, folded

_SAMPLE_LINES, _SAMPLE_BYTES = 200, 1 << 22
_TITLE_ROWS = 4


def find_layout(path: Path, plain: Path, request: Request) -> tuple[TableLayout | None, Dialect, str | None]:
    """The layout of the table in `plain`, or None if it is empty, and what the user should know about it."""
    given, above = request.hints.delimiter, max((request.hints.header_lines or 0) - 1, 0)
    lines, size = [], 0
    with plain.open("rb") as file:
        file.seek(start_of_line(plain, above))
        while (
            len(lines) < _SAMPLE_LINES
            and (size < _SAMPLE_BYTES or len(lines) < 3)
            and (line := file.readline())
        ):
            lines.append(line.decode(errors="replace"))
            size += len(line)
    csv.field_size_limit(max(csv.field_size_limit(), size))
    layout = sniff_table(lines, columns=request.columns or (), delimiters=[given] if given else DELIMITERS)
    if layout is None:
        return None, Dialect(",", 0), f"{path} is empty."
    if not layout.delimiter.isascii() or layout.delimiter in '"\r\0':
        raise FullboreError(f"{path} cannot have {layout.delimiter!r} for its delimiter: give --delimiter.")
    if request.hints.header_lines is None:
        layout, remark = _find_header(path, lines, layout, request)
    else:
        _, first = next(Dialect(layout.delimiter, 1).rows("".join(lines).encode(), 1), (1, [""]))
        names = tuple(map(str.strip, first)) if request.hints.header_lines else None
        layout, remark = TableLayout(layout.delimiter, names, request.hints.header_lines, len(first)), None
    rows = [line for line in lines[max(layout.data_line - above - 1, 0) :] if line.strip()]
    is_padded = layout.width > 1 and layout.delimiter not in " \t"
    is_padded &= all(row.count(layout.delimiter + " ") >= layout.width - 1 for row in rows)
    return layout, Dialect(layout.delimiter, layout.width, lines[0].endswith("\r\n"), is_padded), remark


def _find_header(
    path: Path, lines: Sequence[str], layout: TableLayout, request: Request
) -> tuple[TableLayout, str | None]:
    top = [
        (line, tuple(map(str.strip, row)))
        for line, row in Dialect(layout.delimiter, layout.width).rows("".join(lines).encode(), 1)
        if "".join(row).strip() and not (line == 1 and row[0].startswith("sep="))
    ]
    advice = "give --header-lines if that is wrong"
    if not top:
        return layout, None
    # A title may have as many cells as the header.
    if wanted := set(map(folded, request.columns or ())):
        named = [row for row in top[:_TITLE_ROWS] if wanted <= set(map(folded, row[1]))]
        if named and not wanted <= set(map(folded, layout.header or ())) and len(named[0][1]) == layout.width:
            layout = layout._replace(header=named[0][1], data_line=named[0][0])
    # A title is padded to the table's width, and leaves its other cells empty.
    if layout.header and not request.columns and not any(layout.header[1:]) and layout.width > 1:
        line, names = next((row for row in top if any(row[1][1:])), top[0])
        if len(names) == layout.width and all(names) and not cells.non_numbers(pa.array(names))[0]:
            layout = layout._replace(header=names, data_line=line)
    if top[0][1] == layout.header:
        is_named = request.columns or all(top[0][1][1:-1])
        return layout, None if is_named else f"The header of {path} leaves columns unnamed: {advice}."
    if layout.header:
        what = "for its header, and what is above for a title"
        return layout, f"Taking line {layout.data_line} of {path} {what}: {advice}."
    # Lines above records with no header are no title: the first is the header, and the rest must fit it.
    line, first = top[0]
    below = [row for number, row in top if number > layout.data_line]
    if (
        line <= layout.data_line
        and len(first) < layout.width
        and below
        and _names_columns(below[0], below[1:])
    ):
        line, first = next(row for row in top if row[0] > layout.data_line)
        return TableLayout(
            layout.delimiter, first, line, len(first)
        ), f"Taking line {line} of {path} for its header: {advice}."
    if line <= layout.data_line or _names_columns(first, [row for _, row in top[1:]]):
        return TableLayout(layout.delimiter, first, line, len(first)), None
    return layout, f"{path} has no header, so its columns are named column_0, column_1 and so on: {advice}."


def _names_columns(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Whether a row with numbers in it is a header all the same, like `id,2023,2024` or pandas' `0,1,2`."""
    named = list(first[1:] if first[0] == "" else first)
    if len(named) > 1 and named == [str(index) for index in range(len(named))]:
        return True
    columns = (pa.array(column, pa.large_string()) for column in zip(first, *rest, strict=False))
    return any(numbers and others.to_pylist() == [0] for numbers, others in map(cells.non_numbers, columns))
