"""Each demo's real jobs, on little data."""

import dataclasses
import os
import textwrap
from types import SimpleNamespace

import psutil
import pytest
from msgspec.structs import replace
from real_jobs import eventually

from fullbore.core.demos import data
from fullbore.core.demos.catalogue import Data, all_demos, demo_named
from fullbore.core.demos.conclusion import conclusion
from fullbore.core.demos.pacing import Timing, is_prepared
from fullbore.core.demos.pictures import changed_lines, demo_charts, named_lines, wrong_read
from fullbore.core.demos.runner import DemoRunner, StepRun
from fullbore.core.jobs.catalogue import spec_from
from fullbore.core.results.history import list_runs
from fullbore.core.runs.events import Finding, Place

PATIENT = Timing(total_s=3600, longest_s=0.2, shortest_s=0.1, rehearsal_s=0.1)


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
    assert [line.y[-1] for line in demo_charts(demo, steps).charts[0].lines] == [20_000] * 3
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
    if usual.reading.wrong_share:  # two workers need not collide
        asked, got = wrong_read(steps)
        lines = (data.find(demo.data, 2).path / "vectors.tsv").read_text().splitlines()
        key, first, *_ = asked.split()
        [line] = [line for line in lines if line.startswith(f"{key}\t")]
        assert (float(first), got != asked) == (pytest.approx(float(line.split()[1]), rel=1e-3), True)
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


def test_the_tune_demo_runs_one_script_before_and_after_its_edit_and_compares_the_output():
    demo = small("tune", 10_000)
    demo = replace(demo, job=demo.job | {"command": [*demo.job["command"][:-1], "12"]})
    slow, fixed = steps = played(demo)
    assert slow.result.spec == fixed.result.spec
    assert all(step.code in textwrap.dedent(_from(demo.script_for(step), "    with ")) for step in demo.steps)
    assert (slow.reading.course[-1].items, len(slow.reading.output)) == (12, 12)
    assert conclusion(demo, steps).endswith("with the same output.")
    assert [line.mark for line in changed_lines(slow, fixed)] == ["-", "+", " "]
    fixed.reading = dataclasses.replace(fixed.reading, output=("another",))
    assert conclusion(demo, steps).endswith("with DIFFERENT output.")


def test_the_line_that_a_finding_names_is_shown_from_the_script():
    demo = demo_named("tune")
    source = demo.script_for(demo.steps[0]).splitlines()
    number = next(n for n, line in enumerate(source, 1) if "get_close_matches" in line)

    def marked(file):
        place = Place(process="suggest.py", file=file, line=number)
        found = Finding(cause="gil", message="The GIL.", evidence={}, advice="", where=[place])
        step = StepRun(demo.steps[0], "finished", result=SimpleNamespace(findings=[found]))
        return [line.text for line in named_lines(demo, step) if line.mark == ">"]

    assert marked("/cache/suggest.py") == [f"{number}  {source[number - 1]}"]
    assert marked("/lib/difflib.py") == []


def _from(text, start):
    return text[text.index(start) :].split("\n\n")[0]
