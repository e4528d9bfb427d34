"""Some workers run out of work while others go on."""

from functools import cached_property

from ...runs.causes import Cause
from ...runs.charges import Charge
from ...runs.events import ThreadSample
from ...runs.stacks import Stack
from ..intervals import Interval, charges_of, demand
from ..rule import Rule, Symptom, Verdict
from .serial import MAIN_SHARE, ONE_CORE

_AT_WORK = 0.6  # of an interval
_TAKING_PART = 0.1  # of an interval
_BRIEFLY_ALONE = 0.1  # of the trial
_FEWEST_WITH_PEERS = 3  # threads or processes: the main one, the one at work, and another
_MOSTLY = 0.7  # of an interval's CPU time

_SMALLER_PIECES = "Hand the work out in smaller pieces as workers come free, the longest first."
FINISHED_EARLY = Verdict(
    "Some workers ran out of work while others went on{at}, which left {busy_cores:of_cores} busy.",
    _SMALLER_PIECES,
)
UNEVEN_ROUNDS = Verdict(
    "In each round the workers likely wait for the slowest one{at}, which leaves {busy_cores:of_cores} busy.",
    _SMALLER_PIECES,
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
        runners, sample, roles = interval.saturated, interval.sample, self.activity.roles
        unfinished = {worker.tid for worker in sample.workers if not worker.done}
        if any(worker.done for worker in sample.workers) and any(t.tid in unfinished for t in runners):
            return FINISHED_EARLY
        if self._has_uneven_rounds(interval):
            return UNEVEN_ROUNDS
        if not runners or roles.is_a_workers_turn(interval):
            return None
        if len(runners) > 1:
            return FINISHED_EARLY if self._most_runners > len(runners) else TOO_FEW_PIECES
        [runner] = runners
        if self._is_in_a_librarys_team(runner):
            return self._of_a_librarys_team(interval)
        if runner.tid == roles.main_tid and self._is_parent(runner):
            return MAIN_GOES_ON if sample.t > self._main_joined_at_s else None
        if runner.tid in self._team:
            return FINISHED_EARLY
        return TOO_FEW_PIECES if self._has_peers(runner, interval) else None

    def guilty(self, symptom: Symptom) -> list[Charge]:
        charges = charges_of(symptom.intervals)
        return [each for each in charges if each.running] or charges

    def _has_uneven_rounds(self, interval: Interval) -> bool:
        """Workers do overlap, but each often waits for its next task, and not for the main thread's work."""
        roles = self.activity.roles
        main = sum(demand(thread) for thread in interval.threads if thread.tid == roles.main_tid)
        working = [thread.running_share for thread in roles.workers_in(interval)]
        return (
            main < MAIN_SHARE
            and sum(working) >= ONE_CORE[0]
            and len(working) > len(interval.saturated)
            and roles.workers_overlap
            and roles.workers_wait_for_tasks
        )

    def _is_in_a_librarys_team(self, runner: ThreadSample) -> bool:
        """Whether it is a library's thread, or the main thread whose stacks say what such threads do."""
        roles = self.activity.roles
        return roles.is_native(runner) or (runner.tid == roles.main_tid and bool(self._main_calls))

    def _of_a_librarys_team(self, interval: Interval) -> Verdict | None:
        """One of them alone is a straggler only within the call that they began together."""
        is_numba = "numba" in self.activity.libraries and self.activity.roles.has_native_workers(
            self.activity.intervals
        )
        if is_numba and interval.cpu_share(_is_compiled) >= _MOSTLY and self._is_shared_call(interval):
            return FINISHED_EARLY
        began = {call for call, at_s in self._main_calls.items() if at_s < interval.sample.t}
        return FINISHED_EARLY if interval.cpu_share(lambda each: each.frames in began) >= _MOSTLY else None

    def _is_shared_call(self, interval: Interval) -> bool:
        """Whether the library's own threads ever worked for the line that the interval is spent in."""
        return interval.cpu_share(lambda each: each.frames in self._native_calls) >= _MOSTLY

    def _is_parent(self, runner: ThreadSample) -> bool:
        """The oldest process that works may also be one of make's jobs."""
        processes = self.activity.trial.stacks.processes
        own = processes.get(runner.pid)
        return (
            not own or own.is_python or all(processes.get(tid) is None for tid in self._team - {runner.tid})
        )

    def _has_peers(self, runner: ThreadSample, interval: Interval) -> bool:
        log, sample = self.activity.trial.stacks, interval.sample
        if runner.tid != runner.pid:
            return (sample.thread_count or 0) >= _FEWEST_WITH_PEERS
        if (own := log.processes.get(runner.pid)) is None:
            return sample.processes >= _FEWEST_WITH_PEERS
        alike = [
            pid for pid, each in log.processes.items() if each == own and not log.has_ended(pid, sample.t)
        ]
        return own.is_python and len(alike) > 1 and sample.processes >= _FEWEST_WITH_PEERS

    def _main_has_company(self, interval: Interval) -> bool:
        """A pool's parent that works beside its processes is no worker itself."""
        processes, main = self.activity.trial.stacks.processes, self.activity.roles.main_tid
        in_pool = {pid for pid, each in processes.items() if each.name.endswith(" worker")}
        return sum(thread.pid == main or thread.pid not in in_pool for thread in interval.saturated) > 1

    @cached_property
    def _team(self) -> set[int]:
        """The threads that have worked at the same time as another. Of a pool, it takes less to show that."""
        team, processes = set(), self.activity.trial.stacks.processes
        for each in self.activity.intervals:
            at_work = {thread.tid for thread in each.threads if demand(thread) >= _AT_WORK}
            team |= at_work if len(at_work) > 1 else set()
            if each.busy_cores > ONE_CORE[1] + _TAKING_PART:
                pool = (t for t in each.threads if t.pid not in processes or processes[t.pid].is_python)
                team |= {thread.tid for thread in pool if demand(thread) >= _TAKING_PART}
        return team

    @cached_property
    def _native_calls(self) -> set[Stack]:
        return {c.frames for c in charges_of(self.activity.intervals) if self.activity.roles.is_native(c)}

    @cached_property
    def _main_calls(self) -> dict[Stack, float]:
        """Each stack that the main thread was seen in, and when threads began it together, if they did."""
        calls: dict[Stack, float] = {}
        alone: dict[Stack, set[float]] = {}
        for each in self.activity.intervals:
            for thread in (t for snapshot in each.snapshots for t in snapshot.threads):
                if thread.tid != self.activity.roles.main_tid:
                    continue
                at_s = calls.setdefault(thread.frames, float("inf"))
                if not self._main_has_company(each):
                    alone.setdefault(thread.frames, set()).add(each.sample.t)
                elif len(alone.get(thread.frames, ())) < 2 and not thread.holds_gil:
                    calls[thread.frames] = min(at_s, each.sample.t)
        return calls

    @cached_property
    def _main_joined_at_s(self) -> float:
        """When the main thread began to work beside others, as under OpenMP, if it had not worked alone."""
        alone_s = 0.0
        for each in self.activity.intervals:
            if any(thread.tid == self.activity.roles.main_tid for thread in each.saturated):
                if self._main_has_company(each) and alone_s < _BRIEFLY_ALONE * self.activity.duration_s:
                    return each.sample.t
                alone_s += each.weight_s
        return float("inf")

    @cached_property
    def _most_runners(self) -> int:
        """The most threads that were ever at work together, or nearly."""
        return max(sum(demand(t) >= _AT_WORK for t in each.threads) for each in self.activity.intervals)


def _is_compiled(charge: Charge) -> bool:
    """On a line of the user's, without the GIL: numba's parallel functions have no frame."""
    return bool(charge.frames) and charge.frames[-1].library is None and not charge.holds_gil
