"""The tuner on 1,000 seeded simulated machines of 2 to 128 cores, with 5% noise on every trial.

Each machine has a job with a known curve, from eight families, and 40% of those with four or more cores are
half hyperthreads. The real planner chooses the trials. A pick is right if its true speed is within 8% of
the best, on no more workers than the best needs. A full scan tries each count three times, as the tuner does
with counts that it is given. The baseline is to use every core without tuning.
"""

import math
import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from measuring import Targets

from fullbore.core.machine.description import Machine
from fullbore.core.runs.events import Sweep
from fullbore.core.tuning.observations import Observation
from fullbore.core.tuning.plan import REPEATS, Plan

NOISE = 0.05


class Outcome(NamedTuple):
    family: str
    cores: int
    is_right: bool
    every_core_is_right: bool
    trials: int


def simulated_job(draw: random.Random, cores: int, physical: int) -> tuple[str, Callable[[int], float]]:
    def spread(low: float, high: float) -> float:
        return math.exp(draw.uniform(math.log(low), math.log(high)))

    hyperthread = draw.uniform(0.1, 0.4)
    serial, crosstalk, ceiling = spread(0.002, 0.2), spread(1e-5, 0.02), draw.uniform(1.2, cores)
    locked, exponent = draw.uniform(0.6, 1.1), draw.uniform(0.4, 0.95)
    families: dict[str, Callable[[int, float], float]] = {
        "linear": lambda n, power: power / (1 + 0.001 * (power - 1)),
        "Amdahl": lambda n, power: power / (1 + serial * (power - 1)),
        "retrograde": lambda n, power: power / (1 + serial * (n - 1) + crosstalk * n * (n - 1)),
        "one lock": lambda n, power: n / (1 + locked * (n - 1) + 0.004 * n * (n - 1)),
        "bandwidth": lambda n, power: ceiling * math.tanh(power / ceiling),
        "one producer": lambda n, power: min(power, ceiling),
        "power law": lambda n, power: power**exponent,
        "logarithmic": lambda n, power: math.log1p(power / ceiling),
    }
    name = draw.choice(sorted(families))
    return name, lambda n: families[name](n, min(n, physical) + hyperthread * max(0, n - physical))


def tune_once(seed: int) -> Outcome:
    draw = random.Random(seed)
    cores = round(2 ** draw.uniform(1, 7))
    physical = cores // 2 if cores >= 4 and draw.random() < 0.4 else cores
    family, speed = simulated_job(draw, cores, physical)
    machine = Machine(
        hostname="simulated",
        system="",
        processor=None,
        python="",
        logical_cores=cores,
        physical_cores=physical,
        allowed_cores=tuple(range(cores)),
        quota_cores=None,
        usable_cores=cores,
        memory_bytes=1 << 40,
        memory_limit_bytes=1 << 40,
    )
    trials: list[Observation] = []
    while candidate := (plan := Plan(trials, Sweep(), machine)).next_trial():
        n = min(candidate.workers, cores)
        trials.append(Observation(candidate, speed(n) * draw.gauss(1, NOISE), busy_cores=n))
    pick = plan.curve.recommended()
    assert pick
    best = max(range(1, cores + 1), key=lambda n: (round(speed(n), 12), -n))

    def is_right(workers: int) -> bool:
        return workers <= best and speed(workers) >= 0.92 * speed(best)

    return Outcome(family, cores, is_right(pick.workers), is_right(cores), len(trials))


def main(machines: int = 1000, first_seed: int = 0) -> None:
    results = [tune_once(seed) for seed in range(first_seed, first_seed + machines)]
    wrong = [each for each in results if not each.is_right]
    targets = Targets()
    targets.at_least("Right picks", 100 * statistics.mean(each.is_right for each in results), 95, "%")
    baseline = 100 * statistics.mean(each.every_core_is_right for each in results)
    targets.figure("Right picks by always using every core", baseline, "%")
    shares = [each.trials / (REPEATS * each.cores) for each in results if each.cores >= 16]
    targets.at_most("Most trials against a full scan, from 16 cores up", max(shares), 0.25)
    targets.figure("Most trials on any machine", max(each.trials for each in results), "trials")
    print("Wrong picks by family:", dict(Counter(each.family for each in wrong)))
    print("Wrong picks by cores:", sorted(each.cores for each in wrong))
    targets.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
