"""Cutting CSV text into rows and cells, and finding its header."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv

from ...intake import TableLayout, sniff_table
from . import cells

_SAMPLE_LINES = 200


class Dialect(NamedTuple):
    delimiter: str
    width: int

    def whole_rows(self, text: bytes) -> int:
        """Where the last line that ends outside quotes ends. A quote opens only at the start of a cell."""
        if b'"' not in text:
            return text.rfind(b"\n") + 1
        inside_cell = b"[^\n%s]" % re.escape(self.delimiter.encode())
        quoted = rb'(?:(?<!%s)"(?:[^"]++|"")*+"|(?<=%s)")' % (inside_cell, inside_cell)
        rows = re.match(rb'(?:[^"\n]*+(?:%s[^"\n]*+)*+\n)*+' % quoted, text)
        return rows.end() if rows else 0

    def split(self, content: bytes, positions: Sequence[int]) -> list[pa.Array]:
        """The columns at these positions, as text. An empty cell is null unless it is quoted."""
        if not content.strip(b"\r\n"):
            return [pa.array([], pa.large_string()) for _ in positions]
        names, wanted = list(map(str, range(self.width))), list(map(str, positions))
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                check_utf8=False,
            ),
        )
        return [column.combine_chunks() for column in table.columns]

    def rows(self, content: bytes, first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its line number. This is slow, and is for naming a position."""
        csv.field_size_limit(max(csv.field_size_limit(), len(content)))
        reader = csv.reader(map(bytes.decode, content.splitlines(keepends=True)), delimiter=self.delimiter)
        start = 0
        with contextlib.suppress(csv.Error):
            for row in reader:
                if row and (len(row) > 1 or self.width == 1 or row[0].strip()):
                    yield first_line + start, row
                start = reader.line_num


def find_layout(path: Path, plain: Path, columns: Sequence[str]) -> tuple[TableLayout | None, str | None]:
    """The layout of the table in `plain`, or None if it is empty, and what the user should know about it."""
    with plain.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        lines = list(itertools.islice(file, _SAMPLE_LINES))
    layout = sniff_table(lines, columns=columns)
    if layout is None:
        return None, f"{path} is empty."
    top = [
        (line, tuple(map(str.strip, row)))
        for line, row in Dialect(layout.delimiter, layout.width).rows("".join(lines).encode(), 1)
        if "".join(row).strip() and not (line == 1 and row[0].startswith("sep="))
    ]
    if not top or top[0][1] == layout.header:
        return layout, None
    if layout.header:
        return (
            layout,
            f"Taking line {layout.data_line} of {path} for its header, and what is above for a title.",
        )
    # Lines above records with no header are no title: the first is the header, and the rest must fit it.
    line, first = top[0]
    if line <= layout.data_line or _names_columns(first, [row for _, row in top[1:]]):
        return TableLayout(layout.delimiter, first, line, len(first)), None
    return layout, f"{path} has no header, so its columns are named column_0, column_1 and so on."


def _names_columns(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """Whether a row with numbers in it is a header all the same, like `id,2023,2024` or pandas' `0,1,2`."""
    named = list(first[1:] if first[0] == "" else first)
    if len(named) > 1 and named == [str(index) for index in range(len(named))]:
        return True
    columns = (pa.array(column, pa.large_string()) for column in zip(first, *rest, strict=False))
    return any(numbers and others.to_pylist() == [0] for numbers, others in map(cells.non_numbers, columns))
