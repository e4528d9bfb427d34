"""Listing, finding, naming and deleting runs."""

import json
from importlib.metadata import version

import msgspec
import pytest
from simulated_runs import busy_sweep, machine, run_file, sample, thread, trial
from stored_runs import stored_run

from fullbore.core import FullboreError, read_run
from fullbore.core.results.analysis import add_figures
from fullbore.core.results.history import History, delete_runs, figure_cells, find_run, list_runs, rename_run
from fullbore.core.storage import locks
from fullbore.core.storage.folders import runs_folder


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


def test_the_history_gives_the_time_of_the_result_and_a_stopped_watch_has_finished():
    events = [msgspec.structs.replace(event, t=event.t + 0.7) for event in trial([sample([])] * 8)]
    path = stored_run("a", 1, events)
    watch = stored_run("b", 2, trial([], status="cancelled"), status="cancelled")
    watch.write_text(watch.read_text().replace('"kind": "command"', '"kind": "watch"'))
    watched, ran = list_runs()
    assert (ran.wall_s, read_run(path).wall_s, watched.status) == (2, 2, "finished")


def test_figures_are_worked_out_once_and_again_when_the_file_has_changed():
    stored_run("run", 1, trial([sample([thread(101, 1), thread(102, 1)])] * 20, items_per_s=1500))
    tuned = busy_sweep(runs_folder(), machine(4), {1: 100, 2: 200, 4: 200})
    assert (add_figures(0), add_figures(60), add_figures(0)) == (2, 0, 0)
    assert [figure_cells(entry) for entry in list_runs()] == [
        ("1.50 k items/s", "2.0 of 2", "scales", ""),
        ("200 items/s", "2.0 of 4", read_run(tuned).findings[0].cause, "2 workers"),
    ]
    without_its_ending(tuned)
    assert [entry.lacks_figures for entry in list_runs()] == [False, True]


def test_figures_of_the_first_format_open_and_a_damaged_file_only_costs_them(home):
    size_bytes = stored_run("a", 1).stat().st_size
    runs = {"a.jsonl": {"file_bytes": size_bytes, "cause": "gil"}}
    stored = {"format": "fullbore-run-figures", "version": 1, "release": version("fullbore"), "runs": runs}
    (home / "run-figures.json").write_text(json.dumps(stored))
    assert list_runs()[0].figures.cause == "gil"
    (home / "run-figures.json").write_text("{")
    assert list_runs()[0].lacks_figures
