"""Folders as clusters and careful users have them: without file locks, with links, and with long names."""

import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gensim.models import FastText, Word2Vec
from real_jobs import script

from fullbore.core import job, read_run, run, start
from fullbore.core.storage import locks
from fullbore.core.storage.atomic import check_writable, replacing
from fullbore.core.storage.cache import Cache

fcntl = pytest.importorskip("fcntl", reason="these are faults of Unix file systems")

NO_LOCKS = """
import errno, fcntl, os
def refusing(lock):
    def call(file, *arguments):
        if str(getattr(file, "name", "")).startswith({folder!r}):
            raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))
        return lock(file, *arguments)
    return call
flock, lockf = refusing(fcntl.flock), refusing(fcntl.lockf)
"""


@pytest.fixture
def lockless(tmp_path, monkeypatch):
    """A folder, with Fullbore's home in it, in which this process and its children get ENOLCK."""
    folder, source = tmp_path / "shared", NO_LOCKS.format(folder=str(tmp_path / "shared"))
    folder.mkdir()
    (tmp_path / "sitecustomize.py").write_text(source + "fcntl.flock, fcntl.lockf = flock, lockf\n")
    exec(source, replacements := {})
    monkeypatch.setattr(fcntl, "flock", replacements["flock"])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("FULLBORE_HOME", str(folder / "home"))
    with pytest.raises(OSError, match=os.strerror(errno.ENOLCK)), (folder / "probe").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
    (folder / "probe").unlink()
    return folder


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text("the cat sat on the mat\n" * 50)
    return tmp_path / "corpus.txt"


def move_to_another_machine(monkeypatch, tmp_path):
    monkeypatch.setattr(locks, "_STAND_INS", str(tmp_path / "other-machine"))


def age(path):
    os.utime(path, (time.time() - 2 * locks.DAY_S,) * 2)


def test_training_without_locks_keeps_its_model(lockless, corpus):
    result = run(job("word2vec", corpus, output=str(lockless / "model"), engine="iterable", epochs=2))
    assert (result.status, result.error) == ("finished", None)
    assert "cat" in Word2Vec.load(str(lockless / "model")).wv
    assert sorted(os.listdir(lockless)) == ["home", "model"]


def test_a_run_without_locks_is_seen_to_be_going_here_and_elsewhere(lockless, monkeypatch, tmp_path):
    handle = start(script("import time; time.sleep(600)"))
    try:
        assert read_run(handle.run_file).status == "running"
        with monkeypatch.context() as patch:
            move_to_another_machine(patch, tmp_path)
            assert read_run(handle.run_file).status == "running"
    finally:
        assert handle.stop().status == "cancelled"


def test_without_locks_a_killed_writers_draft_goes_and_a_living_ones_stays(lockless):
    dies = (
        "import os, pathlib, sys; from fullbore.core.storage.atomic import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft: os._exit(9)"
    )
    assert subprocess.call([sys.executable, "-c", dies, lockless / "model"]) == 9
    with replacing(lockless / "model") as draft:
        draft.write_text("whole")
        check_writable(lockless / "model")
    assert os.listdir(lockless) == ["model"]


def test_without_locks_another_machines_draft_is_left_for_a_day(lockless, monkeypatch, tmp_path):
    with pytest.raises(FileNotFoundError), replacing(lockless / "model") as draft:
        draft.write_text("half")
        move_to_another_machine(monkeypatch, tmp_path)
        check_writable(lockless / "model")
        assert draft.exists()
        age(next(draft.parents[1].glob(".fullbore-*")))
        check_writable(lockless / "model")
    assert os.listdir(lockless) == []


def test_without_locks_two_machines_may_build_one_cache_entry(lockless, monkeypatch, tmp_path):
    def fill(folder):
        (folder / "a").write_text("a")
        (folder / "b").write_text("b")

    def fill_while_another_does(folder):
        (folder / "a").write_text("a")
        move_to_another_machine(monkeypatch, tmp_path)
        Cache(cap_bytes=0).fetch("thing", fill).close()
        Cache(cap_bytes=0).fetch("other", fill).close()
        (folder / "b").write_text("b")

    with Cache().fetch("thing", fill_while_another_does) as entry:
        assert sorted(map(Path.read_text, entry.path.iterdir())) == ["a", "b"]


@pytest.mark.slow
def test_gensim_loads_a_fasttext_model_by_the_link_that_it_was_saved_through(tmp_path, corpus):
    (tmp_path / "store").mkdir()
    (link := tmp_path / "latest").symlink_to("store/v1")
    spec = job("fasttext", corpus, output=str(link), engine="iterable", epochs=1, bucket=100)
    assert run(spec).status == "finished"
    assert link.is_symlink()
    assert FastText.load(str(link), mmap="r").wv["cats"].any()


@pytest.mark.slow
def test_a_model_with_a_name_of_244_bytes_is_saved(tmp_path, corpus):
    output = tmp_path / ("m" * 244)
    spec = job("fasttext", corpus, output=str(output), engine="iterable", epochs=2, bucket=100)
    assert run(spec).status == "finished"
    assert FastText.load(str(output)).wv["cats"].any()
    assert sorted(tmp_path.iterdir()) == [corpus, output]
