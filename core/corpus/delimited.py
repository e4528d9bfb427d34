"""Splitting CSV and TSV into rows, without letting a stray quotation mark swallow the rows after it."""

import csv
from collections.abc import Iterator
from pathlib import Path

from ..errors import FullboreError
from ..intake import TableLayout

_LONGEST_CELL = 1 << 28


class _Lines:
    """Lines that remember what a row took, so that all but its first can be given back."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.taken: list[str] = []
        self._lines = lines
        self._given_back: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        self.taken.append(self._given_back.pop() if self._given_back else next(self._lines))
        return self.taken[-1]

    def keep_first(self) -> str:
        self._given_back += reversed(self.taken[1:])
        del self.taken[1:]
        return self.taken[0]


def delimited_rows(source: Iterator[str], layout: TableLayout, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank. `source` starts below the header.

    Tab-separated files come with quoting and without, and in the second kind a text may start with a
    quotation mark. A row of theirs that makes no sense as quoted is therefore taken as it stands.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = _Lines(source)
    reader = csv.reader(lines, delimiter=layout.delimiter, strict=True, skipinitialspace=True)
    tabbed = layout.delimiter == "\t"
    number = layout.data_line + 1
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if not tabbed:
                raise FullboreError(
                    f"{path}, line {number}: this row is not valid CSV ({str(error).split(' - ')[0]}); "
                    "put its text in quotes, and double the quotation marks inside."
                ) from None
            cells = []
        if tabbed and (len(cells) < layout.width or _are_whole_rows(lines.taken, layout.width)):
            cells = lines.keep_first().rstrip("\r\n").split("\t")
        if any(map(str.strip, cells)) or (layout.width == 1 and '"' in lines.taken[0]):
            yield number, cells
        number += len(lines.taken)
        lines.taken.clear()


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Whether several lines, which quotes have joined, would each be a full row by itself."""
    return (
        len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines if line.strip())
    )
