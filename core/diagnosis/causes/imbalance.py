"""Some workers run out of work while others go on."""

from functools import cached_property

from ...runs.causes import Cause
from ..intervals import Interval, demand
from ..rule import Rule, Verdict

_AT_WORK = 0.6  # of an interval
_BRIEFLY_ALONE = 0.1  # of the trial
_FEWEST_WITH_PEERS = 3  # threads or processes: the main one, the one at work, and another

FINISHED_EARLY = Verdict(
    "Some workers ran out of work while others went on{at}, which left {busy_cores:of_cores} busy.",
    "Hand the work out in smaller pieces as workers come free, the longest first.",
)
MAIN_GOES_ON = Verdict(
    "The work is likely split unevenly: the main thread went on alone after the others had stopped{at}.",
    "Hand the work out in smaller pieces. If that stretch is a step of its own, run it in parallel too.",
)
TOO_FEW_PIECES = Verdict(
    "Some workers likely got no work at all, which left {busy_cores:of_cores} busy{at}.",
    "Split the work into many more pieces than there are workers.",
)


class Imbalance(Rule):
    cause = Cause.IMBALANCE
    cures = (("schedule", ("prange", "split", "guided"), "dynamic"),)
    can_be_meant = True

    def explain_idle(self, interval: Interval) -> Verdict | None:
        runners, sample = interval.saturated, interval.sample
        if not runners:
            return None
        unfinished = {worker.tid for worker in sample.workers if not worker.done}
        if any(worker.done for worker in sample.workers) and any(t.tid in unfinished for t in runners):
            return FINISHED_EARLY
        if len(runners) == 1 and runners[0].tid == self.activity.main_tid:
            return MAIN_GOES_ON if sample.t > self._main_joined_at_s else None
        if self.activity.is_a_workers_turn(interval):
            return None
        if self._most_runners > len(runners):
            return FINISHED_EARLY
        peers = sample.processes if runners[0].tid == runners[0].pid else sample.thread_count or 0
        return TOO_FEW_PIECES if len(runners) > 1 or peers >= _FEWEST_WITH_PEERS else None

    @cached_property
    def _main_joined_at_s(self) -> float:
        """When the main thread began to work beside others, as under OpenMP, if it had not worked alone."""
        alone_s = 0.0
        for each in self.activity.intervals:
            if any(thread.tid == self.activity.main_tid for thread in each.saturated):
                if len(each.saturated) > 1 and alone_s < _BRIEFLY_ALONE * self.activity.duration_s:
                    return each.sample.t
                alone_s += each.weight_s
        return float("inf")

    @cached_property
    def _most_runners(self) -> int:
        """The most threads that were ever at work together, or nearly."""
        return max(sum(demand(t) >= _AT_WORK for t in each.threads) for each in self.activity.intervals)
