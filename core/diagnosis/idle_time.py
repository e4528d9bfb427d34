"""Giving idle cores a cause, interval by interval, from what the job's threads were doing meanwhile."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from ..runs.events import ThreadSample
from .moments import ACTIVE, Moment, Symptom, demand, duration_s
from .pressure import is_handing_off, is_paging, is_throttled

_NOTICEABLE = 0.12  # of the cores idle
_GIL_WAKES_PER_S = 100  # a thread that waits for the GIL wakes every 5 ms, to ask for it again
_MAYBE_GIL = ("timed-lock", "some-lock")
_EXITS_PER_S = 10

Verdict = tuple[str, str]  # a cause, and its form


def idle_symptoms(moments: Sequence[Moment], cores: int) -> list[Symptom]:
    """Every cause of idle time, weighted by the share of `cores` that it left idle."""
    idle = [moment for moment in moments if cores - moment.busy_cores >= _NOTICEABLE * cores]
    judge = _Judge(moments, idle)
    lost_s: dict[Verdict, float] = defaultdict(float)
    seen: dict[str, list[Moment]] = defaultdict(list)
    for moment in idle:
        for verdict, idle_cores in judge.share_out(moment, cores - moment.busy_cores):
            lost_s[verdict] += idle_cores * moment.weight_s
            seen[verdict[0]].append(moment)
    symptoms = []
    for cause, own in seen.items():
        forms = {form: seconds for (name, form), seconds in lost_s.items() if name == cause}
        weight = sum(forms.values()) / (cores * duration_s(moments))
        symptoms.append(Symptom(cause, weight, own, form=max(forms, key=lambda form: forms[form])))
    return symptoms


class _Judge:
    """One interval often fits several causes, and the rest of the trial decides between them."""

    def __init__(self, moments: Sequence[Moment], idle: Sequence[Moment]) -> None:
        self._moments = moments
        self._idle = idle

    def share_out(self, moment: Moment, idle_cores: float) -> list[tuple[Verdict, float]]:
        if is_throttled(moment):
            return [(("throttled", ""), idle_cores)]
        taken = min(idle_cores, moment.queued_cores, moment.other_cores)
        if taken >= 0.7 * idle_cores:
            return [(("noise", "load"), idle_cores)]
        if taken >= 0.3 * idle_cores:
            return [(("noise", "load"), taken), (self._verdict(moment, idle_cores), idle_cores - taken)]
        return [(self._verdict(moment, idle_cores), idle_cores)]

    def _verdict(self, moment: Moment, idle_cores: float) -> Verdict:
        if moment.sample.threads is None:
            return "unknown", "no-threads"
        if is_paging(moment):
            return "memory", "paging"
        in_disk_wait = any(thread.state == "D" for thread in moment.threads)
        if self._waits_for_disk and (in_disk_wait or (moment.disk_bytes_per_s and not moment.saturated)):
            return "disk", ""
        if is_handing_off(moment):
            return "overhead", "hand-offs"
        if self._contends_for_gil(moment) and not self._is_fed(moment):
            return "gil", ""
        if len(moment.sample.exited_tids) / moment.sample.interval_s >= _EXITS_PER_S or _has_unseen_work(
            moment
        ):
            return "overhead", "churn"
        if moment.queued_cores >= 0.7 * idle_cores and len(moment.saturated) > moment.busy_cores + 0.5:
            return "oversubscribed", "confined"
        if self._is_fed(moment):
            return "starved", ""
        if moment.saturated:
            return self._verdict_on_few_runners(moment)
        return ("serial", "alternating") if self._alternates(moment) else ("waiting", _kind_of_wait(moment))

    def _verdict_on_few_runners(self, moment: Moment) -> Verdict:
        runners, sample = moment.saturated, moment.sample
        if any(worker.done for worker in sample.workers) and any(
            not worker.done and worker.tid == thread.tid for worker in sample.workers for thread in runners
        ):
            return "imbalance", "finished"
        if len(runners) > 1:
            workers = self._most_runners > len(runners)
            return ("imbalance", "finished") if workers else ("imbalance", "too-few")
        if runners[0].tid == self._main_tid:
            return ("imbalance", "main") if self._main_is_last_worker(moment) else ("serial", "")
        if self._workers_take_turns:
            return "waiting", "turns"
        is_process = runners[0].tid == runners[0].pid
        has_peers = (sample.processes if is_process else sample.thread_count or 0) >= 3
        if self._most_runners > 1:
            return "imbalance", "finished"
        return ("imbalance", "too-few") if has_peers else ("serial", "")

    def _contends_for_gil(self, moment: Moment) -> bool:
        # The sampler often catches such a thread just woken, and queued behind the sampler itself.
        askers = {t.pid for t in moment.threads if _keeps_waking(t) and t.blocked_on in (None, *_MAYBE_GIL)}
        in_python = (
            sum(demand(t) for t in moment.threads if t.pid == pid) for pid in askers & self._gil_pids
        )
        return any(cores >= 0.6 for cores in in_python)

    def _is_fed(self, moment: Moment) -> bool:
        return any(thread.tid == self._producer_tid for thread in moment.saturated)

    def _alternates(self, moment: Moment) -> bool:
        """Whether the main thread and the workers run by turns, more quickly than the samples."""
        main = sum(demand(thread) for thread in moment.threads if thread.tid == self._main_tid)
        workers = max(
            (demand(thread) for thread in moment.threads if thread.tid != self._main_tid), default=0
        )
        return main >= 0.2 and workers >= 0.1 and 0.8 <= main + workers <= 1.25

    def _main_is_last_worker(self, moment: Moment) -> bool:
        """As under OpenMP: it worked beside others, never alone before that, and now goes on without them."""
        return self._main_joined_at_s is not None and moment.sample.t > self._main_joined_at_s

    @cached_property
    def _main_joined_at_s(self) -> float | None:
        alone_s = 0.0
        for moment in self._moments:
            if any(thread.tid == self._main_tid for thread in moment.saturated):
                if len(moment.saturated) > 1:
                    return moment.sample.t if alone_s < 0.1 * duration_s(self._moments) else None
                alone_s += moment.weight_s
        return None

    @cached_property
    def _gil_pids(self) -> set[int]:
        """The processes in which threads are seen again and again in the kind of wait that the GIL uses."""
        seen = Counter(
            pid
            for moment in self._idle
            for pid in {t.pid for t in moment.threads if t.blocked_on in _MAYBE_GIL and _keeps_waking(t)}
        )
        return {pid for pid, times in seen.items() if times >= 0.15 * len(self._idle)}

    @cached_property
    def _main_tid(self) -> int | None:
        return self._moments[0].main_tid if self._moments else None

    @cached_property
    def _most_runners(self) -> int:
        """The most threads that were ever at work together, or nearly."""
        return max(sum(demand(thread) >= 0.6 for thread in moment.threads) for moment in self._moments)

    @cached_property
    def _waits_for_disk(self) -> bool:
        blocked = [m for m in self._idle if any(thread.state == "D" for thread in m.threads)]
        return len(blocked) >= max(2, 0.15 * len(self._idle)) and any(m.disk_bytes_per_s for m in self._idle)

    @cached_property
    def _producer_tid(self) -> int | None:
        """A thread that is always saturated, while others keep getting a little to do."""
        saturated = Counter(thread.tid for moment in self._idle for thread in moment.saturated)
        for tid, times in saturated.most_common(1):
            own = [moment for moment in self._idle if any(thread.tid == tid for thread in moment.saturated)]
            fed = sum(any(t.tid != tid and ACTIVE <= t.running_share < 0.8 for t in m.threads) for m in own)
            if times >= 0.75 * len(self._idle) and fed >= 0.7 * times:
                return tid
        return None

    @cached_property
    def _workers_take_turns(self) -> bool:
        """Several workers that live at the same time each run alone, and never together."""
        alone = Counter(m.saturated[0].tid for m in self._idle if len(m.saturated) == 1)
        alone.pop(self._main_tid or 0, None)
        together = sum(moment.busy_cores > 1.3 for moment in self._moments)
        crowded = sum((m.sample.thread_count or 0) >= 3 for m in self._idle) >= 0.4 * len(self._idle)
        return len(alone) >= 2 and crowded and together <= 0.1 * len(self._moments)


def _keeps_waking(thread: ThreadSample) -> bool:
    blocked = 1 - demand(thread)
    return blocked >= 0.2 and (thread.switches_per_s or 0) >= _GIL_WAKES_PER_S * blocked


def _has_unseen_work(moment: Moment) -> bool:
    """Most of the CPU time went to threads or processes that came and went between two samples."""
    return moment.busy_cores > 0.4 and sum(t.running_share for t in moment.threads) < 0.3 * moment.busy_cores


def _kind_of_wait(moment: Moment) -> str:
    waits = Counter(thread.blocked_on for thread in moment.threads if thread.blocked_on)
    if waits["sleep"]:
        return "sleep"
    if moment.busy_cores >= 0.8 and sum(thread.running_share >= 0.1 for thread in moment.threads) > 1:
        return "turns"
    return "input" if waits["input"] or waits["pipe"] else ""
