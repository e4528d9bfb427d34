"""Every reader is given the same files, and gives the same rows."""

import cProfile
import csv
import io
import json
import zipfile

import pytest
from files.savings import delimited
from hypothesis import given
from hypothesis import strategies as st
from loaders.table_files import values_of

from fullbore.core import ChunkedDataset, Corpus, FullboreError, IndexedRecords, open_vectors
from fullbore.core.loaders.records.relevance import relevant_documents
from fullbore.core.loaders.tables import lines


def corpus(path, **options):
    documents = Corpus(path, tag_columns="id", tokenizer=lambda text: [text] * bool(text), **options).tagged()
    return [(tags[0], "".join(words)) for words, tags in documents]


def chunks(path, **options):
    dataset = ChunkedDataset(path, batch_size=999, shuffle=False, workers=1, **options)
    columns = values_of(dataset)
    return [(key, text or "") for key, text in zip(columns["id"], columns["text"], strict=True)]


def records(path, **options):
    found = IndexedRecords(path, **options)
    return [(key, found.text(position)) for position, key in enumerate(found.keys)]


def raw(rows, delimiter="\t"):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def json_lines(rows, names=("id", "text")):
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def zipped(text, name="rows.csv"):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
        archive.writestr(f"__MACOSX/._{name}", "litter")
    return file.getvalue()


def with_texts(**changed):
    return [(f"d{n}", changed.get(f"d{n}", f"plain text {n}")) for n in range(1000)]


def saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


HEADER = ("id", "text")
FEW = [("a", "one"), ("b", "two, three"), ("c", "four")]
HAMLET = [("a", '"Hamlet" is a play'), ("b", "two"), ("c", 'a 5" disk')]
BROKEN = [("a", 'one\n"two"\tthree'), ("b", "def f():\n\treturn 1"), ("c", "")]
UNQUOTED = {
    "an open quote, and inches": with_texts(d10='"open', d900='a 12" disk'),
    "an open quote, and inches at a cell's end": with_texts(d10='"open', d900='it is 12"'),
    "an open quote alone": with_texts(d10='"open'),
    "a cell in quotes beside a stray one": with_texts(d3='"Yes"', d500='"Well" he said'),
    "a title in quotes": HAMLET,
}
TEXTS = {
    **{f"{name}.tsv": (raw([HEADER, *rows]), rows) for name, rows in UNQUOTED.items()},
    "a title in quotes.csv": (raw([HEADER, *HAMLET], ","), HAMLET),
    "quoted line breaks.tsv": (delimited([HEADER, *BROKEN], "\t"), BROKEN),
    "quoted line breaks.csv": (delimited([HEADER, *BROKEN]), BROKEN),
    "a repeated header.tsv": (raw([HEADER, *FEW[:2], HEADER, FEW[2]]), FEW),
    "joined with their marks.csv": (
        "\ufeff" + delimited([HEADER, FEW[0]]) + "\ufeff" + delimited([HEADER, *FEW[1:]]),
        FEW,
    ),
    "a short row.tsv": (raw([HEADER, *FEW, ["d"], ("e", "five")]), [*FEW, ("d", ""), ("e", "five")]),
    "joined with their marks.jsonl": ("\ufeff" + json_lines(FEW[:2]) + "\ufeff" + json_lines(FEW[2:]), FEW),
    "JSON under another name.csv": (json_lines(FEW), FEW),
    "rows.zip": (zipped(delimited([HEADER, *FEW])), FEW),
}


@pytest.mark.parametrize("read", [corpus, chunks, records])
@pytest.mark.parametrize("name", TEXTS)
def test_the_readers_of_text_agree(tmp_path, name, read):
    content, rows = TEXTS[name]
    assert read(saved(tmp_path, name, content)) == rows


@pytest.mark.parametrize("name", TEXTS)
def test_where_a_file_is_cut_into_blocks_changes_no_row(tmp_path, monkeypatch, name):
    content, rows = TEXTS[name]
    monkeypatch.setattr(lines, "BLOCK_BYTES", len(content) // 7)
    assert chunks(saved(tmp_path, name, content)) == rows


@given(st.lists(st.text('ab ,\t"\n', max_size=8), min_size=1, max_size=6), st.sampled_from(",;"))
def test_the_readers_agree_with_the_csv_module(tmp_path_factory, texts, delimiter):
    rows = [(f"d{number}", f"x{text}") for number, text in enumerate(texts)]
    path = saved(tmp_path_factory.mktemp("tables"), "t.csv", delimited([HEADER, *rows], delimiter))
    assert corpus(path) == chunks(path) == rows


def chunk_numbers(path, **options):
    return list(
        zip(*values_of(ChunkedDataset(path, batch_size=9, shuffle=False, **options)).values(), strict=True)
    )


def record_numbers(path, **options):
    found = IndexedRecords(path, **options)
    return [(key, *row) for key, row in zip(found.keys, found[:].tolist(), strict=True)]


def vectors(path, **options):
    found = open_vectors(path, workers=1, **options)
    return [(key, *found[key].tolist()) for key in found]


KEYS = ["a", '"Hamlet" play', "c", 'd"']
NUMBERS, NAMES = [(key, n + 0.5, -n - 0.25) for n, key in enumerate(KEYS)], ("id", "x", "y")


@pytest.mark.parametrize("read", [chunk_numbers, record_numbers, vectors])
@pytest.mark.parametrize("delimiter", "\t;,")
def test_the_readers_of_numbers_agree_on_stray_quotes_and_joined_files(tmp_path, caplog, read, delimiter):
    first, second = (
        raw([NAMES, *(map(str, row) for row in part)], delimiter) for part in (NUMBERS[:3], NUMBERS[3:])
    )
    assert read(saved(tmp_path, "t.csv", f"\ufeff{first}\ufeff{second}")) == NUMBERS
    assert "ine 5: the header comes again" in caplog.text


@pytest.mark.parametrize("delimiter", "\t;,")
def test_relevance_files_agree_with_them(tmp_path, delimiter):
    names, rows = ("query-id", "corpus-id", "score"), [("q", key, "1") for key in KEYS]
    tables = (raw([names, *part], delimiter) for part in (rows[:3], rows[3:]))
    for parts in (tables, (json_lines(part, names) for part in (rows[:3], rows[3:]))):
        path = saved(tmp_path, "qrels", "".join(f"\ufeff{part}" for part in parts))
        assert relevant_documents(path) == {"q": KEYS}


@pytest.mark.parametrize("read", [corpus, chunks, records])
def test_a_delimiter_may_be_given_by_its_name(tmp_path, read):
    assert read(saved(tmp_path, "t.csv", raw([HEADER, *FEW], ";")), delimiter="semicolon") == FEW
    with pytest.raises(FullboreError, match="delimiter must be one"):
        read(tmp_path / "t.csv", delimiter="dots")


@pytest.mark.parametrize("read", [corpus, chunks, records])
def test_the_csv_modules_limit_is_neither_met_nor_changed(tmp_path, read):
    limit, rows = csv.field_size_limit(), [("a", "one, " * 40_000), ("b", "two")]
    assert read(saved(tmp_path, "t.csv", delimited([HEADER, *rows]))) == rows
    assert csv.field_size_limit() == limit < len(rows[0][1])


def test_the_work_on_a_wide_table_grows_in_proportion_to_its_columns(tmp_path):
    def calls(width):
        names = [f"c{n}" for n in range(width)]
        path = saved(tmp_path, f"{width}.csv", raw([names, *[map(str, range(width))]], ","))
        with cProfile.Profile() as profile:
            dataset = ChunkedDataset(path, batch_size=9, workers=1, columns=names[::-1])
        assert values_of(dataset) == {name: [n] for n, name in enumerate(names)}
        return sum(entry.callcount for entry in profile.getstats())

    calls(2)  # loads what is imported late
    assert calls(400) < 5 * calls(100)
