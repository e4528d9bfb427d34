"""Tables, records, queries, relevance and text vectors, as people, Windows and spreadsheets save them."""

import csv
import json

import pytest
from files.savings import SAVINGS, UTF8_SAVINGS, delimited, saved
from loaders.table_files import values_of

from fullbore.core import ChunkedDataset, IndexedRecords, open_vectors
from fullbore.core.loaders.records.relevance import relevant_documents

IDS = ["007", "NA", "déjà", "café"]
NUMBERS = [(key, 0.5 + row, -1.25 * (row + 1)) for row, key in enumerate(IDS)]
TEXTS = list(zip(IDS, ["fermé, à côté", 'he said "3,5"; twice', "naïve €5", "été"], strict=True))
GRADES = [("007", "déjà", 1), ("007", "NA", 0), ("café", "007", 0.5), ("NA", "café", 2)]


def read_table(path):
    columns = values_of(
        ChunkedDataset(path, columns=["id", "x", "y"], batch_size=9, shuffle=False, workers=1)
    )
    return list(zip(*columns.values(), strict=True))


def read_records(path):
    records = IndexedRecords(path)
    return [(key, *row) for key, row in zip(records.keys, records[:].tolist(), strict=True)]


def read_vectors(path):
    vectors = open_vectors(path, workers=1)
    return [(key, *vectors[key].tolist()) for key in vectors]


def read_texts(path):
    records = IndexedRecords(path)
    return [(key, records.text(position)) for position, key in enumerate(records.keys)]


def spreadsheets(header, rows):
    """The layouts that every reader of rows must take."""
    commas = [
        [str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows
    ]
    plain, title = delimited([header, *rows]), "Export März 2024"
    return {
        "commas": plain,
        "tabs": delimited([header, *rows], "\t"),
        "semicolons and decimal commas": delimited([header, *commas], ";"),
        "blank lines": "\n" + plain.replace("\n", "\n\n"),
        "rows of empty cells": plain + delimited([[""] * len(header)] * 2),
        "a title": f"{title}\n\n{plain}",
        "a padded title": delimited([[title, *[""] * (len(header) - 1)]]) + plain,
        "another case and stray spaces": delimited([[f" {name.upper()} " for name in header], *rows]),
        "all quoted": delimited([header, *rows], quoting=csv.QUOTE_ALL),
        "a delimiter at each end": plain.replace("\n", ",\n"),
        "a space after each delimiter": "".join(
            ", ".join(delimited([[cell]]).rstrip() for cell in row) + "\n" for row in [header, *rows]
        ),
    }


def json_lines(names, rows):
    return "".join(json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)


NUMBER_SHEETS, GLOVE = spreadsheets(("id", "x", "y"), NUMBERS), delimited(NUMBERS, " ")
KEYED = NUMBER_SHEETS | {
    "glove": GLOVE,
    "word2vec": f"4 2\n{GLOVE}",
    "decimal commas": GLOVE.replace(".", ","),
    "a list in a cell": delimited([("id", "vector"), *((key, rest) for key, *rest in NUMBERS)]),
    "quoted line breaks": delimited([("id", "vector"), *((key, f"[{x}\n {y}]") for key, x, y in NUMBERS)]),
}
READERS = {
    read_table: (
        NUMBERS,
        NUMBER_SHEETS
        | {
            "json": json_lines(("id", "x", "y"), NUMBERS),
            "quoted line breaks": delimited([("id", "x", "y", "note"), *((*row, "a\nb") for row in NUMBERS)]),
        },
    ),
    read_records: (
        NUMBERS,
        KEYED | {"json": json_lines(("v", "id"), [(rest, key) for key, *rest in NUMBERS])},
    ),
    read_vectors: (NUMBERS, KEYED),
    read_texts: (
        TEXTS,
        spreadsheets(("id", "text"), TEXTS)
        | {"no header": delimited(TEXTS, "\t"), "json": json_lines(("_id", "text"), TEXTS)},
    ),
    relevant_documents: (
        {"007": ["déjà"], "café": ["007"], "NA": ["café"]},
        spreadsheets(("query-id", "corpus-id", "score"), GRADES)
        | {
            "trec": "".join(f"{query} 0 {document} {grade}\n" for query, document, grade in GRADES),
            "json": json_lines(("query-id", "corpus-id", "score"), GRADES),
        },
    ),
}


@pytest.mark.parametrize(("read", "layout"), [(read, name) for read in READERS for name in READERS[read][1]])
def test_every_layout_gives_the_rows_of_a_clean_file(tmp_path, read, layout):
    expected, layouts = READERS[read]
    name = "rows.jsonl" if layout == "json" else "rows.csv"
    for saving in ("mark", "code page"):
        assert read(saved(tmp_path, f"{saving} {name}", layouts[layout], saving)) == expected


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("read", READERS)
def test_every_saving_gives_the_rows_of_a_clean_file_and_a_detected_encoding_is_announced(
    tmp_path, caplog, read, saving
):
    expected, layouts = READERS[read]
    assert read(saved(tmp_path, "rows.csv", layouts["tabs"], saving)) == expected
    assert ("Reading " in caplog.text) != (saving in UTF8_SAVINGS)


def test_a_last_row_of_totals_is_announced(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("id,x,y\nSummer,1,2\n")
    assert read_table(tmp_path / "t.csv") and "totals" not in caplog.text
    (tmp_path / "u.csv").write_text("id,x,y\na,1,2\nb,3,4\nTotal,4,6\n\n")
    assert len(read_table(tmp_path / "u.csv")) == 3 and "looks like totals" in caplog.text


def test_a_column_of_unknown_name_is_the_grade_and_is_announced(tmp_path, caplog):
    (tmp_path / "qrels").write_text("qid,docid,Votes\nq,a,0\nq,b,3\n")
    assert relevant_documents(tmp_path / "qrels") == {"q": ["b"]}
    assert "Taking 'Votes'" in caplog.text
