"""Each limit in each reader: just below it a file is read, and past it the file is refused."""

import gzip
import io
import struct
import threading
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from embedding_models import facebook_classifier, word2vec_binary

from fullbore.core import ChunkedDataset, Corpus, FullboreError, IndexedRecords, open_vectors
from fullbore.core.files import lines
from fullbore.core.limits import MAX_NESTING, MAX_TOKEN_BYTES, MAX_VECTOR_SIZE, MAX_WORKERS
from fullbore.core.loaders.records import indexing
from fullbore.core.loaders.records.relevance import relevant_documents
from fullbore.core.vectors import detection, text_blocks


def table(path, **options):
    return list(ChunkedDataset(path, batch_size=9, **{"workers": 1} | options))


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture
def assert_limit(tmp_path):
    def assert_limit(read, content, most, complaint):
        assert len(read(saved(tmp_path / "within", content(most))))
        with pytest.raises(FullboreError, match=complaint):
            read(saved(tmp_path / "past", content(most + 1)))

    return assert_limit


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (Corpus, lambda key: f"a {key} b\n"),
        (Corpus, lambda key: f'{{"text": "a {key}"}}\n'),
        (Corpus, lambda key: parquet({"text": [["a", key]]})),
        (IndexedRecords, lambda key: f"a\t1 2\n{key}\t3 4\n"),
        (IndexedRecords, lambda key: f'{{"id": "{key}", "text": "a"}}\n'),
        (open_vectors, lambda key: f"a 1 2\n{key} 3 4\n"),
        (open_vectors, lambda key: f"a,1,2\n{key},3,4\n"),
        (open_vectors, lambda key: word2vec_binary([(b"a", [1, 2]), (key.encode(), [3, 4])])),
        (open_vectors, lambda key: facebook_classifier([key], np.ones((1, 2)), max_n=0)),
    ],
)
def test_the_length_of_a_token(assert_limit, read, content):
    assert_limit(read, lambda length: content("k" * length), MAX_TOKEN_BYTES, f"{MAX_TOKEN_BYTES:,} bytes")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("read", "start", "end"),
    [
        (table, "id,text\n1,a\n2,", ""),
        (table, '{"text": "a"}\n\n{"text": "', '"}'),
        (IndexedRecords, "a\tone\nb\ttwo\nc\t", ""),
        (relevant_documents, "q\td\nq\te\nq\t", ""),
        (Corpus, '{"text": "a"}\n\n{"text": "', '"}'),
    ],
)
def test_the_length_of_a_line(assert_limit, monkeypatch, read, start, end, pack):
    monkeypatch.setattr(lines, "MAX_ROW_BYTES", 1000)
    monkeypatch.setattr(lines, "_USUAL_CHARACTERS", 100)
    others = len(start.rpartition("\n")[2] + end)
    assert_limit(read, lambda n: pack(f"{start}{'x' * (n - others)}{end}\n".encode()), 1000, "line 3.* 1,000")


def test_the_length_of_a_line_of_text_vectors(tmp_path, monkeypatch):
    monkeypatch.setattr(text_blocks, "_BLOCK_BYTES", 10)
    monkeypatch.setattr(text_blocks, "MAX_VECTOR_LINE_BYTES", 1000)
    assert len(open_vectors(saved(tmp_path / "within", f"a 1 2\nb 3{' ' * 990}4\n"))) == 2
    with pytest.raises(FullboreError, match="line of over 1,000 bytes"):
        open_vectors(saved(tmp_path / "past", f"a 1 2\nb 3{' ' * 1010}4\n"))


@pytest.mark.parametrize(
    ("read", "content"),
    [
        (IndexedRecords, lambda size: "a\t" + " 1" * size),
        (IndexedRecords, lambda size: f'{{"id": 1, "v": {[1] * size}}}'),
        (open_vectors, lambda size: "a" + " 1" * size),
        (open_vectors, lambda size: "a" + ",1.5" * size),
        (open_vectors, lambda size: f"1 {size}\na" + " 1" * size),
        (open_vectors, lambda size: word2vec_binary([(b"a", [1] * size)])),
        (open_vectors, lambda size: facebook_classifier(["a"], np.ones((1, size)), max_n=0)),
    ],
)
def test_the_size_of_a_vector(assert_limit, monkeypatch, read, content):
    for module in (detection, indexing):
        monkeypatch.setattr(module, "MAX_VECTOR_SIZE", 50)
    assert_limit(read, content, 50, r"\b51\b.* 50\.")


@pytest.mark.parametrize("read", [Corpus, table, open_vectors])
def test_the_number_of_workers(tmp_path, read):
    path = saved(tmp_path / "rows", "a\t1\nb\t2\n")
    assert len(read(path, workers=64))
    for workers in (MAX_WORKERS + 1, 0, -1):
        with pytest.raises(FullboreError) as caught:
            read(path, workers=workers)
        assert caught.value.field == "workers"


def test_workers_that_the_system_refuses_are_an_error_and_leave_no_thread(tmp_path, monkeypatch):
    dataset = ChunkedDataset(saved(tmp_path / "rows.csv", "a\n1\n"), batch_size=1, workers=5)
    start, started = threading.Thread.start, []

    def start_three(thread):
        if len(started) == 3:
            raise RuntimeError("can't start new thread")
        start(thread)
        started.append(thread)

    monkeypatch.setattr(threading.Thread, "start", start_three)
    with pytest.raises(FullboreError, match="only 3 of 5 threads"):
        list(dataset)
    assert not any(thread.is_alive() for thread in started)


def nested_json(depth):
    inner = "[" * (depth - 1) + "]" * (depth - 1)
    return f'{{"more": {inner}, "id": 1, "text": "a", "qid": 1, "did": 2, "score": 1}}\n'


@pytest.mark.parametrize("read", [Corpus, table, relevant_documents, IndexedRecords])
def test_the_nesting_of_json(assert_limit, tmp_path, read):
    assert_limit(read, nested_json, MAX_NESTING, f"line 1.* nested over {MAX_NESTING} deep")
    with pytest.raises(FullboreError, match="nested over"):
        read(saved(tmp_path / "far past", nested_json(100_000)))


def test_the_nesting_of_a_column(tmp_path):
    value = 1
    for _ in range(MAX_NESTING + 1):
        value = {"x": value}
    with pytest.raises(FullboreError, match=f"nested over {MAX_NESTING} deep"):
        table(saved(tmp_path / "deep", parquet({"a": [value]}, store_schema=False)))


def boastful_facebook(**claims):
    content = bytearray(facebook_classifier(["a"], np.ones((3, 2)), max_n=3))
    if "words" in claims:
        struct.pack_into("<2i", content, 64, claims["words"] + 1, claims["words"])
    if "bucket" in claims:
        struct.pack_into("<i", content, 40, claims["bucket"])
        content = content.replace(struct.pack("<2q", 3, 2), struct.pack("<2q", 1 + claims["bucket"], 2))
    return bytes(content)


def boastful_parquet():
    """Thrift spells 77 rows as 9A 01. Each count in the footer becomes 2**40."""
    content = parquet({"text": ["a"] * 77}, store_schema=False, write_statistics=False)
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    footer = content[start:-8].replace(b"\x16\x9a\x01", b"\x16" + b"\x80" * 5 + b"\x40")
    return content[:start] + footer + struct.pack("<I", len(footer)) + b"PAR1"


BOASTS = {
    "text rows": (open_vectors, b"999999999999 2\na 1 2\n", "truncated"),
    "text width": (open_vectors, b"2 %d\na 1 2\nb 3 4\n" % MAX_VECTOR_SIZE, "header says"),
    "binary rows": (open_vectors, word2vec_binary([(b"a", [1, 2])], count=10**15), "truncated"),
    "binary width": (open_vectors, b"9 %d\na \x00\x00\x80\x3f" % MAX_VECTOR_SIZE, "truncated"),
    "fastText words": (open_vectors, boastful_facebook(words=2**31 - 2), "dictionary"),
    "fastText buckets": (open_vectors, boastful_facebook(bucket=2**31 - 1), "truncated"),
    "packed fastText buckets": (
        open_vectors,
        gzip.compress(boastful_facebook(bucket=2**31 - 1)),
        "truncated",
    ),
    "pickled bytes": (open_vectors, b"\x80\x04\x8e" + struct.pack("<Q", 2**33) + b"x", "truncated"),
    "pickled bytearray": (open_vectors, b"\x80\x05\x96" + struct.pack("<Q", 2**62) + b"x", "truncated"),
    "pickle's frame": (open_vectors, b"\x80\x04\x95" + struct.pack("<Q", 2**33) + b"N.", "truncated"),
    "pickle's memo": (open_vectors, b"\x80\x04Nr\xff\xff\xff\x7f.", "damaged"),
    "records": (IndexedRecords, b"999999999999 2\na 1 2\n", "truncated"),
    "parquet table": (table, boastful_parquet(), "claims"),
    "parquet corpus": (Corpus, boastful_parquet(), "claims"),
    "parquet footer": (table, b"PAR1\x15\x00" + struct.pack("<I", 2**31 - 1) + b"PAR1", "parquet"),
    "Arrow message": (table, b"\xff" * 4 + struct.pack("<I", 2**31 - 8) + bytes(64), "damaged Arrow"),
}


@pytest.mark.parametrize("name", BOASTS)
def test_a_header_that_claims_more_than_its_file_holds_is_refused_in_little_memory(tmp_path, name):
    read, content, complaint = BOASTS[name]
    path = saved(tmp_path / "boast", content)
    with pytest.raises(FullboreError, match=complaint):
        read(path)  # and loads the reader
    tracemalloc.start()
    try:
        with pytest.raises(FullboreError):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()
