import bz2
import gzip
import lzma
import re

import numpy as np
import pyarrow
import pytest
from embedding_models import assert_same_vectors
from gensim.models import KeyedVectors

from fullbore.core import FullboreError, convert, open_vectors

CLEAN = "3 2\n007 0.5 -1.25\nNA 1e-3 2.0\ncafés 3.5 4.5\n"
ROWS = {"007": [0.5, -1.25], "NA": [np.float32(1e-3), 2], "cafés": [3.5, 4.5]}


def rows_of(vectors):
    return {key: vectors[key].tolist() for key in vectors}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.partition("\n")[2],
        CLEAN.rstrip(),
        CLEAN.replace("\n", " \n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n \n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "   "),
        CLEAN.replace(".", ","),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode(), mtime=0),
        bz2.compress(CLEAN.encode()),
        lzma.compress(CLEAN.encode()),
        pyarrow.compress(CLEAN.encode(), "zstd", asbytes=True),
    ],
    ids=range(16),
)
def test_a_file_gives_the_same_rows_however_it_was_saved(read, content):
    assert rows_of(read(content)) == ROWS


def test_a_code_page_is_announced_when_guessed_and_used_when_named(read):
    guessed = read("résumés 1 2\nnaïve 3 4\n".encode("cp1252"))
    assert guessed.index_to_key == ["résumés", "naïve"]
    assert "cp1252" in guessed.warnings[0]
    assert read("café 1 2\n".encode("cp850"), encoding="cp850").index_to_key == ["café"]


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("key", ["New York", ". . .", "route 66", "top 10 list", " the", " ", ""])
def test_numbers_are_taken_from_the_right_of_a_key_with_a_space(read, header, key):
    vectors = read(f"{header}{key} 0.5 1.5\na 2.5 3.5\nb 4.5 5.5\n")
    assert rows_of(vectors) == {key: [0.5, 1.5], "a": [2.5, 3.5], "b": [4.5, 5.5]}
    assert f"{key!r} in row 1" in vectors.warnings[0]


def test_a_tab_settles_a_key_that_ends_in_a_number(read):
    assert rows_of(read("1 2\nweb 2.0\t1 2\n")) == {"web 2.0": [1, 2]}


def test_keys_cut_inside_a_character_are_reported_and_never_merged(read):
    vectors = read(b"caf 1 1\ncaf\xc3 2 2\ncaf\xc4 3 3\ncaf\\xc3 4 4\n")
    assert rows_of(vectors) == {"caf": [1, 1], "caf\\xc3\\": [2, 2], "caf\\xc4": [3, 3], "caf\\xc3": [4, 4]}
    assert "row 2" in vectors.warnings[0] and "row 3" in vectors.warnings[0]


def test_the_first_of_a_repeated_key_is_kept_and_the_repeat_is_reported(read, caplog):
    vectors = read("4 2\na 1 0\nb 0 1\na 5 5\nc 3 4\n")
    assert rows_of(vectors) == {"a": [1, 0], "b": [0, 1], "c": [3, 4]}
    assert vectors.most_similar("a") == [("c", pytest.approx(0.6)), ("b", 0)]
    assert "'a' in row 3 (line 4) repeats row 1 (line 2)" in caplog.text


def test_rows_beyond_the_headers_count_are_read_and_reported(read):
    vectors = read("1 2\na 1 2\nb 3 4\n")
    assert len(vectors) == 2
    assert "counts 1 row" in vectors.warnings[0]


@pytest.mark.parametrize(
    ("content", "warning"),
    [("a 1 nan\nb 1 2\n", "NaN.*'a' in row 1"), ("a 0.125 0.375\nb 0.625 0.8", "truncated")],
)
def test_a_doubtful_number_is_reported(read, content, warning):
    assert re.search(warning, read(content).warnings[0])


@pytest.mark.parametrize("header", ["", "4 3\n"])
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("c 0.1 0.2", "has 2 numbers"),
        ("c 0.1", "has 1 number "),
        ("2020 0.1 0.2", "has 2 numbers"),
        ("c", "has 0 numbers"),
        ("c 0.1 0.2 0.3 0.4", "has 4 numbers"),
        ("c 0 0.2 0.3 0.4", "has 4 numbers"),
        ("c 9 2 3 4", "has 4 numbers"),
        ("c 0.1 0.2 0.3 d 0.4 0.5 0.6", "'d' is not a number"),
        ("c\tnoun\t0.1\t0.2\t0.3", "'noun' is not a number"),
        ("c 0.1 0.2x 0.3", "'0.2x' is not a number"),
        ("c 0.1 0,2 0.3", "'0,2' is not a number"),
        ("c 0.1 1e99 0.3", "too large"),
    ],
)
def test_a_bad_row_is_named_and_never_padded_or_guessed(read, header, row, problem):
    with pytest.raises(FullboreError, match=rf"row 3 \(line {4 + bool(header)}\): .*{problem}"):
        read(f"{header}a 1.0 2.0 3.0\n\nb 1.0 2.0 3.0\n{row}\nd 1.0 2.0 3.0\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 3 4\n", "truncated: it ends after row 2"),
        ("999999999999 2\na 1 2\n", "truncated"),
        ("2 3\na 1 2 3\nb 4 5", "row 2.*may be truncated"),
        ("2 2\na 0.1 0.2 0.3\nb 0.1 0.2 0.3\n", "row 1.*header says 2"),
        ("1 2\na 0.1 0.x22\n", "row 1.*not a number"),
        ("1 99999999999\na 1\n", "vector size"),
        ("0.1 0.2 0.3\n0.4 0.5 0.6\n", "numbers without keys"),
        ("the cat sat\non the mat\n", "is no model"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged gzip"),
    ],
)
def test_a_file_that_is_not_whole_or_not_a_model_is_refused(read, content, message):
    with pytest.raises(FullboreError, match=message):
        read(content)


def test_a_file_of_many_blocks_is_gensims_with_any_workers_and_its_lines_are_counted_right(tmp_path):
    numbers = np.random.default_rng(0).normal(size=(9000, 40)).astype("f4")
    lines = [f"ключ{row} {' '.join(map(str, vector))}\n" for row, vector in enumerate(numbers)]
    source = tmp_path / "glove.txt"
    source.write_text("".join(lines), "utf-8")
    one, three = (convert(source, tmp_path / str(workers), workers=workers) for workers in (1, 3))
    assert one.read_bytes() == three.read_bytes()
    assert_same_vectors(open_vectors(one), KeyedVectors.load_word2vec_format(source, no_header=True))
    source.write_text("".join([*lines[:2], *lines[1:]]), "utf-8")
    assert np.array_equal(open_vectors(source).vectors, numbers)
    source.write_text("".join([*lines[:8000], "short 1\n", *lines[8000:]]), "utf-8")
    with pytest.raises(FullboreError, match=r"row 8,001 \(line 8,001\)"):
        open_vectors(source)


@pytest.mark.parametrize("key", ["\t", "web 2.0", "windows 3.11", "top 1"])
def test_a_header_that_gives_the_width_settles_a_key_that_is_a_tab_or_ends_in_a_number(read, key):
    vectors = read(f"3 2\na 0.5 1.5\n{key} 2.5 3.5\nb 4.5 5.5\n")
    assert rows_of(vectors) == {"a": [0.5, 1.5], key: [2.5, 3.5], "b": [4.5, 5.5]}
    assert f"{key!r} in row 2" in vectors.warnings[0]
