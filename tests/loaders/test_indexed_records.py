import gzip
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from fullbore.core import FullboreError, IndexedRecords
from fullbore.core.loaders.records import indexing

both_ways = pytest.mark.parametrize("cache", [True, False])


def record_file(tmp_path, content):
    (tmp_path / "records.tsv").write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "records.tsv"


@pytest.fixture
def vectors():
    return np.random.default_rng(0).standard_normal((500, 7)).astype(np.float32)


@pytest.fixture
def path(tmp_path, vectors):
    return record_file(
        tmp_path, "".join(f"d{i}\t{' '.join(map(str, row))}\n" for i, row in enumerate(vectors))
    )


@both_ways
def test_records_are_found_by_position_and_key(path, vectors, cache, monkeypatch):
    monkeypatch.setattr(indexing, "_STEP_BYTES", 50)  # less than a line
    records = IndexedRecords(path, cache=cache)
    assert (len(records), records.width, records[3].dtype) == (500, 7, np.float32)
    for index in (3, -1, slice(2, 9, 3), [499, 0, 0], np.array([[1, 2], [3, 4]])):
        assert np.array_equal(records[index], vectors[index])
    assert records.take([]).shape == (0, 7)
    assert np.array_equal(list(records), vectors)
    assert np.array_equal(records.by_key("d42"), vectors[42])
    assert (records.keys[42], records.position("d42"), "d500" in records.keys) == ("d42", 42, False)
    assert ("d42" in records, "d500" in records, 42 in records, None in records) == (
        True,
        False,
        False,
        False,
    )
    assert [records.line(i) for i in range(500)] == path.read_text().splitlines()


@both_ways
def test_threads_and_pickled_copies_read_the_right_rows(path, vectors, cache):
    packed = pickle.dumps(original := IndexedRecords(path, cache=cache))
    assert len(packed) < 2000
    batches = np.random.default_rng(1).integers(500, size=(200, 16))
    with ThreadPoolExecutor(4) as pool:
        for records in (original, pickle.loads(packed)):
            assert np.array_equal(list(pool.map(records.take, batches)), vectors[batches])


@pytest.mark.skipif(not psutil.LINUX, reason="Maps are listed on Linux.")
def test_the_index_and_the_copy_are_mapped_files_that_are_built_once(path, home, monkeypatch):
    IndexedRecords(path)
    monkeypatch.setattr(indexing, "write_index", None)
    monkeypatch.setattr(indexing, "write_copy", None)
    records = IndexedRecords(path)
    list(records)
    maps = [entry for entry in psutil.Process().memory_maps() if entry.path.startswith(str(home))]
    assert {"spans.npy", "values.f32", "keys.entries.npy"} <= {
        entry.path.rpartition("/")[2] for entry in maps
    }
    assert not any(entry.anonymous for entry in maps)


@both_ways
def test_a_changed_file_stops_an_open_reader_and_is_indexed_anew(tmp_path, cache):
    old = IndexedRecords(record_file(tmp_path, "a\t1 2\nb\t3 4\n"), cache=cache)
    path = record_file(tmp_path, "c\t5 6\n")
    with pytest.raises(FullboreError, match="has changed"):
        old[1]
    assert IndexedRecords(path, cache=cache).by_key("c").tolist() == [5, 6]


@pytest.mark.parametrize(
    "content",
    [
        "é\t1.5 2\n7\t3 4",
        "\ufeffé\t1.5\t2\r\n\r\n7\t3\t4\r\n \n",
        "é\t1.5 2\r7\t3 4\r",
        "2 2\né 1.5 2 \n7 3 4 \n",
        "id,0,1\né,1.5,2\n7,3,4\n",
        'id,vector\n"é","[1.5, 2]"\n7,"[3, 4]"\n',
        "é\t1.5,2\n7\t3,4\n",
        "é;1,5;2\n7;3;4\n",
        "é\t1.5 2\n7\t3 4\n".encode("utf-16"),
        gzip.compress("é\t1.5 2\n7\t3 4\n".encode(), mtime=0),
    ],
)
def test_records_are_read_however_they_were_saved(tmp_path, content):
    records = IndexedRecords(record_file(tmp_path, content))
    assert (list(records.keys), records[:].tolist()) == (["é", "7"], [[1.5, 2], [3, 4]])
    assert records.by_key(7).tolist() == [3, 4]


@both_ways
@pytest.mark.parametrize("line", [1, 31])
@pytest.mark.parametrize(
    ("values", "complaint"), [("1 x", "'x' is not a number"), ("1", "has 1 number "), ("1 1e99", "too large")]
)
def test_a_malformed_record_is_named_by_file_and_line(tmp_path, cache, line, values, complaint):
    lines = [f"d{i}\t1 2" if i % 10 else "" for i in range(40)]
    lines[line - 1] = f"bad\t{values}"
    with pytest.raises(FullboreError, match=rf"records\.tsv, line {line}: .*{complaint}"):
        IndexedRecords(record_file(tmp_path, "\n".join(lines)), cache=cache)[:]


def test_lines_of_text_are_indexed_too(tmp_path):
    records = IndexedRecords(record_file(tmp_path, "a b\tone, two\nc\tthree\tfour\n"))
    assert (records.width, records.text(records.position("a b")), records.text(1)) == (
        0,
        "one, two",
        "three\tfour",
    )
    with pytest.raises(FullboreError, match="hold text"):
        records[0]


def test_a_repeated_key_is_reported_and_finds_its_first_record(tmp_path, caplog):
    records = IndexedRecords(record_file(tmp_path, "a\t1\nb\t2\na\t3\n"))
    assert (len(records), records.by_key("a").tolist()) == (3, [1])
    assert "line 3: the key 'a' is repeated" in caplog.text


def test_what_is_not_there_raises_the_usual_errors(path):
    records = IndexedRecords(path)
    for index in (500, -501, [0, 2**40]):
        with pytest.raises(IndexError, match="has 500 records"):
            records.take(index)
    with pytest.raises(KeyError, match="no record with the key 'x'"):
        records.by_key("x")
    for index in ("d1", [0.5], [True]):
        with pytest.raises(FullboreError, match="whole numbers"):
            records.take(index)


@pytest.mark.parametrize(
    ("content", "complaint"), [("", "no records"), ("\n\n", "no records"), (bytes(99), "binary")]
)
def test_a_file_without_records_is_refused(tmp_path, content, complaint):
    with pytest.raises(FullboreError, match=complaint):
        IndexedRecords(record_file(tmp_path, content))
