"""Each demo's real jobs, on little data."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from msgspec.structs import replace
from real_jobs import eventually

from fullbore.core import read_run
from fullbore.core.demos import data
from fullbore.core.demos.catalogue import Data, all_demos, demo_named
from fullbore.core.demos.conclusion import conclusion, diagnosis
from fullbore.core.demos.pacing import Timing, is_prepared
from fullbore.core.demos.runner import DemoRunner
from fullbore.core.jobs.catalogue import spec_from
from fullbore.core.results.history import list_runs

PATIENT = Timing(total_s=3600, longest_s=0.2, shortest_s=0.1, rehearsal_s=0.1, sweep_s=3600)


def small(name, data_size=None, **options):
    """The demo at a fixed size, which saves rehearsing it, and with its data written by this process."""
    demo = demo_named(name)
    steps = tuple(replace(step, first_size=None, changes=step.changes | options) for step in demo.steps)
    demo = replace(demo, steps=steps, workers=(2, 2), data=demo.data and replace(demo.data, size=data_size))
    if demo.data:
        data.write(demo.data, 2)
    return demo


def played(demo):
    runner = DemoRunner(demo, PATIENT)
    runner.prepare()
    for step in runner.steps:
        runner.play(step)
    assert runner.problem is None
    assert [step.problem for step in runner.steps if step.state == "failed"] == []
    return runner.steps


def test_every_step_is_a_valid_job_at_every_size(tmp_path):
    for demo in all_demos():
        for step in demo.steps:
            for size in (1, demo.largest_size):
                assert spec_from(demo.record(step, tmp_path, size)).kind == demo.job["kind"]


def test_the_doc2vec_demo_trains_real_text_with_all_three_engines():
    demo = small("doc2vec", 10_000, epochs=1)
    steps = played(demo)
    assert [step.result.details["engine"] for step in steps] == ["iterable", "corpus-file", "numba"]
    assert [step.result.items for step in steps] == [20_000] * 3
    assert [step.reading.value for step in steps] == pytest.approx(
        [step.result.items_per_s for step in steps]
    )
    assert conclusion(demo, steps).count(" times from ") == 2
    assert (data.find(demo.data, 2).path / "documents.txt").read_text().startswith("anarch greek rule")


def test_the_load_demo_times_the_first_search_of_both_methods():
    steps = played(small("load", 0.05, queries=4))
    assert [step.result.spec["method"] for step in steps] == ["gensim", "mapped"]
    assert [step.reading.value for step in steps] == [step.result.details["first_search_s"] for step in steps]


def test_the_kernel_demo_computes_the_same_results_both_ways():
    usual, fixed = played(small("kernel", items=2000))
    assert (usual.result.spec["schedule"], fixed.result.spec["schedule"]) == ("prange", "dynamic")
    assert usual.result.details["checksum"] == fixed.result.details["checksum"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_records_demo_counts_the_wrong_reads():
    demo = small("records", 500)
    usual, fixed = steps = played(demo)
    assert usual.reading.wrong_share == usual.result.audit.missed / 500
    assert fixed.reading.wrong_share == 0
    assert "IndexedRecords got none wrong" in conclusion(demo, steps)


def test_without_fork_the_records_demo_says_why_it_cannot_show_the_fault(monkeypatch):
    demo = small("records", 100)
    monkeypatch.delattr(os, "fork", raising=False)
    steps = played(demo)
    assert [step.state for step in steps] == ["unavailable", "finished"]
    assert conclusion(demo, steps).startswith("There is no ratio, as this system cannot fork")


def test_the_chunks_demo_prepares_itself_and_keeps_only_its_steps_in_the_history():
    children = set(psutil.Process().children(recursive=True))
    demo = replace(demo_named("chunks"), data=Data(kind="tables", size=1000), workers=(1, 1))
    assert not is_prepared(demo)
    steps = played(demo)
    assert is_prepared(demo)
    for step in steps:
        assert step.result.spec["epochs"] == step.size
        assert (step.result.audit.expected, step.result.audit.missed) == (1000 * step.size, 0)
    names = [entry.name for entry in list_runs()]
    assert names == ["Demo chunks: ChunkedDataset", "Demo chunks: pandas iterrows"]
    eventually(lambda: set(psutil.Process().children(recursive=True)) <= children)


def test_the_tune_demo_can_be_skipped_and_ends_on_what_it_has_found():
    demo = small("tune", 10_000)
    runner = DemoRunner(demo, PATIENT)
    runner.prepare()
    (step,) = runner.steps
    with ThreadPoolExecutor(1) as executor:
        executor.submit(runner.play, step)
        try:
            eventually(lambda: step.run_file and len(read_run(step.run_file).trials) > 2, timeout_s=200)
        finally:
            runner.skip(step)
    assert [trial.item_unit for trial in step.result.trials[:2]] == ["pages", "pages"]
    assert conclusion(demo, [step]).startswith("Stopped early. Best so far is")
    cause, words = diagnosis(step)
    assert cause == step.result.findings[0].cause
    assert step.result.findings[0].advice in words
