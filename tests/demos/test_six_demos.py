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
from fullbore.core.demos.performance import Performance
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
    performance = Performance(demo, PATIENT)
    performance.prepare()
    for act in performance.acts:
        performance.play(act)
    assert performance.problem is None
    assert [act.problem for act in performance.acts if act.state == "failed"] == []
    return performance.acts


def test_every_step_is_a_valid_job_at_every_size(tmp_path):
    for demo in all_demos():
        for step in demo.steps:
            for size in (1, demo.largest_size):
                assert spec_from(demo.record(step, tmp_path, size)).kind == demo.job["kind"]


def test_the_doc2vec_demo_trains_real_text_with_all_three_engines():
    demo = small("doc2vec", 10_000, epochs=1)
    acts = played(demo)
    assert [act.result.details["engine"] for act in acts] == ["iterable", "corpus-file", "numba"]
    assert [act.result.items for act in acts] == [20_000] * 3
    assert [act.reading.value for act in acts] == pytest.approx([act.result.items_per_s for act in acts])
    assert conclusion(demo, acts).count(" times from ") == 2
    assert (data.find(demo.data, 2).path / "documents.txt").read_text().startswith("anarch greek rule")


def test_the_load_demo_times_the_first_search_of_both_methods():
    acts = played(small("load", 0.05, queries=4))
    assert [act.result.spec["method"] for act in acts] == ["gensim", "mapped"]
    assert [act.reading.value for act in acts] == [act.result.details["first_search_s"] for act in acts]


def test_the_kernel_demo_computes_the_same_results_both_ways():
    usual, fixed = played(small("kernel", items=2000))
    assert (usual.result.spec["schedule"], fixed.result.spec["schedule"]) == ("prange", "dynamic")
    assert usual.result.details["checksum"] == fixed.result.details["checksum"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_the_records_demo_counts_the_wrong_reads():
    demo = small("records", 500)
    usual, fixed = acts = played(demo)
    assert usual.reading.wrong_share == usual.result.audit.missed / 500
    assert fixed.reading.wrong_share == 0
    assert "IndexedRecords got none wrong" in conclusion(demo, acts)


def test_without_fork_the_records_demo_says_why_it_cannot_show_the_fault(monkeypatch):
    demo = small("records", 100)
    monkeypatch.delattr(os, "fork", raising=False)
    acts = played(demo)
    assert [act.state for act in acts] == ["unavailable", "finished"]
    assert conclusion(demo, acts).startswith("There is no ratio, as this system cannot fork")


def test_the_chunks_demo_prepares_itself_and_keeps_only_its_steps_in_the_history():
    children = set(psutil.Process().children(recursive=True))
    demo = replace(demo_named("chunks"), data=Data(kind="tables", size=1000), workers=(1, 1))
    assert not is_prepared(demo)
    acts = played(demo)
    assert is_prepared(demo)
    for act in acts:
        assert act.result.spec["epochs"] == act.size
        assert (act.result.audit.expected, act.result.audit.missed) == (1000 * act.size, 0)
    names = [entry.name for entry in list_runs()]
    assert names == ["Demo chunks: ChunkedDataset", "Demo chunks: pandas iterrows"]
    eventually(lambda: set(psutil.Process().children(recursive=True)) <= children)


def test_the_tune_demo_can_be_skipped_and_ends_on_what_it_has_found():
    demo = small("tune", 10_000)
    performance = Performance(demo, PATIENT)
    performance.prepare()
    (act,) = performance.acts
    with ThreadPoolExecutor(1) as executor:
        executor.submit(performance.play, act)
        try:
            eventually(lambda: act.run_file and len(read_run(act.run_file).trials) > 2, timeout_s=200)
        finally:
            performance.skip(act)
    assert [trial.item_unit for trial in act.result.trials[:2]] == ["pages", "pages"]
    assert conclusion(demo, [act]).startswith("Stopped early. Best so far is")
    cause, words = diagnosis(act)
    assert cause == act.result.findings[0].cause
    assert act.result.findings[0].advice in words
