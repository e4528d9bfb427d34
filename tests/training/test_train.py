import copy
import gc
import itertools
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from small_models import DOCUMENTS, MODELS, SENTENCES, SMALL, WORDS, each_engine, each_model

from fullbore.core import Corpus, FullboreError, train
from fullbore.core.corpus.encoded import Encoded
from fullbore.core.progress import reporting
from fullbore.core.training import sizing
from fullbore.core.training.engine import Audit
from fullbore.core.training.vocabulary import ensure_vocabulary

each_engine_of_gensim = pytest.mark.parametrize("engine", ["corpus-file", "iterable"])
WORKER_STEP = {"corpus-file": "_do_train_epoch", "iterable": "_do_train_job"}


def stock_corpus(kind):
    return DOCUMENTS if kind == "doc2vec" else SENTENCES


def assert_same_vectors(ours, stock):
    assert (ours.index_to_key, ours.key_to_index) == (stock.index_to_key, stock.key_to_index)
    np.testing.assert_array_equal(ours.vectors, stock.vectors)
    assert ours.expandos.keys() == stock.expandos.keys()
    for name, values in stock.expandos.items():
        assert all(map(np.array_equal, ours.expandos[name], values))


@each_model
@pytest.mark.parametrize(
    "options",
    [{}, {"hs": 1, "negative": 0, "sorted_vocab": 0}, {"max_vocab_size": 400}, {"max_final_vocab": 100}],
    ids=str,
)
def test_the_iterable_engine_gives_the_very_model_that_gensim_gives(kind, options):
    ours, stock = MODELS[kind](**options), MODELS[kind](**options)
    train(ours, stock_corpus(kind), engine="iterable", workers=1)
    stock.build_vocab(stock_corpus(kind))
    stock.train(stock_corpus(kind), total_examples=stock.corpus_count, epochs=2)
    assert_same_vectors(ours.wv, stock.wv)
    assert (ours.corpus_count, ours.corpus_total_words, ours.train_count) == (40, WORDS, 1)
    assert vars(ours).keys() == vars(stock).keys()
    if kind == "doc2vec":
        assert_same_vectors(ours.dv, stock.dv)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *itertools.product(["word2vec", "fasttext"], [{"sg": 0}, {"sg": 1}]),
        *(("doc2vec", mode) for mode in ({"dm": 0}, {"dm": 0, "dbow_words": 1}, {}, {"cbow_mean": 0})),
    ],
    ids=str,
)
def test_where_nothing_is_random_corpus_file_learns_what_gensim_learns(kind, mode):
    steady = {"hs": 1, "negative": 0, "sample": 0, "shrink_windows": False, "min_alpha": 0.025, "window": 2}
    ours, stock = MODELS[kind](**steady, **mode), MODELS[kind](**steady, **mode)
    train(ours, stock_corpus(kind), engine="corpus-file", workers=1)
    stock.build_vocab(stock_corpus(kind))
    stock.train(stock_corpus(kind), total_examples=40, epochs=2)
    np.testing.assert_array_equal(ours.syn1, stock.syn1)
    assert_same_vectors(getattr(ours, "dv", ours.wv), getattr(stock, "dv", stock.wv))


def test_integer_and_text_tags_are_laid_out_as_gensim_lays_them_out():
    documents = [TaggedDocument(words, [f"topic {n % 3}", 2 * n]) for n, words in enumerate(SENTENCES)]
    ours, stock = MODELS["doc2vec"](), MODELS["doc2vec"]()
    ensure_vocabulary(ours, Corpus(documents).encoded)
    stock.build_vocab(documents)
    assert_same_vectors(ours.dv, stock.dv)


def test_a_model_with_words_but_no_tags_gets_its_tags():
    model = MODELS["doc2vec"]()
    model.build_vocab_from_freq({"the": 9, "of": 5})
    train(model, DOCUMENTS)
    assert model.wv.index_to_key == ["the", "of"]
    assert model.dv.index_to_key == [document.tags[0] for document in DOCUMENTS]


@pytest.mark.parametrize("objective", [{"negative": 5}, {"hs": 1, "negative": 0}], ids=str)
def test_concatenation_learns_what_the_iterable_mode_of_gensim_learns(objective):
    """Stock corpus_file does not: it gives the document's vector the gradient of a context word."""
    model = MODELS["doc2vec"](dm_concat=1, window=3, batch_words=1, alpha=0.1, min_alpha=0.1, **objective)
    model.build_vocab(DOCUMENTS)
    model.wv.vectors_lockf = (np.arange(len(model.wv)) % 5 / 4).astype(np.float32)
    stock, before = copy.deepcopy(model), model.dv.vectors.copy()
    train(model, DOCUMENTS, engine="corpus-file", workers=1, epochs=1)
    stock.train(DOCUMENTS, total_examples=40, epochs=1)
    assert np.abs(stock.dv.vectors - before).max() > 0.1
    np.testing.assert_allclose(model.dv.vectors, stock.dv.vectors, atol=1e-3)
    np.testing.assert_allclose(model.wv.vectors, stock.wv.vectors, atol=1e-3)


@pytest.mark.parametrize("mode", [{"dm": 0}, {"dm": 1}], ids=str)
def test_documents_on_one_topic_end_up_together(mode):
    random = np.random.default_rng(0)
    documents = [[f"{n % 4}-{word}" for word in random.integers(0, 20, 40)] for n in range(80)]
    model = Doc2Vec(vector_size=12, sample=0, epochs=20, **mode)
    train(model, documents, engine="corpus-file", workers=1)
    vectors = model.dv.vectors - model.dv.vectors.mean(axis=0)
    centres = np.array([vectors[topic::4].mean(axis=0) for topic in range(4)])
    assert np.mean((vectors @ centres.T).argmax(axis=1) == np.arange(80) % 4) > 0.9


@each_model
@pytest.mark.parametrize("engine", ["numba", "corpus-file"])
def test_one_worker_and_one_seed_give_the_same_vectors(kind, engine):
    first, second = MODELS[kind](), MODELS[kind]()
    for model in (first, second):
        train(model, (document for document in DOCUMENTS), engine=engine, workers=1)
    assert_same_vectors(first.wv, second.wv)


def test_locked_document_vectors_stay_as_they_are():
    model = MODELS["doc2vec"](dm=0)
    model.build_vocab(DOCUMENTS)
    model.dv.vectors_lockf = (np.arange(40) % 3 == 0).astype(np.float32)
    before = model.dv.vectors.copy()
    train(model, DOCUMENTS[::-1], engine="corpus-file")
    assert (model.dv.vectors != before).any(axis=1).tolist() == [n % 3 == 0 for n in range(40)]


def test_the_learning_rate_falls_smoothly_over_all_epochs(monkeypatch):
    rates, stock_step = [], Word2Vec._do_train_epoch

    def watched(model, *arguments, **options):
        rates.append(model.alpha)
        return stock_step(model, *arguments, **options)

    monkeypatch.setattr(Word2Vec, "_do_train_epoch", watched)
    train(
        MODELS["word2vec"](batch_words=250), [["a", "b"] * 125] * 8, workers=4, start_alpha=0.08, end_alpha=0
    )
    assert sorted(rates, reverse=True) == pytest.approx(np.linspace(0.08, 0, 17)[:-1])


@each_model
@each_engine
def test_callbacks_get_the_model_itself_and_can_save_it(tmp_path, kind, engine):
    model, events = MODELS[kind](), []

    class Watcher(CallbackAny2Vec):
        def on_train_begin(self, seen):
            events.append(("train", seen is model))

        def on_epoch_begin(self, seen):
            events.append("begin")

        def on_epoch_end(self, seen):
            seen.save(str(tmp_path / "checkpoint"))
            events.append("end")

        def on_train_end(self, seen):
            events.append("done")

    result = train(model, DOCUMENTS, engine=engine, workers=2, callbacks=[Watcher()])
    assert events == [("train", True), "begin", "end", "begin", "end", "done"]
    assert b"fullbore" not in (tmp_path / "checkpoint").read_bytes()
    expected = Audit("documents", 2 * 40) if kind == "doc2vec" else Audit("words", 2 * WORDS)
    assert (result.engine, result.words, result.audit) == (engine, 2 * WORDS, expected)


@each_engine
def test_the_loss_is_summed_over_all_workers(engine):
    """With a learning rate too small to matter, every prediction is one half, and costs ln 2."""
    model = Word2Vec(compute_loss=True, sample=0, min_count=1, negative=1, batch_words=500, epochs=2)
    result = train(model, SENTENCES, engine=engine, workers=4, start_alpha=1e-9, end_alpha=0)
    assert (
        result.loss == model.get_latest_training_loss() == pytest.approx(2 * WORDS * 2 * np.log(2), rel=0.03)
    )


@each_engine_of_gensim
def test_a_loss_that_gensim_does_not_compute_is_unavailable(caplog, engine):
    result = train(MODELS["doc2vec"](compute_loss=True), DOCUMENTS, engine=engine)
    assert (result.loss, result.epoch_losses) == (None, None)
    assert "loss is unavailable" in caplog.text


@pytest.mark.parametrize(
    ("kind", "engine"), [*((kind, "numba") for kind in MODELS), ("word2vec", "iterable")]
)
def test_the_loss_falls_by_the_epoch_and_is_plotted_by_the_word(monkeypatch, caplog, kind, engine):
    points = []
    monkeypatch.setattr(reporting, "metric", lambda *point: points.append(point))
    model = MODELS[kind](sample=0, epochs=3)
    model.compute_loss = engine != "numba"
    result = train(model, DOCUMENTS, engine=engine, workers=1)
    first, second, third = result.epoch_losses
    assert first > second > third > 0
    assert result.loss == model.get_latest_training_loss() == pytest.approx(first + second + third)
    assert points[-1] == ("loss", pytest.approx(third / WORDS, rel=0.3))
    assert "unavailable" not in caplog.text


@pytest.mark.parametrize(
    ("method", "able"), [("_do_train_epoch", "corpus-file"), ("_do_train_job", "iterable")]
)
def test_auto_leaves_numba_for_a_model_with_its_own_training_and_says_why(caplog, method, able):
    calls = []

    def own(*arguments, **options):
        calls.append(method)
        return getattr(Word2Vec, method)(*arguments, **options)

    custom = type("Custom", (Word2Vec,), {method: own})
    with pytest.raises(FullboreError, match=f"model's own {method}: use {able}"):
        train(custom(**SMALL), SENTENCES, engine="numba")
    result = train(custom(**SMALL), SENTENCES)
    assert (result.engine, calls[0]) == (able, method)
    assert method in result.reason
    assert result.reason in caplog.text


def test_an_engine_that_does_not_fit_beside_the_model_is_refused(monkeypatch):
    monkeypatch.setattr(sizing, "available_memory_bytes", lambda: 5_000_000)
    with pytest.raises(FullboreError, match=r"numba engine needs .* on 4,000 workers, and 5.00 MB"):
        train(MODELS["word2vec"](), SENTENCES, workers=4000)


@pytest.mark.parametrize(
    ("options", "remark"),
    [
        ({"dm": 1}, "shrink_windows is now off"),
        ({"dm": 1, "dbow_words": 1}, "dbow_words has no effect"),
        ({"dm": 0, "dm_concat": 1}, "dm_concat has no effect"),
        ({"dm": 0, "window": 9}, "window has no effect"),
        ({"min_count": 500}, "1 document with no word in the vocabulary"),
    ],
)
def test_what_cannot_take_effect_is_said(caplog, options, remark):
    train(MODELS["doc2vec"](**options), [["common"] * 500, ["rare"]], engine="corpus-file")
    assert remark in caplog.text


def test_the_audit_counts_what_gensim_reports(monkeypatch):
    errors = iter([-3, 2])
    monkeypatch.setattr(Word2Vec, "_do_train_epoch", lambda *_, **__: (1, 0, 250 + next(errors, 0)))
    audit = train(MODELS["word2vec"](batch_words=250), [["a", "b"] * 125] * 4, workers=1).audit
    assert audit == Audit("words", expected=2000, missed=3, repeated=2)


@each_engine_of_gensim
def test_an_error_in_a_worker_is_raised_and_leaves_no_thread(monkeypatch, engine):
    monkeypatch.setattr(Word2Vec, WORKER_STEP[engine], lambda *_, **__: 1 / 0)
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        train(MODELS["word2vec"](batch_words=100), SENTENCES, engine=engine, workers=3)
    for thread in set(threading.enumerate()) - before:
        thread.join()


def test_an_error_in_the_feeding_thread_is_raised(monkeypatch):
    monkeypatch.setattr(Encoded, "pieces", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(MODELS["word2vec"](), SENTENCES, engine="iterable")


@each_engine_of_gensim
@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
def test_ctrl_c_stops_every_worker(monkeypatch, engine):
    calls, stock_step = itertools.count(), getattr(Word2Vec, WORKER_STEP[engine])

    def interrupting(*arguments, **options):
        if next(calls) == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return stock_step(*arguments, **options)

    monkeypatch.setattr(Word2Vec, WORKER_STEP[engine], interrupting)
    gc.collect()  # Python drops an interrupt that arrives in a finalizer, such as an earlier test's corpus's
    before, handler = set(threading.enumerate()), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            train(MODELS["word2vec"](batch_words=300), SENTENCES, engine=engine, workers=2, epochs=10**6)
    finally:
        signal.signal(signal.SIGINT, handler)
    for thread in set(threading.enumerate()) - before:
        if thread.is_alive():  # the interrupt may have come while it was being started
            thread.join()


@pytest.mark.parametrize(
    ("parameters", "options", "problem"),
    [
        ({}, {"workers": -1}, "workers must be a whole number from 1"),
        ({"workers": -1}, {}, "workers must be a whole number from 1"),
        ({}, {"workers": -1, "engine": "numba"}, "workers must be a whole number from 1"),
        ({}, {"callbacks": [print]}, "has no on_train_begin"),
        ({}, {"checkpoint": True}, "must be a path"),
        ({}, {"epochs": 0}, "epochs must be"),
        ({}, {"engine": "turbo"}, "no engine 'turbo'"),
        ({}, {"start_alpha": 0}, "must be above 0"),
        ({}, {"end_alpha": 1}, "last learning rate"),
        ({"negative": 0}, {}, "nothing would be trained"),
        ({"window": -1}, {}, "window must be"),
        ({"min_count": 10**6}, {}, "lower min_count"),
        ({"dm_concat": 1, "dm_tag_count": 2}, {}, "document 0 has 1"),
        ({"dm_concat": 1, "vector_size": 10**6, "window": 5000}, {}, "of memory is free"),
    ],
)
def test_an_impossible_request_is_refused_before_the_model_changes(parameters, options, problem):
    model = MODELS["doc2vec"](**parameters)
    with pytest.raises(FullboreError, match=problem):
        train(model, DOCUMENTS, **options)
    assert (len(model.wv), len(model.dv)) == (0, 0)


def test_hierarchical_softmax_over_one_word_is_refused():
    with pytest.raises(FullboreError, match="at least two words"):
        train(MODELS["word2vec"](hs=1, negative=0), [["only"] * 9])


def test_a_training_that_diverges_is_an_error():
    with pytest.raises(FullboreError, match="diverged"):
        train(MODELS["word2vec"](sample=0), SENTENCES, start_alpha=1e38)


def test_a_huge_integer_tag_is_refused_and_not_allocated():
    with pytest.raises(FullboreError, match="give large ids as text"):
        train(MODELS["doc2vec"](), [TaggedDocument(["a", "a"], [10**15])])


@pytest.mark.parametrize(
    ("document", "problem"),
    [(TaggedDocument(["the"], ["new"]), "such as 'new'"), (TaggedDocument(["xyzzy"], ["doc 1"]), "No word")],
)
def test_a_corpus_that_the_model_cannot_learn_from_is_refused(document, problem):
    model = MODELS["doc2vec"]()
    model.build_vocab(DOCUMENTS)
    with pytest.raises(FullboreError, match=problem):
        train(model, [document])


@each_model
def test_a_saved_model_trains_further_unless_it_is_read_only(tmp_path, kind):
    model, path = MODELS[kind](), str(tmp_path / "model")
    train(model, DOCUMENTS)
    model.save(path, sep_limit=0)
    with pytest.raises(FullboreError, match="mmap='c'"):
        train(type(model).load(path, mmap="r"), DOCUMENTS)
    loaded = type(model).load(path, mmap="c")
    train(loaded, DOCUMENTS)
    assert (loaded.wv.vectors != model.wv.vectors).any()


def test_importing_train_does_not_import_gensim():
    code = "import sys; from fullbore.core import train; sys.exit('gensim' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
