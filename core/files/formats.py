"""The one table of the formats of data files, and telling which of them a file has."""

import re
from pathlib import Path
from typing import NamedTuple

from .compression import content_suffix, open_binary

# How JSON Lines starts, and a JSON array of objects too, which is then refused by name.
JSON_START = r'\s*(\[\s*)?(\{\s*\}\s*)*\{\s*"[^"\n]*"\s*:'

_HEAD_BYTES = 1 << 14


class Format(NamedTuple):
    title: str
    suffixes: tuple[str, ...] = ()
    magic: bytes | None = None  # a regular expression for the first bytes of a binary format


FORMATS = {
    "text": Format("plain text"),
    "csv": Format("CSV", (".csv",)),
    "tsv": Format("TSV", (".tsv", ".tab")),
    "jsonl": Format("JSON Lines", (".jsonl", ".ndjson", ".json")),
    # A page header or a footer follows, which tells it from a CSV file with the header `PAR1,PAR2`.
    "parquet": Format("parquet", (".parquet", ".parq", ".pq"), rb"PAR1[\x15\x00]"),
    "arrow": Format("Arrow", (".arrow", ".arrows", ".feather", ".ipc"), rb"ARROW1|\xff{4}"),
}


def format_of(path: Path) -> str:
    """The format that the file's content shows, or else its name, or else `text`."""
    with open_binary(path) as file:
        head = file.read(_HEAD_BYTES)
    for name, known in FORMATS.items():
        if known.magic and re.match(known.magic, head):
            return name
    # Without the bytes of byte-order marks and of wide encodings, one pattern fits them all.
    if re.match(JSON_START.encode(), head.translate(None, b"\x00\xef\xbb\xbf\xfe\xff")):
        return "jsonl"
    return format_by_name(path)


def format_by_name(path: Path) -> str:
    suffix = content_suffix(path)
    return next((name for name, known in FORMATS.items() if suffix in known.suffixes), "text")
