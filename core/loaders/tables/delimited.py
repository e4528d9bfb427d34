"""CSV files, with any usual delimiter."""

import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ...errors import FullboreError
from ...units import plural
from ..staging import start_of_line
from . import cells
from .columns import Column, settle
from .dialects import Dialect
from .files import Request, Survey, one_line
from .layouts import find_layout
from .lines import Block, TextFile, blocks

_LAST_BYTES = 1 << 16
_TOTALS = re.compile(rb'(?i)\W*(grand )?(totals?|sum|summe|gesamt)[ ":]*[,;\t|]')


class DelimitedFile(TextFile):
    @staticmethod
    def scan(path: Path, plain: Path, request: Request) -> Survey:
        layout, dialect, remark = find_layout(path, plain, request)
        survey = Survey(notes=[remark] if remark else [])
        if layout is None:
            return survey
        header = layout.header or [""] * layout.width
        chosen = request.choose([name or f"column_{i}" for i, name in enumerate(header)], path)
        columns = {
            name: Column(position, is_text=request.wants_text(name)) for name, position in chosen.items()
        }
        survey.offsets.append(start_of_line(plain, layout.data_line))
        blank_rows, last_line = 0, b""
        for block in blocks(path, plain, layout.data_line, dialect.whole_rows):
            content, blanked = dialect.tidied(block.content)
            block, blank_rows = block._replace(content=content), blank_rows + blanked
            texts = zip(columns.values(), _split(path, block, dialect, list(chosen.values())), strict=True)
            values = [column.learn(text, block, dialect, request.hints.decimal) for column, text in texts]
            survey.add(pa.table(values, list(columns)))
            survey.offsets.append(block.end)
            last_line = content[-_LAST_BYTES:].rstrip().rpartition(b"\n")[2] or last_line
        if _TOTALS.match(last_line):
            survey.notes.append(f"The last row of {path} looks like totals, but is read as data.")
        if blank_rows:
            survey.notes.append(
                f"{path} has {plural(blank_rows, 'row')} of empty cells, taken for blank lines."
            )
        # A delimiter that ends every line makes no column.
        while layout.header and not request.columns and len(columns) > 1:
            last = columns[next(reversed(columns))]
            if header[last.position] or last.has_cells:
                break
            columns.popitem()
        survey.notes += settle(path, columns, dialect, request.hints.decimal, first_line=layout.data_line + 1)
        survey.dialect, survey.positions = dialect, [column.position for column in columns.values()]
        survey.only_missing = {name for name, column in columns.items() if column.is_only_missing}
        survey.forms = ["text" if column.is_only_missing else column.form for column in columns.values()]
        survey.set_schema(pa.schema(zip(columns, map(cells.TYPES.get, survey.forms), strict=True)))
        return survey

    def parse(self, content: bytes) -> pa.Table:
        dialect = Dialect(*self.survey.dialect)
        texts = dialect.split(dialect.tidied(content)[0], self.survey.positions)
        return pa.table(list(map(cells.convert, texts, self.survey.forms)), self.survey.schema.names)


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
                    f"{plural(dialect.width, 'column')}; mend it, or give --delimiter or --header-lines."
                ) from None
        raise FullboreError(f"{path}, from line {block.line}: {one_line(error)}.") from error
