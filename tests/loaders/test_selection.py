"""Partitions, filters and splits, against pyarrow's own reading of the same files."""

import itertools
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from loaders.table_files import FORMATS, ids_of, values_of, write, write_ids

from fullbore.core import ChunkedDataset, FullboreError
from fullbore.core.loaders.tables import selection
from fullbore.core.loaders.tables.parquet import ParquetFile

ROWS = 300
TABLE = pa.table(
    {
        "id": range(ROWS),
        "twice": [2 * n + 0.5 for n in range(ROWS)],
        "label": [None if n % 7 == 0 else n % 3 for n in range(ROWS)],
        "year": [2020 + n % 3 for n in range(ROWS)],
        "city": [("São Paulo", "a/b=c", None)[n // 100] for n in range(ROWS)],
    }
)


@pytest.fixture(scope="module")
def hive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "lr=0.1" / "data"
    pq.write_to_dataset(TABLE, folder, partition_cols=["year", "city"], row_group_size=20)
    return folder


def by_id(dataset):
    return pa.table(values_of(dataset)).sort_by("id").to_pydict()


@pytest.mark.parametrize("name", [str, lambda f: f / "*/*/*.parquet", lambda f: list(f.rglob("*.parquet"))])
def test_partitions_arrive_as_columns_however_the_files_are_named(hive, name):
    assert by_id(ChunkedDataset(name(hive), batch_size=32, memory_bytes=8000)) == TABLE.to_pydict()


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_partition_is_an_integer_only_if_that_changes_no_value(tmp_path, suffix):
    for label, month in enumerate(["01", "12"]):
        (folder := tmp_path / f"label={label}" / f"month={month}").mkdir(parents=True)
        write(folder / f"part.{suffix}", {"id": [label, label + 2]})

    def read(path=tmp_path, **options):
        return values_of(ChunkedDataset(path, batch_size=9, shuffle=False, **options))

    assert read() == {"id": [0, 2, 1, 3], "label": [0, 0, 1, 1], "month": ["01", "01", "12", "12"]}
    assert read(columns=["month"], types={"month": "int8"}) == {"month": [1, 1, 12, 12]}
    assert read(columns=["id"]) == {"id": [0, 2, 1, 3]}
    assert read(folder / f"part.{suffix}") == {"id": [1, 3], "label": [1, 1], "month": [12, 12]}


def test_a_files_own_column_comes_before_its_folders_name(tmp_path):
    (tmp_path / "id=x").mkdir()
    assert ids_of(ChunkedDataset(write_ids(tmp_path / "id=x", [3]), batch_size=3, shuffle=False)) == [0, 1, 2]


@pytest.mark.parametrize(
    "expression",
    [
        pc.field("label") == 1,
        (pc.field("year") > 2020) & (pc.field("id") < 170),
        (pc.field("city") == "a/b=c") | (pc.field("label") == 2),
        pc.field("city").is_null(),
        ~pc.field("year").isin([2021]),
        pc.scalar(True),
    ],
    ids=str,
)
def test_a_filter_keeps_pyarrows_rows_and_may_use_columns_that_are_not_delivered(hive, expression):
    options = {"batch_size": 16, "columns": ["id", "twice"], "filter": expression, "memory_bytes": 8000}
    dataset, expected = ChunkedDataset(hive, **options), TABLE.filter(expression)["id"].to_pylist()
    begun = ids_of(itertools.islice(dataset, 2))
    resumed = pickle.loads(pickle.dumps(ChunkedDataset(hive, **options)))
    resumed.load_state_dict(dataset.state_dict())
    assert sorted(begun + ids_of(resumed)) == expected
    assert (dataset.num_rows, len(dataset)) == (len(expected), -(-len(expected) // 16))
    assert dataset.columns == ["id", "twice"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_filter_works_in_every_format_and_keeps_the_rows_own_numbers(tmp_path, suffix):
    options = {"columns": ["twice"], "filter": [("id", "in", [3, 14])], "row_numbers": "n", "shuffle": False}
    dataset = ChunkedDataset(write_ids(tmp_path, [10, 10], suffix), batch_size=5, **options)
    assert values_of(dataset) == {"twice": [6.5, 28.5], "n": [3, 14]}


def test_files_that_their_partition_rules_out_are_not_read(hive, monkeypatch):
    read, files = ParquetFile.read, set()
    monkeypatch.setattr(ParquetFile, "read", lambda file, *rest: files.add(file.path) or read(file, *rest))
    list(ChunkedDataset(hive, batch_size=50, filter=(pc.field("year") == 2021) & (pc.field("id") > 5)))
    assert files == set(hive.glob("year=2021/*/*"))


def test_integers_stay_integers_once_their_nulls_are_filtered_out(hive):
    (batch,) = ChunkedDataset(hive, batch_size=ROWS, filter=pc.field("label").is_valid())
    assert batch["label"].dtype == np.int64


def test_a_filter_that_keeps_nothing_is_announced(hive, caplog):
    dataset = ChunkedDataset(hive, batch_size=5, filter=pc.field("id") < 0)
    assert (len(dataset), list(dataset)) == (0, [])
    assert "None of the 300 rows" in caplog.text


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("id > 3", "must be an expression"),
        (pc.field("absent") > 3, "absent.*its columns are 'id'"),
        (pc.field("city") > 3, "city is string"),
        (pc.field("id") + 1, "true or false"),
        (pc.field("city").cast("int8") > 0, "fails on .*parquet"),
    ],
    ids=str,
)
def test_a_bad_filter_is_named(hive, expression, complaint):
    with pytest.raises(FullboreError, match=complaint) as caught:
        ChunkedDataset(hive, batch_size=5, filter=expression)
    assert caught.value.field == "filter"


def test_a_state_of_other_rows_is_refused_even_if_they_are_as_many(tmp_path):
    write_ids(tmp_path, [100])
    low, high = (ChunkedDataset(tmp_path, batch_size=5, filter=[("id", op, 50)]) for op in ("<", ">="))
    for one, other in [(low, high), ChunkedDataset(tmp_path, batch_size=5).split(0.5, 0.5)]:
        with pytest.raises(FullboreError, match="other files, columns or rows"):
            one.load_state_dict(other.state_dict())


@pytest.mark.parametrize("run_rows", [7, selection._RUN_ROWS])
def test_a_split_is_disjoint_exact_and_the_same_under_any_other_options(hive, monkeypatch, run_rows):
    monkeypatch.setattr(selection, "_RUN_ROWS", run_rows)

    def parts(split_seed=0, **options):
        found = ChunkedDataset(hive, **{"batch_size": 8} | options).split(0.8, 0.15, 0.05, seed=split_seed)
        assert all(len(list(part)) == len(part) and not part.set_epoch(1) for part in found)
        return [sorted(ids_of(part)) for part in found]

    first = parts()
    assert list(map(len, first)) == [240, 45, 15]
    assert sorted(itertools.chain(*first)) == list(range(ROWS))
    assert parts(seed=4, batch_size=50, memory_bytes=9000, columns=["twice", "id"]) == first
    assert parts(filter=pc.field("id") < 99) == [[n for n in part if n < 99] for part in first]
    assert parts(split_seed=1) != first


def test_the_rows_of_a_split_never_change_with_a_release(tmp_path):
    _, held_out = ChunkedDataset(write_ids(tmp_path, [40]), batch_size=9, shuffle=False).split(0.9, 0.1)
    assert ids_of(held_out) == [18, 27, 28, 38]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_part_can_be_split_again_and_shared_among_ranks(tmp_path, seed):
    write_ids(tmp_path, [200])
    ranks = [
        ChunkedDataset(tmp_path, batch_size=4, rank=rank, world_size=2).split(0.5, 0.5) for rank in (0, 1)
    ]
    half = {n for first, _ in ranks for n in ids_of(first)}
    quarters = [
        {n for first, _ in ranks for n in ids_of(first.split(0.5, 0.5, seed=seed)[at])} for at in (0, 1)
    ]
    assert (len(half), quarters[0] | quarters[1], quarters[0] & quarters[1]) == (100, half, set())
    assert 35 < len(quarters[0]) < 65


@pytest.mark.parametrize("fractions", [(), (1.0,), (0.9, 0.2), (90, 10), (1.5, -0.5), ("a", "b")])
def test_fractions_must_add_up_to_one(tmp_path, fractions):
    with pytest.raises(FullboreError, match="add up to 1"):
        ChunkedDataset(write_ids(tmp_path, [5]), batch_size=1).split(*fractions)
