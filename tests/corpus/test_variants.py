"""The same documents, saved in the ways that people, Windows and spreadsheets save them."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pyarrow as pa
import pytest

from fullbore.core import Corpus

ROWS = [("007", "Le café était déjà fermé, à côté"), ("NA", 'he said "3,5"; twice'), ("1.50", "naïve €5")]


def table(delimiter, header=("id", "text"), rows=ROWS):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return file.getvalue()


def records(keys=("id", "text")):
    return "".join(json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False) + "\n" for row in ROWS)


BROKEN = [(tag, text.replace(" ", "\n", 1)) for tag, text in ROWS]
LAYOUTS = {
    "plain.txt": "".join(text + "\n" for _, text in ROWS),
    "commas.csv": table(","),
    "tabs.tsv": table("\t"),
    "semicolons and a title.csv": "Export, März\n\n" + table(";", (" ID ", "Text ")),
    "blank lines.csv": table(",").replace("\n", "\n\n"),
    "line breaks.csv": table(",", rows=BROKEN),
    "lines.jsonl": records(),
    "blank lines.jsonl": records(("ID", " Text")).replace("\n", "\n\n"),
}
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


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_every_variant_gives_the_documents_of_a_clean_file(tmp_path, caplog, name, saving):
    folder = tmp_path / "données [2024] (copy)"
    folder.mkdir()
    (folder / name).write_bytes(SAVINGS[saving](LAYOUTS[name]))
    is_plain = name.endswith("txt")
    corpus = Corpus(f"{folder}/*", tag_columns=() if is_plain else "id")
    assert list(corpus) == [text.split() for _, text in ROWS]
    assert corpus.tags == [[number if is_plain else tag] for number, (tag, _) in enumerate(ROWS)]
    is_utf8 = saving in ("mark", "cr", "no last line end", "xz", "zstd")
    assert (f"Reading {folder / name} as" in caplog.text) != is_utf8
