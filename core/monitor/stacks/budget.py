"""How much CPU time may go to reading stacks.

A reading costs some milliseconds outside the job. That is free while a core is idle, which is also when
stacks matter most. While the cores are full it is not, so there is only a small reserve for each trial, and
a larger one if there are signs that the full cores are being wasted.
"""

from ...runs.charges import PLUMBING
from ...runs.events import Sample
from ...runs.stacks import Stack
from .py_spy import PythonThread

# Shares of one core.
BUSY_SHARE = 0.01  # the job wants every core
SPARING_SHARE = 0.05  # other programs have the rest, or a sweep is timing this trial against fuller ones
RESERVE_SHARE = 0.1  # the job wants every core, and some of the reserve is left
IDLE_SHARE = 0.3  # with a whole core idle, and in proportion with less

_RESERVE_S, _LARGER_RESERVE_S = 0.06, 0.3
_FULL = 0.925  # of the cores, from which a job counts as filling them
_CROWDED = 1.5  # threads that want a core, for each core
_WORKING = 0.25  # of a core
_SWITCHES_PER_CPU_S = 2500
_SEVERAL_CORES = 1.5


class Budget:
    def __init__(self, cores: int, *, is_timed: bool) -> None:
        self._cores = cores
        self._most_share = SPARING_SHARE if is_timed else IDLE_SHARE
        self._free_share: float | None = None  # None while the job fills its cores
        self._reserve_s, self._spent_while_full_s = _RESERVE_S, 0.0

    @property
    def share(self) -> float:
        if self._free_share is not None:
            return min(self._most_share, self._free_share)
        has_reserve = self._spent_while_full_s < self._reserve_s
        return min(self._most_share, RESERVE_SHARE) if has_reserve else BUSY_SHARE

    def follow(self, sample: Sample) -> None:
        threads = sample.threads or ()
        wanted = sample.busy_cores + sum(thread.queued_share or 0 for thread in threads)
        if wanted < _FULL * self._cores:
            unused = sum(1 - load / 100 for load in sample.core_load) if sample.core_load else self._cores
            self._free_share = max(SPARING_SHARE, IDLE_SHARE * min(1, self._cores - wanted, unused))
            return
        self._free_share = None
        switches_per_s = sum(thread.switches_per_s or 0 for thread in threads)
        working = {thread.pid for thread in threads if thread.running_share >= _WORKING}
        is_crowded = wanted >= _CROWDED * self._cores or len(working) > self._cores
        if is_crowded or switches_per_s >= _SWITCHES_PER_CPU_S * self._cores:
            self._reserve_s = _LARGER_RESERVE_S

    def consider(self, threads: list[tuple[PythonThread, Stack]], busy_cores: float) -> None:
        """Look in a reading of a process for imports, hand-overs, or native threads that spin."""
        running = [(thread, stack) for thread, stack in threads if thread.active or thread.owns_gil]
        is_unproductive = any(
            stack[-1].library in PLUMBING or any(frame.library == "importlib" for frame in stack)
            for _, stack in running
        )
        is_alone = len(running) == 1 and running[0][0].owns_gil and busy_cores >= _SEVERAL_CORES
        if is_alone or (is_unproductive and self._free_share is None):
            self._reserve_s = _LARGER_RESERVE_S

    def spend(self, cost_s: float) -> None:
        if self._free_share is None:
            self._spent_while_full_s += cost_s
