"""Each verdict of each rule, on 2 simulated cores and on 24, and what must not be taken for it."""

import pytest
from simulated_runs import busy_sweep, machine, run_file, sample, thread, trial

from fullbore.core import read_run
from fullbore.core.diagnosis.causes import RULES
from fullbore.core.runs.causes import Cause
from fullbore.core.runs.events import Failure, Sweep, WorkerSample

GB = 10**9
MAIN = 100
CASES = []


def case(cause, words):
    """The function takes the number of cores, and gives a trial's samples, and perhaps its options."""

    def register(function):
        CASES.append(pytest.param(function, cause, words, id=function.__name__))

    return register


@pytest.fixture(params=[2, 24], ids="{}-cores".format)
def cores(request):
    return request.param


def threads(n, running=1, **fields):
    return [thread(101 + i, running, **fields) for i in range(n)]


def processes(n, running=1, **fields):
    return [thread(101 + i, running, pid=101 + i, **fields) for i in range(n)]


def blocked(n, on, running=0.01, **fields):
    return threads(n, running, state="S", blocked_on=on, **fields)


def steady(n, working, times=12, **fields):
    return [sample(working, cores=n, **fields)] * times


def rising(n, working, name, step, **fields):
    return [sample(working, cores=n, **{name: step * i}, **fields) for i in range(1, 21)]


@case("scales", "The job keeps")
def every_core_busy(n):
    return steady(n, threads(n))


@case("scales", "all that it was given")
def one_worker_busy(n):
    return steady(n, threads(1)), {"workers": 1}


@case("throttled", "quota")
def a_quota_that_leaves_cores_idle(n):
    return rising(n, threads(n, 0.25), "throttled_s", 0.1, quota_cores=n / 4)


@case("throttled", "quota")
def a_quota_that_many_threads_share(n):
    return rising(n, threads(4 * n, 0.25, queued=0.75), "throttled_s", 0.1, quota_cores=n)


@case("noise", "Other programs")
def other_programs_take_half_of_each_core(n):
    return steady(n, threads(n, 0.5, queued=0.5), core_load=[100] * n)


@case("waiting", "asleep")
def other_programs_on_cores_that_the_job_does_not_want(n):
    return steady(n, blocked(n, "sleep"), core_load=[100] * n)


@case("unknown", "does not report the threads")
def no_readings_of_threads(n):
    return [each | {"threads": None} for each in steady(n, threads(1))]


@case("unknown", "too short")
def half_a_second(n):
    return steady(n, threads(1), 2)


@case("memory", "pages")
def major_faults_with_swap(n):
    return rising(n, threads(n, 0.1), "major_faults", 500, swapped_bytes=GB)


@case("memory", "pages")
def major_faults_near_the_limit(n):
    return rising(n, threads(n, 0.1), "major_faults", 500, memory_bytes=3 * GB, memory_limit_bytes=4 * GB)


@case("disk", "disk")
def major_faults_from_reading_a_mapped_file(n):
    reading = rising(n, threads(n, 0.1, state="D"), "major_faults", 500)
    return [each | {"read_bytes": 4096 * each["major_faults"]} for each in reading]


@case("memory", "killed")
def killed_for_memory(n):
    return steady(n, threads(n)), {"status": "failed", "failure": Failure(cause="out-of-memory", message="")}


@case("memory", "/dev/shm")
def shared_memory_fills_up(n):
    return rising(n, threads(n), "shm_used_share", 0.05)


@case("scales", "The job keeps")
def shared_memory_that_others_had_filled(n):
    return steady(n, threads(n), shm_used_share=0.95)


@case("memory", "15.0 GB of its memory limit")
def a_peak_near_the_limit(n):
    return steady(n, threads(n), memory_bytes=15 * GB)


@case("memory", "grows steadily")
def steady_growth(n):
    return rising(n, threads(n), "memory_bytes", GB // 10), {"status": "cancelled"}


@case("scales", "The job keeps")
def growth_that_has_nearly_stopped(n):
    sizes = [min(i, 8) * GB // 2 + i * GB // 100 for i in range(1, 21)]
    return [sample(threads(n), cores=n, memory_bytes=size) for size in sizes], {"status": "cancelled"}


@case("disk", "disk")
def short_disk_waits_that_are_seldom_caught(n):
    samples = rising(n, blocked(n, None), "written_bytes", 10**6)
    return [
        each | {"threads": threads(n, 0.01, state="D")} if i % 5 == 0 else each
        for i, each in enumerate(samples)
    ]


@case("waiting", "asleep")
def a_sleeper_that_writes_a_log(n):
    return rising(n, blocked(n, "sleep"), "written_bytes", 4096)


@case("gil", "GIL")
def threads_that_keep_asking_for_a_timed_lock(n):
    return steady(n, blocked(n, "timed-lock", 1 / n, switches=200))


@case("waiting", "at a lock")
def threads_that_keep_asking_for_an_ordinary_lock(n):
    return steady(n, blocked(n, "lock", 1 / n, switches=200))


@case("waiting", "mostly waiting, with")
def idle_threads_that_poll_with_a_timeout(n):
    return steady(n, blocked(n, "timed-lock", switches=200))


@case("overhead", "hand over")
def hand_offs_with_idle_cores(n):
    return steady(n, processes(n, 0.3, switches=5000))


@case("overhead", "hand over")
def hand_offs_with_busy_cores(n):
    return steady(n, processes(2 * n, 0.5, queued=0.4, switches=5000))


@case("overhead", "start and end")
def threads_that_keep_ending(n):
    return steady(n, threads(1, 0.5), exited_tids=[7, 8, 9])


@case("overhead", "start and end")
def work_by_processes_too_brief_to_be_seen(n):
    return steady(n, threads(1, 0.1, switches=400), busy_cores=1.0)


@case("oversubscribed", "competing")
def four_threads_for_each_core(n):
    return steady(n, threads(4 * n, 0.25, queued=0.75))


@case("oversubscribed", "pinned")
def threads_that_share_one_core(n):
    return steady(n, threads(n, 1 / n, queued=1 - 1 / n))


@case("starved", "what it produces")
def one_saturated_thread_beside_others_with_little_to_do(n):
    return steady(n, [thread(MAIN, 1), *blocked(n, "lock", 0.1)])


@case("starved", "what it produces")
def a_producer_whose_consumers_ask_for_the_gil(n):
    return steady(n, [thread(MAIN, 1), *blocked(n, "timed-lock", 0.1, switches=200)])


@case("imbalance", "ran out of work")
def half_of_the_workers_finish_early(n):
    return steady(n, processes(n), 4) + steady(n, processes(n)[n // 2 :])


@case("imbalance", "ran out of work")
def all_workers_but_one_finish_early(n):
    return steady(n, threads(n), 4) + steady(n, threads(1))


@case("imbalance", "ran out of work")
def workers_that_report_being_done(n):
    slots = [WorkerSample(MAIN + i, 10, 1.0, done=i > 0) for i in range(n)]
    return steady(n, [thread(MAIN, 1)], workers=slots)


@case("imbalance", "main thread went on alone")
def the_main_thread_is_the_last_worker(n):
    return steady(n, [thread(MAIN, 1), *threads(n - 1)], 4) + steady(n, [thread(MAIN, 1)])


@case("imbalance", "no work at all")
def half_of_the_threads_never_work(n):
    return steady(n, threads(n // 2), thread_count=n + 1)


@case("imbalance", "no work at all")
def one_process_of_a_pool_works(n):
    return steady(n, [thread(MAIN, 0.5)], 1) + steady(n, processes(1), processes=n + 1)


@case("serial", "only one thread")
def the_main_thread_works_alone(n):
    return steady(n, [thread(MAIN, 1)], thread_count=n + 1)


@case("serial", "only one thread")
def the_only_worker_works_alone(n):
    return steady(n, threads(1), thread_count=2)


@case("serial", "only one thread")
def the_main_thread_works_alone_before_and_after_the_rest(n):
    alone = steady(n, [thread(MAIN, 1)])
    return alone + steady(n, [thread(MAIN, 1), *threads(n - 1)], 4) + alone * 2


@case("serial", "between rounds")
def the_main_thread_and_the_workers_alternate(n):
    return steady(n, [thread(MAIN, 0.6), *threads(n, 0.4)])


@case("waiting", "at a lock")
def workers_run_alone_in_turn(n):
    return [sample([thread(101 + i % n, 1)], cores=n, thread_count=n + 1) for i in range(24)]


@case("waiting", "asleep")
def sleepers(n):
    return steady(n, blocked(n, "sleep"))


@case("waiting", "network")
def threads_that_wait_for_a_socket(n):
    return steady(n, blocked(n, "input"))


def diagnose(folder, cores, made):
    samples, options = made if isinstance(made, tuple) else (made, {})
    return read_run(
        run_file(folder, trial(samples, **{"workers": cores} | options), on=machine(cores))
    ).findings


@pytest.mark.parametrize(("make", "cause", "words"), CASES)
def test_a_trial_gets_its_cause_and_no_other(tmp_path, cores, make, cause, words):
    [found] = diagnose(tmp_path, cores, make(cores))
    assert found.cause == cause
    assert words in found.message


def test_other_programs_are_blamed_only_for_the_idle_cores_that_they_hold(tmp_path, cores):
    sleepers = blocked(cores, "sleep", 0.1, queued=0.4)
    found = diagnose(tmp_path, cores, steady(cores, sleepers, core_load=[50] * cores))
    assert [(f.cause, f.cost[:12]) for f in found] == [("waiting", "It costs 50%"), ("noise", "It costs 40%")]


def test_too_many_threads_are_cured_by_fewer_workers_or_else_by_one_blas_thread(tmp_path, cores):
    crowd = steady(cores, threads(4 * cores, 0.25, queued=0.75))
    assert diagnose(tmp_path, cores, (crowd, {"workers": 4 * cores}))[0].action == {"workers": cores}
    assert diagnose(tmp_path, cores, crowd)[0].action == {"blas_threads": 1}


def sweep(folder, cores, one, many, speed_up, **options):
    """A sweep of one worker against `cores`, with three trials of each."""
    trials = [
        trial(samples, workers=workers, items_per_s=1000 * speed * jitter if speed_up else 0)
        for jitter in (1, 0.99, 1.01)
        for samples, workers, speed in ((one, 1, 1), (many, cores, speed_up))
    ]
    path = run_file(folder, *trials, on=machine(cores, **options), sweep=Sweep(workers=(1, cores)))
    return read_run(path).findings


@pytest.mark.parametrize(
    ("working", "efficiency", "causes", "words"),
    [
        (threads, 0.95, ["scales"], "the speed of 1 worker."),
        (lambda n: threads(n, 0.9), 0.61, ["scales"], "the speed of 1 worker."),
        (lambda n: threads(4 * n, 0.25, queued=0.75), 0.95, ["scales"], "the speed of 1 worker."),
        (threads, 0.4, ["contention"], "2.5x the CPU time"),
        (lambda n: threads(4 * n, 0.25, queued=0.75), 0.4, ["oversubscribed"], "competing"),
        (lambda n: processes(n, switches=5000), 0.4, ["overhead"], "hand over"),
    ],
)
def test_a_sweep_is_judged_by_what_its_workers_gain(tmp_path, cores, working, efficiency, causes, words):
    found = sweep(
        tmp_path, cores, steady(cores, threads(1)), steady(cores, working(cores)), efficiency * cores
    )
    assert [each.cause for each in found] == causes
    assert words in found[0].message


def test_the_gil_explains_why_items_cost_more(tmp_path, cores):
    fighting = steady(cores, blocked(cores, "timed-lock", 1 / cores, switches=200))
    [found] = sweep(tmp_path, cores, steady(cores, threads(1)), fighting, 0.5)
    assert (found.cause, found.cost) == (
        "gil",
        f"The speed-up is 0.5x of a possible {'2.0' if cores == 2 else 24}x.",
    )


def test_a_tiny_job_that_workers_slow_down_is_overhead(tmp_path, cores):
    alone = [thread(MAIN, 1)]
    [found] = sweep(tmp_path, cores, steady(cores, alone, 2), steady(cores, alone, 3), None)
    assert (found.cause, "too small" in found.message) == ("overhead", True)


def test_a_sweep_that_gains_nothing_for_no_visible_reason_is_unknown(tmp_path, cores):
    [found] = sweep(tmp_path, cores, steady(cores, threads(1), 2), steady(cores, threads(1), 2), 1)
    assert (found.cause, "do not say why" in found.message) == ("unknown", True)


def test_a_sweep_that_scales_on_idle_cores_is_not_told_to_get_more(tmp_path, cores):
    one, many = steady(cores, threads(1, 0.05), 2), steady(cores, threads(cores, 0.05), 2)
    [found] = sweep(tmp_path, cores, one, many, cores)
    assert (found.cause, "cores to spare" in found.message) == ("scales", True)


def test_other_programs_come_first_in_a_sweep_that_they_disturbed(tmp_path, cores):
    many = steady(cores, threads(cores, 0.5, queued=0.5), core_load=[100] * cores)
    found = sweep(tmp_path, cores, steady(cores, threads(1), core_load=[100] * cores), many, 0.3 * cores)
    assert [(f.cause, f.evidence["other_cores"]) for f in found] == [("noise", (cores - 1 + cores / 2) / 2)]


def test_hyperthreads_are_named_before_the_job_is_blamed(tmp_path, cores):
    on, half = machine(cores, physical=cores // 2), cores // 2
    [found] = read_run(busy_sweep(tmp_path, on, {half: 1000, cores: 1100})).findings
    assert (found.cause, "hyperthreads" in found.message) == ("contention", True)
    on = machine(2 * cores, physical=cores)
    [found] = read_run(busy_sweep(tmp_path, on, {1: 100, cores: 97 * cores, 2 * cores: 110 * cores})).findings
    assert (found.cause, "hyperthreads" in found.message) == ("scales", True)


def test_repeats_that_hide_the_answer_are_called_noise(tmp_path, cores):
    speeds = [(1, 100), (cores, 70), (1, 65), (cores, 110), (1, 90), (cores, 95)]
    trials = [trial(steady(cores, threads(n)), workers=n, items_per_s=speed) for n, speed in speeds]
    result = read_run(run_file(tmp_path, *trials, on=machine(cores), sweep=Sweep(workers=(1, cores))))
    assert any(f.cause == "noise" and "Repeats differ" in f.message for f in result.findings)
    assert result.workers_interval == (1, cores)


def test_every_cause_has_its_rule():
    assert [rule.cause for rule in RULES] == list(Cause)
