"""Settings and tokens that other libraries pass to gensim."""

import numpy as np
import pytest
from gensim.models import Doc2Vec
from gensim.models.doc2vec import TaggedDocument
from small_models import DOCUMENTS, MODELS, SENTENCES, each_engine, each_model

from fullbore.core import FullboreError, train


@each_engine
@pytest.mark.parametrize("mode", [{"dm": 0}, {"dm": 0, "dbow_words": 1}, {"dm": 1}], ids=str)
def test_documents_train_with_no_window(engine, mode):
    model = MODELS["doc2vec"](window=0, **mode)
    model.build_vocab(DOCUMENTS)
    words, documents = model.wv.vectors.copy(), model.dv.vectors.copy()
    train(model, DOCUMENTS, engine=engine, workers=1)
    assert (model.dv.vectors != documents).any(axis=1).all() and (model.wv.vectors == words).all()
    assert np.isfinite(model.infer_vector(SENTENCES[0])).all()


def test_words_with_no_window_are_refused_as_nothing_would_be_learnt():
    with pytest.raises(FullboreError, match="no word has a context"):
        train(MODELS["word2vec"](window=0), SENTENCES)


@each_engine
@pytest.mark.parametrize("form", [np.ndarray.tolist, list, np.asarray])
def test_integer_tokens_train_as_their_digits_do_and_stay_integers(engine, form):
    walks = np.random.default_rng(0).integers(-5, 60, (50, 20))
    ours, digits, stock = (MODELS["word2vec"]() for _ in range(3))
    train(ours, [form(walk) for walk in walks], engine=engine, workers=1)
    train(digits, walks.astype(str).tolist(), engine=engine, workers=1)
    stock.build_vocab(walks.tolist())
    assert ours.wv.index_to_key == stock.wv.index_to_key
    np.testing.assert_array_equal(ours.wv[7], digits.wv["7"])
    assert train(stock, walks.tolist(), engine=engine, workers=1).quality.trained_share == 1


@each_engine
def test_locks_of_float64_are_honoured(engine):
    model = MODELS["word2vec"](sample=0)
    model.build_vocab(SENTENCES)
    model.wv.vectors_lockf, before = np.arange(len(model.wv)) % 2 * 1.0, model.wv.vectors.copy()
    train(model, SENTENCES, engine=engine, workers=1)
    assert (model.wv.vectors != before).any(axis=1).tolist() == [n % 2 == 1 for n in range(len(before))]


@each_model
def test_the_vocabulary_can_grow_straight_after_training(kind):
    model, more = MODELS[kind](), [["the", "zebra"] * 9]
    train(model, DOCUMENTS, workers=1)
    more = [TaggedDocument(more[0], ["doc 0"])] if kind == "doc2vec" else more
    count = model.wv.get_vecattr("the", "count")
    model.build_vocab(more, update=True)
    assert model.wv.get_vecattr("the", "count") == count + 9
    assert train(model, more, workers=1).quality.trained_share == 1


@pytest.mark.parametrize(("own", "given", "is_told"), [(1, None, True), (1, 2, False), (3, None, False)])
def test_passing_over_a_models_single_worker_is_told(monkeypatch, caplog, own, given, is_told):
    monkeypatch.setattr("fullbore.core.training.run.usable_cores", lambda: 8)
    train(MODELS["word2vec"](workers=own), SENTENCES, workers=given)
    assert ("cannot be repeated exactly: give train workers=1" in caplog.text) == is_told


def test_integer_tags_that_leave_most_rows_empty_are_warned_of_before_allocating(monkeypatch, caplog):
    monkeypatch.setattr("fullbore.core.training.tags.add_tags", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(
            Doc2Vec(min_count=1, vector_size=1), [TaggedDocument(["a", "b"], [tag]) for tag in (5, 900_000)]
        )
    assert "the tag 900,000 adds 899,999 vectors (3.60 MB)" in caplog.text and "str(tag)" in caplog.text
