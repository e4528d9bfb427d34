"""gensim's `train` under the patch: on Fullbore's engine, and as gensim behaves."""

import signal
import threading

import numpy as np
import pandas as pd
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.models.word2vec import LineSentence
from small_models import DOCUMENTS, MODELS, SENTENCES, SMALL, WORDS, each_model

from fullbore import Corpus, patch_gensim, train
from fullbore.core.patching import epochs, reading
from fullbore.core.training.native import pool

A, B = [["a1", "a2"] * 10] * 5, [["b1", "b2"] * 10] * 5


def built(kind="word2vec", text=None, **settings):
    model = MODELS[kind](**settings)
    model.build_vocab(text or (DOCUMENTS if kind == "doc2vec" else SENTENCES))
    return model


def vectors(model):
    return (model.dv if isinstance(model, Doc2Vec) else model.wv).vectors


def trained_words(model):
    return {
        word
        for word, row in zip(model.wv.index_to_key, built(text=A + B, sample=0).wv.vectors, strict=True)
        if not np.array_equal(model.wv[word], row)
    }


class AfterEachEpoch(CallbackAny2Vec):
    def __init__(self, action):
        self.on_epoch_end = action


@each_model
@pytest.mark.parametrize("form", ["list", "file", "cached file"])
def test_a_constructor_trains_the_model_that_fullbores_train_does(kind, form, tmp_path, monkeypatch):
    text = (
        [TaggedDocument(words, [n]) for n, words in enumerate(SENTENCES)] if kind == "doc2vec" else SENTENCES
    )
    train(expected := MODELS[kind](), text, workers=1)
    monkeypatch.setattr(reading, "CACHED_FROM_BYTES", 1 if form == "cached file" else 10**9)
    (tmp_path / "text").write_text("\n".join(map(" ".join, SENTENCES)))
    source = {"documents" if kind == "doc2vec" else "sentences": text}
    with patch_gensim():
        model = MODELS[kind](**source if form == "list" else {"corpus_file": str(tmp_path / "text")})
    assert np.array_equal(vectors(model), vectors(expected))
    assert (model.workers, model.train_count, model.total_train_time > 0) == (1, 1, True)


@each_model
def test_results_callbacks_and_the_loss_are_as_gensims(kind):
    def observed():
        model, events = built(kind, sample=0), []
        callback = CallbackAny2Vec()
        for name in ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end"):
            setattr(callback, name, lambda model, name=name: events.append((name, model.train_count)))
        text = DOCUMENTS if kind == "doc2vec" else SENTENCES
        options = {"compute_loss": True, "callbacks": [callback], "start_alpha": 0.03}
        result = model.train(text, total_words=WORDS, epochs=3, **options)
        return (result, events, model.epochs, model.alpha), model.get_latest_training_loss()

    expected, loss = observed()
    with patch_gensim():
        assert observed() == (expected, pytest.approx(loss, rel=0.05))


def test_the_effective_words_leave_out_those_that_were_sampled_away():
    expected = built().train(SENTENCES, total_words=WORDS, epochs=5)
    with patch_gensim():
        model = built()
        assert model.train(SENTENCES, total_words=WORDS, epochs=5) == pytest.approx(expected, rel=0.02)
    assert model.get_latest_training_loss() == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: Word2Vec().train(A, total_examples=5, epochs=1),
        lambda: built().train(A, epochs=1),
        lambda: built().train(A, total_examples=5),
        lambda: built().train((words for words in A), total_examples=5, epochs=2),
        lambda: built().train(corpus_file=__file__, total_examples=5, epochs=1),
        lambda: built().train(A, total_examples=5, epochs=1, speed=3),
        lambda: built().train(A, __file__, corpus_iterable=A),
        lambda: Word2Vec(A, hs=0, negative=0),
        lambda: Word2Vec([[["nested"]]] * 2),
        lambda: Word2Vec([["a"], None]),
        lambda: Word2Vec([]),
        lambda: Doc2Vec(A),
    ],
)
def test_exceptions_are_gensims(call):
    with pytest.raises(Exception) as stock:
        call()
    with patch_gensim(), pytest.raises(stock.type) as ours:
        call()
    assert str(ours.value) == str(stock.value) or "NoneType" in str(ours.value)


@pytest.mark.usefixtures("patched")
class TestPatched:
    def test_an_iterable_is_read_once_for_each_epoch(self):
        class Changing:
            passes = iter([A, [], B])

            def __iter__(self):
                return iter(next(self.passes))

        model = built(text=A + B, sample=0)
        assert model.train(Changing(), total_examples=5, epochs=3) == (200, 200)
        assert trained_words(model) == {"a1", "a2", "b1", "b2"}

    @pytest.mark.parametrize("form", [list, pd.Series, np.array, "file"])
    def test_a_callback_may_change_the_corpus(self, form, tmp_path):
        def write(text):
            (tmp_path / "text").write_text("\n".join(map(" ".join, text)))

        def change(model):
            write(B * 2)
            for words in () if form == "file" else source:
                words[:] = B[0]

        write(A)
        source = LineSentence(tmp_path / "text") if form == "file" else form([list(words) for words in A])
        model = built(text=A + B, sample=0)
        model.train(source, total_examples=5, epochs=2, callbacks=[AfterEachEpoch(change)])
        assert trained_words(model) == {"a1", "a2", "b1", "b2"}

    def test_documents_that_change_as_they_are_read_are_read_again(self):
        class Document:
            tags, passes = (0,), iter([A[0], B[0]])
            words = property(lambda self: next(self.passes))

        model = built("doc2vec", [TaggedDocument(A[0] + B[0], [0])], sample=0)
        model.train([Document()], total_examples=1, epochs=2)
        assert next(Document.passes, None) is None

    @pytest.mark.parametrize("callbacks", [(), [CallbackAny2Vec()]])
    def test_a_list_that_stays_the_same_is_read_once(self, callbacks, monkeypatch):
        model, numbered, calls = built(), reading._numbered, []
        monkeypatch.setattr(reading, "_numbered", lambda *given: calls.append(1) or numbered(*given))
        assert model.train(SENTENCES, total_words=WORDS, epochs=3, callbacks=callbacks)[1] == 3 * WORDS
        assert len(calls) == 1

    def test_a_constructor_reads_a_list_once_unless_a_callback_could_change_it(self, monkeypatch):
        text, callback = [list(words) for words in A + B], CallbackAny2Vec()
        callback.on_train_begin = lambda model: text.__delitem__(slice(5, None))
        assert trained_words(Word2Vec(text, callbacks=[callback], sample=0, **SMALL)) == {"a1", "a2"}
        monkeypatch.setattr(reading, "_numbered", None)
        assert len(trained_words(Word2Vec(A + B, sample=0, **SMALL))) == 4
        assert not reading.constructing

    def test_a_callback_may_add_words(self):
        model = built(text=A, sample=0)
        grow = AfterEachEpoch(lambda model: model.build_vocab(B, update=True))
        assert model.train(A + B, total_examples=10, epochs=2, callbacks=[grow]) == (300, 400)

    def test_a_long_stream_is_trained_in_segments_at_gensims_rates(self, monkeypatch):
        monkeypatch.setattr(reading, "SEGMENT_WORDS", 1)
        model, rates, begin = built(text=A, sample=0, alpha=0.1, min_alpha=0), [], pool.WorkerPool.begin
        monkeypatch.setattr(pool.WorkerPool, "begin", lambda *given: rates.extend(given[2:]) or begin(*given))
        stream = (["a1", "a2"] * 25_000 for _ in range(3))
        assert model.train(stream, total_examples=4, epochs=1) == (150_000, 150_000)
        assert rates == pytest.approx([0.1, 0.075, 0.075, 0.05, 0.05, 0.025])

    def test_any_hashable_word_and_a_corpus_of_fullbores_train(self):
        for text in ([[1, ("b", 2), "c"] * 10] * 5, np.arange(100).reshape(5, 20) % 7, Corpus(A)):
            model = Word2Vec(text, **SMALL | {"sample": 0})
            assert model.syn1neg.any(axis=1).all()
        assert model.train([["unknown"], []], total_examples=2, epochs=1) == (0, 1)

    @pytest.mark.parametrize("settings", [{}, {"dm": 0}, {"dm_concat": 1}])
    def test_unknown_tags_are_skipped_as_by_gensim(self, settings):
        model = built("doc2vec", **settings)
        before = model.dv.vectors.copy()
        tags = [["doc 0"], ["new"], ["new", "doc 2"], [], ["doc 4", "doc 5"], ["doc 6"]]
        model.train(list(map(TaggedDocument, SENTENCES, tags)), total_examples=6, epochs=2)
        moved = np.flatnonzero((model.dv.vectors != before).any(axis=1)).tolist()
        assert moved == ([0, 2, 6] if "dm_concat" in settings else [0, 2, 4, 5, 6])
        model.train([TaggedDocument(SENTENCES[0], ["new"])], total_examples=1, epochs=1)

    def test_a_subclass_with_its_own_step_is_left_to_gensim_with_one_reason(self, caplog):
        class Counting(Word2Vec):
            jobs = 0

            def _do_train_job(self, *given):
                self.jobs += 1
                return super()._do_train_job(*given)

        assert [Counting(A, **SMALL).jobs for _ in range(2)] == [2, 2]
        told = [record.message for record in caplog.records if record.name == "fullbore"]
        assert told == [
            "gensim trains this model itself, without Fullbore. Counting has its own _do_train_job."
        ]

    def test_a_few_words_for_a_large_vocabulary_are_left_to_gensim_quietly(self, monkeypatch, caplog):
        model = built(sample=0, min_count=1)
        monkeypatch.setattr(epochs._Training, "epoch", None)
        assert model.train([SENTENCES[0][:9]], total_examples=1, epochs=2) == (18, 18)
        assert not [record for record in caplog.records if record.name == "fullbore"]

    def test_workers_with_which_gensim_trains_nothing_are_named(self, caplog):
        Word2Vec(A, workers=-1)
        assert "workers is -1" in caplog.text
        assert "gensim trains nothing" in caplog.text

    def test_fullbores_own_gensim_engines_still_run_gensim(self, monkeypatch):
        monkeypatch.setattr(epochs._Training, "epoch", None)
        for engine in ("iterable", "corpus-file"):
            assert train(MODELS["word2vec"](), SENTENCES, engine=engine, workers=1).audit.missed == 0

    def test_an_error_in_the_corpus_and_ctrl_c_end_the_training_and_its_threads(self):
        def broken():
            yield A[0]
            raise OSError("gone")

        model, before = built(workers=2), set(threading.enumerate())
        with pytest.raises(OSError, match="gone"):
            model.train(broken(), total_examples=2, epochs=1)
        interrupt = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
        callback = CallbackAny2Vec()
        callback.on_train_begin = lambda model: interrupt.start()
        with pytest.raises(KeyboardInterrupt):
            model.train(SENTENCES, total_words=WORDS, epochs=10**7, callbacks=[callback])
        interrupt.join()
        assert set(threading.enumerate()) <= before
