import csv
import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import Corpus, FullboreError
from fullbore.core.files import dialect, lines
from fullbore.core.limits import MAX_NESTING

EXPECTED = [(["a,", '"b"', "c"], ["007"]), ([], ["NA"]), (["é"], ["12"])]
CSV = 'id,body\n007,"a, ""b""\nc"\nNA,\n12,é\n'
JSON = '{"id": "007", "body": "a, \\"b\\"\\nc"}\n\n{"body": null, "id": "NA"}\n{"id": 12, "body": ["é"]}'


@pytest.fixture
def read(tmp_path):
    def read(name, content, text_column="body", tag_columns=("id",), **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(
            Corpus(tmp_path / name, text_column=text_column, tag_columns=tag_columns, **options).tagged()
        )

    return read


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=2)
    return file.getvalue()


FILES = {
    "plain.csv": CSV,
    "packed.CSV.gz": gzip.compress(CSV.encode(), mtime=0),
    "unnamed": CSV,
    "excel.csv": 'Export;\r\n\r\n ID ;Body\r\n007;"a, ""b""\r\nc"\r\n;\r\nNA;\r\n12;é'.encode("utf-16"),
    "quoted.tsv": 'id\tbody\n007\t"a, ""b""\nc"\nNA\t\n12\té\n',
    "raw.tsv": 'id\tbody\n007\ta, "b" c\nNA\t\n12\té\n',
    "lines.jsonl": JSON,
    "json.txt": JSON.encode("utf-8-sig"),
    "table.bin": parquet(other=[1, 2, 3], body=['a, "b"\nc', None, "é"], id=["007", "NA", "12"]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_documents_with_ids_as_written(read, name):
    assert read(name, FILES[name]) == EXPECTED


@given(st.lists(st.text('ab ,;\t"\n', max_size=8), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.mktemp("tables") / "table.csv"
    rows = [[f"d{number}", text, "x"] for number, text in enumerate([*texts, "z"])]
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "text", "more"], *rows])
    assert list(Corpus(path, tag_columns="id").tagged()) == [(text.split(), [tag]) for tag, text, _ in rows]


def test_a_quotation_mark_in_unquoted_tsv_swallows_no_row(read):
    content = 'id\tbody\n1\t"Well" he said\n2\t"open\n3\tclosed"\n4\t"never closed\n5\tend\n'
    assert [" ".join(words) for words, _ in read("t.tsv", content)] == [
        line.split("\t")[1] for line in content.splitlines()[1:]
    ]


def test_tags_come_from_several_columns_and_from_lists(read):
    content = parquet(body=["a", "b"], id=[10**12, 5], topics=[["x", "y"], None])
    tags = [tags for _, tags in read("t.parquet", content, tag_columns=["id", "topics"])]
    assert tags == [["1000000000000", "x", "y"], ["5"]]


def test_a_cell_may_be_longer_than_the_csv_module_allows(read):
    assert read("t.csv", "id,body\n1," + "word " * 300_000) == [(["word"] * 300_000, ["1"])]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("t.csv", "id,words\n1,a\n", "no column 'body': it has 'id', 'words'"),
        ("t.csv", "1,a\n2,b\n", "no header"),
        ("t.csv", "id,body\n1,a\n2,b, c\n", "line 3: the row has 3 cells"),
        ("t.csv", 'id,body\n1,"a\nb"\n2,"open\n3,c\n', "line 4: .* not valid CSV"),
        ("t.csv", "id,body\n1,a\n,b\n", "line 3: the document has no id"),
        ("t.csv", "id,body\n", "empty"),
        ("t.jsonl", '{"id": 1, "body": "a"}\n{"id": 2, "bo', "line 2: JSON Lines"),
        ("t.jsonl", '{"id": 1, "body": "a"}\n{"id": 2}', "line 2 has no column 'body'"),
        ("t.jsonl", '{"id": 1, "body": {"a": 1}}', "neither text nor a list of words"),
        ("t.txt", '[\n {"id": 1, "body": "a"}\n]', "this is a JSON array"),
        ("t.parquet", "<html>", "not a sound parquet file"),
    ],
)
def test_a_table_that_cannot_be_read_for_sure_is_refused(read, name, content, problem):
    with pytest.raises(FullboreError, match=problem):
        read(name, content)


def test_a_table_is_never_taken_for_plain_text(read):
    with pytest.raises(FullboreError, match="text_column= to say which of 'id', 'body'"):
        read("t.csv", CSV, None, ())


@pytest.mark.parametrize(
    ("name", "content"), [("t.csv", "1,a b\n2,c\n"), ("t.txt", '{"a": b} is\nprose\n'), ("t.csv", CSV)]
)
def test_a_refusal_names_the_format_option_and_that_reads_the_file_as_text(read, name, content):
    with pytest.raises(FullboreError, match="file_format='text'"):
        read(name, content, None, ())
    documents = read(name, content, None, (), file_format="text")
    assert [words for words, _ in documents] == [line.split() for line in content.splitlines()]


def test_a_given_format_or_delimiter_settles_what_cannot_be_detected(read):
    assert read("t.txt", "id\ttext\n1\ta b\n", None, (), file_format="tsv") == [(["a", "b"], [0])]
    assert read("t.csv", "id^body\n1^a, b\n", delimiter="^") == [(["a,", "b"], ["1"])]
    with pytest.raises(FullboreError, match="plain text, which has no columns"):
        read("t.csv", CSV, file_format="text")


def test_what_is_skipped_or_mended_is_announced(read, tmp_path, caplog):
    assert read("t.csv", "Survey\nid,body\n1,a\nid,body\n2,b\n") == [(["a"], ["1"]), (["b"], ["2"])]
    assert read("t.jsonl", r'{"id": true, "body": "cut \ud83d"}') == [(["cut", "\ufffd"], ["true"])]
    (tmp_path / "README").write_text("Not a review")
    (tmp_path / "u.csv").write_text("text\na\n")
    Corpus([tmp_path / "README", tmp_path / "u.csv"])
    for said in ("for a title", "line 4: the header comes again", "half a character", "both plain text"):
        assert said in caplog.text


def test_a_short_row_is_announced_as_it_may_be_a_line_break_without_quotes(read, caplog):
    assert read("t.csv", "id,body,more\n1,a\n") == [(["a"], ["1"])]
    assert "line 2: the row has fewer cells" in caplog.text


def test_quotes_around_whole_rows_of_tsv_are_announced_with_the_option_that_joins_them(read, caplog):
    content = 'id\tbody\n1\t"a\n2\tb"\n'
    assert read("t.tsv", content) == [(['"a'], ["1"]), (['b"'], ["2"])]
    assert "line 2: a quotation mark" in caplog.text and "file_format='csv'" in caplog.text
    assert read("t.tsv", content, file_format="csv") == [(["a", "2", "b"], ["1"])]


def test_parquet_text_may_be_stored_as_bytes(read):
    assert read("t.parquet", parquet(body=["é a".encode()], id=[b"007"])) == [(["é", "a"], ["007"])]


def test_json_is_refused_only_past_the_limit_on_nesting(read):
    def nested(depth):
        return '{"id": 1, "body": "[[a", "more": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert read("t.jsonl", nested(MAX_NESTING)) == [(["[[a"], ["1"])]
    for depth in (MAX_NESTING + 1, 100_000):
        with pytest.raises(FullboreError, match=f"line 1: the JSON is nested over {MAX_NESTING} deep"):
            read("t.jsonl", nested(depth))


def test_a_row_is_refused_only_past_the_limit_on_its_length(read, monkeypatch):
    monkeypatch.setattr(lines, "_USUAL_CHARACTERS", 8)
    monkeypatch.setattr(lines, "MAX_ROW_BYTES", 33)
    row = "10," + "a " * 15 + "\n"
    assert read("t.csv", "id,body\n" + row * 2) == [(["a"] * 15, ["10"])] * 2
    with pytest.raises(FullboreError, match="line 3: the line has more than 33 characters"):
        read("t.csv", "id,body\n" + row + "1" + row)


def test_an_open_quotation_mark_is_given_up_on_before_the_end_of_the_file(read, monkeypatch):
    monkeypatch.setattr(dialect, "MAX_BROKEN_ROW_CHARACTERS", 50)
    with pytest.raises(FullboreError, match=r"line 2: .*never closed"):
        read("t.csv", 'id,body\n1,"a\n' + "2,b\n" * 99)
    assert len(read("t.tsv", 'id\tbody\n1\t"a\n' + "2\tb\n" * 99)) == 100
