"""What leads a result, its evidence in sentences, and the process that works it out for the window."""

from functools import partial

import pytest
from compared_runs import quality, run, sweep
from simulated_runs import machine, staged_run

from fullbore.core import FullboreError, read_run
from fullbore.core.errors import as_argument
from fullbore.core.results.analysis import analyse, on_file, profile_of
from fullbore.core.results.answer import discard_warning, last_output, main_action, main_fault, outcome_rows
from fullbore.core.results.evidence import describe_evidence
from fullbore.core.results.result import RunResult, read_recording
from fullbore.core.results.worker import Worker
from fullbore.core.runs import events as e


def finding(cause, **fields):
    return e.Finding(**{"cause": cause, "message": "", "evidence": {}, "advice": ""} | fields)


@pytest.mark.parametrize(
    ("first", "leads"),
    [(finding("gil", gain=11), True), (finding("serial", gain=1.1), False), (finding("scales"), False)],
)
def test_a_fault_leads_if_it_is_worth_fixing(first, leads):
    assert (main_fault(RunResult(status="finished", findings=[first])) is first) == leads


def test_the_jobs_own_fault_leads_before_the_load_of_other_programs():
    where = [e.Place(process="job.py", file="job.py", line=3)]
    noise, gil = finding("noise", gain=3), finding("gil", gain=2, where=where)
    minor = finding("serial", gain=1.1, where=where)
    assert main_fault(RunResult(status="finished", findings=[noise, gil])) is gil
    assert main_fault(RunResult(status="finished", findings=[noise, minor])) is noise


@pytest.mark.parametrize(("kind", "leads"), [("command", True), ("doc2vec", False)])
def test_a_serial_stretch_leads_only_if_it_is_the_users_own(kind, leads):
    result = RunResult(status="finished", spec={"kind": kind}, findings=[finding("serial", gain=2)])
    assert bool(main_fault(result)) == leads


def test_the_patch_is_offered_even_by_a_finding_that_does_not_lead():
    result = RunResult(status="finished", findings=[finding("gil", gain=1.1, action={"patch_gensim": True})])
    assert (main_fault(result), main_action(result)) == (None, {"patch_gensim": True})


def test_one_worker_is_no_answer_on_many_cores_but_most_of_them_is(tmp_path):
    flat = read_run(sweep(tmp_path, {1: 100, 4: 100, 8: 100}, on=machine(8)))
    rising = read_run(sweep(tmp_path, {1: 100, 6: 300, 8: 300}, on=machine(8)))
    assert (flat.recommended_workers, main_fault(flat)) == (1, flat.findings[0])
    assert (rising.recommended_workers, rising.findings[0].cause, main_fault(rising)) == (
        6,
        "contention",
        None,
    )


def test_a_finished_job_shows_its_results_or_that_its_model_is_gone(tmp_path):
    audit = e.Audited(audit=e.Audit(expected=300, missed=0, repeated=0, unit="documents"))
    events = [quality(Pairs=0.58), e.Detailed(facts={"output": "/m", "open_s": 0.002}), audit]
    saved = read_run(run(tmp_path, spec={"output": "m"}, events=events))
    assert dict(outcome_rows(saved, None)) == {
        "Saved": "/m",
        "Pairs": "0.580",
        "Time to open": "2.00 ms",
        "Audit": "300 documents expected, 0 missed, 0 repeated",
    }
    assert discard_warning(saved) is None
    assert "was discarded" in discard_warning(read_run(run(tmp_path)))
    assert "will be discarded" in discard_warning(RunResult(status="running", spec={"kind": "word2vec"}))


def test_a_crash_shows_its_whole_traceback(tmp_path):
    traceback = ["Traceback (most recent call last):", *(f"  frame {n}" for n in range(60)), "KeyError"]
    path = run(tmp_path, status="failed", events=[e.Logged(lines=["working", *traceback])])
    assert last_output(read_recording(path).trials[0]) == traceback


def test_evidence_is_told_in_sentences_and_none_is_left_out():
    evidence = {"busy_cores": 1.02, "seen_for_s": 8.0, "cpu_per_item_ratio": None, "batch_bytes": 2000}
    assert describe_evidence(finding("gil", evidence=evidence)) == (
        "Over 8.00 s, the job kept 1.02 of the cores busy on average. It also showed batch 2.00 kB."
    )


def test_the_worker_gives_the_same_result_and_survives_a_refusal(tmp_path):
    path, worker = run(tmp_path), Worker(as_argument)
    with pytest.raises(FullboreError, match="Cannot read"):
        worker.call(on_file, analyse, tmp_path / "gone.jsonl", None, 0)
    assert worker.call(on_file, analyse, path, 4.0, 0).result.wall_s == 4
    assert worker.call(on_file, analyse, path, None, 0).result == read_run(path)
    profile = partial(profile_of, stretch=None, by="cpu_s")
    assert worker.call(on_file, profile, staged_run(tmp_path), None, 0).places
    worker.close()
    with pytest.raises(FullboreError, match="has ended"):
        worker.call(len, "")
