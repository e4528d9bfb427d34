"""The one dialect of CSV and TSV: what a row is, and what a cell is.

A cell is quoted if a quotation mark starts it and another ends it. Any other quotation mark is text.
Tab-separated files are often written with no regard to quotes, so there a quote never joins lines that are
whole rows by themselves. The csv module is of no use here: it cannot take a row back, and its limit on a
cell's length is shared with the caller's program.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import FullboreError, mention
from ..units import plural

# The rarest in ordinary text first, which settles ties: decimal commas split rows as evenly as semicolons do.
DELIMITERS = "\t;|,"
QUOTED = r'"(?:[^"]++|"")*+"'
NUMBER = re.compile(r"\s*[-+]?(\d[\d.,]*|[.,]\d+|nan|inf|infinity)(e[-+]?\d+)?\s*", re.IGNORECASE)
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N")  # in a column of numbers
# Of a row that quoted line breaks spread over several lines. One open quote would otherwise take the file.
MAX_BROKEN_ROW_CHARACTERS = 1 << 24

STRAY_QUOTE = "a quotation mark that starts a cell was read as text"
SHORT_ROW = "the row has fewer cells than the table, and was read as if the rest were empty"
REPEATED_HEADER = "the header comes again, and was skipped"
EMPTY_CELLS = "a row of empty cells was taken for a blank line"

_UNQUOTED_RUN = re.compile(r'(?:[^"]++|"")*+')


class _QuotedEmpty(str):
    pass


EMPTY_TEXT = _QuotedEmpty()  # the cell `""`, which is a value where a cell with nothing in it is none


class Repairs(dict[str, tuple[int, int]]):
    """What was mended while reading a file, each kind with its first line and its count."""

    def add(self, what: str, line: int) -> None:
        first, count = self.get(what, (line, 0))
        self[what] = first, count + 1

    def notes(self, path: Path) -> list[str]:
        return [
            f"{path}, line {line}: {what}{f' ({count:,} times in all)' * (count > 1)}."
            for what, (line, count) in self.items()
        ]


class Dialect(NamedTuple):
    delimiter: str
    width: int = 0  # or 0 if rows may have any number of cells
    header: tuple[str, ...] | None = None  # without stray spaces
    data_line: int = 0  # how many lines come before the first record: any title, blank lines, and the header
    quoted: bool | None = None  # whether quotes enclose cells, or None to judge each row
    keeps_quotes: bool = False  # around a cell that needs none, because the file has stray ones too
    has_crlf: bool = False
    is_padded: bool = False  # with a space after each delimiter

    def rows(
        self, lines: Iterable[str], first_line: int, path: Path, repairs: Repairs, *, is_sample: bool = False
    ) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells of each row that is not blank. A sample may end inside a row."""
        mark, width, source = self.delimiter, self.width, iter(lines)
        blank, last_name = mark + " \t", self.header[-1] if self.header and self.can_repeat_header else None
        put_back: list[str] = []  # the last comes first
        number = first_line
        while (line := put_back.pop() if put_back else next(source, None)) is not None:
            first, text = number, line.rstrip("\r\n").removeprefix("\ufeff")
            number += 1
            if '"' not in text or self.quoted is False:
                cells = text.split(mark)
                if not text.lstrip(blank):
                    if len(cells) > 1:
                        repairs.add(EMPTY_CELLS, first)
                    continue
            else:
                taken = [line.removeprefix("\ufeff")]
                cells = self._quoted_row(taken, put_back, source)
                if cells is None and is_sample and first > first_line and mark != "\t":
                    return
                if cells is None or (len(taken) > 1 and not self._is_one_row(taken, cells)):
                    self._check_stray(text, first, path)
                    put_back += reversed(taken[1:])
                    cells, taken = text.split(mark), taken[:1]
                    repairs.add(STRAY_QUOTE, first)
                number += len(taken) - 1
            if self.is_padded:
                cells = [cell and cell.lstrip(" ") for cell in cells]
            if width and len(cells) != width:
                cells = self._fitted(cells, first, path, repairs)
            if last_name is not None and last_name in cells[-1] and (*map(str.strip, cells),) == self.header:
                repairs.add(REPEATED_HEADER, first)
            else:
                yield first, cells

    def cells(self, line: str) -> list[str]:
        """The cells of one line."""
        return self._quoted_row([line], [], iter(())) or line.rstrip("\r\n").split(self.delimiter)

    @property
    def can_repeat_header(self) -> bool:
        """Whether a row like the header must be one, as where files were joined. `0,1,2` may be data."""
        names = self.header or ()
        return len(names) > 1 and any(name and not NUMBER.fullmatch(name) for name in names)

    def are_whole_rows(self, lines: list[str]) -> bool:
        """Whether lines that quotes would join are, for the most part, full rows by themselves."""
        marks = (self.width or lines[0].count(self.delimiter) + 1) - 1
        first, *rest = (
            line.count(self.delimiter) == marks and line[0] != self.delimiter and '""' not in line
            for line in lines
            if line.strip()
        )
        return marks > 0 and first and 2 * sum(rest) > len(rest)

    def _quoted_row(self, taken: list[str], put_back: list[str], source: Iterator[str]) -> list[str] | None:
        """The row that starts with the line in `taken`, which gets its other lines. None for a bad quote."""
        pattern, size = _cell_pattern(self.delimiter), 0
        found = pattern.findall(taken[0].rstrip("\r\n") + self.delimiter)
        while found[-1][1]:
            while (line := put_back.pop() if put_back else next(source, None)) is not None:
                taken.append(line)
                size += len(line)
                if size > MAX_BROKEN_ROW_CHARACTERS or not _UNQUOTED_RUN.fullmatch(line):
                    break
            if line is None or size > MAX_BROKEN_ROW_CHARACTERS:
                return None
            text = "".join(taken).rstrip("\r\n")
            found = pattern.findall((text.replace("\r\n", "\n") if self.has_crlf else text) + self.delimiter)
        # Quotes that pair up within their cell, as in `"Hamlet" is a play`, cast no doubt on the other cells.
        strays = [plain for _, _, stray, plain in found if stray]
        if strays and (
            self.delimiter == "\t" or len(taken) > 1 or any(cell.count('"') % 2 for cell in strays)
        ):
            return None
        return [self._unquoted(quoted) if quoted else plain for quoted, _, _, plain in found]

    def _unquoted(self, cell: str) -> str:
        if self.keeps_quotes and not re.search('["\t\n]', cell[1:-1]):
            return cell
        return cell[1:-1].replace('""', '"') or EMPTY_TEXT

    def _is_one_row(self, lines: list[str], cells: list[str]) -> bool:
        is_sure = self.quoted or self.delimiter != "\t"
        return is_sure or not (len(cells) < self.width or self.are_whole_rows(lines))

    def _check_stray(self, text: str, line: int, path: Path) -> None:
        """In a file that is written with quotes, one that is never closed means that the file is damaged."""
        if self.width and (self.quoted or (self.delimiter != "\t" and text.count('"') % 2)):
            raise FullboreError(
                f"{path}, line {line}: a quote opens a cell and is never closed, so this row is not valid "
                "CSV; put its text in quotes, and double the quotation marks inside."
            )

    def _fitted(self, cells: list[str], line: int, path: Path, repairs: Repairs) -> list[str]:
        if any(map(str.strip, cells[self.width :])):
            raise FullboreError(
                f"{path}, line {line}: the row has {plural(len(cells), 'cell')}, but the table has "
                f"{plural(self.width, 'column')}; put quotes around a text that holds {self.delimiter!r}, or "
                f"give the right {mention('delimiter')}."
            )
        if len(cells) < self.width:  # spreadsheets write such rows, and so does a line break without quotes
            repairs.add(SHORT_ROW, line)
        return cells[: self.width] + [""] * (self.width - len(cells))


@functools.cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    """A cell and the delimiter after it. Its groups: quoted, still open at the end, stray quote, plain."""
    mark, pad = re.escape(delimiter), "" if delimiter == " " else " *+"
    return re.compile(
        rf'{pad}({QUOTED}){pad}{mark}|{pad}(")(?:[^"]++|"")*+\Z|(?={pad}(")|)([^{mark}]*+){mark}'
    )
