import gzip
import json
import os
import subprocess
import sys
import textwrap

import pytest
from real_jobs import eventually, script

from fullbore.core import FullboreError, job, read_run, run, start, tune
from fullbore.core.control import resume, start_sweep
from fullbore.core.jobs.kinds.command.cores import core_variables
from fullbore.core.jobs.shell import fill_script
from fullbore.core.jobs.startup import with_startup
from fullbore.core.jobs.sweep_options import SweepOptions
from fullbore.core.results.result import read_recording

AWKWARD = """a b'c"$(echo d)`e` \\f*"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in core_variables(1, {}):
        monkeypatch.delenv(name, raising=False)


def shell(line, **options):
    return job("command", line, shell=True, **options)


def seen_with(cores, source, **chosen):
    """What a Python prints when it is shown that many cores."""
    variables = os.environ | with_startup(chosen | core_variables(cores, chosen))
    return subprocess.check_output([sys.executable, "-c", textwrap.dedent(source)], env=variables, text=True)


def test_a_program_with_no_flag_gets_and_sees_the_count_and_so_do_its_children(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = True")
    (tmp_path / "look.py").write_text(
        "import json, multiprocessing, os, sitecustomize, sys\n"
        "names = 'OMP_NUM OPENBLAS_NUM MKL_NUM NUMBA_NUM POLARS_MAX RAYON_NUM'.split()\n"
        "counts = {len(os.sched_getaffinity(0)), os.cpu_count(), multiprocessing.cpu_count()}\n"
        "counts |= {int(os.environ[name + '_THREADS']) for name in names}\n"
        "print(json.dumps([list(counts), sitecustomize.MINE, sys.path]))"
    )
    result = run(shell(f"{sys.executable} look.py", workers=1, env=f"PYTHONPATH={tmp_path}", stdout="seen"))
    plain = subprocess.check_output(
        [sys.executable, "-c", "import sys; print(*sys.path[1:])"],
        env={"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    counts, is_mine, path = json.loads((tmp_path / "seen").read_text())
    assert (result.notes, counts, is_mine, path[1:]) == ([], [1], True, plain.split())


@pytest.mark.parametrize(("line", "workers"), [("", None), (" # {workers}", 1)])
def test_a_program_keeps_the_machine_unless_the_count_has_no_other_way_in(tmp_path, line, workers):
    run(shell("echo $(nproc) $OMP_NUM_THREADS" + line, workers=workers, stdout="seen"))
    assert (tmp_path / "seen").read_text() == f"{len(os.sched_getaffinity(0))}\n"


@pytest.mark.parametrize(
    ("step", "chosen", "inherited"),
    [
        ("os.environ['OMP_NUM_THREADS'] = '1'", {}, None),
        ("os.environ.setdefault('OMP_NUM_THREADS', '1')", {}, None),
        ("", {"OMP_NUM_THREADS": "1"}, None),
        ("", {}, "1"),
    ],
)
def test_a_lower_thread_limit_of_the_users_own_still_holds(step, chosen, inherited, monkeypatch):
    if inherited:
        monkeypatch.setenv("OMP_NUM_THREADS", inherited)
    seen = "os.cpu_count(), os.getenv('OMP_NUM_THREADS'), os.getenv('MKL_NUM_THREADS', 1)"
    source = f"import os\n{step}\nprint({seen})"
    assert seen_with(4, source, **chosen) == "4 1 1\n"


def test_joblibs_workers_still_share_out_the_cores():
    pytest.importorskip("joblib")
    source = """
        import os, joblib
        print(*joblib.Parallel(2)(joblib.delayed(os.getenv)("OPENBLAS_NUM_THREADS") for _ in "ab"))
    """
    assert seen_with(2, source) == "1 1\n"


@pytest.mark.parametrize(
    "line",
    [
        "printf %s {v}",
        'printf %s "{v}"',
        "printf %s '{v}'",
        """printf %s "$(printf '%s' {v})" """,
        ': \\"; printf %s {v}',
    ],
)
def test_a_value_reaches_a_shell_whole_however_it_is_quoted(line):
    assert subprocess.check_output(["sh", "-c", fill_script(line, {"v": AWKWARD})], text=True) == AWKWARD


def test_a_command_runs_with_its_input_output_variables_and_preparation(tmp_path):
    spec = job(
        "command",
        *("sh", "-c", '(cat; echo "$WORD") | gzip -c'),
        prepare="sleep 0.3; echo rows {workers} > in",
        **{"stdin": "in", "stdout": "out.gz", "env": ["WORD=a=b {workers}"], "workers": 3},
    )
    assert run(spec).status == "finished"
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == b"rows 3\na=b 3\n"


def test_words_for_a_shell_keep_their_operators_and_without_one_are_warned_of(tmp_path):
    words = ("N=a b", sys.executable, "-c", "import os; print(os.getenv('N'))", ">", "out")
    assert "shell=True" in run(job("command", "echo", ">", "out")).notes[0]
    run(job("command", *words, shell=True))
    assert (tmp_path / "out").read_text() == "a b\n"


@pytest.mark.parametrize(
    ("words", "options", "complaint"),
    [
        (["N=1", "true"], {}, "env=.*shell=True"),
        (["echo a > b"], {}, "shell=True"),
        (["true"], {"env": "N"}, "NAME=VALUE"),
        (["true"], {"stdin": "missing"}, "does not exist"),
        (["true"], {"stdin": "/dev/stdin"}, "name a file"),
        (["true"], {"stdout": "missing/out"}, "does not exist"),
        (["true"], {"stdin": __file__, "stdout": __file__}, "empty it"),
    ],
)
def test_a_command_that_cannot_work_is_refused(words, options, complaint):
    with pytest.raises(FullboreError, match=complaint):
        job("command", *words, **options).check()


def test_a_preparation_that_fails_ends_the_sweep_and_one_that_hangs_can_be_stopped(tmp_path):
    result = tune(shell("true", prepare="echo no rule >&2; exit 2"))
    assert (result.error_cause, len(result.trials)) == ("bad-input", 1)
    assert result.error.endswith("status 2: no rule")
    handle = start(shell("touch ran", prepare="touch began; sleep 600"))
    eventually((tmp_path / "began").exists)
    assert (handle.stop().status, (tmp_path / "ran").exists()) == ("cancelled", False)


def test_a_pool_with_no_flag_is_tuned_and_its_dropped_remainder_is_found(tmp_path):
    source = """
        import multiprocessing, os
        n = os.cpu_count()
        with multiprocessing.Pool() as pool:
            assert len(multiprocessing.active_children()) == n
            print("total", sum(pool.map(len, [range(1001 // n)] * n)))
    """
    result = tune(script(source, stdout="out"), workers=[1, 2])
    assert (result.output_check, result.recommended_workers, result.findings[0].cause) == (
        "differs",
        1,
        "wrong-data",
    )
    assert (result.first_difference.expected, result.first_difference.found) == ("total 1001", "total 1000")
    assert (tmp_path / "out").read_text() == "total 1001\n"
    way = "taskset -c" if sys.platform == "linux" else "OMP_NUM_THREADS"
    assert result.usable_cores == 1 or way in result.without_fullbore


def test_a_trials_binary_output_is_compared_but_not_logged():
    result = tune(shell(r"printf 'a\000b'; echo said >&2"), workers=[1])
    first = read_recording(result.run_file).trials[0]
    assert (sorted(first.log), first.ended.output.compared[0]) == (["[binary output left out]", "said"], "3")


def test_a_resumed_sweep_still_compares_only_what_each_trial_wrote(tmp_path):
    line = "while [ {workers} = 2 -a ! -e go ]; do sleep 0.05; done"
    line += "; mkdir -p out; echo 7{workers} > out/{workers}"
    handle = start_sweep(shell(line, check_output="out"), SweepOptions(counts=(1, 2)))
    eventually(lambda: len(read_run(handle.run_file).trials) == 2)
    assert handle.stop().output_check == "unchecked"
    (tmp_path / "go").touch()
    difference = resume(handle.run_file).wait().first_difference
    assert (difference.source, difference.expected, difference.found) == ("out/*", "71", "72")


def test_a_program_that_skips_its_work_the_second_time_stops_the_sweep():
    result = tune(shell("[ -e built ] || (sleep 2; touch built)"), workers=[1, 2, 3])
    assert (result.error_cause, result.recommended_workers, len(result.trials)) == ("no-work", None, 3)
    assert "did no work" in result.error
    assert "prepare=" in result.error


def test_a_program_that_fails_from_its_second_run_is_told_so_and_preparation_cures_it():
    result = tune(job("command", "mkdir", "out"), workers=[1, 2, 3])
    assert (result.status, result.recommended_workers, len(result.trials)) == ("failed", None, 3)
    assert "prepare=" in result.error
    assert tune(job("command", "mkdir", "out", prepare="rmdir out"), workers=[1]).status == "finished"


@pytest.mark.slow
def test_a_real_bar_of_tasks_handed_out_does_not_decide_the_count():
    source = """
        import time
        from concurrent.futures import ProcessPoolExecutor
        from tqdm import tqdm
        def rows():
            for _ in range(100):
                time.sleep(0.04)
                yield 0.09
        with ProcessPoolExecutor() as pool:
            print(len(list(pool.map(time.sleep, tqdm(rows())))))
    """
    result = tune(script(source), workers=[1, 2])
    assert (result.recommended_workers, result.curve.unit, result.output_check) == (2, "runs", "same")
