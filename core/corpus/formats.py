"""The formats of corpus files. To add one, write a reader and give it a row in `FORMATS`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..intake import content_suffix, open_binary
from . import tables, text
from .documents import Document, Reading

Reader = Callable[[Path, Reading], Iterator[Document]]


class Format(NamedTuple):
    read: Reader
    suffixes: tuple[str, ...]
    start: bytes | None = None  # a regular expression that gives the format away under any name


FORMATS = (
    Format(tables.read_parquet, (".parquet", ".pq"), rb"PAR1\x15"),
    Format(tables.read_json_lines, (".jsonl", ".ndjson", ".json"), rb'\s*\{\s*"[^"\n]*"\s*:'),
    Format(tables.read_delimited, (".csv", ".tsv", ".tab")),
)


def read_file(path: Path, reading: Reading) -> Iterator[Document]:
    """The documents of a file, whose format is known by its content, or else by its name."""
    return _reader_of(path, reading)(path, reading)


def _reader_of(path: Path, reading: Reading) -> Reader:
    if text.tags_file(path).exists():
        return text.read_written
    with open_binary(path) as file:
        # Without the bytes of marks and of wide encodings, one pattern fits them all.
        head = file.read(1024).translate(None, b"\x00\xef\xbb\xbf\xfe\xff")
    by_content = (known.read for known in FORMATS if known.start and re.match(known.start, head))
    by_name = (known.read for known in FORMATS if content_suffix(path) in known.suffixes)
    return next(by_content, None) or next(
        by_name, tables.read_delimited if reading.columns else text.read_lines
    )
