import datetime
import decimal
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loaders.table_files import FORMATS, ids_of, values_of, write, write_ids

from fullbore.core import ChunkedDataset, FullboreError
from fullbore.core.loaders.tables import lines, pages

FLAT = {
    "count": [1, None, 3, 4],
    "huge": [2**62 + 1, None, 5, 6],
    "ratio": [0.5, 1.5, None, 2.0],
    "flag": [True, False, None, True],
    "text": ["a,b", 'say "é"\nagain', None, "NA"],
}
NESTED = {
    "tokens": [[1, 2], [], None, [3]],
    "holes": [[2**62 + 1, None], [1], [], [2]],
    "words": [["a"], ["b", "c"], None, []],
    "grid": [[[1.5], [2.5, 3.5]], [], [[]], None],
    "point": [{"x": 1, "y": "2020-01-01"}, None, {"x": None, "y": None}, {"x": 2, "y": "b"}],
}


def read(path, batch_size=3, **options):
    return values_of(ChunkedDataset(path, batch_size=batch_size, shuffle=False, **options))


def text_file(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 16)


@pytest.mark.parametrize("suffix", FORMATS)
def test_lists_text_and_nulls_arrive_unchanged_in_one_dtype_a_column(tmp_path, suffix):
    columns = FLAT if suffix == "csv" else FLAT | NESTED
    path = write(tmp_path / f"table.{suffix}", columns, 2)
    assert read(path) == columns
    batches = list(ChunkedDataset(path, batch_size=1, workers=4))
    assert all(len({batch[name].dtype for batch in batches}) == 1 for name in columns)
    assert all(array.flags.writeable for batch in batches for array in batch.values())


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "arrows"])
def test_typed_columns_keep_their_meaning(tmp_path, suffix):
    columns = {
        "vector": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
        "kind": pa.array(["a", "b", "a"]).dictionary_encode(),
        "when": pa.array([datetime.datetime(2024, 1, day) for day in (1, 2, 3)]),
        "price": [decimal.Decimal("1.10"), None, decimal.Decimal("2.25")],
        "image": [b"\0\1", b"", None],
        "small": pa.array([1, 2, 255], pa.uint8()),
        "nothing": [None] * 3,
    }
    path = write(tmp_path / f"table.{suffix}", columns, 2)
    assert read(path) == pa.table(columns).to_pydict()
    batch = next(iter(ChunkedDataset(path, batch_size=3)))
    assert (batch["vector"].shape, batch["vector"].dtype, batch["small"].dtype) == ((3, 2), "f4", "u1")


def test_types_turn_lists_into_a_matrix_and_name_the_row_that_does_not_fit(tmp_path):
    path = write(tmp_path / "a.parquet", {"e": [[1.0, 2.0], None, [3.0, 4.0]]})
    assert read(path, types={"e": "float32[2]"}) == {"e": [[1, 2], [None, None], [3, 4]]}
    path = write(tmp_path / "b.parquet", {"e": [[1.0, 2.0], [1.0, 2.0], [3.0], [4.0, 5.0]]})
    with pytest.raises(FullboreError, match=r"b\.parquet, row 3: \[3\.0] in the column 'e'"):
        read(path, types={"e": "float32[2]"})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data_page_version": "2.0", "compression": "zstd"},
        {"use_dictionary": False, "compression": "none", "write_page_checksum": True},
        {"dictionary_pagesize_limit": 500, "write_page_index": True},
    ],
    ids=str,
)
def test_parts_of_a_large_row_group_are_read_from_their_own_pages(tmp_path, monkeypatch, options):
    lengths = np.random.default_rng(0).integers(-1, 6, 2000).tolist()
    columns = {
        "id": list(range(2000)),
        "text": [None if n < 0 else f"{i % 300}" * n for i, n in enumerate(lengths)],
        "tokens": [None if n < 0 else [i] * n for i, n in enumerate(lengths)],
        "vector": pa.array([[i, n] for i, n in enumerate(lengths)], pa.list_(pa.int32(), 2)),
        "point": [{"x": i, "y": n} for i, n in enumerate(lengths)],
    }
    path = write(tmp_path / "a.parquet", columns, data_page_size=300, write_batch_size=50, **options)
    expected = pq.read_table(path).to_pydict()
    assert read(path, 64, memory_bytes=300_000) == expected
    dataset = ChunkedDataset(path, batch_size=64, columns=list(expected), shuffle=False, memory_bytes=300_000)
    dataset.prepare()
    monkeypatch.setattr(pages, "decode", None)
    monkeypatch.setattr(pages, "read_whole", None)
    assert values_of(dataset) == expected


def test_a_page_that_starts_inside_a_list_is_no_place_to_start_reading():
    batch = pa.record_batch({"tokens": [[1, 2, 3], None, [4, 5]]})
    assert pages._rows_at(np.array([0, 2, 4, 6, 7, 12]), iter([batch] * 2)).tolist() == [0, -1, 2, 3, -1, 6]


def test_a_folder_may_mix_formats_and_hold_other_files(tmp_path, caplog):
    for index, suffix in enumerate(FORMATS):
        write(tmp_path / f"{index}.{suffix}", {"twice": [2 * index + 0.5], "id": [index]})
    write(tmp_path / "5.parquet", {"id": [5], "twice": [10.5]}).rename(tmp_path / "5-no-suffix")
    for name in ("_SUCCESS", ".0.parquet.crc", "README.md", "dataset_info.json"):
        (tmp_path / name).write_text("{\n}")
    assert ids_of(ChunkedDataset([tmp_path, tmp_path / "*.csv"], batch_size=4, shuffle=False)) == [*range(6)]
    assert "Left out 2 files" in caplog.text


def test_pandas_files_are_read_without_their_index(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 4], "b": pd.Categorical(["x", "y", "x"])}, index=[7, 3, 9])
    frame.to_parquet(tmp_path / "0.parquet")
    frame.reset_index(drop=True).to_feather(tmp_path / "1.feather")
    assert read(tmp_path) == {"a": [1, 2, 4] * 2, "b": ["x", "y", "x"] * 2}


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    "content",
    [
        "a,b\n1.5,é é\n2,y\n",
        "\ufeffa,b\r\n1.5,é é\r\n\r\n2,y",
        "a,b\r1.5,é é\r2,y\r",
        "Report\n\na\tb\n 1.5 \té é\n+2\ty\n\n\n",
        "sep=;\na;b\n1,5;é é\n2;y\n",
        "a,b\n1.5,é é\n2,y\n".encode("utf-16"),
        "a,b\n1.5,é é\n2,y\n".encode("cp1252"),
        gzip.compress("a,b\n1.5,é é\n2,y\n".encode(), mtime=0),
    ],
)
def test_csv_is_read_however_it_was_saved(tmp_path, content):
    assert read(text_file(tmp_path, content)) == {"a": [1.5, 2], "b": ["é é", "y"]}


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1"] * 9 + ["2.5"], [1] * 9 + [2.5]),
        (["NA"] * 9 + ["7"], [None] * 9 + [7]),
        (["12345"] * 9 + ["01234"], ["12345"] * 9 + ["01234"]),
        (["1", str(2**64 - 1)], [1, 2**64 - 1]),
        (["-1", str(2**64 - 1)], ["-1", str(2**64 - 1)]),
        ([str(10**30 + 1)], [str(10**30 + 1)]),
        (['5" disk', '"two\nlines, ""quoted"""', '3"'], ['5" disk', 'two\nlines, "quoted"', '3"']),
        (["007", "NA", "10", "11", "x4"], ["007", "NA", "10", "11", "x4"]),
        (["2024-01-02", ""], [datetime.date(2024, 1, 2), None]),
    ],
)
def test_a_csv_columns_type_fits_all_its_values_and_changes_none(tmp_path, cells, values):
    path = text_file(tmp_path, "key,value\n" + "".join(f"k,{cell}\n" for cell in cells))
    assert read(path)["value"] == values


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2\n3,4\n", ["column_0", "column_1"], 2),
        (",0,1\n0,5,6\n", ["column_0", "0", "1"], 1),
        ("id,2023\n1,5\n2,6\n", ["id", "2023"], 2),
        ("a,b\n", ["a", "b"], 0),
    ],
)
def test_a_header_is_told_from_a_first_row(tmp_path, content, names, rows):
    dataset = ChunkedDataset(text_file(tmp_path, content), batch_size=None)
    assert (dataset.columns, len(list(dataset))) == (names, rows)


@pytest.mark.usefixtures("small_blocks")
def test_json_keys_may_appear_late_and_unselected_ones_may_hold_anything(tmp_path):
    path = text_file(tmp_path, f'{{"a": 1, "id": 1}}\n\n{{"a": 2.5, "b": [1], "id": {2**64 - 1}}}', "a.jsonl")
    assert read(path) == {"a": [1, 2.5], "id": [1, 2**64 - 1], "b": [None, [1]]}
    assert read(text_file(tmp_path, '{"a":1,"z":1}\n{"a":2,"z":"x"}\n', "b.jsonl"), columns=["a"]) == {
        "a": [1, 2]
    }


def test_the_nan_that_python_writes_into_json_is_read(tmp_path):
    columns = {"x": [float("nan"), 1.5], "text": ['a " NaN', "NaN"]}
    assert read(write(tmp_path / "a.jsonl", columns)) == columns | {"x": [None, 1.5]}


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        ("a,b\n1,1\n2,2\nx,3\ny,4\n", "read as text, because line 4 has 'x'"),
        ('a,b\n"1,2",1.5\n7,2\n', "read as text"),
        ("a;b\n1,5;1.200\n2,5;7\n", "a point is read as a decimal point"),
        ("Sales\na,b\n1,2\n", "line 2 of"),
    ],
)
def test_a_guess_that_could_be_wrong_is_announced(tmp_path, caplog, content, remark):
    read(text_file(tmp_path, content))
    assert remark in caplog.text


@pytest.mark.parametrize("block_bytes", [40, 1 << 20])
@pytest.mark.parametrize(
    ("name", "bad_line", "complaint"),
    [
        ("a.csv", b"1,2,3", "has 3 cells"),
        ("a.csv", b"1,oops", "'oops' in the column 'b' is not a number"),
        ("a.csv", b'1,"open', "never closed"),
        ("a.csv", b"1,caf\xe9", "0xE9 is not UTF-8"),
        ("a.jsonl", b'{"a": 1, "b"', "one whole JSON object"),
        ("a.jsonl", b'{"a": 1, "b": "x"}', "one type a key"),
        ("a.jsonl", b'{"a": Infinity}', "Infinity is no JSON number"),
        ("a.jsonl", b"null", "one whole JSON object"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(
    tmp_path, monkeypatch, block_bytes, name, bad_line, complaint
):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    first, good = (b"a,b", b"1,2") if name == "a.csv" else (b'{"a": 1}', b'{"a": 1, "b": 2}')
    path = text_file(tmp_path, b"\n".join([first, b"", *[good] * 20, bad_line, *[good] * 5]), name)
    with pytest.raises(FullboreError, match=f"{name}, line 23: .*{complaint}"):
        read(path, encoding="utf-8")


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "other", [{"id": ["x"], "twice": [0.5]}, {"id": [1]}, {"id": [1], "twice": [0.5], "z": [1]}]
)
def test_files_whose_columns_differ_are_both_named(tmp_path, suffix, other):
    if suffix == "jsonl":  # where a key may be missing
        other = other | {"id": ["x"]}
    write(write_ids(tmp_path, [3], suffix) / f"part-01.{suffix}", other)
    with pytest.raises(FullboreError) as caught:
        read(tmp_path)
    assert "part-00" in str(caught.value)
    assert "part-01" in str(caught.value)


@pytest.mark.parametrize("suffix", ["parquet", "arrow", "arrows"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_truncated_file_is_refused(tmp_path, suffix, kept):
    path = write_ids(tmp_path, [1000], suffix, 300) / f"part-00.{suffix}"
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(FullboreError, match=path.name):
        read(tmp_path)


@pytest.mark.parametrize("memory_bytes", [10_000, 10**9])
def test_length_comes_from_the_footer_and_damage_is_named_by_row_group(tmp_path, memory_bytes):
    path = write_ids(tmp_path, [1000], segment_rows=300) / "part-00.parquet"
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(2).column(0).data_page_offset)
        file.write(b"\xff" * 40)
    dataset = ChunkedDataset(path, batch_size=10, memory_bytes=memory_bytes)
    assert len(dataset) == 100
    with pytest.raises(FullboreError, match=r"part-00\.parquet is damaged in row group 2, rows 601 to 900"):
        list(dataset)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_that_changes_stops_an_open_dataset_and_is_read_anew_by_the_next(tmp_path, suffix):
    dataset = ChunkedDataset(write_ids(tmp_path, [10], suffix), batch_size=4)
    write_ids(tmp_path, [30], suffix)
    with pytest.raises(FullboreError, match="has changed"):
        list(dataset)
    assert sorted(ids_of(ChunkedDataset(tmp_path, batch_size=4))) == list(range(30))
