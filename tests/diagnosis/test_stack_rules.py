"""What only stacks can tell, on 2 simulated cores and on 24: the cause, its line, and its cure."""

from typing import NamedTuple

import pytest
from simulated_runs import WITHOUT_GIL, machine, run_file, sample, stacks, thread, trial

from fullbore.core import read_run
from fullbore.core.runs import events as e

MAIN = 100
POOL_WAIT = "multiprocessing/pool.py:367:map", "threading.py:327:wait"
WORKER = ("multiprocessing/pool.py:125:worker",)
BETWEEN_TASKS = *WORKER, "multiprocessing/queues.py:364:get", "multiprocessing/connection.py:379:_recv"
THREAD = "threading.py:995:_bootstrap", "threading.py:975:run"
IMPORT = "importlib/_bootstrap.py:1176:_find_and_load"
CASES = []


class Stretch(NamedTuple):
    """Samples that are all alike, each with one snapshot of every process in `seen`."""

    times: int
    threads: list
    seen: dict
    fields: dict
    runnable: int | None = None  # by default, as many as the busy cores


def stretch(times, threads, seen=None, **fields):
    return Stretch(times, threads, seen or {}, fields)


def at(line, function="<module>"):
    return f"/work/job.py:{line}:{function}"


def events_of(cores, stretches, *, programs=None, source=None, **options):
    samples, seen = [], []
    processes = {MAIN: e.Process("job.py", None, True)}
    for each in stretches:
        pids = {t.pid for t in each.threads} | each.seen.keys()
        processes |= {pid: e.Process("job.py worker", MAIN, True) for pid in pids - {MAIN}}
        for _ in range(each.times):
            samples.append(sample(each.threads, cores=cores, **each.fields))
            busy = round(sum(t.running_share for t in each.threads))
            runnable = busy if each.runnable is None else each.runnable
            t = 0.25 * len(samples) - 0.1
            seen += [stacks(t, pid, *threads, runnable=runnable) for pid, threads in each.seen.items()]
    processes |= {pid: e.Process(name, MAIN, False) for pid, name in (programs or {}).items()}
    seen.append(e.Named(t=0.01, processes=processes))
    seen += [e.SourceQuoted(t=0.01, file="/work/job.py", first_line=n, lines=[s]) for n, s in source or ()]
    return sorted(trial(samples, **{"workers": cores} | options) + seen, key=lambda event: event.t)


def result_of(folder, cores, made):
    stretches, options = made if isinstance(made, tuple) else (made, {})
    return read_run(run_file(folder, events_of(cores, stretches, **options), on=machine(cores)))


def case(cause, words, line=None, cure=""):
    """The function takes the number of cores, and gives a trial's stretches, and perhaps its options."""

    def register(function):
        CASES.append(pytest.param(function, cause, words, line, cure, id=function.__name__))

    return register


@pytest.fixture(params=[2, 24], ids="{}-cores".format)
def cores(request):
    return request.param


def tids(n):
    return range(101, 101 + n)


def pool(n, running=1, **fields):
    return [thread(pid, running, pid=pid, **fields) for pid in range(200, 200 + n)]


def in_pool(n, *calls, active=True):
    return {pid: [(pid, active, *calls)] for pid in range(200, 200 + n)}


def parent(line=9):
    return {MAIN: [(MAIN, False, at(line), *POOL_WAIT)]}


def main_at(*calls, active=True):
    return {MAIN: [(MAIN, active, *calls)]}


def team(n, main=1, others=1):
    """The main thread, and a library's own."""
    return [thread(MAIN, main), *(thread(tid, others) for tid in tids(n - 1))]


def alone(times, *calls, active=True):
    return stretch(times, [thread(MAIN, 1)], main_at(*calls, active=active))


def healthy_pool(n, times=12):
    return stretch(times, pool(n), parent() | in_pool(n, *WORKER, at(2, "work")))


def gil_turns(n, *calls, running=None, times=12, **fields):
    """Each thread is seen holding the GIL in its turn."""
    threads = [thread(tid, running or 1 / n, **fields) for tid in tids(n)]
    for turn in range(times):
        seen = [(tid, tid == 101 + turn % n, *THREAD, *calls) for tid in tids(n)]
        yield stretch(1, threads, {MAIN: [*parent()[MAIN], *seen]})


@case("gil", "cores idle, in score() at job.py:4.", 4, "ProcessPoolExecutor")
def threads_that_hold_the_gil_in_turn(n):
    return list(gil_turns(n, at(4, "score")))


@case("gil", "score() at job.py:4 (inside pandas.apply)", 4, "whole columns")
def a_function_that_pandas_applies_in_threads(n):
    calls = "pandas/core/frame.py:9:apply", "pandas/core/apply.py:9:apply_series_generator", at(4, "score")
    return list(gil_turns(n, *calls))


@case("gil", "in score() at job.py:4.", 4)
def a_line_that_held_the_gil_before_the_threads_began(n):
    early = stretch(5, [thread(MAIN, 0.8), *(thread(tid, 0.1) for tid in tids(2))], main_at(at(2)))
    return [early, *gil_turns(n, at(4, "score"), times=5)]


@case("gil", "The GIL keeps", 9, "patch_gensim")
def gensims_threads_that_live_for_less_than_a_sample(n):
    calls = "gensim/models/word2vec.py:1166:_worker_loop", "gensim/models/doc2vec.py:425:_do_train_job"
    brief = [each._replace(threads=[], fields={"busy_cores": 1.1}) for each in gil_turns(n, *calls, times=40)]
    return [*gil_turns(n, *calls, times=6), *brief]


@case("gil", "no machine would keep more than", 4)
def threads_that_fill_the_cores_with_the_gil_nearly_half_held(n):
    free = stretch(10, [thread(t, 1) for t in tids(n)], {MAIN: [(t, WITHOUT_GIL, at(5)) for t in tids(n)]})
    return [*gil_turns(n, at(4, "score"), running=1), free]


@case("scales", "The job keeps")
def threads_that_seldom_hold_the_gil(n):
    free = stretch(20, [thread(t, 1) for t in tids(n)], {MAIN: [(t, WITHOUT_GIL, at(5)) for t in tids(n)]})
    return [*gil_turns(n, at(4, "score"), running=1, times=6), free._replace(times=9)]


@case("starved", "read() at job.py:3", 3)
def a_producer_that_is_started_anew_for_each_epoch(n):
    def epoch(first):
        consumers = range(first + 1, first + 1 + n)
        seen = [
            (first, True, *THREAD, at(3, "read")),
            *((t, False, *THREAD, at(6, "fit")) for t in consumers),
        ]
        return stretch(2, [thread(first, 0.8), *(thread(t, 0.3 / n) for t in consumers)], {MAIN: seen})

    return [epoch(first) for first in range(1000, 1600, 100)]


@case("starved", "One thread is saturated, in gzip")
def the_slowest_program_of_a_pipeline(n):
    threads = [thread(301, 1, pid=301), thread(300, 0.002, pid=300, state="S", blocked_on="pipe")]
    return [stretch(12, threads)], {"programs": {300: "tr", 301: "gzip"}}


@case("starved", "__getitem__() at job.py:5", 5, "num_workers")
def a_dataloader_without_workers(n):
    calls = at(9), "torch/utils/data/dataloader.py:7:_next_data", "torch/utils/data/_utils/fetch.py:5:fetch"
    return [stretch(12, team(n, others=0.2 / n), main_at(*calls, at(5, "__getitem__")))]


@case("starved", "One thread is saturated", 5)
def a_producer_on_a_system_that_does_not_time_waits_for_a_core(n):
    untimed = {"queued": None, "switches": None, "state": "S"}
    threads = [thread(MAIN, 0.9, **untimed), *(thread(tid, 0.08, **untimed) for tid in tids(2))]
    waiting = [(tid, False, *THREAD, at(2, "consume"), "queue.py:171:get") for tid in tids(2)]
    return [stretch(12, threads, {MAIN: [(MAIN, True, at(5)), *waiting]})]


@case("serial", "only one thread", 5)
def python_between_the_short_steps_of_a_librarys_threads(n):
    return [stretch(12, team(n, others=0.2 / n), main_at(at(5)))]


@case("serial", "only one thread", 7)
def a_serial_line_after_a_librarys_parallel_one(n):
    return [stretch(6, team(n), main_at(at(6), active=WITHOUT_GIL)), alone(12, at(7), active=WITHOUT_GIL)]


@case("imbalance", "ran out of work", 6)
def one_thread_of_a_librarys_team_goes_on_in_the_same_call(n):
    together = stretch(6, team(n), main_at(at(6), active=WITHOUT_GIL))
    return [alone(3, at(5)), together, alone(16, at(6), active=WITHOUT_GIL)]


@case("imbalance", "ran out of work", 6, "parallel_map")
def a_lopsided_prange_that_is_called_again_and_again(n):
    importing = alone(2, at(1), IMPORT, "numba/__init__.py:1:<module>")
    return [importing, stretch(12, team(n, others=0.3), main_at(at(6), active=WITHOUT_GIL))]


@case("imbalance", "ran out of work", 2)
def a_straggler_whose_parent_keeps_polling(n):
    polling = main_at(at(9), "joblib/parallel.py:1800:_retrieve", active=False)
    last = stretch(12, [thread(MAIN, 0.03), *pool(1)], polling | in_pool(1, *WORKER, at(2, "work")))
    return [healthy_pool(n, 4), last]


@case("imbalance", "In each round", 2)
def workers_that_take_turns_at_being_the_slowest(n):
    busy = stretch(1, pool(n, 0.65), parent() | in_pool(n, *WORKER, at(2, "work")))
    return [busy, busy._replace(seen=in_pool(n, *BETWEEN_TASKS, active=False))] * 6


@case("serial", "only one thread", 7)
def a_parent_that_writes_beside_its_pool_and_long_after_it(n):
    writing = main_at(at(7), "gzip.py:289:write", active=WITHOUT_GIL)
    together = stretch(3, [thread(MAIN, 1), *pool(n - 1)], writing | in_pool(n - 1, *WORKER, at(2, "work")))
    return [together, stretch(12, [thread(MAIN, 1)], writing)]


@case("serial", "job.py:10 (inside gzip)", 10)
def another_program_after_a_pool(n):
    waiting = main_at(at(10), "subprocess.py:550:run", active=False)
    last = stretch(12, [thread(300, 1, pid=300)], waiting, processes=n + 2)
    return [healthy_pool(n, 4), last], {"programs": {300: "gzip"}}


@case("serial", "only one thread was working, in cc")
def programs_that_follow_one_another(n):
    steps = []
    for pid in range(300, 306):
        own = [thread(pid, 1, pid=pid)]
        steps += [
            stretch(1, [thread(pid, 0.5, pid=pid)], busy_cores=1, exited_tids=[pid - 1], thread_count=3)
        ]
        steps += [stretch(2, own, thread_count=3, processes=3)]
    return steps, {"programs": dict.fromkeys(range(299, 306), "cc")}


@case("serial", "one task at a time", 9)
def a_parent_that_waits_for_each_task_before_it_sends_the_next(n):
    seen = parent() | in_pool(n, *BETWEEN_TASKS, active=False) | in_pool(1, *WORKER, at(2, "work"))
    return [stretch(12, pool(n, 1 / n), seen)]


@case("waiting", "at a lock", 3)
def workers_that_queue_for_a_lock_within_their_tasks(n):
    queueing = in_pool(n, *WORKER, at(2, "work"), "multiprocessing/synchronize.py:95:__enter__", active=False)
    return [stretch(12, pool(n, 1 / n), parent() | queueing | in_pool(1, *WORKER, at(3, "work")))]


@case("waiting", "asleep", 2)
def sleepers_whose_little_cpu_time_is_all_pickling(n):
    threads = [thread(MAIN, 0.05), *pool(n, 0.0, state="S", blocked_on="sleep")]
    receiving = main_at(at(9), "multiprocessing/queues.py:122:get")
    return [stretch(12, threads, receiving | in_pool(n, *WORKER, at(2, "work"), active=False))]


@case("waiting", "mostly waiting", 10)
def a_pause_between_short_parallel_rounds(n):
    working = stretch(1, pool(n, 0.6), parent() | in_pool(n, *WORKER, at(2, "work")))
    paused = main_at(at(10), active=False) | in_pool(n, *BETWEEN_TASKS, active=False)
    return [working, working._replace(seen=paused, runnable=0)] * 6


@case("waiting", "at a lock", 4)
def python_threads_that_are_now_and_then_caught_outside_their_lock(n):
    locked = gil_turns(n, at(4, "score"), times=30, state="S", blocked_on="lock")
    return [*gil_turns(n, at(4, "score"), times=5), *locked]


@case("overhead", "handing them out", 9)
def tasks_for_threads_that_take_longer_to_hand_out_than_to_run(n):
    return [
        alone(12, at(9), "concurrent/futures/_base.py:608:map", "concurrent/futures/thread.py:173:submit")
    ]


@case("scales", "The job keeps")
def a_pool_that_runs_a_compiled_function(n):
    return [stretch(12, pool(n), in_pool(n, *WORKER, "multiprocessing/pool.py:48:mapstar"))]


@case("scales", "The job keeps")
def jobs_that_each_live_for_about_a_sample(n):
    jobs = [[thread(300 + i, 0.6, pid=300 + i, switches=400)] for i in range(12)]
    return [stretch(1, each, busy_cores=n) for each in jobs], {
        "programs": dict.fromkeys(range(300, 312), "cc")
    }


@case("overhead", "cost more to send", 9, "initializer")
def workers_that_fill_the_cores_with_pickling(n):
    return [stretch(12, pool(n), parent() | in_pool(n, *WORKER, "multiprocessing/reduction.py:51:dumps"))]


@case("overhead", "cost more to send", 9, "initializer")
def large_results_that_wake_their_reader_for_each_pipeful(n):
    seen = main_at(at(9), "multiprocessing/connection.py:379:_recv")
    threads = [thread(MAIN, 0.8, switches=7000), *pool(n, 0.3 / n, switches=3000)]
    return [stretch(1, threads, seen, sent_bytes=10**8 * i) for i in range(1, 13)]


@case("overhead", "too small", 9, "chunksize")
def tasks_that_are_sent_one_at_a_time(n):
    seen = main_at(at(9), "multiprocessing/connection.py:379:_recv")
    threads = [thread(MAIN, 0.8, switches=7000), *pool(n, 0.3 / n, switches=3000)]
    return [stretch(1, threads, seen, sent_bytes=10**5 * i) for i in range(1, 13)]


@case("overhead", "too small", 3)
def workers_that_share_a_managers_dictionary(n):
    reading = "multiprocessing/connection.py:379:_recv"
    calling = in_pool(n, *WORKER, at(3, "count"), "multiprocessing/managers.py:822:_callmethod", reading)
    manager = {300: [(300, True, *THREAD, "multiprocessing/managers.py:253:serve_client", reading)]}
    threads = [thread(300, 0.8, pid=300, switches=9000), *pool(n, 0.4 / n, switches=9000)]
    return [stretch(12, threads, parent() | calling | manager)]


@case("overhead", "start and end", 8)
def programs_that_fill_the_cores_with_starting(n):
    seen = main_at(at(8), "subprocess.py:1800:_execute_child")
    return [stretch(12, [thread(MAIN, 0.5, switches=900)], seen, busy_cores=n)]


@case("scales", "The job keeps")
def workers_that_were_only_ever_caught_between_two_tasks(n):
    return [stretch(12, pool(n), parent() | in_pool(n, *BETWEEN_TASKS, active=False))]


@case("scales", "The job keeps")
def a_pool_that_was_read_once_as_it_pickled(n):
    once = stretch(1, pool(n), in_pool(2, *WORKER, "multiprocessing/reduction.py:51:dumps"))
    return [stretch(5, pool(n)), once, stretch(5, pool(n))]


@case("oversubscribed", "competing", 2, "threadpool_limits")
def blas_threads_in_every_worker(n):
    threads = [thread(p + 1000 * k, 0.5, queued=0.5, pid=p) for p in range(200, 200 + n) for k in (0, 1)]
    return [stretch(12, threads, in_pool(n, *WORKER, at(2, "work"), active=WITHOUT_GIL))]


@case("spinning", "spin while Python runs", 7)
def a_librarys_threads_stay_busy_while_python_runs(n):
    return [stretch(1, team(n), main_at(at(6), active=WITHOUT_GIL)), stretch(1, team(n), main_at(at(7)))] * 6


@case("scales", "The job keeps")
def one_compiled_call_that_holds_the_gil_while_its_threads_work(n):
    return [stretch(12, team(n), main_at(at(6)))]


@case("scales", "The job keeps")
def lapack_calls_that_hold_the_gil(n):
    return [stretch(6, team(n), main_at(at(line), "scipy/linalg/_basic.py:9:inv")) for line in (6, 7)]


@case("start-up", "job.py:1 (import torch)", 1)
def imports_that_take_most_of_the_run(n):
    return [alone(12, at(1), IMPORT, "torch/__init__.py:1:<module>"), healthy_pool(n, 4)]


@case("start-up", "inside numba.compile", 5)
def compiling_that_takes_most_of_the_run(n):
    return [alone(12, at(5), "numba/core/dispatcher.py:9:compile"), alone(1, at(5))]


@case("scales", "That leaves out 2.00 s of start-up")
def imports_before_longer_work(n):
    return [alone(8, at(1), IMPORT, "torch/__init__.py:1:<module>"), healthy_pool(n)]


@case("scales", "The job keeps")
def python_takes_a_while_to_exit(n):
    return [healthy_pool(n, 4), stretch(3, [thread(MAIN, 1)])]


@case("slow-code", "iterrows", 5, "ChunkedDataset")
def iterrows_whose_frames_are_torn_off(n):
    return [alone(12, at(5))], {"source": [(5, "for _, row in table.iterrows():")]}


@case("serial", "only one thread", 3, "whole columns")
def an_apply_whose_time_is_in_the_users_own_function(n):
    return [alone(12, at(5), "pandas/core/apply.py:9:apply_series_generator", at(3, "score"))]


@case("slow-code", "loading of a model", 5, "open_vectors")
def gensim_loads_a_fasttext_model(n):
    return [alone(12, at(5), "gensim/models/fasttext.py:9:_load_specials")]


@case("serial", "only one thread", 5)
def a_patched_gensim_loads_it(n):
    return [alone(12, at(5), "gensim/models/fasttext.py:9:_load_specials", "fullbore/core/patching/a.py:1:f")]


def corpus_file(n, line, workers):
    calls = (
        "gensim/models/word2vec.py:1131:_worker_loop_corpusfile",
        f"gensim/models/doc2vec.py:{line}:_do_train_epoch",
    )
    seen = [*parent()[MAIN], *((tid, WITHOUT_GIL, *THREAD, *calls) for tid in tids(workers))]
    return [stretch(12, [thread(tid, 1) for tid in tids(workers)], {MAIN: seen})], {"workers": workers}


@case("wrong-data", "dm_concat=1", 9, "patch_gensim")
def dm_concat_from_a_corpus_file(n):
    return corpus_file(n, 387, n)


@case("scales", "The job keeps", cure="skip some lines")
def dm_concat_on_one_worker(n):
    return corpus_file(n, 387, 1)


@case("scales", "The job keeps", cure="skip some lines")
def another_mode_from_a_corpus_file(n):
    return corpus_file(n, 382, n)


@pytest.mark.parametrize(("make", "cause", "words", "line", "cure"), CASES)
def test_a_trial_gets_its_cause_line_and_cure(tmp_path, cores, make, cause, words, line, cure):
    first, *rest = result_of(tmp_path, cores, make(cores)).findings
    assert (first.cause, first.where[0].line if first.where else None) == (cause, line)
    assert words in first.message
    assert cure in first.advice + (first.snippet or "")
    assert not (rest and cause == "scales")


def test_the_gils_finding_says_how_many_cores_it_idles_and_what_fixing_it_could_gain(tmp_path):
    result = result_of(tmp_path, 24, list(gil_turns(24, at(41, "score"), running=2 / 24)))
    [found] = result.findings
    assert found.message == (
        "The GIL keeps 22 of 24 cores idle, in score() at job.py:41. Fixing it could gain up to 12x."
    )
    assert (found.gain, found.where[0].idle_core_s) == (pytest.approx(12), pytest.approx(22 * 3, abs=0.1))
    assert result.ceiling_cores == 2


def test_on_a_busy_machine_the_gil_and_other_programs_each_get_their_own_cores(tmp_path):
    cores = 2
    busy = {"core_load": [100] * cores, "others": {"backup": cores - 0.2}}
    turns = gil_turns(4, at(4, "score"), running=0.05, queued=0.7)
    gil, noise = result_of(tmp_path, cores, [each._replace(fields=busy) for each in turns]).findings[:2]
    assert (gil.cause, f"keeps {cores - 1} of {cores} cores idle" in gil.message) == ("gil", True)
    assert (noise.cause, "backup" in noise.message) == ("noise", True)


def test_a_cure_that_is_a_switch_is_offered_unless_it_is_on(tmp_path):
    events = events_of(2, corpus_file(2, 387, 2)[0])
    for spec, action in ({}, {"patch_gensim": True}), ({"patch_gensim": True}, None):
        path = run_file(tmp_path, events, spec={"kind": "command", "command": ["job.py"]} | spec)
        assert read_run(path).findings[0].action == action


def test_of_a_notebook_only_the_cells_are_judged(tmp_path, cores):
    loop = "ipykernel/kernelapp.py:739:start", "selectors.py:468:select"
    pause = stretch(30, [thread(MAIN, 0.01, state="S", blocked_on="input")], main_at(*loop, active=False))
    cell = stretch(8, team(cores), main_at("IPython/core/shell.py:9:run_code", at(1), active=WITHOUT_GIL))
    events = events_of(cores, [pause, cell, pause], workers=None)
    assert read_run(run_file(tmp_path, events, on=machine(cores))).findings[0].cause == "waiting"
    next(each for each in events if isinstance(each, e.Named)).processes[MAIN] = e.Process(
        "ipykernel_launcher", None, True
    )
    result = read_run(run_file(tmp_path, events, on=machine(cores)))
    assert ([found.cause for found in result.findings], result.places) == (["scales"], [])


def sweep(folder, cores, one, many):
    """Three trials each of one worker and of `cores`, timed whole."""
    trials = [events_of(cores, made, workers=n) for _ in range(3) for made, n in ((one, 1), (many, cores))]
    return read_run(run_file(folder, *trials, on=machine(cores), sweep=e.Sweep(workers=(1, cores)))).findings


def test_one_worker_that_fills_the_cores_is_already_parallel(tmp_path, cores):
    blas = [stretch(12, team(cores, others=0.8), main_at(at(6), active=WITHOUT_GIL))]
    [found] = sweep(tmp_path, cores, blas, [healthy_pool(cores)])
    assert (found.cause, found.where[0].line, found.gain) == ("already-parallel", 6, None)


def test_threads_that_gain_nothing_spin_if_python_runs_meanwhile_and_otherwise_have_too_little(
    tmp_path, cores
):
    compiled = stretch(2, team(cores), main_at(at(6), active=WITHOUT_GIL))
    assert (
        sweep(tmp_path, cores, [alone(1, at(6), active=WITHOUT_GIL), alone(8, at(7))], [compiled] * 6)[
            0
        ].cause
        == "spinning"
    )
    assert (
        sweep(tmp_path, cores, [alone(9, at(6), active=WITHOUT_GIL)], [compiled] * 6)[0].cause == "overhead"
    )


def test_a_sweep_names_start_up_only_if_it_eats_the_gain(tmp_path, cores):
    def importing(times):
        return alone(times, at(1), IMPORT, "sklearn/__init__.py:1:<module>")

    one = [importing(8), alone(4 * cores, at(2))]
    [found] = sweep(tmp_path, cores, one, [importing(8), healthy_pool(cores, 4)])
    assert (found.cause, "2.00 s of start-up" in found.message) == ("scales", True)
    found = sweep(tmp_path, cores, one, [importing(4 + 4 * cores), healthy_pool(cores, 4)])
    assert found[0].cause == "start-up"


@pytest.mark.parametrize(
    ("make", "ceiling"),
    [
        (lambda n: [alone(4, at(5)), healthy_pool(n, 72 // n)], 19),  # Amdahl: 1 s of 19 is serial
        (lambda n: list(gil_turns(n, at(4, "score"))), 1),
        (lambda n: [stretch(12, [thread(MAIN, 0.25), *pool(n, 1.5 / n)], main_at(at(9)))], 7),
        (lambda n: [healthy_pool(n)], None),
    ],
    ids=["serial share", "the GIL", "the slowest stage", "no limit"],
)
def test_two_cores_forecast_the_ceiling(tmp_path, make, ceiling):
    assert result_of(tmp_path, 2, make(2)).ceiling_cores == pytest.approx(ceiling)
