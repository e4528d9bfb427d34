import itertools
import random

import pytest
from simulated_runs import machine

from fullbore.core.runs.events import Sweep
from fullbore.core.tuning.observations import Candidate, Observation
from fullbore.core.tuning.plan import MAX_REPEATS, Plan
from fullbore.core.tuning.projection import project

GB = 10**9


def sweep(speed, cores, *, noise=0.0, busy=None, memory=None, sound=None, seed=0, **settings):
    """Run a plan to its end against a job whose speed is a known function of the workers."""
    draw, seen = random.Random(seed), []
    while candidate := (plan := Plan(seen, Sweep(**settings), machine(cores))).next_trial():
        n = candidate.workers
        value = speed(n, candidate.value) if candidate.value else speed(n)
        seen.append(
            Observation(
                candidate,
                value and value * draw.gauss(1, noise),
                sound=bool(value) and (sound is None or sound(n)),
                busy_cores=min(n, cores) if busy is None else busy,
                peak_memory_bytes=memory and memory(n),
            )
        )
        assert len(seen) < 200
    return plan, [each.candidate.workers for each in seen]


def test_the_fewest_workers_within_five_percent_are_recommended():
    speeds = {1: 50, 2: 94, 3: 96, 4: 100, 8: 80}
    plan, _ = sweep(speeds.get, 4, workers=tuple(speeds))
    curve = plan.curve
    assert (curve.recommended().workers, curve.fastest().workers, curve.economical().workers) == (3, 4, 1)


def test_trials_are_interleaved_and_a_busy_job_stays_within_the_cores():
    assert sweep(lambda n: 10 + n, 3)[1] == [1, 2, 3] * 3


@pytest.mark.parametrize(
    ("speeds", "tried"),
    [({1: 50, 2: 100}, [1, 2, 1, 2]), ({1: 100, 2: 30}, [1, 2, 1]), ({1: 1, 2: 1}, [1, 2] * 3)],
)
def test_a_sweep_stops_once_more_trials_could_not_change_the_answer(speeds, tried):
    assert sweep(speeds.get, 2)[1] == tried


def test_a_close_call_is_repeated_more_and_shows_in_the_interval():
    plan, tried = sweep({1: 40, 2: 95, 4: 100}.get, 4, noise=0.05, workers=(1, 2, 4))
    assert (tried.count(1), tried.count(2), tried.count(4)) == (2, MAX_REPEATS, MAX_REPEATS)
    assert plan.curve.workers_interval() == (2, 4)
    low, high = plan.curve.points[2].interval
    assert low < 100 < high


@pytest.mark.parametrize("cores", [1, 2, 16])
def test_a_job_that_mostly_waits_is_tried_past_the_cores(cores):
    plan, tried = sweep(lambda n: min(n, 40), cores, busy=0.1)
    assert 38 <= plan.curve.recommended().workers <= 48
    assert max(tried) <= 128


@pytest.mark.parametrize("seed", range(5))
def test_128_cores_need_few_trials(seed):
    def speed(n):
        return n / (1 + 0.03 * (n - 1) + 0.0006 * n * (n - 1))

    plan, tried = sweep(speed, 128, noise=0.05, seed=seed)
    best, pick = max(range(1, 129), key=speed), plan.curve.recommended().workers
    assert len(tried) <= 30
    assert pick <= best
    assert speed(pick) >= 0.92 * speed(best)


def test_a_curve_that_no_model_fits_is_judged_by_its_measurements():
    plan, _ = sweep(lambda n: n if n <= 5 else 1, 16)
    assert plan.curve.recommended().workers in (4, 5)


@pytest.mark.parametrize("settings", [{"workers": (1, 4, 64)}, {}], ids=["given", "chosen"])
def test_counts_that_would_not_fit_in_memory_are_never_run(settings):
    plan, tried = sweep(lambda n: n, 64, memory=lambda n: (3 + n) * GB, available_bytes=20 * GB, **settings)
    assert 4 <= max(tried) <= 15
    assert {candidate.workers: size for candidate, size in plan.too_large().items()} == {64: 67 * GB}


def test_memory_that_workers_share_does_not_rule_out_many_of_them():
    _, tried = sweep(lambda n: n, 64, memory=lambda n: 5 * GB, available_bytes=20 * GB, workers=(1, 64))
    assert tried[:3] == [1, 2, 64]


@pytest.mark.parametrize("cores", [4, 32])
def test_a_count_with_wrong_data_is_never_recommended(cores):
    plan, _ = sweep(lambda n: n, cores, sound=lambda n: n == 1)
    assert plan.curve.recommended().workers == 1


def test_a_second_setting_competes_with_more_workers():
    plan, _ = sweep(
        lambda n, value: {"slow": n, "fast": 5}[value], 4, setting="engine", values=("slow", "fast")
    )
    assert plan.curve.recommended().candidate == (1, "fast")


def test_a_projection_is_given_only_when_the_points_carry_it():
    def amdahl(n):
        return n / (1 + 0.05 * (n - 1))

    counts = (1, 2, 4, 8, 12, 16)
    sound = project(sweep(amdahl, 16, workers=counts)[0].curve, machine(16))
    assert (sound.workers, sound.speed) == (32, pytest.approx(amdahl(32)))
    few = project(sweep(amdahl, 2)[0].curve, machine(2))
    ragged = project(sweep(lambda n: n % 7, 16, workers=counts)[0].curve, machine(16))
    assert (few.speed, ragged.speed) == (None, None)
    assert "needs 4 counts" in few.withheld


def test_no_count_is_probed_when_memory_is_already_tight():
    _, tried = sweep(lambda n: n, 16, memory=lambda n: 15 * GB, available_bytes=16 * GB, workers=(8, 16))
    assert set(tried) == {8}


def test_a_gain_from_workers_that_get_no_more_cpu_stays_in_doubt():
    speeds = {2: (112, 126, 131, 148, 120, 142), 3: (125, 148, 153, 133, 150, 149)}
    seen = [Observation(Candidate(n), speed, busy_cores=2) for n in speeds for speed in speeds[n]]
    assert Plan(seen, Sweep(workers=(2, 3)), machine(2)).curve.workers_interval() == (2, 3)


def test_workers_past_the_cores_that_gain_nothing_are_not_repeated_at_length():
    noise = itertools.cycle([1.0, 1.0, 1.12, 1.12])
    tried = sweep(lambda n: {2: 100, 4: 98}[n] * next(noise), 2, workers=(2, 4))[1]
    assert tried == [2, 4] * 3
