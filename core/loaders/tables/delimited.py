"""CSV files, with any usual delimiter."""

import contextlib
import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ...errors import FullboreError
from ...intake import TableLayout, sniff_table
from ..staging import start_of_line
from . import cells
from .files import Request, Survey, one_line
from .lines import Block, TextFile, blocks

# A column with at least this share of numbers is one of numbers, and anything else in it is a mistake.
_MOSTLY = 0.9


class DelimitedFile(TextFile):
    @staticmethod
    def scan(path: Path, plain: Path, request: Request) -> Survey:
        survey = Survey()
        layout = _find_layout(path, plain, request, survey.notes)
        if layout is None:
            return survey
        names = [name or f"column_{i}" for i, name in enumerate(layout.header or [""] * layout.width)]
        chosen = request.choose(names, path)
        dialect = [layout.delimiter, str(layout.width), *map(str, chosen.values())]
        columns = {name: _Column("text" if name in request.as_text else "empty") for name in chosen}
        survey.offsets.append(start_of_line(plain, layout.data_line))
        for block in blocks(path, plain, layout.data_line, lambda text: _whole_rows(text, layout.delimiter)):
            texts = _split_checked(path, block, dialect)
            values = [
                column.learn(text, block, layout)
                for column, text in zip(columns.values(), texts, strict=True)
            ]
            survey.add(pa.table(values, names=list(columns)))
            survey.offsets.append(block.end)
        for name, column in columns.items():
            if column.stray and name not in request.as_text and column.is_mostly_numbers:
                raise FullboreError(
                    f"{path}, line {column.stray[0]}: {column.stray[1]!r:.40} in the column {name!r} is not a "
                    f"number; mend it, or read the column as text with types={{{name!r}: 'string'}}."
                )
        survey.reading = {"dialect": dialect, "forms": [column.form for column in columns.values()]}
        survey.set_schema(pa.schema([(name, cells.TYPES[column.form]) for name, column in columns.items()]))
        return survey

    def parse(self, content: bytes) -> pa.Table:
        texts = _split(content, self.survey.reading["dialect"])
        return pa.table(
            list(map(cells.convert, texts, self.survey.reading["forms"])), self.survey.schema.names
        )


@dataclass
class _Column:
    """What the blocks so far have shown of one column."""

    form: str
    numbers: int = 0
    others: int = 0
    stray: tuple[int, str] | None = None  # the line and text of the first cell that is no number
    has_negatives: bool = False

    @property
    def is_mostly_numbers(self) -> bool:
        return self.numbers >= _MOSTLY * (self.numbers + self.others)

    def learn(self, text: pa.Array, block: Block, layout: TableLayout) -> pa.Array:
        form, values = cells.recognise(text, decimal_comma=layout.delimiter == ";")
        if form in cells.NUMERIC:
            self.numbers += len(values) - values.null_count
        else:
            numbers, others = cells.non_numbers(text)
            self.numbers, self.others = self.numbers + numbers, self.others + len(others)
            if len(others) and not self.stray:
                row = others[0].as_py()
                line, _ = next(itertools.islice(_rows(block, layout.delimiter, layout.width), row, None))
                self.stray = line, text[row].as_py()
        self.has_negatives |= form == "integer" and cells.pc.min(values).as_py() < 0
        self.form = cells.widen(self.form, form)
        if self.form == "unsigned" and self.has_negatives:
            self.form = "text"
        return text if self.form == "text" else values


def _find_layout(path: Path, plain: Path, request: Request, notes: list[str]) -> TableLayout | None:
    with plain.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        lines = list(itertools.islice(file, 200))
    layout = sniff_table(lines, columns=request.columns or ())
    if layout is None:
        notes.append(f"{path} is empty.")
        return None
    top = [(line, row) for line, row in _rows(Block("".join(lines).encode(), 0, 1), layout.delimiter, 2)]
    top = [(line, [cell.strip() for cell in row]) for line, row in top if "".join(row).strip()]
    if layout.header is None:
        # Lines above records with no header are no title: the first is the header, and the rest must fit it.
        line, first = next((line, row) for line, row in top if not row[0].startswith("sep="))
        if line <= layout.data_line or _names_columns(first, [row for _, row in top[1:]]):
            return TableLayout(layout.delimiter, tuple(first), line, len(first))
        notes.append(f"{path} has no header, so its columns are named column_0, column_1 and so on.")
    elif top[0][0] < layout.data_line and tuple(top[0][1]) != layout.header and top[0][1][0][:4] != "sep=":
        notes.append(
            f"Taking line {layout.data_line} of {path} for its header, and what is above for a title."
        )
    return layout


def _names_columns(first: list[str], rest: list[list[str]]) -> bool:
    """Whether a row that holds numbers is a header all the same, such as `id,2023,2024` or pandas' `0,1,2`."""
    named = first[1:] if first[0] == "" else first
    if len(named) > 1 and named == [str(index) for index in range(len(named))]:
        return True
    columns = [pa.array(column, pa.large_string()) for column in zip(first, *rest, strict=False)]
    strays = [cells.non_numbers(column) for column in columns]
    return any(numbers and others.to_pylist() == [0] for numbers, others in strays)


def _whole_rows(text: bytes, delimiter: str) -> int:
    """Where the last line that ends outside quotes ends. A quote opens only at the start of a cell."""
    if b'"' not in text:
        return text.rfind(b"\n") + 1
    inside_cell = b"[^\n%s]" % re.escape(delimiter.encode())
    quoted = rb'(?:(?<!%s)"(?:[^"]++|"")*+"|(?<=%s)")' % (inside_cell, inside_cell)
    rows = re.match(rb'(?:[^"\n]*+(?:%s[^"\n]*+)*+\n)*+' % quoted, text)
    return rows.end() if rows else 0


def _split(content: bytes, dialect: list[str]) -> list[pa.Array]:
    """The wanted columns of some rows, as text. `dialect` is the delimiter, the width, and their positions."""
    delimiter, width, *wanted = dialect
    if not content.strip(b"\r\n"):
        return [pa.array([], pa.large_string()) for _ in wanted]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(int(width)))), use_threads=False, block_size=len(content) + 1
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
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


def _split_checked(path: Path, block: Block, dialect: list[str]) -> list[pa.Array]:
    delimiter, width = dialect[0], int(dialect[1])
    whole = _whole_rows(block.content + b"\n", delimiter)
    if whole < len(block.content):
        line = block.line + block.content.count(b"\n", 0, whole)
        raise FullboreError(f"{path}, line {line}: a quote opens a cell and is never closed.")
    try:
        return _split(block.content, dialect)
    except pa.ArrowException as error:
        for line, row in _rows(block, delimiter, width):
            if len(row) != width:
                raise FullboreError(
                    f"{path}, line {line}: the row has {len(row)} cells, but the table has {width} columns."
                ) from None
        raise FullboreError(f"{path}, from line {block.line}: {one_line(error)}.") from error


def _rows(block: Block, delimiter: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number. This is slow, and only for naming a position."""
    csv.field_size_limit(max(csv.field_size_limit(), len(block.content)))
    lines = [line.decode() for line in block.content.splitlines(keepends=True)]
    reader = csv.reader(lines, delimiter=delimiter)
    start = 0
    with contextlib.suppress(csv.Error):
        for row in reader:
            if row and (len(row) > 1 or width == 1 or row[0].strip()):
                yield block.line + start, row
            start = reader.line_num
