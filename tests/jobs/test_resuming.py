"""Training jobs that fail or are killed, and go on."""

import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from gensim.models import Word2Vec

from fullbore.core import FullboreError, control, job, run
from fullbore.core.storage.cache import Cache
from fullbore.core.training.epochs import Epochs

OPTIONS = {"vector_size": 6, "min_count": 1, "sample": 0, "epochs": 3, "workers": 1}
KILL_WHILE_SAVING = """
import os, sys
def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("/new/model"):
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    (folder / "corpus.txt").write_text("the cat sat on the mat\n" * 50)
    monkeypatch.chdir(folder)
    return folder


def execute(spec):
    spec.execute(workers=1, scratch=None)


def stop_after_training(spec, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Epochs, "_result", lambda *_: 1 / 0)
        execute(spec)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_keeps_the_old_model_and_resumes_from_another_folder(folder, tmp_path, monkeypatch):
    (folder / "model").write_text("old")
    (tmp_path / "sitecustomize.py").write_text(KILL_WHILE_SAVING)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        killed = run(job("word2vec", "corpus.txt", output="model", **OPTIONS))
    assert (killed.status, (folder / "model").read_text()) == ("failed", "old")

    monkeypatch.chdir(tmp_path)
    result = control.resume(killed.run_file).wait()
    assert (result.status, result.details["engine"], result.audit.expected) == ("finished", "numba", 900)
    assert result.items == 300 * (3 - result.details["resumed_epochs"]) < 900
    assert sum(result.details["epoch_losses"]) == pytest.approx(result.details["loss"])
    assert sorted(path.name for path in folder.iterdir()) == ["corpus.txt", "model"]

    execute(job("word2vec", folder / "corpus.txt", output="straight", **OPTIONS))
    resumed, straight = (Word2Vec.load(name).wv.vectors for name in ("work/model", "straight"))
    np.testing.assert_array_equal(resumed, straight)


def test_a_job_without_an_output_resumes_from_the_cache(folder, monkeypatch, caplog):
    spec = job("doc2vec", "corpus.txt", **OPTIONS)
    stop_after_training(spec, monkeypatch)
    assert [path.name for path in folder.iterdir()] == ["corpus.txt"]
    with pytest.raises(FullboreError, match="no checkpoint"):
        job("doc2vec", "corpus.txt", **OPTIONS, window=2).resumed()
    caplog.set_level("INFO", "fullbore")
    execute(spec.resumed())
    assert "Going on from the checkpoint" in caplog.text
    assert not any(name.startswith("checkpoint") for name in Cache().sizes_bytes())


def test_a_checkpoint_inside_the_corpus_folder_is_not_read_as_text(folder, monkeypatch):
    spec = job("word2vec", ".", output="model", **OPTIONS)
    stop_after_training(spec, monkeypatch)
    execute(spec.resumed())
    assert len(Word2Vec.load("model").wv) == 5


@pytest.mark.parametrize(
    ("attempt", "problem"),
    [
        (lambda: job("word2vec", "corpus.txt", output="model").resumed(), "no checkpoint"),
        (lambda: job("word2vec", "corpus.txt", resume=True).check(), "no checkpoint"),
        (lambda: job("word2vec", "corpus.txt", checkpoints=False).resumed(), "without checkpoints"),
        (lambda: job("command", "true").resumed(), "command job keeps no checkpoints"),
    ],
)
def test_nothing_to_resume_from_is_said(folder, attempt, problem):
    with pytest.raises(FullboreError, match=problem):
        attempt()


def test_checkpoints_can_be_switched_off(folder, monkeypatch):
    stop_after_training(job("word2vec", "corpus.txt", output="model", checkpoints=False), monkeypatch)
    assert [path.name for path in folder.iterdir()] == ["corpus.txt"]


def test_a_disk_too_small_for_the_model_is_found_before_training(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=200))
    monkeypatch.delattr(Epochs, "_train_epoch")
    with pytest.raises(FullboreError, match="needs at least 240 B where 200 B is free"):
        execute(job("word2vec", "corpus.txt", output="model", **OPTIONS))
