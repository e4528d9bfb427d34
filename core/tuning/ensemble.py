"""What a few noisy trials say about the whole curve, on a machine with too many cores to try every count.

A fixed family of curves stands for all that a job might do: the Universal Scalability Law, with or without
diminishing returns or a ceiling (a saturated producer, disk or memory bus), and with slower cores past the
full-speed ones. Each curve is weighted by how well it fits the trials. The weights pool evidence between
neighbouring counts, and say which count to try next.
"""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..machine.description import Machine
from .observations import TOLERANCE

_CURVES = 4000
_EVERY_COUNT_UP_TO = 24
_LADDER_STEP = 1.04
# Before there are trials to tell, noise is taken to be this, with the weight of this many trials.
_PRIOR_NOISE, _PRIOR_TRIALS = 0.04, 4


class Ensemble:
    def __init__(self, cores: int, full_speed_cores: int, trials: Sequence[tuple[int, float]]) -> None:
        """`trials` are pairs of a count, from `ladder(cores, full_speed_cores)`, and a speed."""
        workers, speeds = zip(*trials, strict=True)
        self.counts = ladder(cores, full_speed_cores)
        self._logs, self._relative, self._answer_logs = _family(cores, full_speed_cores)
        residuals = np.log(speeds)[:, None] - self._logs[[self.counts.index(n) for n in workers]]
        self._levels = residuals.mean(axis=0)
        misfit = ((residuals - self._levels) ** 2).sum(axis=0) + _PRIOR_TRIALS * _PRIOR_NOISE**2
        # Student's likelihood, which integrates out each curve's level and the size of the noise.
        freedom = len(speeds) - 1 + _PRIOR_TRIALS
        weights = (misfit.min() / misfit) ** (freedom / 2)
        self._weights = weights / weights.sum()
        self._noise_variance = float(self._mean(misfit)) / freedom
        self._trials = len(speeds)
        # The trials' own distance from the curves that fit, without the prior.
        self.noise_share = math.sqrt(
            max(0.0, float(misfit.min()) - _PRIOR_TRIALS * _PRIOR_NOISE**2) / max(1, len(speeds) - 3)
        )

    def best_speed(self) -> float:
        return math.exp(self._mean(self._logs.max(axis=0) + self._levels))

    def speeds(self) -> dict[int, float]:
        """The expected speed at each count."""
        return dict(zip(self.counts, (self._mean(self._relative) * self.best_speed()).tolist(), strict=True))

    def answer(self) -> int:
        """The fewest workers that are expected to come within the tolerance of the best."""
        expected = self._mean(self._relative)
        return self.counts[int(np.argmax(expected >= min(1 - TOLERANCE, expected.max())))]

    def uncertainty(self, workers: int) -> float:
        """The standard deviation of this count's speed, as a share of the best speed."""
        relative = self._relative[self.counts.index(workers)]
        return math.sqrt(self._mean((relative - self._mean(relative)) ** 2))

    def most_informative(self, allowed: Sequence[int]) -> int:
        """The count whose next trial should say most about how near the present answer is to the best."""
        logs = (self._logs + self._levels)[[self.counts.index(n) for n in allowed]]
        logs -= self._mean(logs)[:, None]
        spread = self._mean(logs**2) + self._noise_variance * (1 + 1 / self._trials)
        gain = np.zeros(len(allowed))
        for unknown, weight in (
            (self._relative[self.counts.index(self.answer())], 1),
            (self._answer_logs, 0.05),
        ):
            gain += weight * self._mean(logs * (unknown - self._mean(unknown))) ** 2 / spread
        return allowed[int(np.argmax(gain))]

    def _mean(self, values: np.ndarray) -> np.ndarray:
        # Not a matrix product: BLAS threads would go on spinning into the next trial.
        return np.einsum("...c,c->...", values, self._weights)


def fit_ensemble(speeds: Mapping[int, Sequence[float]], machine: Machine) -> Ensemble | None:
    """The ensemble for the speeds at each count. None until two counts on the ladder have been measured."""
    known = [n for n in ladder(machine.usable_cores, machine.full_speed_cores) if n in speeds]
    trials = [(n, speed) for n in known for speed in speeds[n]]
    return Ensemble(machine.usable_cores, machine.full_speed_cores, trials) if len(known) > 1 else None


@functools.cache
def ladder(cores: int, full_speed_cores: int) -> tuple[int, ...]:
    """The counts worth telling apart: each of the small ones, then steps of a few percent."""
    counts = {full_speed_cores, cores}
    count = 1
    while count < cores:
        counts.add(count)
        count = count + 1 if count < _EVERY_COUNT_UP_TO else round(count * _LADDER_STEP)
    return tuple(sorted(counts))


@functools.lru_cache(4)
def _family(cores: int, full_speed_cores: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By count and curve: log speeds, and shares of the curve's best. Then each one's log answer."""
    random = np.random.default_rng(0)

    def spread(low: float, high: float, share: float, otherwise: float) -> np.ndarray:
        values = np.exp(random.uniform(math.log(low), math.log(high), _CURVES))
        return np.where(random.random(_CURVES) < share, values, otherwise)

    n = np.array(ladder(cores, full_speed_cores), float)[:, None]
    slow_cores = np.maximum(0, n - full_speed_cores)
    effective = n - slow_cores * random.uniform(0.3, 1, _CURVES)
    contention = spread(0.03 / cores, 1.3, share=0.9, otherwise=0)
    coherency = spread(0.1 / cores**2, 0.3, share=0.5, otherwise=0)
    exponent = spread(0.3, 1, share=0.2, otherwise=1)
    speeds = effective**exponent / (1 + contention * (effective - 1) + coherency * n * (n - 1))
    ceiling = spread(1, cores, share=0.6, otherwise=1e9)
    sharpness = spread(2, 12, share=0.5, otherwise=60)
    logs = -np.logaddexp(-sharpness * np.log(speeds), -sharpness * np.log(ceiling)) / sharpness
    relative = np.exp(logs - logs.max(axis=0))
    return logs, relative, np.log(n[np.argmax(relative >= 1 - TOLERANCE, axis=0), 0])
