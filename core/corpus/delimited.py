"""Splitting CSV and TSV into rows, without letting a stray quotation mark swallow the rows after it."""

import csv
from collections.abc import Iterator
from pathlib import Path

from ..errors import FullboreError
from ..files import TableLayout
from ..limits import MAX_ROW_BYTES
from .reading import Reading

# Of a row that quoted line breaks spread over several lines. One open quote would otherwise take the file.
_MAX_BROKEN_ROW_CHARACTERS = 1 << 24


class _Lines:
    """Lines for the csv module that remember what a row took, so that they can be read again."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.taken: list[str] = []
        self.waiting: list[str] = []  # the last comes first
        self._lines = lines
        self._characters = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.waiting.pop() if self.waiting else next(self._lines)
        self._characters = self._characters + len(line) if self.taken else len(line)
        self.taken.append(line)
        if self._characters > _MAX_BROKEN_ROW_CHARACTERS and len(self.taken) > 1:
            raise csv.Error(f"a quotation mark is still open after {_MAX_BROKEN_ROW_CHARACTERS:,} characters")
        return line

    def keep_first(self) -> str:
        self.waiting += reversed(self.taken[1:])
        del self.taken[1:]
        return self.taken[0]


def delimited_rows(
    source: Iterator[str], layout: TableLayout, path: Path, reading: Reading
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank. `source` starts below the header.

    Tab-separated files come with quoting and without, and in the second kind a text may start with a
    quotation mark. A row of theirs that makes no sense as quoted is therefore taken as it stands, unless
    the user says that the file is CSV.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    delimiter, width = layout.delimiter, layout.width
    lines = _Lines(source)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    tabbed = delimiter == "\t" and reading.file_format != "csv"
    number = layout.data_line + 1
    while (line := lines.waiting.pop() if lines.waiting else next(source, None)) is not None:
        if '"' not in line:  # several times quicker than the csv module, and leaner
            cells, taken = line.rstrip("\r\n").split(delimiter), 1
        else:
            lines.waiting.append(line)
            try:
                cells = next(reader)
            except csv.Error as error:
                if not tabbed:
                    raise FullboreError(
                        f"{path}, line {number}: this row is not valid CSV ({str(error).split(' - ')[0]}); "
                        "put its text in quotes, and double the quotation marks inside."
                    ) from None
                cells = []
            if tabbed and len(cells) >= width and _are_whole_rows(lines.taken, width):
                cells = []
                reading.noticed.announce(
                    f"{path}, line {number}: the quotation mark was read as text, as the next lines are "
                    "whole rows; give --format csv if it opens a text of several lines."
                )
            if tabbed and len(cells) < width:
                cells = lines.keep_first().rstrip("\r\n").split("\t")
            taken = len(lines.taken)
            lines.taken.clear()
        if any(map(str.strip, cells)) or (width == 1 and '"' in line):
            yield number, cells
        number += taken


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Whether several lines, which quotes have joined, would each be a full row by itself."""
    return (
        len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())
    )
