"""Recording stacks. Real jobs sleep until their run file shows what is awaited, so no load can fail them."""

import os
import subprocess
import sys
import textwrap
import threading
import time
import types
from pathlib import Path

import msgspec
import pytest
from real_jobs import eventually
from simulated_runs import sample, thread

from fullbore.core import job, read_run, run, tune
from fullbore.core.control import start_watch
from fullbore.core.jobs.startup import with_startup
from fullbore.core.monitor import names
from fullbore.core.monitor.core_load import without_own_load
from fullbore.core.monitor.other_programs import OtherPrograms
from fullbore.core.monitor.stacks import budget, py_spy, yama
from fullbore.core.monitor.stacks import sampler as stack_sampler
from fullbore.core.monitor.stacks.frames import StackBuilder
from fullbore.core.monitor.stacks.source import SourceQuoter
from fullbore.core.results.result import read_recording
from fullbore.core.runs import events as e
from fullbore.core.runs.stacks import own_frame

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere py-spy may need root")

BARE_PYTHON = os.path.realpath(sys.executable)  # outside the environment that has Fullbore
TREE = """
import glob, multiprocessing, os, sys, threading, time

def until_recorded(*words):
    secret = "kept in " + "a variable"
    while not all(word in open(glob.glob(sys.argv[1] + "/runs/*.jsonl")[0]).read() for word in words):
        time.sleep(0.1)

def in_thread(): until_recorded('"in_thread"', '"scorer"')
def in_fork(): until_recorded('"in_fork"')
def in_spawn(): until_recorded('"in_spawn"', '"event":"source"')

if __name__ == "__main__":
    parts = [multiprocessing.get_context(m).Process(target=globals()["in_" + m]) for m in ("fork", "spawn")]
    parts.append(threading.Thread(target=in_thread, name="scorer"))
    for part in parts: part.start()
    for part in parts: part.join()
    print(multiprocessing.get_start_method(allow_none=True))
    sys.exit(3)
"""


def test_threads_forks_and_spawns_are_read_in_a_python_without_fullbore(tmp_path, home):
    (script := tmp_path / "tree.py").write_text(TREE + "\n" * 9 + "PASSWORD = 'far from any place'\n")
    result = run(job("command", BARE_PYTHON, script, home))
    [trial] = read_recording(result.run_file).trials
    log = trial.stacks
    assert (trial.ended.exit_code, log.problem) == (3, None)
    seen = {
        frame.function: (log.processes[snapshot.pid].name, log.thread_names.get(each.tid), each.frames)
        for snapshot in log.snapshots
        for each in snapshot.threads
        for frame in each.frames
    }
    assert seen["in_thread"][:2] == ("tree.py", "scorer")
    assert seen["in_fork"][0] == seen["in_spawn"][0] == "tree.py worker"
    own = [frame.function for frame in seen["in_fork"][2] if frame.library is None]
    assert own == ["in_fork", "until_recorded"]  # and not the line that forked
    assert own_frame(seen["in_spawn"][2]).file == str(script)
    assert log.source[str(script)].items() <= set(enumerate(script.read_text().splitlines(), 1))
    text = Path(result.run_file).read_text()
    assert "kept in a variable" not in text and "PASSWORD" not in text


LOKY = """
import glob, sys, time
from joblib import Parallel, delayed

def in_loky(runs):
    while '"in_loky"' not in open(glob.glob(runs)[0]).read().rpartition('"trial-started"')[2]:
        time.sleep(0.1)

def main():
    while '"main"' not in open(glob.glob(sys.argv[1])[0]).read().rpartition('"trial-started"')[2]:
        time.sleep(0.1)
    Parallel(int(sys.argv[2]))([delayed(in_loky)(sys.argv[1])])

main()
"""


@pytest.mark.slow
def test_a_sweeps_trial_has_stacks_and_lokys_workers_are_traced_to_the_script(tmp_path, home):
    (script := tmp_path / "pool.py").write_text(LOKY)
    spec = job("command", sys.executable, script, home / "runs" / "*.jsonl", "{workers}")
    log = read_recording(tune(spec, workers=[2], whole=True).run_file).trials[0].stacks
    places = {
        (log.processes[snapshot.pid].name, frame.file, frame.function)
        for snapshot in log.snapshots
        for each in snapshot.threads
        if (frame := own_frame(each.frames))
    }
    assert ("pool.py worker", str(script), "in_loky") in places


@pytest.mark.parametrize("stacks", [True, False])
def test_a_watch_has_stacks_unless_they_are_turned_off(stacks):
    with subprocess.Popen([BARE_PYTHON, "-c", "import time\ndef nap(): time.sleep(600)\nnap()"]) as process:
        try:
            handle = start_watch(process.pid, stacks=stacks)
            if stacks and yama.refusal():
                eventually(lambda: read_run(handle.run_file).notes)
            elif stacks:
                eventually(lambda: '"nap"' in handle.run_file.read_text())
            eventually(lambda: handle.run_file.read_text().count('"sample"') >= 4)
            result = handle.stop()
        finally:
            process.kill()
    assert [place.function for place in result.places][:1] == ["nap"] * (stacks and not yama.refusal())
    assert stacks or '"event":"stacks"' not in handle.run_file.read_text()


def test_a_job_with_stacks_turned_off_has_none():
    result = run(job("command", BARE_PYTHON, "-c", "import time; time.sleep(1)", stacks=False))
    assert (result.places, read_recording(result.run_file).trials[0].stacks.snapshots) == ([], [])


def python_thread(*calls, active=True, tid=1):
    frames = [dict(zip(("filename", "line", "name"), call, strict=True)) for call in reversed(calls)]
    fields = {
        "thread_id": tid,
        "os_thread_id": tid,
        "thread_name": None,
        "active": active,
        "owns_gil": active,
    }
    return msgspec.convert(fields | {"frames": frames}, py_spy.PythonThread)


def built(builder, *calls, **fields):
    return [stack for _, stack in builder.stacks(1, [python_thread(*calls, **fields)])]


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("/v/site-packages/pandas/frame.py", "DataFrame.apply", ("pandas/frame.py", "apply", "pandas")),
        ("/usr/lib/python3/dist-packages/six.py", "f", ("six.py", "f", "six")),
        (r"C:\Python311\Lib\json\decoder.py", "decode", ("json/decoder.py", "decode", "json")),
        ("<frozen importlib._bootstrap>", "_find", ("<frozen importlib._bootstrap>", "_find", "importlib")),
        ("<string>", "__init__", ("<string>", "__init__", "python")),
        ("/home/a/lib/job.py", "score.<locals>.<genexpr>", ("/home/a/lib/job.py", "score", None)),
    ],
)  # fmt: skip
def test_the_users_code_is_told_from_libraries(file, name, expected):
    [[_, frame]] = built(StackBuilder(), ("/job.py", 1, "<module>"), (file, 2, name))
    assert (frame.file, frame.function, frame.library) == expected


def test_a_function_that_cloudpickle_sent_is_traced_back_to_its_script(tmp_path):
    (script := tmp_path / "job.py").write_text("def work():\n    pass\nParallel()(work)\n")
    builder = StackBuilder()
    built(builder, (str(script), 3, "<module>"))
    [[_, known, unknown]] = built(
        builder, ("/w.py", 1, "<module>"), ("<dynamic-code>", 2, "work"), ("<dynamic-code>", 9, "work")
    )
    assert (known, unknown.library) == (e.Frame(str(script), 2, "work", None), "python")


def test_a_stack_that_lost_its_callers_is_not_believed_unless_it_lasts():
    builder, torn = StackBuilder(), ("/job.py", 7, "rows")
    assert built(builder, torn) == []
    whole = built(builder, ("/job.py", 1, "<module>"))
    assert built(builder, torn) == whole
    assert built(builder, torn) == [(e.Frame(*torn, None),)]  # as under greenlets


def test_deep_recursion_keeps_its_two_ends():
    [stack] = built(
        StackBuilder(), ("/job.py", 1, "<module>"), *[("/job.py", 2, "f")] * 900, ("/job.py", 3, "g")
    )
    assert (len(stack), stack[0].line, stack[-1].line) == (128, 1, 3)


def test_source_is_quoted_once_with_its_whole_statement_and_only_where_time_goes(tmp_path):
    (script := tmp_path / "job.py").write_bytes(
        b"# coding: latin-1\n" + b"\n" * 9 + b"f('\xe9',\n" + b" 1,\n" * 5 + b")\nx\n"
    )
    quoter, hot, cold = (
        SourceQuoter(),
        e.Frame(str(script), 11, "f", None),
        e.Frame(str(script), 1, "f", None),
    )
    [quoted] = quoter.add({hot: 5, cold: 0.15, e.Frame(str(tmp_path), 1, "f", None): 5}, 10)
    assert (quoted.first_line, quoted.lines[3], quoted.lines[-1]) == (8, "f('é',", ")")
    assert list(quoter.add({hot: 5}, 15)) == []


@pytest.mark.parametrize(
    ("threads", "load", "share"),
    [
        ([thread(1, 1)], [100, 0], budget.IDLE_SHARE),
        ([thread(1, 1)], [100, 100], budget.SPARING_SHARE),
        ([thread(1, 1), thread(2, 0.9)], [100, 90], budget.BUSY_SHARE),
        ([thread(1, 0.5, queued=0.5), thread(2, 0.5, queued=0.5)], [100, 100], budget.BUSY_SHARE),
    ],
)
def test_reading_takes_only_what_the_job_does_not_want(threads, load, share):
    allowed = budget_after(threads, core_load=load)
    allowed.spend(1)
    assert allowed.share == share


def budget_after(threads, **fields):
    allowed = budget.Budget(2, is_timed=False)
    allowed.follow(e.Sample(interval_s=1, cpu_s=0, **sample(threads, **fields)))
    return allowed


@pytest.mark.parametrize(
    ("threads", "file", "holds_gil", "is_suspect"),
    [
        ([thread(1, 1), thread(2, 1)], "/job.py", False, False),
        ([thread(i, 0.5, queued=0.5) for i in range(4)], "/job.py", False, True),
        ([thread(1, 1, switches=9000), thread(2, 1)], "/job.py", False, True),
        ([thread(1, 1), thread(2, 1)], "<frozen importlib._bootstrap>", False, True),
        ([thread(1, 1), thread(2, 1)], "/job.py", True, True),
    ],
)
def test_full_cores_get_a_few_readings_and_more_if_they_look_wasted(threads, file, holds_gil, is_suspect):
    allowed, read = budget_after(threads), python_thread((file, 1, "<module>"))
    read.owns_gil = holds_gil
    assert allowed.share == budget.RESERVE_SHARE
    allowed.consider(StackBuilder().stacks(1, [read]), 2)
    allowed.spend(0.1)
    assert allowed.share == (budget.RESERVE_SHARE if is_suspect else budget.BUSY_SHARE)
    allowed.spend(0.3)
    assert allowed.share == budget.BUSY_SHARE


def fake_sampler(monkeypatch, read):
    monkeypatch.setattr(stack_sampler, "read_threads", read)
    latest = e.Sample(interval_s=1, cpu_s=0, **sample([thread(100, 0.1)]))
    known = types.SimpleNamespace(processes={100: e.Process("job.py", None, True)})
    return stack_sampler.StackSampler(
        types.SimpleNamespace(due_at=0, latest=latest, names=known, thread_id=int)
    )


def test_a_waiting_parent_is_among_the_first_three_read_beside_its_busy_workers(monkeypatch):
    sampler = fake_sampler(monkeypatch, None)
    sampler.close()
    sampler._cores, sampler._runnable = 2, lambda: [200, 201]
    sampler._sampler.latest.threads = [thread(200, 1, pid=200), thread(201, 1, pid=201)]
    sampler._sampler.names.processes |= dict.fromkeys((200, 201), e.Process("job.py worker", 100, True))
    monkeypatch.setattr(stack_sampler, "read_threads", lambda _: [python_thread(("/job.py", 1, "<module>"))])
    list(sampler.take())
    for _ in range(3):
        sampler._read(sampler._next_process())
    assert {event.pid for _, event in sampler.take()} == {100, 200, 201}


def test_a_refusal_is_told_once_and_not_tried_for_ever(monkeypatch):
    tries = []

    def refuse(pid):
        tries.append(pid)
        raise py_spy.ReadError("it may not.", is_refusal=True)

    sampler = fake_sampler(monkeypatch, refuse)
    [(_, told)] = eventually(lambda: list(sampler.take()))
    later = [time.sleep(0.01) or list(sampler.take()) for _ in range(10)]
    sampler.close()
    assert (told.message, len(tries), any(later)) == (
        "No stacks were recorded for job.py: it may not.",
        2,
        False,
    )


def test_what_is_written_of_a_long_run_is_bounded(monkeypatch):
    read = threading.Event()
    sampler = fake_sampler(monkeypatch, lambda _: read.set() or [python_thread(("/job.py", 1, "<module>"))])
    sampler._began -= 1e7  # seconds, after which each reading is followed by some minutes of quiet
    events = list(sampler.take())
    assert read.wait(60)
    for _ in range(10):
        time.sleep(0.01)
        events += sampler.take()
    sampler.close()
    assert len([*events, *sampler.take()]) == 1


def test_py_spys_refusal_never_becomes_advice_to_loosen_anything(tmp_path, monkeypatch):
    (fake := tmp_path / "py-spy").write_text(
        "#!/bin/sh\necho \"Permission Denied: Try 'sudo env'\" >&2; exit 1"
    )
    fake.chmod(0o755)
    monkeypatch.setattr(py_spy, "_program", lambda: str(fake))
    with pytest.raises(py_spy.ReadError, match=r"^th[^']*(memory|PYTHONPATH).$") as caught:
        py_spy.read_threads(1)
    assert caught.value.is_refusal and "sudo" not in str(caught.value)


@pytest.mark.parametrize("scope", ["0", "2", "3"])
def test_a_jobs_variables_are_left_alone_unless_that_would_help(tmp_path, monkeypatch, scope):
    (file := tmp_path / "scope").write_text(scope + "\n")
    monkeypatch.setattr(yama, "_SCOPE_FILE", str(file))
    assert yama.environment() == {}


def test_under_yama_each_python_names_the_supervisor_and_keeps_its_own_sitecustomize(tmp_path, monkeypatch):
    (file := tmp_path / "scope").write_text("1\n")
    monkeypatch.setattr(yama, "_SCOPE_FILE", str(file))
    (tmp_path / "sitecustomize.py").write_text("MINE = True")
    (tmp_path / "ctypes.py").write_text(
        "import os, types\nc_ulong = int\n"
        "CDLL = lambda _: types.SimpleNamespace(prctl=lambda *a: print(hex(a[0]), a[1], flush=True))"
    )
    source = f"""
        import os, sitecustomize, subprocess, sys
        assert sitecustomize.MINE and sys.path[1] == {str(tmp_path)!r}
        os.wait() if os.fork() else os._exit(0)
        subprocess.run([sys.executable, "-c", ""])
    """
    variables = with_startup(yama.environment() | {"PYTHONPATH": str(tmp_path)})
    printed = subprocess.check_output([BARE_PYTHON, "-c", textwrap.dedent(source)], env=variables, text=True)
    assert printed.splitlines() == [f"0x59616d61 {os.getpid()}"] * 3


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("python -u -X dev a/job.py -c", "job.py"),
        ("python -Im pkg.tool", "pkg.tool"),
        ("python -m joblib.externals.loky.backend.popen_loky_posix", "worker"),
        ("python", "python"),
    ],
)
def test_a_python_process_is_named_for_what_it_runs(command, name):
    assert names.python_program(command.split()) == name


def test_fullbores_own_load_is_not_taken_for_another_programs():
    assert without_own_load([1.0, 0.5], [1.0, 0.1], own_cores=0.3) == pytest.approx([1.0, 0.2])
    assert without_own_load([1.0, 0.2], [1.0, 0.0], own_cores=0.3) == [1.0, 0.0]


def test_other_programs_are_named_while_they_take_cores(monkeypatch):
    clock = iter([0, 1, 1.1, 3])
    monkeypatch.setattr(
        "fullbore.core.monitor.other_programs.time",
        types.SimpleNamespace(perf_counter=lambda: next(clock), thread_time=float),
    )
    readings = iter([{(1, "cc"): 5, (2, "cc"): 0, (3, "sh"): 1}, {(1, "cc"): 6, (2, "cc"): 2, (3, "sh"): 1}])
    others = OtherPrograms(lambda: next(readings))
    assert [others.busy_cores(cores) for cores in (0.1, 1.5, 1.5, 1.5)] == [{}, {}, {}, {"cc": 1.5}]
