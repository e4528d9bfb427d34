"""word2vec's and fastText's binary files, and files that only claim to be models."""

import gzip
import io

import numpy as np
import pytest
from embedding_models import UNKNOWN, assert_same_vectors, facebook_classifier, word2vec_binary
from gensim.models.fasttext import ft_ngram_hashes, save_facebook_model

from fullbore.core import FullboreError

MATRIX = np.random.default_rng(0).normal(size=(20, 5)).astype("f4")
ROWS = [(b"key%d" % row, vector) for row, vector in enumerate(MATRIX)]
PACKINGS = pytest.mark.parametrize("pack", [bytes, gzip.compress])


@PACKINGS
@pytest.mark.parametrize("between", [b"", b"\n"])
def test_word2vec_binary_is_read_with_or_without_line_breaks(read, pack, between):
    numbers = np.random.default_rng(0).integers(0, 2**30, (3000, 150), np.uint32).view("f4")  # several blocks
    keys = [f"слово{row}" for row in range(len(numbers))]
    vectors = read(
        pack(word2vec_binary(list(zip(map(str.encode, keys), numbers, strict=True)), between=between))
    )
    assert vectors.index_to_key == keys
    assert np.array_equal(vectors.vectors, numbers)


def test_cut_repeated_and_uncounted_binary_rows_are_reported(read):
    keys = [b"caf", b"caf\xc3", b"\xa9", b"caf", b"last"]
    vectors = read(word2vec_binary(list(zip(keys, MATRIX, strict=False)), count=4))
    assert vectors.index_to_key == ["caf", "caf\\xc3", "\\xa9", "last"]
    assert np.array_equal(vectors.vectors, MATRIX[[0, 1, 2, 4]])
    for warning, words in zip(vectors.warnings, ["there are 5", "row 2", "row 4 repeats row 1"], strict=True):
        assert words in warning


@PACKINGS
def test_a_truncated_binary_file_is_refused_with_its_row_and_byte(read, pack):
    content = word2vec_binary(ROWS)[:-40]
    with pytest.raises(FullboreError, match=f"truncated: it ends at byte {len(content)}, in row 19 of 20"):
        read(pack(content))


def test_a_binary_row_of_another_width_is_refused(read):
    with pytest.raises(FullboreError, match=r"damaged at byte \d+: row 4 of 20"):
        read(word2vec_binary([*ROWS[:2], (b"short", MATRIX[0, :4]), *ROWS[3:]]))


@PACKINGS
def test_a_facebook_model_gives_the_vectors_that_were_saved(read, fasttext, pack):
    save_facebook_model(fasttext, file := io.BytesIO())
    vectors = read(pack(file.getvalue()))
    assert_same_vectors(vectors, fasttext.wv)
    assert np.array_equal(vectors[UNKNOWN], fasttext.wv[UNKNOWN])


def test_a_classifier_gives_its_words_by_fasttexts_rule_and_no_labels(read):
    vectors = read(facebook_classifier(["</s>", "good"], MATRIX, max_n=3))
    assert vectors.index_to_key == ["</s>", "good"]
    rows = [1, *(2 + row for row in ft_ngram_hashes("good", 2, 3, 18))]
    np.testing.assert_allclose(vectors.vectors, [MATRIX[0], MATRIX[rows].mean(axis=0)], atol=1e-6)


def test_a_classifier_without_character_ngrams_knows_only_its_words(read):
    vectors = read(facebook_classifier(["</s>", "good"], MATRIX, max_n=0))
    assert np.array_equal(vectors.vectors, MATRIX[:2])
    assert "bad" not in vectors


@PACKINGS
def test_a_facebook_model_cut_anywhere_is_refused_with_its_byte(read, pack):
    content = facebook_classifier(["</s>", "good"], MATRIX, max_n=3)
    for length in range(4, len(content), 11):
        with pytest.raises(FullboreError, match=f"truncated: it ends at byte {length},"):
            read(pack(content[:length]))


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"\n<!DOCTYPE html>\n<html><body>404</body></html>", "an HTML page"),
        (b"<html>\n<head><title>403</title>", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "a Git LFS pointer"),
        (b'{"error": "not found"}', "JSON"),
        (b"", "empty"),
        (bytes(range(256)) * 9, "no model format"),
        (facebook_classifier(["a"], MATRIX, max_n=0) + b"more", "the file goes on"),
    ],
    ids=range(7),
)
def test_a_file_that_is_something_else_is_named_for_what_it_is(read, content, what):
    with pytest.raises(FullboreError, match=what):
        read(content)


@pytest.mark.parametrize("key", ["<html>", "<!--", "PK", "{", "version"])
def test_a_first_key_that_looks_like_another_format_is_still_a_key(read, key):
    assert read(f"{key} -0.5 1.5\nb 1.5 2.5\n").index_to_key == [key, "b"]


def test_a_word_repeated_in_a_facebook_model_leaves_every_matrix(read):
    vectors = read(facebook_classifier(["good", "good", "bad"], MATRIX, max_n=3))
    real = vectors.to_gensim()
    assert np.array_equal(real.vectors_vocab, MATRIX[[0, 2]])
    real.recalc_char_ngram_buckets()
    real.adjust_vectors()
    assert_same_vectors(vectors, real)
