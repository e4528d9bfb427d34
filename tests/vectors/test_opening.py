"""The mapped file, the cached copy, and what `convert` promises about files."""

import gzip
import json
import os
import pickle
import struct
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import numpy as np
import psutil
import pytest
from embedding_models import assert_same_vectors

from fullbore.core import FullboreError, convert, open_vectors
from fullbore.core.storage.cache import Cache

SAMPLE = Path(__file__).with_name("version-1.fbv")


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "models" / "glove.txt"
    path.parent.mkdir()
    path.write_text("a 1 2\nb 3 4\n")
    return path


def python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, check=True, **options
    ).stdout


def test_the_sample_of_version_1_still_opens():
    vectors = open_vectors(SAMPLE)
    assert (vectors.index_to_key, vectors.vectors.tolist()) == (["cat", "café"], [[1, 0], [3, 4]])
    assert (vectors.norms.tolist(), vectors.get_vecattr("café", "count")) == ([1, 5], 7)
    assert vectors["unknown"].tolist() == [2, 6]  # every n-gram has this vector
    assert (vectors.dv.index_to_key, vectors.dv["tag"].tolist()) == ([0, "tag"], [7, 8])


def test_a_reader_written_from_the_specification_finds_every_key(doc2vec, tmp_path):
    content = convert(doc2vec, tmp_path / "model").read_bytes()
    magic, version, checksum, offset, length = struct.unpack_from("<8sIIQQ", content)
    assert (magic, version, checksum) == (b"\x89FBVEC\r\n", 1, crc32(content[offset : offset + length]))
    arrays = {
        name.rpartition(".")[2]: np.ndarray(section["shape"], section["dtype"], content, section["offset"])
        for name, section in json.loads(content[offset:])["sections"].items()
        if name.startswith("documents.")
    }
    for key, raw in [("topic1", b"topic1"), *((n, b"\xff%d" % n) for n in range(100))]:
        bucket = crc32(raw) * len(arrays["entries"]) >> 32
        rows = arrays["entries"][slice(*arrays["buckets"][bucket : bucket + 2])].astype(np.uint32).tolist()
        (row,) = (
            row for row in rows if arrays["text"][slice(*arrays["offsets"][row : row + 2])].tobytes() == raw
        )
        assert np.array_equal(arrays["vectors"][row], doc2vec.dv[key])


def test_opening_and_querying_a_mapped_model_needs_numpy_alone():
    code = """import sys
before = set(sys.modules)
from fullbore.core import open_vectors
vectors = open_vectors(sys.argv[1])
vectors[["cat", "unknown"]], vectors.most_similar("cat")
print(*sorted({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))"""
    assert [name for name in python(code, SAMPLE).split() if not name.startswith(b"_")] == [
        b"fullbore",
        b"numpy",
    ]


def test_a_cached_copy_opens_without_the_heavy_libraries(text):
    open_vectors(text)
    code = "import sys, fullbore.core as core; core.open_vectors(sys.argv[1])['a']; print(*sys.modules)"
    assert not {b"gensim", b"numba", b"scipy", b"pyarrow"} & set(python(code, text).split())


def test_a_model_goes_to_another_process_in_a_few_bytes(doc2vec, tmp_path):
    doc2vec.save(str(tmp_path / "model"))
    documents = open_vectors(tmp_path / "model").dv
    sent = pickle.dumps(documents)
    assert len(sent) < 500
    answer = python("import pickle, sys; print(pickle.load(sys.stdin.buffer)[5].tolist())", input=sent)
    assert json.loads(answer) == doc2vec.dv[5].tolist()


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be replaced there")
def test_a_replaced_file_keeps_serving_but_is_not_mistaken_by_a_worker(text, tmp_path):
    vectors = open_vectors(convert(text, tmp_path / "model"))
    text.write_text("other 5 6\n")
    convert(text, tmp_path / "model")
    assert vectors["b"].tolist() == [3, 4]
    with pytest.raises(FullboreError, match="has been replaced"):
        pickle.loads(pickle.dumps(vectors))


def test_a_copy_is_announced_reused_and_made_again_when_the_source_changes(text, tmp_path, caplog):
    text.parent.chmod(0o555)
    first = open_vectors(text, cache_dir=tmp_path / "cache")
    assert f"{first.path.stat().st_size} B in {first.path}" in caplog.text
    made = first.path.stat().st_mtime_ns
    assert open_vectors(text, cache_dir=tmp_path / "cache").path.stat().st_mtime_ns == made
    assert first.path.is_relative_to(tmp_path / "cache")
    assert (list(text.parent.iterdir()), text.read_text()) == ([text], "a 1 2\nb 3 4\n")
    text.write_text("a 5 6\nb 7 8.0\n")
    assert open_vectors(text, cache_dir=tmp_path / "cache")["a"].tolist() == [5, 6]


def test_a_change_to_one_array_of_a_gensim_save_is_noticed(word2vec, tmp_path):
    word2vec.save(str(tmp_path / "model"), sep_limit=100)
    open_vectors(tmp_path / "model")
    np.save(tmp_path / "new.npy", word2vec.wv.vectors + 1)
    os.replace(tmp_path / "new.npy", tmp_path / "model.wv.vectors.npy")
    assert np.array_equal(open_vectors(tmp_path / "model").vectors, word2vec.wv.vectors + 1)


def test_a_gensim_save_opens_after_each_of_its_files_is_compressed(word2vec, tmp_path):
    word2vec.save(str(tmp_path / "model"), sep_limit=100)
    for path in list(tmp_path.iterdir()):
        Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert_same_vectors(open_vectors(tmp_path / "model.gz"), word2vec.wv)


def test_a_copy_that_is_open_is_not_evicted(text):
    vectors = pickle.loads(pickle.dumps(open_vectors(text)))
    Cache().clear()
    assert vectors.path.exists()


def test_a_compressed_mapped_file_opens(read):
    assert_same_vectors(read(gzip.compress(SAMPLE.read_bytes())), open_vectors(SAMPLE))


def test_a_model_with_no_rows_opens(read):
    vectors = read("0 3\n")
    assert (len(vectors), vectors.vector_size, "a" in vectors) == (0, 3, False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:20], "truncated at byte 20"),
        (lambda content: content[:500], "truncated: it ends at byte 500"),
        (lambda content: content[:8] + b"\x03" + content[9:], "version 3.*upgrade"),
        (lambda content: content.replace(b'"min_n": 2', b'"min_n": 3'), "damaged.*at byte"),
    ],
)
def test_a_damaged_or_newer_mapped_file_is_refused(read, change, message):
    with pytest.raises(FullboreError, match=message):
        read(change(SAMPLE.read_bytes()))


@pytest.mark.parametrize("to", ["mapped", "gensim", "word2vec-text"])
def test_a_failed_conversion_leaves_the_old_output_and_no_litter(text, tmp_path, to):
    (output := tmp_path / "out").write_text("old")
    text.write_text("a 1 2\nb 3 4\nc 5\n")
    with pytest.raises(FullboreError, match="row 3"):
        convert(text, output, to=to)
    assert (output.read_text(), sorted(tmp_path.iterdir())) == ("old", [text.parent, output])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda text: convert(text, text), "the model itself"),
        (lambda text: convert(text, text.parent / "no" / "out"), "does not exist"),
        (lambda text: convert(text, text.parent / "out", to="onnx"), "mapped or gensim"),
        (lambda text: convert(text, text.parent / "out", workers=0), "from 1 to"),
        (lambda text: convert({"a": [1]}, text.parent / "out"), "a path or a gensim model"),
        (lambda text: open_vectors(text, encoding="klingon"), "no text encoding"),
        (lambda text: open_vectors(text.parent), "is a folder"),
        (lambda text: open_vectors(text.parent / "absent"), "does not exist"),
    ],
)
def test_bad_arguments_get_a_sentence(text, call, message):
    with pytest.raises(FullboreError, match=message):
        call(text)


def test_closing_lets_go_of_the_file_and_the_cached_copy(doc2vec, tmp_path):
    doc2vec.save(str(tmp_path / "model"))
    with open_vectors(tmp_path / "model") as vectors:
        documents, kept = vectors.dv, vectors["a"].copy()
    for ask in (lambda: vectors["a"], lambda: documents.most_similar(0), lambda: len(vectors)):
        with pytest.raises(FullboreError, match="has been closed"):
            ask()
    assert np.array_equal(kept, doc2vec.wv["a"])
    assert "closed" in repr(vectors)
    vectors.close()
    Cache().clear()
    assert not vectors.path.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="it lists the process's maps")
def test_a_closed_file_stays_mapped_only_for_the_arrays_that_were_taken_from_it(text, tmp_path):
    def uses():
        process = psutil.Process()
        return [use for use in (*process.memory_maps(), *process.open_files()) if use.path == str(path)]

    with open_vectors(path := convert(text, tmp_path / "model")) as vectors:
        row = vectors["b"]
    assert uses()
    assert row.tolist() == [3, 4]
    del row
    assert not uses()
