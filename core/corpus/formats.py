"""The formats of corpus files. To add one, write a reader, and name it in `FORMATS` and `FILE_FORMATS`."""

import re
from collections.abc import Callable, Generator
from pathlib import Path
from typing import NamedTuple

from ..errors import FullboreError
from ..files import compression_of, content_suffix, json_lines, open_binary
from . import tables, text
from .documents import Batch
from .reading import Reading


class Format(NamedTuple):
    title: str
    read: Callable[[Path, Reading], Generator[Batch, None, None]]
    suffixes: tuple[str, ...] = ()
    start: bytes | None = None  # a regular expression that gives the format away under any name

    @property
    def is_plain(self) -> bool:
        return self.read in (text.read_lines, text.read_written)


FORMATS = {
    "text": Format("plain text", text.read_lines),
    "parquet": Format("parquet", tables.read_parquet, (".parquet", ".pq"), rb"PAR1\x15"),
    "jsonl": Format(
        "JSON Lines", tables.read_json_lines, (".jsonl", ".ndjson", ".json"), json_lines.START.encode()
    ),
    "csv": Format("CSV", tables.read_delimited, (".csv",)),
    "tsv": Format("TSV", tables.read_delimited, (".tsv", ".tab")),
}
_WRITTEN = Format("plain text", text.read_written)


def format_of(path: Path, reading: Reading) -> Format:
    """The format that the user gave, or else the one that the file's content shows, or else its name."""
    if reading.file_format in ("auto", "text") and text.tags_file(path).exists():
        found = _WRITTEN
    else:
        found = FORMATS.get(reading.file_format) or _detect(path, reading)
    if reading.columns and found.is_plain:
        raise FullboreError(f"{path} is read as plain text, which has no columns.", field="text_column")
    if reading.delimiter and found.read is not tables.read_delimited:
        raise FullboreError(f"{path} is read as {found.title}, which has no delimiter.", field="delimiter")
    reading.noticed.detected = [*filter(None, [compression_of(path)]), found.title]
    reading.noticed.columns = []
    return found


def _detect(path: Path, reading: Reading) -> Format:
    with open_binary(path) as file:
        # Without the bytes of marks and of wide encodings, one pattern fits them all.
        head = file.read(1024).translate(None, b"\x00\xef\xbb\xbf\xfe\xff")
    by_content = (known for known in FORMATS.values() if known.start and re.match(known.start, head))
    by_name = (known for known in FORMATS.values() if content_suffix(path) in known.suffixes)
    otherwise = FORMATS["csv" if reading.columns or reading.delimiter else "text"]
    return next(by_content, None) or next(by_name, otherwise)
