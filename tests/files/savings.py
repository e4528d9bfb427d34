"""The ways in which people, Windows and spreadsheets save the same text."""

import bz2
import csv
import gzip
import io
import lzma

import pyarrow as pa

SAVINGS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "code page": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "bzip2": lambda text: bz2.compress(text.encode("cp1252")),
    "xz": lambda text: lzma.compress(text.encode("utf-8-sig"), preset=0),
    "zstd": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
}
UTF8_SAVINGS = ("mark", "cr", "no last line end", "xz", "zstd")


def delimited(rows, delimiter=",", **dialect):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return file.getvalue()


def saved(tmp_path, name, text, saving):
    folder = tmp_path / "données [2024] (copy)"
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(SAVINGS[saving](text))
    return folder / name
