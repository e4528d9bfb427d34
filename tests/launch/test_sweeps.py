import subprocess
import sys

import psutil
import pytest
from real_jobs import counting_script, eventually, script

from fullbore.core import FullboreError, read_run, tune
from fullbore.core.control import resume, start_sweep, start_watch
from fullbore.core.jobs.sweep_options import SweepOptions
from fullbore.core.runs.events import TrialEnded
from fullbore.core.runs.recording import Recording


def sleeper(seconds, **options):
    return script(f"import sys, time; n = int(sys.argv[1]); time.sleep({seconds})", "{workers}", **options)


def test_an_endless_job_is_tuned_from_its_steady_rate():
    result = tune(counting_script("0.001 / n"), workers=[1, 3])
    assert (result.status, result.recommended_workers, result.complete) == ("finished", 3, True)
    assert [trial.workers for trial in result.trials[:4]] == [1, 3, 1, 3]
    assert [point.speed for point in result.curve.points] == pytest.approx([1000, 3000], rel=0.1)


def test_a_count_that_fails_is_tried_once_and_never_recommended():
    result = tune(sleeper("0.1 if n < 3 else sys.exit('too many')"), workers=[1, 3])
    assert (result.status, result.recommended_workers) == ("finished", 1)
    assert [trial.error for trial in result.trials if trial.workers == 3] == [
        "The job exited with status 1: too many"
    ]


def test_a_sweep_in_which_everything_fails_has_failed():
    result = tune(sleeper("sys.exit(3)"), workers=[1, 2])
    assert (result.status, result.recommended_workers, result.error_cause) == ("failed", None, "exit-status")
    with pytest.raises(FullboreError, match="nothing to resume"):
        resume(result.run_file)


def test_a_phase_that_the_job_lacks_is_bad_input():
    result = tune(sleeper(0), workers=[1, 2], phase="scorng")
    assert (result.error_cause, len(result.trials)) == ("bad-input", 1)


def test_a_sweep_with_only_wrong_data_has_failed():
    wrong = """
        from fullbore.core.progress.reporting import audit
        audit(expected=2, missed=1, repeated=0, unit="rows")
    """
    result = tune(script(wrong, "{workers}"), workers=[1, 2])
    assert (result.status, result.recommended_workers, result.findings[0].cause) == (
        "failed",
        None,
        "wrong-data",
    )


def test_trials_know_that_they_are_trials_and_get_a_scratch_folder_and_variables(tmp_path):
    source = """
        import os, sys
        from fullbore.core import progress
        seen = progress.is_trial(), os.listdir(sys.argv[1]), os.getenv("N"), os.getenv("MKL_NUM_THREADS")
        open(os.path.join(sys.argv[1], "output"), "w")
        print(seen, file=open(sys.argv[2], "a"))
    """
    tune(
        script(source, "{scratch}", tmp_path / "seen", workers_env="N"),
        workers=[5],
        vary={"blas-threads": [1, 2]},
    )
    assert set((tmp_path / "seen").read_text().splitlines()) == {
        "(True, [], '5', '1')",
        "(True, [], '5', '2')",
    }


def test_a_second_setting_is_recommended_with_the_workers():
    spec = script("import time; time.sleep({'slow': 0.9, 'fast': 0}['{mode}']) # {workers}")
    result = tune(spec, workers=[1], vary={"mode": ["slow", "fast"]})
    assert result.recommended_changes == {"workers": 1, "placeholders": ["mode=fast"]}


def test_the_budget_ends_a_trial_that_would_never_finish():
    result = tune(sleeper("600 if n == 2 else 0"), workers=[1, 2], budget_s=3)
    assert [trial.status for trial in result.trials] == ["finished", "cancelled"]
    assert (result.status, result.complete) == ("finished", False)
    assert "budget" in result.notes[-1]


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_sweep_resumes_with_every_finished_trial(how, tmp_path):
    gate = tmp_path / "go on"
    spec = sleeper(f"0 if n == 1 or __import__('os').path.exists({str(gate)!r}) else 600")
    handle = start_sweep(spec, SweepOptions(counts=(1, 2)))
    next(event for event in handle.events() if isinstance(event, TrialEnded))
    eventually(lambda: len(read_run(handle.run_file).trials) == 2)
    if how == "stop":
        handle.stop()
    else:
        psutil.Process(Recording(handle.run_file).header.supervisor_pid).kill()
    before = handle.wait()
    gate.touch()
    # As when the supervisor dies after it has made the next trial's folder, and before it has said so.
    (handle.run_file.with_suffix(".work") / "2" / "scratch").mkdir(parents=True)
    after = resume(handle.run_file).wait()

    assert before.status == {"stop": "cancelled", "kill": "interrupted"}[how]
    assert (after.status, after.complete, after.id) == ("finished", True, before.id)
    assert after.trials[:2] == before.trials
    assert after.trials[2].workers == 2
    numbers = [event.seq for event in Recording(handle.run_file).refresh()]
    assert numbers == list(range(1, len(numbers) + 1))


@pytest.mark.parametrize(
    ("spec", "options", "complaint"),
    [
        (sleeper(0), {"workers": [0]}, "from 1 to"),
        (sleeper(0), {"workers": []}, "empty"),
        (sleeper(0), {"workers": [1.5]}, "whole number"),
        (sleeper(0), {"vary": {"blas_threads": 2}}, "one setting"),
        (sleeper(0), {"budget_s": 0}, "above 0"),
        (sleeper(0), {"vary": {"nothing": [1]}}, "no setting 'nothing'"),
        (sleeper(0), {"vary": {"blas_threads": [1, 0]}}, "at least 1"),
    ],
)
def test_an_impossible_sweep_is_refused_before_it_starts(spec, options, complaint, home):
    with pytest.raises(FullboreError, match=complaint):
        tune(spec, **options)
    assert not (home / "runs").exists()


def test_a_watch_counts_from_its_own_start_and_leaves_the_process_alone():
    source = "import time\nwhile time.process_time() < 0.5: pass\nprint(flush=True)\ntime.sleep(600)"
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            handle = start_watch(process.pid)
            eventually(lambda: (read_run(handle.run_file).wall_s or 0) > 1.2)
            result = handle.stop()
            assert psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING
        finally:
            process.kill()
    assert (result.status, result.workers, result.findings[0].cause) == ("cancelled", None, "waiting")
    assert result.cpu_s < 0.1
    assert result.peak_memory_bytes > 10**6
