"""CSV files, with any usual delimiter. pyarrow splits each block in which it would agree with the dialect."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from ...errors import FullboreError, mention
from ...files.dialect import EMPTY_TEXT, MAX_BROKEN_ROW_CHARACTERS, QUOTED, Dialect, Repairs
from ...files.lines import start_of_line
from ...files.tables import find_dialect, sample_lines
from . import cells
from .columns import Column, check_columns
from .files import Request, Survey
from .lines import Block, TextFile, blocks

_LAST_BYTES = 1 << 16
_TOTALS = re.compile(rb'(?i)\W*(grand )?(totals?|sum|summe|gesamt)[ ":]*[,;\t|]')


class DelimitedFile(TextFile):
    @staticmethod
    def scan(path: Path, plain: Path, request: Request) -> Survey:
        with plain.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
            dialect, guess = find_dialect(sample_lines(file), path, request.hints, request.columns or ())
        if dialect is None:
            return Survey(notes=[f"{path} is empty."])
        if not dialect.delimiter.isascii():
            raise FullboreError(f"{path} cannot have {dialect.delimiter!r} for its delimiter: use ASCII.")
        survey = Survey(notes=[f"{guess}: give {mention('header_lines')} if that is wrong."] if guess else [])
        header = dialect.header or [""] * dialect.width
        chosen = request.choose([name or f"column_{i}" for i, name in enumerate(header)], path)
        columns = {name: Column(at, is_text=request.wants_text(name)) for name, at in chosen.items()}
        survey.offsets.append(start_of_line(plain, dialect.data_line))
        repairs, last_line = Repairs(), b""
        for block in blocks(path, plain, dialect.data_line, lambda text: _whole_rows(dialect, text)):
            texts, is_regular = _split(path, block, dialect, list(chosen.values()), repairs)
            if not is_regular:
                survey.irregular.add(len(survey.rows))
            pairs = zip(columns.values(), texts, strict=True)
            values = [column.learn(text, block, request.hints.decimal) for column, text in pairs]
            survey.add(pa.table(values, list(columns)))
            survey.offsets.append(block.end)
            last_line = block.content[-_LAST_BYTES:].rstrip(b",;|\t \r\n").rpartition(b"\n")[2] or last_line
        if _TOTALS.match(last_line):
            survey.notes.append(f"The last row of {path} looks like totals, but is read as data.")
        survey.notes += repairs.notes(path)
        # A delimiter that ends every line makes no column.
        while dialect.header and not request.columns and len(columns) > 1:
            last = columns[next(reversed(columns))]
            if header[last.position] or last.has_cells:
                break
            columns.popitem()
        survey.notes += check_columns(path, columns, dialect, request.hints.decimal)
        survey.dialect, survey.positions = dialect, [column.position for column in columns.values()]
        survey.only_missing = {name for name, column in columns.items() if column.is_only_missing}
        survey.forms = ["text" if column.is_only_missing else column.form for column in columns.values()]
        survey.set_schema(pa.schema(zip(columns, map(cells.TYPES.get, survey.forms), strict=True)))
        return survey

    def parse(self, content: bytes, segment: int) -> pa.Table:
        dialect, positions = self.survey.dialect, self.survey.positions
        assert dialect is not None
        if segment in self.survey.irregular:
            texts = _split_by_dialect(self.path, Block(content, 0, 1), dialect, positions, Repairs())
        else:
            texts = _split_natively(content, dialect, positions)
        return pa.table(list(map(cells.convert, texts, self.survey.forms)), self.survey.schema.names)


def _split(
    path: Path, block: Block, dialect: Dialect, positions: Sequence[int], repairs: Repairs
) -> tuple[list[pa.Array], bool]:
    """The columns at these positions, as text, and whether pyarrow could split them."""
    if _is_regular(dialect, block.content):
        with contextlib.suppress(pa.ArrowInvalid):  # a row has another width
            return _split_natively(block.content, dialect, positions), True
    return _split_by_dialect(path, block, dialect, positions, repairs), False


def _split_by_dialect(
    path: Path, block: Block, dialect: Dialect, positions: Sequence[int], repairs: Repairs
) -> list[pa.Array]:
    rows = [row for _, row in dialect.rows(block.lines(), block.line, path, repairs)]
    columns = ([row[at] or ("" if row[at] is EMPTY_TEXT else None) for row in rows] for at in positions)
    return [pa.array(column, pa.large_string()) for column in columns]


def _split_natively(content: bytes, dialect: Dialect, positions: Sequence[int]) -> list[pa.Array]:
    """An empty cell is null unless it is quoted."""
    if dialect.has_crlf and b'"' in content:
        content = content.replace(b"\r\n", b"\n")
    if dialect.is_padded:  # and has no quotes
        content = content.replace(f"{dialect.delimiter} ".encode(), dialect.delimiter.encode())
    names, wanted = list(map(str, range(dialect.width))), list(map(str, positions))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=dialect.quoted is not False and '"',
            newlines_in_values=True,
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


def _is_regular(dialect: Dialect, content: bytes) -> bool:
    """Whether no row needs mending, and no quote is doubtful."""
    mark = re.escape(dialect.delimiter)
    odd_starts = ["\ufeff", rf"[ \t{mark}]++\r?(?![^\n])"]
    if dialect.header and dialect.can_repeat_header:
        odd_starts.append(mark.join(f'[ "]*+{re.escape(name)}[ "]*+' for name in dialect.header[:2]))
    if re.search(rf"\n(?:{'|'.join(odd_starts)})".encode(), b"\n" + content):
        return False
    if dialect.is_padded:
        return b'"' not in content and f"{dialect.delimiter}  ".encode() not in content
    if b'"' not in content or dialect.quoted is False:
        return True
    cell = r'"(?:[^"\n]++|""|\n(?![^\n"]*+\t))*+"' if dialect.delimiter == "\t" else QUOTED
    quoted = "" if dialect.keeps_quotes else rf"(?<![^\n{mark}]){cell}(?![^{mark}\r\n])|"
    in_text = rf'(?<=[^\n{mark} ])"|(?<=[^\n{mark} ] )"'
    return re.fullmatch(rf'[^"]*+(?:(?:{quoted}{in_text})[^"]*+)*+'.encode(), content) is not None


def _whole_rows(dialect: Dialect, text: bytes) -> int:
    """Where the last line ends that no quoted cell can go on from."""
    if b'"' not in text or dialect.quoted is False:
        return text.rfind(b"\n") + 1
    mark = re.escape(dialect.delimiter)
    start = rf"(?<![^\n{mark}])|(?<=[\n{mark}] )"
    quote = rf'(?!{start})"|{QUOTED}(?= *+[{mark}\r\n])|(?={QUOTED}.)"'
    rows = re.match(rf'(?:[^"\n]*+(?:(?:{quote})[^"\n]*+)*+\n)*+'.encode(), text)
    is_stray = dialect.delimiter == "\t" and len(text) > MAX_BROKEN_ROW_CHARACTERS
    return (rows.end() if rows else 0) or (text.rfind(b"\n") + 1 if is_stray else 0)
