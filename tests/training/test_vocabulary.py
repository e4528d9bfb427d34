"""Everything that `build_vocab` leaves on a model, bit for bit, with and without the native code."""

import itertools

import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.models.keyedvectors import prep_vectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import Corpus
from fullbore.core.training import huffman, pruning, weights
from fullbore.core.training.vocabulary import ensure_vocabulary

with open(datapath("lee_background.cor")) as file:
    SENTENCES = [line.split() for line in itertools.islice(file, 30)] + [["é", "語😀", "", "a\nb"] * 2]


@pytest.fixture
def natively(monkeypatch):
    monkeypatch.setattr(pruning, "NATIVE_FROM_TOKENS", 0)
    monkeypatch.setattr(huffman, "NATIVE_FROM_WORDS", 0)


def assert_same(ours, stock, name="model"):
    if isinstance(stock, np.ndarray) and stock.dtype != object:
        np.testing.assert_array_equal(ours, stock, name, strict=True)
    elif isinstance(stock, list | np.ndarray):
        for mine, theirs in zip(ours, stock, strict=True):
            assert_same(mine, theirs, name)
    elif isinstance(stock, dict):
        assert ours.keys() == stock.keys(), name
        for key in stock.keys() - {"lifecycle_events", "random"}:
            assert_same(ours[key], stock[key], f"{name}.{key}")
    elif hasattr(stock, "save"):
        assert_same(vars(ours), vars(stock), name)
    else:
        assert ours == stock, name


def assert_built_as_gensim_builds(kind, sentences, **options):
    ours, stock = (kind(**{"vector_size": 7, "min_count": 2} | options) for _ in range(2))
    corpus = Corpus(sentences).encoded
    rows = ensure_vocabulary(ours, corpus)
    tagged = [TaggedDocument(words, [number]) for number, words in enumerate(sentences)]
    stock.build_vocab(tagged if kind is Doc2Vec else sentences)
    assert_same(ours, stock)
    assert rows.tolist() == [stock.wv.key_to_index.get(word, -1) for word in corpus.words]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hs": 1, "negative": 0},
        {"hs": 1, "sorted_vocab": 0, "null_word": 1},
        {"hs": 1, "null_word": 1, "min_count": 1},
        {"sample": 0, "ns_exponent": -0.5, "min_count": 0},
        {"sample": 3, "ns_exponent": 0, "seed": 2**32 - 1},
        {"max_vocab_size": 300, "sorted_vocab": 0},
        {"max_vocab_size": 500, "max_final_vocab": 40},
        {"max_final_vocab": 10**6, "min_count": 0},
    ],
    ids=str,
)
def test_word2vec_equals_gensims(options):
    assert_built_as_gensim_builds(Word2Vec, SENTENCES, **options)


@pytest.mark.parametrize("options", [{}, {"dm_concat": 1, "hs": 1}], ids=str)
def test_doc2vec_equals_gensims(options):
    assert_built_as_gensim_builds(Doc2Vec, SENTENCES, **options)


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"min_n": 1, "max_n": 2, "max_vocab_size": 400, "hs": 1}, {"min_n": 9, "max_n": 9}, {"max_n": 0}],
    ids=str,
)
def test_fasttext_equals_gensims(request, native, options):
    if native:
        request.getfixturevalue("natively")
    assert_built_as_gensim_builds(FastText, SENTENCES, bucket=997, **options)


@given(
    st.lists(st.lists(st.sampled_from("abcdefghij\0"), max_size=9), max_size=12),
    st.sampled_from([None, 4, 7]),
    st.booleans(),
    st.booleans(),
)
def test_ties_and_pruning_fall_as_in_gensim(sentences, max_vocab_size, sorted_vocab, null_word):
    sentences = [["z"] * 20, *sentences, ["y"] * 20]
    # With its own null word in the text, gensim leaves one of the two rows without a code.
    hs = not (null_word and any("\0" in words for words in sentences))
    options = {"max_vocab_size": max_vocab_size, "sorted_vocab": sorted_vocab, "null_word": null_word}
    assert_built_as_gensim_builds(Word2Vec, sentences, min_count=1, hs=hs, **options)


def test_counts_past_32_bits_give_the_vocabulary_that_gensim_gives():
    counts = {"a": 2**33 + 1, "b": 2**31, "c": 2**32 + 7, "d": 5}
    corpus, ours, stock = Corpus([list(counts)]).encoded, Word2Vec(hs=1), Word2Vec(hs=1)
    corpus.counts = np.array(list(counts.values()))
    ensure_vocabulary(ours, corpus)
    stock.build_vocab_from_freq(counts)
    assert_same(
        (ours.wv.index_to_key, ours.wv.expandos, ours.cum_table),
        [stock.wv.index_to_key, stock.wv.expandos, stock.cum_table],
    )


def test_a_subclass_keeps_its_own_steps():
    class Uniform(Word2Vec):
        def make_cum_table(self, domain=2**31 - 1):
            self.cum_table = np.linspace(1, domain, len(self.wv)).astype(np.uint32)

    assert_built_as_gensim_builds(Uniform, SENTENCES)


@pytest.mark.parametrize("workers", [1, 3])
def test_random_vectors_drawn_in_parts_are_those_drawn_at_once(monkeypatch, workers):
    monkeypatch.setattr(weights, "_BLOCK", 6)
    np.testing.assert_array_equal(weights.random_vectors(101, 7, 5, workers), prep_vectors((101, 7), seed=5))


def test_the_rows_that_are_kept_for_a_corpus_follow_a_change_to_the_vocabulary():
    corpus, model = Corpus([["a", "a", "b", "c", "c", "c"]]).encoded, Word2Vec(min_count=2)

    def rows():
        return dict(zip(corpus.words, ensure_vocabulary(model, corpus).tolist(), strict=True))

    assert rows() == rows() == {"a": 1, "b": -1, "c": 0}
    model.wv.key_to_index["b"] = 1
    assert rows() == {"a": 1, "b": 1, "c": 0}
    model.wv.key_to_index["b"] = 0
    assert rows() == {"a": 1, "b": 0, "c": 0}
