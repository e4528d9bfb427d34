"""Corpora with columns: CSV and TSV, JSON Lines, and parquet. `columns` makes a document of a row."""

import itertools
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..files import TableLayout, compression_of, sniff_table
from ..files.json_lines import json_objects
from ..files.tables import DELIMITERS
from ..units import plural
from .columns import document_of, find_columns
from .delimited import delimited_rows
from .documents import Batch, Document, batches
from .reading import Reading
from .text import opened_lines

_SNIFFED_LINES, _SNIFFED_CHARACTERS = 100, 1 << 20
_PARQUET_ROWS, _PARQUET_BYTES = 1024, 1 << 22  # the most that is read at a time
_DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def read_delimited(path: Path, reading: Reading) -> Generator[Batch, None, None]:
    with opened_lines(path, reading) as lines:
        head, size = [], 0
        while len(head) < _SNIFFED_LINES and size < _SNIFFED_CHARACTERS and (line := next(lines, "")):
            head.append(line)
            size += len(line)
        if layout := _find_layout(head, path, reading):
            rows = delimited_rows(itertools.chain(head[layout.data_line :], lines), layout, path, reading)
            yield from batches(_delimited_documents(rows, layout, path, reading), reading, path)
        elif any(map(str.strip, lines)):
            raise FullboreError(f"{path} has no header row in its first {len(head)} lines, which are blank.")


def _find_layout(head: list[str], path: Path, reading: Reading) -> TableLayout | None:
    given = reading.delimiter or ("\t" if reading.file_format == "tsv" else None)
    layout = sniff_table(
        [line[:_SNIFFED_CHARACTERS] for line in head],
        columns=[reading.text_column or "text", *reading.tag_columns],
        delimiters=[given] if given else DELIMITERS,
    )
    if layout is None:
        return None
    if layout.header is None:
        raise FullboreError(
            f"{path} has no header row to name its columns: add one, "
            "or give --format text to read each whole line as a document.",
            field="text_column",
        )
    name = _DELIMITER_NAMES.get(layout.delimiter, f"split at {layout.delimiter!r}")
    reading.noticed.detected += [name] * (layout.width > 1)
    if any(line.strip() and not line.startswith("sep=") for line in head[: layout.data_line - 1]):
        reading.noticed.announce(
            f"Taking line {layout.data_line} of {path} for its header, and what is above for a title."
        )
    return layout


def _delimited_documents(
    rows: Iterator[tuple[int, list[str]]], layout: TableLayout, path: Path, reading: Reading
) -> Iterator[Document]:
    header, width = layout.header or (), layout.width
    text, *tags = columns = find_columns(header, path, reading)
    for line, cells in rows:
        if len(cells) != width:
            problem = f"{path}, line {line}: the row has {plural(len(cells), 'cell')} and the header {width}"
            if len(cells) <= max(columns) or any(map(str.strip, cells[width:])):
                raise FullboreError(
                    f"{problem}; put quotes around a text that holds a line break or {layout.delimiter!r}, "
                    "or give the right --delimiter."
                )
            if len(cells) < width:  # spreadsheets write such rows, and so does a line break without quotes
                reading.noticed.announce(f"{problem}, and was read as if the rest were empty.")
        if header[text] in cells[text] and width > 1 and tuple(c.strip('\ufeff "') for c in cells) == header:
            reading.noticed.announce(f"{path}, line {line}: the header comes again, and was skipped.")
        elif not tags:
            yield cells[text], None
        elif all(own := [cells[column].strip() for column in tags]):
            yield cells[text], own
        else:
            yield document_of([cells[text], *own], reading, (path, "line", line))


def read_json_lines(path: Path, reading: Reading) -> Generator[Batch, None, None]:
    with opened_lines(path, reading) as lines:
        yield from batches(_json_documents(lines, path, reading), reading, path)


def _json_documents(lines: Iterator[str], path: Path, reading: Reading) -> Iterator[Document]:
    columns: list[str] = []
    for number, line, record in json_objects(lines, path, advice="give --format text if this is plain text"):
        if not columns or not all(map(record.__contains__, columns)):
            names = list(record)
            columns = [names[column] for column in find_columns(names, f"{path}, line {number}", reading)]
        cells = [record[name] for name in columns]
        if "\\u" in line and isinstance(cells[0], str):
            cells[0], halves = _HALF_CHARACTER.subn("\ufffd", cells[0])  # of an emoji that was cut off
            if halves:
                reading.noticed.announce(f"{path}, line {number}: half a character was read as U+FFFD.")
        yield document_of(cells, reading, (path, "line", number))


def read_parquet(path: Path, reading: Reading) -> Generator[Batch, None, None]:
    yield from batches(_parquet_documents(path, reading), reading, path)


def _parquet_documents(path: Path, reading: Reading) -> Iterator[Document]:
    import pyarrow.parquet

    from ..files.parquet.claims import check_claims

    if packing := compression_of(path):
        raise FullboreError(f"{path} is a parquet file inside a {packing} file: unpack it first.")
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            columns = [names[column] for column in find_columns(names, path, reading)]
            leaves = [at for at, parts in enumerate(file.reader.column_paths) if parts[0] in columns]
            check_claims(path, file.metadata, leaves)
            stored = (file.metadata.row_group(group) for group in range(file.num_row_groups))
            row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in stored), default=0)
            at_once = min(_PARQUET_ROWS, 1 + _PARQUET_BYTES // max(row_bytes, 1))
            groups = file.iter_batches(at_once, columns=list(dict.fromkeys(columns)), use_threads=False)
            rows = (row for g in groups for row in zip(*(_values(g[c]) for c in columns), strict=True))
            number = 0
            for number, row in enumerate(rows, 1):
                yield document_of(row, reading, (path, "row", number))
            if number < file.metadata.num_rows:
                raise ValueError(f"its footer claims {file.metadata.num_rows:,} rows, and it has {number:,}")
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise FullboreError(f"{path} is not a sound parquet file: {str(error).splitlines()[0]}") from error


def _values(column: Any) -> list[Any]:
    # Impala and old Spark store text as bytes, with no mark that it is text.
    return (column.cast("large_string") if str(column.type) == "binary" else column).to_pylist()
