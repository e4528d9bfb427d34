import numpy as np
import pytest
from embedding_models import UNKNOWN, WORDS, assert_same_vectors
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors, ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import convert, open_vectors
from fullbore.core.vectors.keys import encode_key, pack_keys
from fullbore.core.vectors.native_ngrams import ngram_rows
from fullbore.core.vectors.ngrams import Ngrams


@pytest.fixture(params=["word2vec", "fasttext"])
def pair(request, tmp_path):
    """Ours and gensim's."""
    model = request.getfixturevalue(request.param)
    model.save(str(tmp_path / "model"))
    return open_vectors(tmp_path / "model"), model.wv


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    theirs = KeyedVectors(8)
    vectors = np.random.default_rng(0).normal(size=(5000, 8))
    vectors[7] = 0
    theirs.add_vectors([f"key{row}" for row in range(5000)], vectors)
    return open_vectors(convert(theirs, tmp_path_factory.mktemp("large") / "model")), theirs


def assert_same_neighbours(ours, theirs):
    assert [key for key, _ in ours] == [key for key, _ in theirs]
    np.testing.assert_allclose([cosine for _, cosine in ours], [cosine for _, cosine in theirs], atol=1e-6)


def test_lookups_are_gensims(pair):
    ours, theirs = pair
    assert_same_vectors(ours, theirs)
    assert (len(ours), ours.vector_size, dict(ours.key_to_index)) == (len(theirs), 12, theirs.key_to_index)
    for key in [*WORDS, *UNKNOWN, 3, np.int64(4), -1, 10**6]:
        assert (key in ours, ours.has_index_for(key)) == (key in theirs, theirs.has_index_for(key))
        if key in theirs:
            assert np.array_equal(ours[key], theirs[key])
            with np.errstate(invalid="ignore"):
                np.testing.assert_allclose(
                    ours.get_vector(key, True), theirs.get_vector(key, True), atol=1e-6
                )
        else:
            with pytest.raises(KeyError):
                ours[key]


@pytest.mark.parametrize(
    "query",
    [
        {"positive": "café"},
        {"positive": ["word1", "word2"], "negative": ["word3"], "topn": 3},
        {"positive": [("word1", 0.5), ("東京", -2)]},
        {"negative": "word1"},
        {"positive": np.arange(12, dtype="f4")},
        {"positive": np.eye(12, dtype="f4")[:2]},
        {"positive": "word1", "restrict_vocab": 20},
        {"positive": "word1", "clip_start": 10, "clip_end": 30},
        {"positive": "word1", "topn": 1000},
        {"positive": "word1", "topn": 0},
    ],
)
def test_searches_are_gensims(pair, query):
    assert_same_neighbours(*(vectors.most_similar(**query) for vectors in pair))


def test_other_queries_are_gensims(pair):
    for ask in (
        lambda vectors: vectors.similarity("word1", "café"),
        lambda vectors: vectors.distance("word1", "café"),
        lambda vectors: vectors.n_similarity(WORDS[:3], WORDS[3:9]),
        lambda vectors: vectors.most_similar("word1", topn=None),
        lambda vectors: vectors.get_mean_vector(["word1", "wordy", "a"], weights=[1, 2, -1]),
        lambda vectors: [cosine for _, cosine in vectors.similar_by_vector(vectors["a"])],
        lambda vectors: [cosine for _, cosine in vectors.similar_by_word("a")],
    ):
        np.testing.assert_allclose(*map(ask, pair), atol=1e-6)
    ours, theirs = pair
    assert ours.doesnt_match([*WORDS[:5], "wordy"]) == theirs.doesnt_match([*WORDS[:5], "wordy"])


def test_a_large_batch_of_lookups_is_gensims(pair):
    ours, theirs = pair
    keys = [key for key in [*WORDS, *UNKNOWN, 5] if key in theirs]
    assert np.array_equal(ours.get_vectors(keys * 150, workers=3), np.tile(theirs[keys], (150, 1)))


def test_a_missing_key_in_a_large_batch_is_named(large):
    with pytest.raises(KeyError, match="absent"):
        large[0][["key1"] * 10_000 + ["absent"]]


@pytest.mark.filterwarnings("ignore:invalid value")  # gensim's, at the zero vector
@pytest.mark.parametrize("options", [{}, {"topn": 600}, {"restrict_vocab": 1500}, {"restrict_vocab": 5}])
def test_a_batch_of_searches_is_gensims(large, options):
    ours, theirs = large
    queries = [*ours.index_to_key[10 : 12 if options else 300], ["key1", "key2"], np.ones(8, "f4")]
    for query, found in zip(queries, ours.most_similar_batch(queries, workers=3, **options), strict=True):
        assert_same_neighbours(found, theirs.most_similar(query, **options))


def test_document_vectors_are_gensims(doc2vec, tmp_path):
    doc2vec.save(str(tmp_path / "model"))
    ours = open_vectors(tmp_path / "model")
    assert_same_vectors(ours.wv, doc2vec.wv)
    assert_same_vectors(ours.dv, doc2vec.dv)
    assert np.array_equal(ours.dv[[7, "topic2"]], doc2vec.dv[[7, "topic2"]])
    assert_same_neighbours(ours.dv.most_similar(7), doc2vec.dv.most_similar(7))


def test_the_real_keyed_vectors_answer_alike_and_survive_gensims_save(pair, tmp_path):
    ours, theirs = pair
    real = ours.to_gensim()
    assert type(real) is type(theirs)
    assert np.shares_memory(real.vectors, ours.vectors)
    real.save(str(tmp_path / "again"))
    again = KeyedVectors.load(str(tmp_path / "again"))
    assert_same_vectors(again, theirs)
    key = "wordy" if isinstance(theirs, FastTextKeyedVectors) else "word1"
    assert_same_neighbours(again.most_similar(key), theirs.most_similar(key))


@given(st.text(max_size=9), st.integers(0, 4), st.integers(0, 7), st.integers(1, 2_000_000))
def test_both_ngram_hashers_are_gensims(word, min_n, max_n, bucket):
    ngrams, expected = (
        Ngrams(np.empty((bucket, 0)), min_n, max_n),
        ft_ngram_hashes(word, min_n, max_n, bucket),
    )
    assert ngrams.rows(word) == expected
    assert ngram_rows(pack_keys([encode_key(word)]), ngrams, 1)[1].tolist() == expected
