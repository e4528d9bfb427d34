"""The search over the compact copy, which must give the answers of a full scan."""

import json
import struct
import subprocess
import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import convert, open_vectors
from fullbore.core.vectors import compact

ROWS, WIDTH = 6000, 50


@pytest.fixture(autouse=True)
def small_tables_count_as_large(monkeypatch):
    monkeypatch.setattr(compact, "FEWEST_NUMBERS", 1000)
    monkeypatch.setattr(compact, "_BYTES_PER_THREAD", 1000)
    monkeypatch.setattr(compact, "_BYTES_PER_CLAIM", 10_000)
    monkeypatch.setattr(compact, "_BYTES_BEFORE_COMPILING", 0)


@pytest.fixture
def rescored(monkeypatch):
    """What each search chose to read in full."""
    choices, rows = [], compact.Shortlister.rows

    def spy(*arguments):
        choices.append(rows(*arguments))
        return choices[-1]

    monkeypatch.setattr(compact.Shortlister, "rows", spy)
    return choices


def matrix_of(kind, rows=ROWS, width=WIDTH, seed=0):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(rows, width))
    if kind == "leaning":
        matrix += 10 * matrix[0]
    elif kind == "spiky":
        matrix = random.standard_cauchy((rows, width))
    elif kind == "scaled":
        matrix *= 10 ** random.uniform(-9, 9, (rows, 1))
    elif kind == "signs":  # every code is as large as can be, and nothing is rounded
        matrix = np.sign(matrix)
    elif kind == "alike":
        matrix = matrix[0] + 1e-6 * matrix
    return matrix.astype(np.float32)


def both(matrix, folder):
    theirs = KeyedVectors(matrix.shape[1])
    theirs.add_vectors([f"key{row}" for row in range(len(matrix))], matrix)
    return open_vectors(convert(theirs, folder / "model")), theirs


def assert_same_answer(ours, theirs):
    assert [key for key, _ in ours] == [key for key, _ in theirs]
    np.testing.assert_allclose([score for _, score in ours], [score for _, score in theirs], atol=1e-6)


@given(
    kind=st.sampled_from(["random", "leaning", "spiky", "scaled", "signs", "alike"]),
    width=st.sampled_from([32, 50, 300, 1025]),
    seed=st.integers(0, 10**6),
    has_axis=st.booleans(),
)
def test_no_cosine_exceeds_its_bound(kind, width, seed, has_axis):
    matrix = matrix_of(kind, 40, width, seed)
    norms = compact.norms_of(matrix)
    axis = compact.axis_of(matrix, norms) * np.float32(has_axis)
    table = compact.compact(matrix, norms, axis)
    # The worst query for a row points along what its codes lost.
    lost = matrix[1] / norms[1] - table.terms[1, 0] * axis - table.terms[1, 1] * table.codes[1, :width]
    for query in (matrix[0], -matrix[0], matrix[1], lost, axis):
        if length := np.linalg.norm(query):
            direction = query / length
            bounds = compact.upper_bounds(table, direction, 1)
            assert (matrix @ direction / norms <= bounds).all()
            assert (
                matrix.astype(float) @ direction / np.linalg.norm(matrix.astype(float), axis=1) <= bounds
            ).all()


def test_the_bound_holds_where_only_the_querys_rounding_matters():
    query, axis, one = matrix_of("random", 1), np.zeros(WIDTH, "f4"), np.ones(1, "f4")
    query /= np.linalg.norm(query)
    rounded = compact.compact(query, one, axis)
    rows = np.repeat(np.sign(query - rounded.terms[0, 1] * rounded.codes[:, :WIDTH]), 2, axis=0)
    norms = compact.norms_of(rows)
    assert (
        rows @ query[0] / norms <= compact.upper_bounds(compact.compact(rows, norms, axis), query[0], 1)
    ).all()


@pytest.mark.filterwarnings("ignore:invalid value")  # gensim's, at the zero vector
@pytest.mark.parametrize("kind", ["random", "leaning", "scaled"])
def test_searches_are_gensims_and_read_few_rows_in_full(kind, tmp_path, rescored):
    matrix = matrix_of(kind)
    matrix[7] = 0
    ours, theirs = both(matrix, tmp_path)
    asked = [{"positive": f"key{row}"} for row in range(10, 40)]
    asked += [
        {"positive": ["key1", "key2"], "negative": "key3", "topn": 30},
        {"positive": matrix[9], "topn": 1},
        {"positive": "key1", "restrict_vocab": 4000},
        {"positive": "key1", "clip_start": 1001, "clip_end": 5500},
    ]
    for k, query in enumerate(asked):
        assert_same_answer(ours.most_similar(**query, workers=1 + k % 3), theirs.most_similar(**query))
    assert len(rescored) == len(asked)
    assert max(map(len, rescored)) < ROWS / 20


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_search_that_the_bound_cannot_narrow_reads_every_row(tmp_path, rescored):
    matrix = np.abs(matrix_of("random"))
    matrix[20:2000] = 0
    ours, theirs = both(matrix, tmp_path)
    for query in ({"negative": "key1"}, {"positive": "key1", "topn": 2000}):
        found, expected = (dict(vectors.most_similar(**query)) for vectors in (ours, theirs))
        assert found == pytest.approx(expected, abs=1e-6)
    assert ours.most_similar(np.zeros(WIDTH, "f4"), topn=1)[0][1] == 0
    assert rescored == [None] * 3


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30, 1e-30])
def test_a_table_with_a_row_for_which_the_bound_fails_gets_no_compact_copy(value, tmp_path):
    matrix = matrix_of("random")
    matrix[5] = value
    assert b"compact" not in both(matrix, tmp_path)[0].path.read_bytes()


def test_converting_a_file_without_a_compact_copy_adds_one_that_older_readers_pass_over(
    tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(compact, "FEWEST_NUMBERS", 10**9)
        old, theirs = both(matrix_of("random"), tmp_path)
    new = open_vectors(convert(old, tmp_path / "new"))
    for vectors in (old, new):
        assert_same_answer(vectors.most_similar("key1"), theirs.most_similar("key1"))
    content = new.path.read_bytes()
    _, version, _, offset, _ = struct.unpack_from("<8sIIQQ", content)
    assert (version, "words.compact.codes" in json.loads(content[offset:])["sections"]) == (1, True)
    assert convert(new, tmp_path / "again").read_bytes() == content


def test_a_first_search_loads_no_compiler_and_later_ones_work_after_the_main_thread(tmp_path):
    ours, theirs = both(matrix_of("random"), tmp_path)
    code = """import sys, threading
from fullbore.core import open_vectors
from fullbore.core.vectors import compact
compact.FEWEST_NUMBERS = compact._BYTES_PER_THREAD = compact._BYTES_BEFORE_COMPILING = 1000
def serve():
    threading.main_thread().join()
    vectors = open_vectors(sys.argv[1])
    for _ in range(2):
        nearest = vectors.most_similar("key1", workers=2)[0][0]
        print(nearest, *{"numba", "llvmlite", "gensim", "scipy"} & set(sys.modules))
threading.Thread(target=serve).start()"""
    printed = subprocess.run([sys.executable, "-c", code, ours.path], capture_output=True, text=True).stdout
    nearest = theirs.most_similar("key1")[0][0]
    assert printed.splitlines() == [nearest, f"{nearest} llvmlite"]
