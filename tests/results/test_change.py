"""A run beside the last one of the same job, and which jobs are ranked at all."""

import itertools
import os

import pytest
from compared_runs import read_recordings, run, sweep

from fullbore.core.results.change import change_since_last
from fullbore.core.results.comparison import compare
from fullbore.core.results.history import delete_runs
from fullbore.core.results.result import read_run
from fullbore.core.results.script_copies import keep_scripts, script_edits
from fullbore.core.runs import events as e
from fullbore.core.storage.folders import runs_folder

JOB = {"kind": "command", "command": ["python", "job.py"]}


def found(cause):
    return [e.Found(finding=e.Finding(cause=cause, message="", evidence={}, advice=""))]


@pytest.fixture
def ran(home):
    """Adds a run to the history, each a minute after the one before."""
    runs_folder().mkdir(parents=True, exist_ok=True)
    minutes = itertools.count()

    def ran(make=run, *arguments, header=(), **options):
        minute = next(minutes)
        header = {"created": f"2026-01-01T00:{minute:02}:00+00:00", **dict(header)}
        options = {"spec": JOB, "items": 0, "busy": 2} | options if make is run else options
        path = make(runs_folder(), *arguments, header=header, **options)
        os.utime(path, (minute, minute))
        return path

    return ran


def change_of(path):
    return change_since_last(read_run(path))


@pytest.mark.parametrize(
    ("before", "after", "sentence", "is_better"),
    [
        (
            {"events": found("gil")},
            {"seconds": 4},
            "1.5x faster than the last run, and the GIL is gone.",
            True,
        ),
        (
            {"events": found("gil")},
            {"events": found("gil")},
            "the last run, and the GIL is still there.",
            None,
        ),
        (
            {},
            {"seconds": 12, "events": found("gil")},
            "2.0x slower than the last run, and now the GIL holds",
            False,
        ),
        ({}, {"seconds": 5.75}, "About as fast as the last run.", None),
        ({"events": found("gil")}, {"seconds": 0.25}, "24.0x faster than the last run.", True),
        ({"events": found("wrong-data")}, {"seconds": 12}, "The wrong data is gone.", True),
        ({}, {"seconds": 1, "events": found("wrong-data")}, "this run's is wrong.", False),
        (
            {"items": 600},
            {"seconds": 3, "items": 300},
            "About as fast as the last run in words a second, on",
            None,
        ),
    ],
)
def test_the_gain_and_the_fate_of_the_cause_are_told(ran, before, after, sentence, is_better):
    first, second = ran(**{"seconds": 6} | before), ran(**{"seconds": 6} | after)
    change = change_of(second)
    assert sentence in change.sentence
    assert (change.previous, change.is_better, change_of(first)) == (first, is_better, None)


def test_only_a_sound_earlier_run_of_the_same_job_is_the_last_one(ran):
    same = ran(workers=1, busy=1)
    ran(status="failed")
    ran(status="cancelled")
    ran(spec=JOB | {"command": ["python", "job.py", "small.csv"]})
    ran(header={"folder": "/elsewhere"})
    ran(header={"host": "big"})
    ran(sweep, {1: 100}, spec=JOB)
    this = ran(seconds=4)
    ran(seconds=1)
    change = change_of(this)
    assert (change.previous, change.edits) == (same, ["Workers: 1 → 2"])


def test_other_settings_are_the_same_job_and_other_inputs_are_not(ran):
    ran(spec={"engine": "iterable"}, items=800)
    other = ran(spec={"corpus": ["news.txt"]}, items=800)
    this = ran(spec={"engine": "numba"}, items=800, seconds=2)
    assert (change_of(other), change_of(this).edits) == (None, ["Engine: iterable → numba"])


def test_edits_to_a_script_and_its_modules_are_shown_and_stay_out_of_the_run_file(ran, home, tmp_path):
    runs = []
    for pool, step in (("Thread", 1), ("Process", 2)):
        (tmp_path / "job.py").write_text(f"import os\nfrom steps import work\n\npool = {pool}Pool()\n")
        (tmp_path / "steps.py").write_bytes(b"# caf\xe9\r\nSTEP = %d\r\n" % step)
        (tmp_path / "unused.py").write_text(f"SECRET = {step}\n")
        keep_scripts(path := ran(), JOB, str(tmp_path))
        runs.append(path)
    assert change_of(runs[1]).edits == [
        *("job.py:4", "- pool = ThreadPool()", "+ pool = ProcessPool()"),
        *("steps.py:2", "- STEP = 1", "+ STEP = 2"),
    ]
    modes = {path.stat().st_mode & 0o777 for path in (home / "scripts").glob("*.json")}
    assert modes == {0o600 if os.name == "posix" else 0o666}
    delete_runs(runs)
    assert list((home / "scripts").iterdir()) == []


def test_copies_of_the_first_format_still_open(home, tmp_path):
    (home / "scripts").mkdir(parents=True)
    for name in "ab":
        text = f'{{"format": "fullbore-script-copies", "version": 1, "texts": {{"/x/job.py": "{name}"}}}}'
        (home / f"scripts/{name}.json").write_text(text)
    assert script_edits(tmp_path / "a.jsonl", tmp_path / "b.jsonl") == ["job.py:1", "- a", "+ b"]


def command(*words, **options):
    return {"spec": {"kind": "command", "command": words}, "items": 0} | options


PRINTED = [e.Logged(lines=["total 42"])]


@pytest.mark.parametrize(
    ("first", "second", "are_ranked"),
    [
        ({}, command("true"), False),
        ({}, {"spec": {"kind": "word2vec"}}, False),
        (command("python", "a.py"), command("python", "b.py"), False),
        (command("sleep", "1"), command("xz", "-T", "1"), False),
        (command("python", "a.py", "-j1"), command("/bin/python3.12", "-u", "a.py", "-j2"), True),
        (command("gzip", "big.txt"), command("pigz", "big.txt"), True),
        (command("python", "a.py", events=PRINTED), command("python", "b.py", events=PRINTED), True),
        ({}, command("python", "train.py", items=8000), True),
    ],
)
def test_unlike_jobs_are_never_ranked(tmp_path, first, second, are_ranked):
    comparison = compare(read_recordings([run(tmp_path, **first), run(tmp_path, seconds=2, **second)]))
    assert ("4.00x as fast" in comparison.verdict) == any(comparison.runs[1].ratios.values()) == are_ranked
    assert ("are different jobs" in comparison.verdict) != are_ranked
