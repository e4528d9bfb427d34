"""CSV files, with any usual delimiter."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from ...errors import FullboreError
from ...units import plural
from ..staging import start_of_line
from . import cells
from .dialects import Dialect, find_layout
from .files import Request, Survey, one_line
from .lines import Block, TextFile, blocks


class DelimitedFile(TextFile):
    @staticmethod
    def scan(path: Path, plain: Path, request: Request) -> Survey:
        layout, remark = find_layout(path, plain, request.columns or ())
        survey = Survey(notes=[remark] if remark else [])
        if layout is None:
            return survey
        names = [name or f"column_{i}" for i, name in enumerate(layout.header or [""] * layout.width)]
        chosen, dialect = request.choose(names, path), Dialect(layout.delimiter, layout.width)
        survey.dialect, survey.positions = dialect, list(chosen.values())
        columns = {name: _Column("text" if name in request.as_text else "empty") for name in chosen}
        survey.offsets.append(start_of_line(plain, layout.data_line))
        for block in blocks(path, plain, layout.data_line, dialect.whole_rows):
            texts = zip(columns.values(), _split(path, block, dialect, survey.positions), strict=True)
            survey.add(
                pa.table([column.learn(text, block, dialect) for column, text in texts], list(columns))
            )
            survey.offsets.append(block.end)
        survey.notes += _doubts(
            path, {name: columns[name] for name in columns if name not in request.as_text}
        )
        survey.forms = [column.form for column in columns.values()]
        survey.set_schema(pa.schema([(name, cells.TYPES[column.form]) for name, column in columns.items()]))
        return survey

    def parse(self, content: bytes) -> pa.Table:
        texts = Dialect(*self.survey.dialect).split(content, self.survey.positions)
        return pa.table(list(map(cells.convert, texts, self.survey.forms)), self.survey.schema.names)


@dataclass
class _Column:
    """What the blocks so far have shown of one column."""

    form: str
    numbers: int = 0
    others: int = 0
    stray: tuple[int, str] | None = None  # the line and text of the first cell that is no number
    has_negatives: bool = False

    def learn(self, text: pa.Array, block: Block, dialect: Dialect) -> pa.Array:
        form, values = cells.recognise(text, decimal_comma=dialect.delimiter == ";")
        if form in cells.NUMERIC:
            self.numbers += len(values) - values.null_count
        else:
            numbers, others = cells.non_numbers(text)
            self.numbers, self.others = self.numbers + numbers, self.others + len(others)
            if len(others) and not self.stray:
                row = others[0].as_py()
                line, _ = next(itertools.islice(dialect.rows(block.content, block.line), row, None))
                self.stray = line, text[row].as_py()
        self.has_negatives |= form == "integer" and cells.pc.min(values).as_py() < 0
        self.form = cells.widen(self.form, form)
        if self.form == "unsigned" and self.has_negatives:
            self.form = "text"
        return text if self.form == "text" else values


def _doubts(path: Path, columns: Mapping[str, _Column]) -> Iterator[str]:
    """Refuse a column of numbers with a few strays, and remark on one that could be read in two ways."""
    has_decimal_commas = any(column.form == "decimal comma" for column in columns.values())
    for name, column in columns.items():
        if column.stray and column.numbers > column.others and column.others <= max(1, column.numbers / 9):
            line, cell = column.stray
            raise FullboreError(
                f"{path}, line {line}: {cell!r:.40} in the column {name!r} is not a number; mend it, or read "
                f"the column as text, with types={{{name!r}: 'string'}} or --text-column."
            )
        if column.form == "text" and column.numbers >= max(column.others, 1):
            why = (
                f"line {column.stray[0]} has {column.stray[1]!r:.40}"
                if column.stray
                else "a number would lose digits or marks"
            )
            yield f"The column {name!r} of {path} holds numbers but is read as text, because {why}."
        if column.form == "float" and has_decimal_commas:
            yield f"{path} has decimal commas, but in its column {name!r} a point is read as a decimal point."


def _split(path: Path, block: Block, dialect: Dialect, positions: Sequence[int]) -> list[pa.Array]:
    whole = dialect.whole_rows(block.content + b"\n")
    if whole < len(block.content):
        line = block.line + block.content.count(b"\n", 0, whole)
        raise FullboreError(f"{path}, line {line}: a quote opens a cell and is never closed.")
    try:
        return dialect.split(block.content, positions)
    except pa.ArrowException as error:
        for line, row in dialect.rows(block.content, block.line):
            if len(row) != dialect.width:
                raise FullboreError(
                    f"{path}, line {line}: the row has {plural(len(row), 'cell')}, but the table has "
                    f"{plural(dialect.width, 'column')}."
                ) from None
        raise FullboreError(f"{path}, from line {block.line}: {one_line(error)}.") from error
