"""Most cases call the job's program in this process, to import torch only once."""

import contextlib
import functools
import shutil
import sys
import sysconfig
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.importorskip("torch", reason="torch is not installed.")

from fullbore.core import FullboreError, job, run, start
from fullbore.core.jobs.kinds.dataset import audit, timing
from fullbore.core.progress import reporting

DATASETS = Path(__file__).with_name("torch_datasets.py")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The datasets rely on forked workers.")


@pytest.fixture
def news(monkeypatch):
    posted = {"finding": [], "audit": [], "note": [], "details": []}
    monkeypatch.setattr(reporting, "_post", lambda event, **fields: posted[event].append(fields))
    return posted


def probe(name, workers=2, audit_s=30, **options):
    options |= {"step_ms": 0, "epochs": 1, "batch_size": 32, "board_path": None}
    timing.audit_and_time(factory=f"{DATASETS}:{name}", workers=workers, audit_s=audit_s, **options)


def counts(news):
    (posted,) = news["audit"]
    return posted["expected"], posted["missed"], posted["repeated"]


@pytest.mark.parametrize(
    "name",
    [
        "sharded",
        "sharded_with_own_duplicates",
        "sharded_after_one_shuffle_and_augmented",
        "augmented_stream",
        "filtered_at_random",
        "batching_itself",
        "augmented",
        "rarely_augmented",
        "seeded_by_index",
        "seeded_in_each_worker",
        "opened_in_each_worker",
        "read_by_position",
    ],
)
def test_a_correct_dataset_is_not_accused(news, name):
    probe(name)
    assert news["finding"] == []
    assert counts(news)[1:] == (0, 0)
    assert "covered all" in news["note"][0]["message"]


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("unsharded", (20, 0, 20), "20 rows were repeated"),
        ("unsharded_and_augmented", (20, 0, 20), "20 rows were repeated"),
        ("losing_the_remainder", (21, 1, 0), "1 row was lost"),
        ("ignoring_the_worker_count", (100, 50, 0), "50 rows held other data"),
    ],
)
def test_rows_that_differ_from_a_single_process_are_counted(news, name, expected, words):
    probe(name)
    (finding,) = news["finding"]
    assert (finding["cause"], counts(news)) == ("wrong-data", expected)
    assert words in finding["message"]


@pytest.mark.parametrize(
    ("name", "generator"),
    [
        ("copied_generator", "dataset.rng"),
        ("copied_generator_with_uneven_draws", "dataset.rng"),
        ("copied_generator_in_a_stream", "dataset.rng"),
        ("one_seed_in_every_worker", "numpy.random"),
        ("one_seed_in_every_pass", "the generator behind sample[1]"),
    ],
)
def test_a_random_stream_that_workers_repeat_is_named(news, name, generator):
    probe(name)
    (finding,) = news["finding"]
    assert (finding["cause"], finding["evidence"]["generators"]) == ("wrong-data", [generator])
    assert counts(news)[1:] == (0, 0)


@pytest.mark.parametrize("name", ["shared_handle", "shared_handle_of_a_tiny_file"])
def test_a_shared_handle_is_named_whether_or_not_the_race_strikes(news, name):
    with contextlib.suppress(IndexError, ValueError):
        probe(name)
    (finding,) = news["finding"]
    assert finding["evidence"]["files"][0].endswith(".tsv")


def test_one_worker_shares_its_handle_with_nobody(news):
    probe("shared_handle", workers=1)
    assert news["finding"] == []


@pytest.mark.parametrize(("name", "findings"), [("endless_sharded", 0), ("endless_unsharded", 1)])
def test_a_partial_audit_says_what_it_covered(news, monkeypatch, name, findings):
    monkeypatch.setattr(timing, "_time", lambda *_: None)
    probe(name, audit_s=0.5)
    assert f"partial: it covered the first {counts(news)[0]:,} rows" in news["note"][0]["message"]
    assert len(news["finding"]) == findings


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sharded", (20, 0, 0)),
        ("sharded_after_one_shuffle_and_augmented", (100, 0, 0)),
        ("batching_itself", (50, 0, 0)),
        ("augmented", (100, 0, 0)),
        ("losing_the_remainder", (21, 1, 0)),
        ("unsharded_near_its_end", (401, 0, 1)),
        ("ignoring_the_worker_count", (100, 36, 0)),  # the second worker's batch
    ],
)
def test_a_whole_epoch_is_audited_although_only_its_start_can_be_kept(news, monkeypatch, name, expected):
    monkeypatch.setattr(audit, "MOST_ROWS", 4)
    monkeypatch.setattr(audit, "Plan", functools.partial(audit.Plan, most_rows=4))
    monkeypatch.setattr(timing, "_time", lambda *_: None)
    probe(name, audit_epoch=True)
    assert counts(news) == expected
    assert len(news["finding"]) == any(expected[1:])
    assert "covered all" in news["note"][0]["message"]


def test_an_epoch_that_outlasts_the_audits_time_is_said_to_be_partly_audited(news, monkeypatch):
    monkeypatch.setattr(timing, "_time", lambda *_: None)
    probe("endless_sharded", audit_s=0.1, audit_epoch=True)
    assert "partial" in news["note"][0]["message"]


def test_batches_too_large_for_shared_memory_are_named_beforehand(news, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=6_400_000))
    probe("large_samples")
    (finding,) = news["finding"]
    assert (finding["cause"], finding["evidence"]["needed_bytes"]) == ("memory", 20_000_000)
    assert "--shm-size" in finding["advice"]


def test_what_is_no_dataset_is_bad_input():
    with pytest.raises(FullboreError, match="returned int"):
        probe("not_a_dataset")


@pytest.mark.parametrize(
    ("factory", "python", "field"),
    [
        ("absent.py:make", None, "factory"),
        (f"{DATASETS}:absent", None, "factory"),
        (f"{DATASETS}:sharded", "/", "python"),
    ],
)
def test_bad_input_is_refused_before_the_run(factory, python, field):
    with pytest.raises(FullboreError) as caught:
        start(job("dataset", factory, python=python))
    assert caught.value.field == field


@pytest.mark.parametrize(("workers", "prefetch_factor"), [(0, None), (2, 3)])
def test_a_loaders_settings_are_kept_and_its_samples_counted(workers, prefetch_factor):
    result = run(job("dataset", f"{DATASETS}:with_settings", workers=workers, epochs=2))
    assert (result.status, result.items, result.item_unit) == ("finished", 196, "samples")
    assert result.details["prefetch_factor"] == prefetch_factor
    assert {"starting", "loading"} <= result.phases.keys()


@pytest.mark.parametrize(
    ("name", "cause", "words"),
    [
        ("shared_handle_that_crashes", "wrong-data", "Open the file in each worker"),
        ("bus_error", "memory", "--shm-size"),
    ],
)
def test_a_run_that_crashes_still_gets_its_finding(name, cause, words):
    result = run(job("dataset", f"{DATASETS}:{name}", workers=2))
    assert (result.status, result.findings[0].cause) == ("failed", cause)
    assert words in result.findings[0].advice


def test_spawned_workers_are_counted():
    result = run(job("dataset", f"{DATASETS}:spawning", workers=1, audit_s=0))
    assert (result.status, result.items) == ("finished", 40)


def test_it_runs_in_an_environment_that_has_torch_but_not_fullbore(tmp_path):
    venv.create(tmp_path, symlinks=True)
    without_torch = run(job("dataset", f"{DATASETS}:unsharded", python=tmp_path))
    assert (without_torch.error_cause, "cannot import torch" in without_torch.error) == ("bad-input", True)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(
            name in package.name for name in ("fullbore", "msgspec", "psutil", "pyarrow", "platformdirs")
        ):
            (packages / package.name).symlink_to(package)
    result = run(job("dataset", f"{DATASETS}:unsharded", python=tmp_path / "bin" / "python", workers=2))
    assert (result.status, result.items, result.audit.repeated) == ("finished", 40, 20)
    assert result.findings[0].cause == "wrong-data"
    assert "get_worker_info" in result.findings[0].advice
