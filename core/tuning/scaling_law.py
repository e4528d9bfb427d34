"""Gunther's Universal Scalability Law.

X(N) = single_worker_rate * N / (1 + contention * (N - 1) + coherency * N * (N - 1))
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import FullboreError


@dataclass(frozen=True)
class ScalingFit:
    """`contention` is the share of work that queues, and `coherency` the cost of each pair of workers."""

    single_worker_rate: float
    contention: float
    coherency: float
    error_share: float  # the root mean square of the points' relative distance from the curve

    @property
    def peak_workers(self) -> float:
        """The count with the highest throughput, which is infinite if more workers never do harm."""
        if self.contention >= 1:
            return 1.0
        return max(1.0, math.sqrt((1 - self.contention) / self.coherency)) if self.coherency else math.inf

    def throughput(self, workers: float) -> float:
        drag = self.contention * (workers - 1) + self.coherency * workers * (workers - 1)
        return self.single_worker_rate * workers / (1 + drag)


def fit_scaling(workers: Sequence[float], throughput: Sequence[float]) -> ScalingFit:
    """Fit the law to measurements at three or more worker counts. A count may be repeated."""
    try:
        n, x = np.asarray(workers, float), np.asarray(throughput, float)
    except (TypeError, ValueError) as error:
        raise FullboreError("Workers and throughput must be lists of numbers.") from error
    if n.ndim != 1 or n.shape != x.shape:
        raise FullboreError(f"There are {n.size} worker counts but {x.size} throughputs.")
    if not (np.isfinite(n).all() and np.isfinite(x).all() and (n >= 1).all() and (x > 0).all()):
        raise FullboreError("Each worker count must be at least 1, and each throughput above 0.")
    if len(set(n)) < 3:
        raise FullboreError(f"The fit needs at least 3 different worker counts, not {len(set(n))}.")

    # N / X is linear in the three terms. Dividing each row by it makes the errors relative ones.
    scale = x.max()
    terms = np.column_stack([np.ones_like(n), n - 1, n * (n - 1)]) * (x / scale / n)[:, None]
    fits = []
    for used in ([0], [0, 1], [0, 2], [0, 1, 2]):  # no term may be negative, so each is tried without
        weights = np.zeros(3)
        weights[used] = np.linalg.lstsq(terms[:, used], np.ones_like(n), rcond=None)[0]
        if weights[0] > 0 and (weights >= 0).all():
            error_share = float(np.sqrt(np.mean((terms @ weights - 1) ** 2)))
            base, contention, coherency = weights.tolist()
            fits.append(ScalingFit(float(scale / base), contention / base, coherency / base, error_share))
    return min(fits, key=lambda fit: round(fit.error_share, 9))
