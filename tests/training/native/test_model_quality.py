"""The quality benchmark's hardest cases, small and seeded. Workers take turns, so load changes nothing."""

import sys
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument

from fullbore.core import Corpus, train
from fullbore.core.training.native import parts, sharing

sys.path.append(str(Path(__file__).parents[3] / "benchmarks"))
from lockstep import lockstep
from quality_corpora import graph_walks, groups

WALKS = {"sg": 1, "window": 10, "sample": 0, "vector_size": 32}


def score(data, workers, **settings):
    model = Word2Vec(**settings)
    with lockstep():
        result = train(model, data.documents, workers=workers)
    return *data.score(model, None).values(), result.workers


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        (64, {}),
        (64, {"negative": 20, "epochs": 2}),
        (48, {"hs": 1, "negative": 0}),
        (200, {"sg": 0, "negative": 64}),
    ],
    ids=str,
)
def test_a_small_vocabulary_learns_as_well_from_many_workers_and_says_that_it_uses_fewer(
    words, settings, caplog
):
    quality, used = score(groups(words, walks=2500, own=0.2), 64, **WALKS | settings)
    assert quality > 0.97
    assert used < 64 and f"uses {used} of 64 workers, as more would overwrite" in caplog.text


def test_copies_that_are_merged_too_seldom_would_ruin_it(monkeypatch):
    monkeypatch.setattr(sharing, "_MOST_UNSEEN_RATE", 400)
    assert score(groups(64, walks=2500, own=0.2), 64, **WALKS)[0] < 0.6


def test_one_short_epoch_is_as_good_on_many_workers():
    data, settings = (
        graph_walks(500, 5, 40),
        {"sg": 1, "window": 10, "min_count": 0, "vector_size": 32, "epochs": 1},
    )
    (alone, _), (many, used) = score(data, 1, **settings), score(data, 128, **settings)
    assert alone > 0.85 and many > alone - 0.02 and used == 16


@pytest.mark.parametrize(
    ("words", "workers", "least_share"), [(1e6, 16, 1), (8e6, 16, 1 / 8), (2e8, 200, 1 / 200)]
)
def test_only_a_long_training_has_damped_rows_and_many_workers(words, workers, least_share):
    tree = sharing.Usage(1 / np.arange(1, 5001), 1, words)
    assert sharing.most_workers_for_length([tree]) == workers
    layer = sharing.layer_of(np.zeros((5000, 8), np.float32), None, tree, workers, 0.025)
    assert layer.shares.min(initial=1) >= np.float32(least_share)
    assert layer.shares.min(initial=1) < 2 * least_share


def test_the_parts_in_hand_at_once_are_a_small_share_of_the_training():
    work = parts.for_training(Word2Vec(epochs=1), 5, np.arange(0, 10**6 + 1, 10), 128, has_tags=False)
    assert 128 * np.diff(work.bounds).max() < 0.04 * 10**6


def test_the_words_of_a_language_can_be_shared_by_hundreds_of_workers():
    shares = 1 / np.arange(1, 50_001) ** 0.75
    assert sharing.most_workers([sharing.Usage(6 * shares / shares.sum(), 5, 1e9)], 50_000) > 1000


@pytest.mark.parametrize("dbow_words", [0, 1])
def test_each_tag_meets_the_outputs_as_the_inputs_before_it_left_them(dbow_words):
    """As in gensim. At this rate, tags that were scored together would move quite differently."""
    steady = {"hs": 1, "negative": 0, "sample": 0, "min_count": 1, "shrink_windows": False, "window": 1}
    documents = [TaggedDocument(["a", "b"], ["own", "topic", "other"])] * 3
    ours, stock = (
        Doc2Vec(dm=0, dbow_words=dbow_words, vector_size=32, alpha=0.1, min_alpha=0.1, **steady) for _ in "12"
    )
    for model in (ours, stock):
        model.build_vocab(documents)
        model.dv.vectors[:] = model.wv.vectors[:] = 0.5
    train(ours, documents, workers=1, epochs=1)
    stock.train(documents, total_examples=3, epochs=1)
    change = stock.dv.vectors - 0.5
    assert np.ptp(change[:, 0]) > 0.5 * np.abs(change).max()
    np.testing.assert_allclose(ours.dv.vectors - 0.5, change, atol=0.05 * np.abs(change).max())


def test_each_tag_has_negatives_of_its_own():
    """With shared ones, the noise in their steps would be the same too."""
    corpus = Corpus([TaggedDocument([f"w{n}" for n in range(1000)], ["own", "topic"])])
    model = Doc2Vec(dm=0, vector_size=32, min_count=1, sample=0, alpha=1e-6, min_alpha=0, epochs=1)
    model.build_vocab(list(corpus.tagged()))
    model.dv.vectors[:], model.syn1neg[:] = 0, np.random.default_rng(0).normal(size=model.syn1neg.shape)
    model.syn1neg -= model.syn1neg.mean(axis=0)
    train(model, corpus, workers=1)
    assert abs(model.dv.similarity("own", "topic")) < 0.6
