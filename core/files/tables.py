"""Seeing how a table of text is laid out: its delimiter, any title above it, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import FullboreError

# The rarest in ordinary text first, which settles ties: decimal commas split rows as evenly as semicolons do.
DELIMITERS = ("\t", ";", "|", ",")

_NUMBER = re.compile(r"\s*[-+]?(\d[\d.,]*|[.,]\d+|nan|inf|infinity)(e[-+]?\d+)?\s*", re.IGNORECASE)


class TableLayout(NamedTuple):
    delimiter: str
    header: tuple[str, ...] | None  # without stray spaces
    data_line: int  # how many lines come before the first record: any title, blank lines, and the header
    width: int


class _Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def sniff_table(
    lines: Sequence[str], *, columns: Sequence[str] = (), delimiters: Sequence[str] = DELIMITERS
) -> TableLayout | None:
    """The layout of a table that starts with `lines`, or None if they are all blank.

    The header is the first row that names all of `columns`. Failing that, the table starts at its first row
    of the usual width, which is a header if it holds no number.
    """
    if lines and (hint := re.fullmatch(r"sep=(.)\s*", lines[0])):  # Excel's
        delimiters, lines = [hint[1]], ["", *lines[1:]]
    splits = {delimiter: rows for delimiter in delimiters if (rows := _split(lines, delimiter))}
    if not splits:
        return None
    wanted = set(map(_folded, columns))
    named = [
        (row, delimiter)
        for delimiter, rows in splits.items()
        for row in rows
        if wanted and wanted <= set(map(_folded, row.cells)) and not _continues_table(row, rows)
    ]
    if named:
        row, delimiter = min(named, key=lambda found: _header_rank(found[0], splits[found[1]]))
        return _with_header(row, delimiter)
    delimiter = max(splits, key=lambda delimiter: _evenness(splits[delimiter]))
    width = _usual_width(splits[delimiter])
    full = [row for row in splits[delimiter] if len(row.cells) == width]
    # A spreadsheet pads a title to the width of its table.
    first = next((row for row in full if width < 3 or any(map(str.strip, row.cells[1:]))), full[0])
    if any(map(_NUMBER.fullmatch, first.cells)):
        return TableLayout(delimiter, None, first.start, width)
    return _with_header(first, delimiter)


def find_column(names: Sequence[str], wanted: str, *, path: Path | str, field: str | None = None) -> int:
    """The position of a column. Case and stray spaces count only where they tell two columns apart."""
    found = [index for index, name in enumerate(names) if name == wanted]
    found = found or [index for index, name in enumerate(names) if _folded(name) == _folded(wanted)]
    if len(found) > 1:
        raise FullboreError(f"{path} has {len(found)} columns named {wanted!r}: rename one.", field=field)
    if not found:
        shown = ", ".join(f"{name!r:.40}" for name in names[:12]) + (", ..." if len(names) > 12 else "")
        raise FullboreError(f"{path} has no column {wanted!r}: it has {shown or 'none'}.", field=field)
    return found[0]


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _split(lines: Sequence[str], delimiter: str) -> list[_Row]:
    """The rows that are not blank."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, start = [], 0
    while start < len(lines):
        try:
            cells = next(reader)
        except csv.Error:  # a huge cell or a stray CR, which the table's reader will judge
            cells = lines[start].split(delimiter)
        if any(map(str.strip, cells)):
            rows.append(_Row(cells, start, reader.line_num))
        start = reader.line_num
    return rows


def _usual_width(rows: Sequence[_Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _evenness(rows: Sequence[_Row]) -> float:
    """The share of the rows that split alike, to the nearest quarter, so that a title does not decide."""
    width = _usual_width(rows)
    return 0 if width == 1 else round(4 * sum(len(row.cells) == width for row in rows) / len(rows))


def _continues_table(row: _Row, rows: Sequence[_Row]) -> bool:
    """Whether a row is right below another like it, and so is a record even if a cell reads like a name."""
    above = next((other.cells for other in rows if other.end == row.start), [])
    return len(above) == len(row.cells) and any(map(str.strip, above[1:]))


def _header_rank(row: _Row, rows: Sequence[_Row]) -> tuple[int, int, int]:
    """Lower is likelier. With a header of one column, a delimiter that splits no record is the right one."""
    return row.start, -len(row.cells), sum(len(other.cells) != len(row.cells) for other in rows)


def _with_header(row: _Row, delimiter: str) -> TableLayout:
    return TableLayout(delimiter, tuple(cell.strip() for cell in row.cells), row.end, len(row.cells))
