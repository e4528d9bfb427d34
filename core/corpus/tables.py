"""Corpora with columns: CSV and TSV, JSON Lines, and parquet.

A tag from a table is always text, as it was written, so that every format gives the same model.
"""

import contextlib
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..intake import compression_of, find_column, open_text, sniff_table
from ..units import plural
from .delimited import delimited_rows
from .documents import Document, Reading

_SNIFFED_LINES = 100


def read_delimited(path: Path, reading: Reading) -> Iterator[Document]:
    with open_text(path, reading.encoding, announce=reading.announce) as file:
        head = list(itertools.islice(file, _SNIFFED_LINES))
        layout = sniff_table(head, columns=reading.columns or ["text"])
        if layout is None:
            return
        if layout.header is None:
            raise FullboreError(
                f"{path} has no header row to name its columns: add one, "
                "or read it as plain text, under a name in .txt and with no column given.",
                field="text_column",
            )
        columns = _find_columns(layout.header, path, reading)
        for line, cells in delimited_rows(itertools.chain(head[layout.data_line :], file), layout, path):
            if len(cells) <= max(columns) or any(map(str.strip, cells[layout.width :])):
                raise FullboreError(
                    f"{path}, line {line}: the row has {plural(len(cells), 'cell')} and the header "
                    f"{layout.width}; mend it, or put quotes around a text that holds {layout.delimiter!r}."
                )
            if tuple(cell.strip("\ufeff ") for cell in cells) == layout.header and layout.width > 1:
                reading.announce(f"{path}, line {line}: the header comes again, and was skipped.")
            else:
                yield _document([cells[column] for column in columns], reading, f"{path}, line {line}")


def read_json_lines(path: Path, reading: Reading) -> Iterator[Document]:
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    columns: list[str] = []
    with open_text(path, reading.encoding, announce=reading.announce) as file:
        for number, line in enumerate(file, 1):
            if not (line := line.removeprefix("\ufeff").strip()):
                continue
            place, record = f"{path}, line {number}", None
            with contextlib.suppress(ValueError, RecursionError):
                record = decoder.decode(line)
            if not isinstance(record, dict):
                raise FullboreError(f"{place}: JSON Lines needs one whole JSON object on each line.")
            if not columns or not all(name in record for name in columns):
                names = list(record)
                columns = [names[column] for column in _find_columns(names, Path(place), reading)]
            yield _document([record[name] for name in columns], reading, place)


def read_parquet(path: Path, reading: Reading) -> Iterator[Document]:
    import pyarrow.parquet

    if packing := compression_of(path):
        raise FullboreError(f"{path} is a parquet file inside a {packing} file: unpack it first.")
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            columns = [names[column] for column in _find_columns(names, path, reading)]
            batches = file.iter_batches(1024, columns=list(dict.fromkeys(columns)), use_threads=False)
            rows = (row for b in batches for row in zip(*(b[c].to_pylist() for c in columns), strict=True))
            for number, row in enumerate(rows, 1):
                yield _document(row, reading, f"{path}, row {number}")
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise FullboreError(f"{path} is not a sound parquet file: {str(error).splitlines()[0]}") from error


def _find_columns(names: Sequence[str], path: Path, reading: Reading) -> list[int]:
    """The positions of the text, and then of the tags."""
    text = reading.text_column
    if text is None:
        likely = [name for name in names if name.strip().lower() == "text"]
        if len(likely) != 1:
            shown = ", ".join(f"{name!r:.40}" for name in names[:12])
            raise FullboreError(
                f"{path} is a table: give --text-column to say which of {shown} holds the text.",
                field="text_column",
            )
        text = likely[0]
    tags = [find_column(names, name, path=path, field="tag_columns") for name in reading.tag_columns]
    return [find_column(names, text, path=path, field="text_column"), *tags]


def _document(cells: Sequence[Any], reading: Reading, place: str) -> Document:
    text, *tag_cells = cells
    if text is None or isinstance(text, str):
        parts = reading.split(text or "")
    elif isinstance(text, list) and all(isinstance(word, str) for word in text):
        parts = [text]
    else:
        raise FullboreError(
            f"{place}: {text!r:.40} is neither text nor a list of words.", field="text_column"
        )
    if not tag_cells:
        return Document(parts)
    values = [value for cell in tag_cells for value in (cell if isinstance(cell, list) else [cell])]
    tags = [tag for value in values if (tag := _tag(value, place))]
    if not tags:
        raise FullboreError(
            f"{place}: the document has no {' or '.join(reading.tag_columns)}, so it would get no vector.",
            field="tag_columns",
        )
    return Document(parts, tags)


def _tag(value: Any, place: str) -> str:
    if isinstance(value, dict | list | tuple | bytes):
        raise FullboreError(f"{place}: {value!r:.40} cannot be a tag.", field="tag_columns")
    return "" if value is None or value != value else str(value).strip()
