"""The same documents, saved in the ways that people, Windows and spreadsheets save them."""

import json

import pytest
from files.savings import SAVINGS, UTF8_SAVINGS, delimited, saved

from fullbore.core import Corpus

ROWS = [("007", "Le café était déjà fermé, à côté"), ("NA", 'he said "3,5"; twice'), ("1.50", "naïve €5")]


def table(delimiter, header=("id", "text"), rows=ROWS):
    return delimited([header, *rows], delimiter)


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


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_every_variant_gives_the_documents_of_a_clean_file(tmp_path, caplog, name, saving):
    path = saved(tmp_path, name, LAYOUTS[name], saving)
    is_plain = name.endswith("txt")
    corpus = Corpus(f"{path.parent}/*", tag_columns=() if is_plain else "id")
    assert list(corpus) == [text.split() for _, text in ROWS]
    assert corpus.tags == [[number if is_plain else tag] for number, (tag, _) in enumerate(ROWS)]
    assert (f"Reading {path} as" in caplog.text) != (saving in UTF8_SAVINGS)
