"""Corpora with columns: CSV and TSV, JSON Lines, and parquet. Each row makes a document.

A tag from a table is always text, as it was written, so that every format gives the same model.
"""

import itertools
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import FullboreError, mention
from ..files import compression_of
from ..files.dialect import STRAY_QUOTE, Dialect, Repairs
from ..files.hints import Hints
from ..files.json_lines import json_objects
from ..files.tables import find_columns, find_dialect, listed, sample_lines
from .documents import Batch, Document, batches
from .reading import ReadOptions
from .text import opened_lines

# A file or a table in memory, "line" or "row", and which. It is put into words only for an error.
Place = tuple[Path | str, str, int]

IN_MEMORY = "The table"

_AS_TEXT = f"{mention('file_format', 'text')} to read each whole line as a document"
_PARQUET_ROWS, _PARQUET_BYTES = 1024, 1 << 22  # the most that is read at a time
_DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def read_delimited(path: Path, reading: ReadOptions) -> Generator[Batch, None, None]:
    delimiter = reading.delimiter or ("\t" if reading.file_format == "tsv" else None)
    with opened_lines(path, reading) as lines:
        sample, names = sample_lines(lines), [reading.text_column or "text", *reading.tag_columns]
        dialect, guess = find_dialect(sample, path, Hints(delimiter=delimiter), names)
        if dialect is None:
            return
        if dialect.header is None:
            raise FullboreError(
                f"{path} has no header row to name its columns: add one, or give {_AS_TEXT}.",
                field="text_column",
            )
        if reading.file_format == "csv" and dialect.delimiter == "\t":
            dialect = dialect._replace(quoted=True, keeps_quotes=False)
        name = _DELIMITER_NAMES.get(dialect.delimiter, f"split at {dialect.delimiter!r}")
        reading.noticed.detected += [name] * (dialect.width > 1)
        if guess:
            reading.noticed.announce(f"{guess}.")
        below = itertools.chain(sample[dialect.data_line :], lines)
        yield from batches(_delimited_documents(below, dialect, path, reading), reading, path)


def _delimited_documents(
    lines: Iterator[str], dialect: Dialect, path: Path, reading: ReadOptions
) -> Iterator[Document]:
    text, *tags = wanted_columns(dialect.header or (), path, reading)
    repairs = Repairs()
    try:
        for line, cells in dialect.rows(lines, dialect.data_line + 1, path, repairs):
            if (
                not cells[text] and dialect.width > 1 and not any(cells)
            ):  # a blank row, with every cell quoted
                continue
            if not tags:
                yield cells[text], None
            elif all(own := [cells[column].strip() for column in tags]):
                yield cells[text], own
            else:
                yield document_of([cells[text], *own], reading, (path, "line", line))
    finally:
        for message in repairs.notes(path):
            advice = f" Give {mention('file_format', 'csv')} if it opens a text of several lines."
            reading.noticed.announce(
                message + advice * (STRAY_QUOTE in message and dialect.delimiter == "\t")
            )


def read_json_lines(path: Path, reading: ReadOptions) -> Generator[Batch, None, None]:
    with opened_lines(path, reading) as lines:
        yield from batches(_json_documents(lines, path, reading), reading, path)


def _json_documents(lines: Iterator[str], path: Path, reading: ReadOptions) -> Iterator[Document]:
    columns: list[str] = []
    for number, line, record in json_objects(lines, path, advice=f"mend it, or give {_AS_TEXT}"):
        if not columns or not all(map(record.__contains__, columns)):
            names = list(record)
            columns = [names[column] for column in wanted_columns(names, f"{path}, line {number}", reading)]
        cells = [record[name] for name in columns]
        if "\\u" in line and isinstance(cells[0], str):
            cells[0], halves = _HALF_CHARACTER.subn("\ufffd", cells[0])  # of an emoji that was cut off
            if halves:
                reading.noticed.announce(f"{path}, line {number}: half a character was read as U+FFFD.")
        yield document_of(cells, reading, (path, "line", number))


def read_parquet(path: Path, reading: ReadOptions) -> Generator[Batch, None, None]:
    yield from batches(_parquet_documents(path, reading), reading, path)


def _parquet_documents(path: Path, reading: ReadOptions) -> Iterator[Document]:
    import pyarrow.parquet

    from ..files.parquet.claims import check_claims

    if packing := compression_of(path):
        raise FullboreError(f"{path} is a parquet file inside a {packing} file: unpack it first.")
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            columns = [names[column] for column in wanted_columns(names, path, reading)]
            leaves = [at for at, parts in enumerate(file.reader.column_paths) if parts[0] in columns]
            check_claims(path, file.metadata, leaves)
            stored = (file.metadata.row_group(group) for group in range(file.num_row_groups))
            row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in stored), default=0)
            at_once = min(_PARQUET_ROWS, 1 + _PARQUET_BYTES // max(row_bytes, 1))
            groups = file.iter_batches(at_once, columns=list(dict.fromkeys(columns)), use_threads=False)
            number = 0
            for number, row in enumerate(arrow_rows(groups, columns), 1):
                yield document_of(row, reading, (path, "row", number))
            if number < file.metadata.num_rows:
                raise ValueError(f"its footer claims {file.metadata.num_rows:,} rows, and it has {number:,}")
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise FullboreError(f"{path} is not a sound parquet file: {str(error).splitlines()[0]}") from error


def arrow_rows(groups: Iterable[Any], columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return (row for group in groups for row in zip(*(_values(group[name]) for name in columns), strict=True))


def _values(column: Any) -> list[Any]:
    # Impala and old Spark store text as bytes, with no mark that it is text.
    return (column.cast("large_string") if str(column.type) == "binary" else column).to_pylist()


def wanted_columns(names: Sequence[str], origin: Path | str, reading: ReadOptions) -> list[int]:
    """The positions of the text, and then of the tags."""
    if is_first := not reading.noticed.columns:  # noted before anything is refused, for a form's list
        reading.noticed.columns = list(names)
    text = reading.text_column
    if text is None:
        likely = [name for name in names if name.strip().lower() == "text"]
        if len(likely) != 1:
            ask = f"give {mention('text_column')} to say which of {listed(names)} holds the text"
            in_file = f"is a table: {ask}, or {_AS_TEXT}"
            problem = f"has no column named text: {ask}" if origin == IN_MEMORY else in_file
            raise FullboreError(f"{origin} {problem}.", field="text_column")
        text = likely[0]
    found = find_columns(names, [text], path=origin, field="text_column")
    found += find_columns(names, reading.tag_columns, path=origin, field="tag_columns")
    if is_first:
        reading.noticed.detected.append(f"text in {names[found[0]]}")
    return found


def document_of(cells: Sequence[Any], reading: ReadOptions, place: Place) -> Document:
    """`cells` are the text, and then the tags."""
    text = "" if cells[0] is None else cells[0]
    if not (isinstance(text, str) or (isinstance(text, list) and all(isinstance(w, str) for w in text))):
        raise _refusal(place, f"{text!r:.40} is neither text nor a list of words", "text_column")
    if len(cells) == 1:
        return text, None
    tags = []
    for cell in cells[1:]:
        for value in cell if isinstance(cell, list) else (cell,):
            if tag := value.strip() if isinstance(value, str) else _tag_text(value, place):
                tags.append(tag)
    if not tags:
        wanted = " or ".join(reading.tag_columns)
        raise _refusal(place, f"the document has no {wanted}, so it would get no vector", "tag_columns")
    return text, tags


def _tag_text(value: Any, place: Place) -> str:
    if isinstance(value, dict | list | tuple | bytes):
        raise _refusal(place, f"{value!r:.40} cannot be a tag", "tag_columns")
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None or value != value else str(value)


def _refusal(place: Place, problem: str, field: str) -> FullboreError:
    path, unit, number = place
    return FullboreError(f"{path}, {unit} {number}: {problem}.", field=field)
