"""Naming the other programs that take cores from a job."""

import time
from collections import defaultdict
from collections.abc import Callable

_LEAST_CORES = 0.3  # of other load, below which nobody is looked for
_LEAST_NAMED_CORES = 0.05
_MOST_NAMED = 5
_INTERVAL_S = 0.7
_BUDGET_SHARE = 0.003  # of one core: every process on the machine has to be read


class OtherPrograms:
    def __init__(self, read_cpu_s: Callable[[], dict[tuple[int, str], float]]) -> None:
        self._read_cpu_s = read_cpu_s
        self._cpu_s: dict[tuple[int, str], float] = {}
        self._read_at = self._due_at = 0.0

    def busy_cores(self, other_cores: float) -> dict[str, float]:
        """The busiest by name, since the last look, if it is time for another."""
        now, began_s = time.perf_counter(), time.thread_time()
        if other_cores < _LEAST_CORES or now < self._due_at:
            return {}
        before, self._cpu_s = self._cpu_s, self._read_cpu_s()
        cores: dict[str, float] = defaultdict(float)
        for process in before.keys() & self._cpu_s.keys():
            cores[process[1]] += (self._cpu_s[process] - before[process]) / (now - self._read_at)
        self._read_at = now
        self._due_at = now + max(_INTERVAL_S, (time.thread_time() - began_s) / _BUDGET_SHARE * bool(before))
        busiest = sorted(cores, key=lambda name: -cores[name])[:_MOST_NAMED]
        return {name: round(cores[name], 2) for name in busiest if cores[name] >= _LEAST_NAMED_CORES}
