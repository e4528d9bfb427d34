"""What a CSV column turns out to hold, over all its blocks, and what is doubtful about that."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow as pa

from ...errors import FullboreError, mention
from ...files.dialect import Dialect, Repairs
from . import cells
from .lines import Block


class Column:
    def __init__(self, position: int, *, is_text: bool) -> None:
        self.position = position
        self.is_text = is_text  # as the user asked
        self.form = "text" if is_text else "empty"
        self.numbers = self.others = self.missing_words = 0
        self.stray: tuple[Block, int, str] | None = None  # the first cell that is no number, and its row
        self.has_cells = self.has_ids = self.has_negatives = self.has_sure_decimal_comma = False
        self.has_long_integers = False  # which a float would round

    @property
    def is_only_missing(self) -> bool:
        return self.form == "empty" and self.has_cells

    def learn(self, text: pa.Array, block: Block, decimal: str | None) -> pa.Array:
        """Take in a block's cells, and return their values."""
        self.has_cells |= text.null_count < len(text)
        if self.is_text:
            return text
        form, values = cells.recognise(text, decimal=decimal)
        if form in cells.NUMERIC:
            self.numbers += len(values) - values.null_count
            self.has_sure_decimal_comma |= form == "decimal comma" and cells.has_sure_decimal_comma(text)
            self.has_long_integers = self.has_long_integers or cells.has_rounded(text, values)
        else:
            numbers, others = cells.non_numbers(text)
            self.numbers, self.others = self.numbers + numbers, self.others + len(others)
            self.has_ids |= cells.has_leading_zeros(text)
            if len(others) and not self.stray:
                row = others[0].as_py()
                self.stray = block, row, text[row].as_py()
        if values.null_count > text.null_count:
            self.missing_words += cells.pc.sum(cells.pc.match_substring_regex(text, "[nN]")).as_py() or 0
        self.has_negatives |= form == "integer" and cells.pc.min(values).as_py() < 0
        self.form = cells.widen(self.form, form)
        would_round = self.has_long_integers and cells.TYPES[self.form] == pa.float64()
        if would_round or (self.form == "unsigned" and self.has_negatives):
            self.form = "text"
        return text if self.form == "text" else values


def check_columns(
    path: Path, columns: Mapping[str, Column], dialect: Dialect, decimal: str | None
) -> Iterator[str]:
    """Refuse a column of numbers with a few strays, and remark on one that could be read in two ways."""
    guessed = {name: column for name, column in columns.items() if not column.is_text}
    for name, column in guessed.items():
        as_text = mention("text_columns", name)
        has_few_strays = column.numbers > column.others and column.others <= max(1, column.numbers / 9)
        if column.stray and has_few_strays and not column.has_ids:
            line, cell = _line_of(column.stray, path, dialect), column.stray[2]
            advice = "mend it"
            if cell.strip(" -+0123456789.,\xa0\u202f") == "" and any(map(str.isdigit, cell)) and not decimal:
                advice = f"give {mention('decimal')} if its thousands are set off"
            elif line == dialect.data_line + 1:
                advice = f"give {mention('header_lines')} if the line is part of the header"
            raise FullboreError(
                f"{path}, line {line}: {cell!r:.40} in the column {name!r} is not a number; {advice}, or "
                f"read the column as text, with {as_text}."
            )
        if column.form == "text" and column.numbers >= max(column.others, 1):
            why = (
                f"line {_line_of(column.stray, path, dialect)} has {column.stray[2]!r:.40}"
                if column.stray
                else "a number would lose digits or marks"
            )
            yield f"The column {name!r} of {path} holds numbers but is read as text, because {why}."
        if column.form in ("integer", "unsigned") and column.missing_words:
            yield (
                f"`NA` and the like are read as missing in the column {name!r} of {path}: to keep them, "
                f"give {as_text}."
            )
    if decimal is None:
        yield from _check_commas(path, guessed, has_semicolons=dialect.delimiter == ";")


def _line_of(stray: tuple[Block, int, str], path: Path, dialect: Dialect) -> int:
    block, row, _ = stray
    rows = dialect.rows(block.lines(), block.line, path, Repairs())
    return next(itertools.islice(rows, row, None), [block.line])[0]


def _check_commas(path: Path, columns: Mapping[str, Column], *, has_semicolons: bool) -> Iterator[str]:
    """A comma in a number may start a fraction, set off thousands, or divide a list such as `8,20`."""
    with_commas = [name for name, column in columns.items() if column.form == "decimal comma"]
    with_points = [name for name, column in columns.items() if column.form == "float"]
    is_sure = any(columns[name].has_sure_decimal_comma for name in with_commas)
    if not with_commas:
        return
    if not is_sure and (with_points or not has_semicolons):
        raise FullboreError(
            f"{path}: a comma in the column {with_commas[0]!r} could start a fraction or set off thousands; "
            f"give {mention('decimal', 'comma')} or {mention('decimal', 'point')}, or "
            f"{mention('text_columns', with_commas[0])}.",
            field="decimal",
        )
    if has_semicolons:
        for name in with_points:
            yield (
                f"{path} has decimal commas, but in its column {name!r} a point is read as a decimal point: "
                f"give {mention('decimal', 'comma')} if it sets off thousands."
            )
    elif with_points:
        for name in with_commas:
            columns[name].form = "text"
            yield f"The column {name!r} of {path} is read as text: it has commas where others have points."
    else:
        yield (
            f"Taking the commas in the column {with_commas[0]!r} of {path} for decimal ones: give "
            f"{mention('decimal', 'point')} if that is wrong."
        )
