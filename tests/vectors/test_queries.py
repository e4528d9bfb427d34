import json
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from embedding_models import UNKNOWN, WORDS, assert_same_vectors
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors, ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import FullboreError, convert, open_vectors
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


@pytest.mark.filterwarnings("ignore:Call to deprecated")  # gensim's, within itself
def test_other_queries_are_gensims(pair):
    for ask in (
        lambda vectors: vectors.similarity("word1", "café"),
        lambda vectors: vectors.distances("word1"),
        lambda vectors: vectors.distances(np.ones(12, "f4"), ["a", "café"]),
        lambda vectors: vectors.cosine_similarities(vectors["a"], vectors[WORDS[:4]]),
        lambda vectors: vectors.get_normed_vectors(),
        lambda vectors: vectors.rank("word1", "café"),
        lambda vectors: vectors.relative_cosine_similarity("word1", "café", topn=3),
        lambda vectors: vectors.most_similar_cosmul("word1", "a", topn=None),
        lambda vectors: vectors.vectors_for_all(["a", "wordy", "café"], copy_vecattrs=True).vectors,
        lambda vectors: vectors.expandos["count"],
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
    assert ours.closer_than("a", "café") == theirs.closer_than("a", "café")
    assert ours.most_similar_to_given("a", WORDS[:9]) == theirs.most_similar_to_given("a", WORDS[:9])
    assert_same_neighbours(*(vectors.most_similar_cosmul(["a", "café"], ["word1"]) for vectors in pair))


def test_evaluations_are_gensims(pair, tmp_path):
    (tmp_path / "analogies").write_text(
        ": all\n" + "".join(f"word{n} word{n + 1} a café\n" for n in range(30)), encoding="utf-8"
    )
    (tmp_path / "pairs").write_text("".join(f"word{n}\ta\t{n % 7}\n" for n in range(30)))
    ours, theirs = (
        (
            vectors.evaluate_word_analogies(tmp_path / "analogies"),
            vectors.evaluate_word_pairs(tmp_path / "pairs"),
        )
        for vectors in pair
    )
    assert ours == theirs


def test_the_word_movers_distance_is_gensims(pair, monkeypatch):
    # It stands in for POT's solver, with a number that depends on all three of its arguments.
    monkeypatch.setitem(sys.modules, "ot", SimpleNamespace(emd2=lambda a, b, costs: a @ costs @ b))
    ours, theirs = (vectors.wmdistance(["a", "café", "a", "wordy"], WORDS[:4]) for vectors in pair)
    assert ours == pytest.approx(theirs)


def test_every_public_method_of_gensims_is_there_but_for_its_loading_and_logging(pair):
    ours, theirs = pair
    kind = type(theirs)
    methods = {name for name in dir(kind) if not name.startswith("_") and callable(getattr(kind, name))}
    lacking = {name for name in methods if not hasattr(ours, name) and not name.startswith(("load", "log_"))}
    assert lacking == {"add_lifecycle_event", "similarity_unseen_docs"}  # the second only raises


def test_an_indexer_answers_in_place_of_the_scan(pair):
    indexer = SimpleNamespace(most_similar=lambda direction, topn: [*direction[:topn]])
    np.testing.assert_allclose(*(vectors.most_similar("a", indexer=indexer) for vectors in pair), atol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        lambda vectors: vectors.add_vectors(["new"], np.ones((1, 12))),
        lambda vectors: vectors.__setitem__("a", np.ones(12)),
        lambda vectors: vectors.set_vecattr("a", "colour", 1),
        lambda vectors: vectors.unit_normalize_all(),
        lambda vectors: vectors.sort_by_descending_frequency(),
    ],
)
def test_a_method_that_would_write_names_the_way_to_do_it(pair, change):
    ours, theirs = pair
    with pytest.raises(FullboreError, match=r"to_gensim\(\)"):
        change(ours)
    change(ours.to_gensim(copy=True))
    assert_same_vectors(ours, theirs)


def test_a_vector_that_is_added_to_the_real_keyed_vectors_is_found(pair):
    real = pair[0].to_gensim()
    real.add_vectors(["twin"], 2 * real[["café"]])
    assert real.most_similar("café")[0] == ("twin", pytest.approx(1))


def test_saving_over_the_mapped_file_is_refused(pair):
    with pytest.raises(FullboreError, match="the model itself"):
        pair[0].save_word2vec_format(pair[0].path)


def test_the_keys_serve_as_a_list_and_a_dict(pair):
    ours, theirs = pair
    keys, rows = ours.index_to_key, ours.key_to_index
    copies = pickle.loads(pickle.dumps((keys, rows)))
    assert [*map(type, copies), *copies] == [list, dict, theirs.index_to_key, theirs.key_to_index]
    assert ["<pad>"] + keys + ["<end>"] == ["<pad>", *theirs.index_to_key, "<end>"]  # noqa: RUF005
    assert keys + ["<end>"] == [*theirs.index_to_key, "<end>"]  # noqa: RUF005
    assert {"<pad>": -1} | rows == {"<pad>": -1} | theirs.key_to_index
    assert keys.index("café") == theirs.index_to_key.index("café")
    for value, way in [(keys, r"list\(keys\)"), (rows, r"dict\(key_to_index\)")]:
        with pytest.raises(TypeError, match=way):
            json.dumps(value)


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
