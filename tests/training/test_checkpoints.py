import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from fullbore.core import FullboreError, train
from fullbore.core.training import checkpoint_file, checkpoints

TEXT = [[f"w{(line * place) % 23}" for place in range(12)] for line in range(30)]
SMALL = {"vector_size": 6, "min_count": 1, "sample": 0.05, "epochs": 4}
MODELS = {
    "word2vec": lambda **options: Word2Vec(**SMALL | {"compute_loss": True} | options),
    "doc2vec": lambda: Doc2Vec(**SMALL, hs=1),
    "fasttext": lambda: FastText(**SMALL, bucket=50),
}
SAMPLE = Path(__file__).parent / "samples" / "version-1.fullbore-checkpoint"


class Watcher(CallbackAny2Vec):
    """Counts the epochs that it sees, and presses Ctrl+C at the end of the one numbered `stop_after`."""

    def __init__(self, stop_after=None):
        self.epochs, self.stop_after = 0, stop_after

    def on_train_begin(self, model):
        self.first_vectors = model.wv.vectors.copy()

    def on_epoch_end(self, model):
        self.epochs += 1
        if self.epochs == self.stop_after:
            raise KeyboardInterrupt


def interrupt(model, path, corpus=TEXT, engine="iterable", **options):
    """Train two epochs. The first is always kept, and the second is lost."""
    with pytest.raises(KeyboardInterrupt):
        train(model, corpus, engine=engine, workers=1, checkpoint=path, callbacks=[Watcher(2)], **options)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint"


@pytest.fixture
def stopped(path):
    interrupt(MODELS["word2vec"](), path)
    return path


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("engine", ["numba", "corpus-file", "iterable"])
def test_a_training_that_is_stopped_twice_ends_as_one_that_never_was(path, kind, engine):
    straight, model, watcher = MODELS[kind](), MODELS[kind](), Watcher()
    expected = train(straight, TEXT, engine=engine, workers=1)
    interrupt(MODELS[kind](), path, engine=engine)
    interrupt(model, path, engine=engine)
    result = train(model, TEXT, engine=engine, workers=1, checkpoint=path, callbacks=[watcher])
    assert (result.resumed_epochs, watcher.epochs, result.words) == (2, 2, 2 * 360)
    assert (result.audit, result.epoch_losses) == (expected.audit, expected.epoch_losses)
    np.testing.assert_array_equal(model.wv.vectors, straight.wv.vectors)
    np.testing.assert_array_equal(
        getattr(model, "dv", model.wv).vectors, getattr(straight, "dv", straight.wv).vectors
    )
    assert list(path.parent.iterdir()) == []


def test_a_checkpoint_of_the_first_version_is_read(path):
    shutil.copy(SAMPLE, path)
    watcher, model = Watcher(), Word2Vec(vector_size=2, min_count=1, epochs=3)
    result = train(model, [["b", "a", "b"], ["c"]], engine="iterable", checkpoint=path, callbacks=[watcher])
    assert watcher.first_vectors.tolist() == [[0, 0.125], [0.25, 0.375], [0.5, 0.625]]
    assert (result.resumed_epochs, result.audit.expected) == (1, 12)


@pytest.mark.parametrize(
    ("parameters", "corpus", "options", "problem"),
    [
        ({"vector_size": 7}, TEXT, {}, "vector_size was 6 and is now 7"),
        ({}, TEXT, {"epochs": 9}, "epochs was 4 and is now 9"),
        ({}, TEXT, {"start_alpha": 0.05}, "alpha was 0.025 and is now 0.05"),
        ({}, TEXT, {"engine": "corpus-file"}, "engine was iterable"),
        ({}, [*TEXT[:-2], TEXT[-1], TEXT[-2]], {}, "the corpus has changed"),
        ({}, [[word.upper() for word in line] for line in TEXT], {}, "the corpus has changed"),
        ({"sorted_vocab": 0}, TEXT, {}, "the vocabulary has changed"),
    ],
)
def test_a_checkpoint_of_another_training_is_refused_and_kept(stopped, parameters, corpus, options, problem):
    before = stopped.read_bytes()
    with pytest.raises(FullboreError, match=problem):
        train(
            MODELS["word2vec"](**parameters), corpus, checkpoint=stopped, **{"engine": "iterable"} | options
        )
    assert stopped.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda data: data[:-4], "damaged"),
        (lambda data: data[:100], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (lambda data: data.replace(b'"epochs":1,', b'"epochs":2,'), "damaged"),
        (lambda data: data.replace(b"checkpoint 1", b"checkpoint 2"), "newer Fullbore"),
        (lambda _: b"\x80\x04a pickle", "not a checkpoint"),
    ],
)
def test_an_unsound_file_is_refused_before_any_weight_changes(stopped, spoil, problem):
    stopped.write_bytes(spoil(stopped.read_bytes()))
    model = MODELS["word2vec"]()
    model.build_vocab(TEXT)
    before = model.wv.vectors.copy()
    with pytest.raises(FullboreError, match=problem):
        train(model, TEXT, engine="iterable", checkpoint=stopped)
    np.testing.assert_array_equal(model.wv.vectors, before)


def test_the_worker_count_may_change_and_resuming_may_be_declined(stopped, tmp_path, caplog):
    other = shutil.copy(stopped, tmp_path / "other")
    assert (
        train(MODELS["word2vec"](), TEXT, engine="iterable", workers=3, checkpoint=other).resumed_epochs == 1
    )
    assert train(MODELS["word2vec"](), TEXT, checkpoint=stopped, resume=False).resumed_epochs == 0
    assert "Starting afresh" in caplog.text


def test_a_tuning_trial_neither_reads_nor_writes_nor_removes_one(stopped, monkeypatch):
    before = stopped.read_bytes()
    monkeypatch.setenv("FULLBORE_TRIAL", "1")
    assert train(MODELS["word2vec"](), TEXT, checkpoint=stopped).resumed_epochs == 0
    assert stopped.read_bytes() == before


def test_checkpoints_take_a_small_share_of_the_time(path, monkeypatch):
    """On a clock where an epoch takes 30 s and a checkpoint 2 s, which 100 s of training pay for."""
    clock, written, write = SimpleNamespace(now=0), [], checkpoint_file.write

    class Slow(CallbackAny2Vec):
        def on_epoch_end(self, model):
            clock.now += 30

    def slow_write(draft, header, arrays):
        clock.now += 2
        written.append(header.progress.epochs)
        write(draft, header, arrays)

    monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(checkpoint_file, "write", slow_write)
    train(MODELS["word2vec"](), TEXT, epochs=13, checkpoint=path, callbacks=[Slow()])
    assert written == [1, 5, 9]


@pytest.mark.parametrize("fault", ["no room", "write", "flush"])
def test_a_checkpoint_that_cannot_be_written_is_only_a_warning(path, monkeypatch, caplog, fault):
    def fail(*_):
        raise OSError(28, "No space left on device")

    faults = {
        "no room": (shutil, "disk_usage", lambda _: SimpleNamespace(free=1000)),
        "write": (checkpoint_file, "write", fail),
        "flush": (os, "fsync", fail),
    }
    monkeypatch.setattr(*faults[fault])
    assert train(MODELS["word2vec"](), TEXT, checkpoint=path).words == 4 * 360
    assert caplog.text.count("cannot write the checkpoint") == 1
    assert list(path.parent.iterdir()) == []


def test_a_path_that_cannot_be_written_is_refused_before_training(tmp_path):
    model = MODELS["word2vec"]()
    with pytest.raises(FullboreError, match="does not exist"):
        train(model, TEXT, checkpoint=tmp_path / "nowhere" / "checkpoint")
    assert len(model.wv) == 0
