"""Listing, finding, naming and deleting runs."""

import pytest
from simulated_runs import run_file
from stored_runs import stored_run

from fullbore.core import FullboreError
from fullbore.core.results.history import History, delete_runs, find_run, list_runs, rename_run
from fullbore.core.storage import locks


def without_its_ending(path):
    path.write_text(path.read_text().partition('{"event":"run-ended"')[0])
    return path


def test_runs_are_listed_newest_first_and_other_files_are_passed_over(home):
    stored_run("b", 2, status="failed")
    stored_run("a", 3)
    without_its_ending(stored_run("c", 1))
    (home / "runs/notes.jsonl").write_text('{"hello": 1}\n')
    (home / "runs/new.jsonl").touch()
    listed = [(run.id, run.status) for run in list_runs()]
    assert listed == [("a", "finished"), ("b", "failed"), ("c", "interrupted")]


def test_a_listing_notices_that_a_writer_has_gone():
    history, path = History(), without_its_ending(stored_run("a", 1))
    with locks.acquire(path):
        assert history.entries()[0].status == "running"
    assert history.entries()[0].status == "interrupted"


def test_a_run_is_found_by_its_name_and_its_file_is_not_changed_by_it():
    first, second = stored_run("run-1", 1), stored_run("run-2", 2)
    content = first.read_bytes()
    rename_run(first, " big\x1b\nbatch ")
    assert (find_run("big batch"), find_run("last"), find_run("-2")) == (first, second, second)
    assert first.read_bytes() == content
    with pytest.raises(FullboreError, match="2 runs have 'run' in their id"):
        find_run("run")
    rename_run(first, "")
    assert [run.name for run in list_runs()] == [None, None]


def test_nothing_is_deleted_if_one_run_is_going_or_from_elsewhere(tmp_path):
    done, going, foreign = stored_run("a", 1), stored_run("b", 2), run_file(tmp_path)
    with locks.acquire(going), pytest.raises(FullboreError, match="still going"):
        delete_runs([done, going])
    with pytest.raises(FullboreError, match="not in the history"):
        delete_runs([done, foreign])
    assert all(path.exists() for path in (done, going, foreign))
    delete_runs([done])
    assert [run.id for run in list_runs()] == ["b"]
