"""Charging idle cores to the stacks that cause them.

A profiler ranks lines by CPU time, which puts a healthy parallel loop first. Here each sample's idle
core-seconds go to the threads that ran meanwhile, and those of the time in which nothing ran go to the
threads that the job was waiting in. The idea is Quartz's (Anderson and Lazowska, 1990).

Times come from the samples, which measure every thread. Snapshots only say where a thread was.
"""

import bisect
import math
import operator
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .events import Frame, Process, Sample
from .stacks import Snapshot, Stack, StackLog, ThreadStack, own_frame
from .stored import whole
from .trial import Trial

# Past either of these, a fair draw of the samples stands for them all.
_MOST_SAMPLES, _MOST_THREAD_SAMPLES = 2000, 20_000
_REACH_S = 2.0  # how far off a snapshot may be, at the least, and still say where a running thread was
_REACH_SHARE = 0.05  # of the trial, since a long one has fewer snapshots
UNSEEN_CORES = 0.15  # of CPU time that no living thread accounts for. Less is within the clock's ticks
_NEIGHBOURS = 8  # the snapshots of a process on each side of a sample that are looked into
# The libraries through which one part of a job starts another, or waits for it.
PLUMBING = {"threading", "queue", "multiprocessing", "concurrent", "joblib", "loky", "subprocess", "runpy"}
_QUIET_CORES = 0.1
_RUNS_A_CELL = ("run_cell", "run_cell_async", "run_code")
_UNKNOWN = Process("the job", None, is_python=True)
_time = operator.attrgetter("t")


class Charge(NamedTuple):
    """The part of one sample that one thread spent in one stack."""

    t: float  # the sample's
    pid: int
    tid: int | None
    process: str
    is_python: bool
    frames: Stack  # empty for another language, and for a thread that no snapshot caught
    caller: Stack  # if `frames` has none of the user's code: where the user's code waited for this thread
    running: bool  # if not, the whole job was waiting, and this thread is what it waited for
    caught: bool  # running in `frames`. If not, they are only where it last waited
    holds_gil: bool
    cpu_s: float
    idle_core_s: float

    @property
    def path(self) -> Stack:
        """The calls from the user's code to this stack, without the hand-over from thread to thread."""
        if not self.caller:
            return self.frames
        end = len(self.caller)
        while self.caller[end - 2].library and self.caller[end - 1].library in {*PLUMBING, "selectors"}:
            end -= 1
        start = next((i for i, f in enumerate(self.frames) if f.library != "threading"), len(self.frames))
        return self.caller[:end] + self.frames[start:]


def charge(
    trial: Trial, cores: float, intervals: Iterable[tuple[float, float]] | None = None
) -> list[Charge]:
    """Who ran and who left some of `cores` idle, over the whole trial or within times on the run's clock.

    A thread that is ready to run and waiting for a core counts as using one, so the load of other programs
    is charged to no place.
    """
    parts = _parts(trial.samples, [(-math.inf, math.inf)] if intervals is None else intervals)
    threads = max((sample.thread_count or 1 for sample, _ in parts), default=1)
    most = min(_MOST_SAMPLES, math.ceil(_MOST_THREAD_SAMPLES / threads))
    scale = max(1.0, len(parts) / most)
    if len(parts) > most:
        parts = [parts[index] for index in sorted(random.Random(0).sample(range(len(parts)), most))]
    finder = _StackFinder(trial)
    return [
        each for sample, seconds in parts for each in finder.charges(whole(sample), seconds * scale, cores)
    ]


def at_main_thread(trial: Trial, charges: Sequence[Charge], tid: int | None) -> list[Charge]:
    """The same costs, where the thread that gives out the work was waiting, if it was ever seen to."""
    waits = [
        (snapshot.t, thread.frames)
        for snapshot in trial.stacks.snapshots
        for thread in snapshot.threads
        if thread.tid == tid and not thread.is_running and own_frame(thread.frames)
    ]
    if tid is None or not waits:
        return list(charges)
    name = trial.stacks.processes.get(tid, _UNKNOWN).name
    moved = []
    for each in charges:
        _, frames = waits[max(0, bisect.bisect_right(waits, each.t, key=operator.itemgetter(0)) - 1)]
        moved.append(each._replace(pid=tid, tid=tid, process=name, is_python=True, frames=frames, caller=()))
    return moved


def _parts(samples: Sequence[Sample], intervals: Iterable[tuple[float, float]]) -> list[tuple[Sample, float]]:
    """Each sample that the intervals touch, with the seconds of it that they cover."""
    seconds: dict[int, float] = defaultdict(float)
    covered_s = -math.inf
    for start_s, end_s in sorted(intervals):
        start_s, covered_s = max(start_s, covered_s), max(end_s, covered_s)
        for index in range(bisect.bisect_right(samples, start_s, key=_time), len(samples)):
            sample = samples[index]
            overlap_s = min(end_s, sample.t) - max(start_s, sample.t - sample.interval_s)
            if overlap_s <= 0:
                break
            seconds[index] += overlap_s
    return [(samples[index], part_s) for index, part_s in seconds.items()]


class _Seen(NamedTuple):
    pid: int
    tid: int | None
    thread: ThreadStack | None = None
    snapshot: Snapshot | None = None


class _Around(NamedTuple):
    """A process's snapshots about one sample."""

    during: list[Snapshot]
    near: list[Snapshot]  # the nearest first
    before: list[Snapshot]  # the last one, however old
    after: list[Snapshot]


class _StackFinder:
    """Finds the stacks that stand for a thread during a sample."""

    def __init__(self, trial: Trial) -> None:
        self._log: StackLog = trial.stacks
        self._has_shell = self._log.has_shell
        self._root = trial.started.pid or 0
        self._reach_s = max(_REACH_S, trial.wall_s * _REACH_SHARE)
        self._snapshots: dict[int, list[Snapshot]] = defaultdict(list)
        for snapshot in self._log.snapshots:
            self._snapshots[snapshot.pid].append(snapshot)
        self._around: dict[int | None, _Around] = {}  # the sample in hand
        self._threads: dict[int, dict[int | None, ThreadStack]] = {}  # by a snapshot's `id`
        self._own_stacks: dict[tuple[int, int], Stack] = {}

    def charges(self, sample: Sample, seconds: float, cores: float) -> Iterator[Charge]:
        self._around = {}
        wanted = sample.busy_cores + sum(thread.queued_share or 0 for thread in sample.threads or ())
        idle_cores = max(0.0, cores - wanted)
        if wanted < _QUIET_CORES and self._is_between_cells(sample):
            return
        running = self._running(sample)
        blame, pause = _blame(running, wanted, cores), cores * self._paused_share(sample)
        if idle_cores and not (any(blame) or pause):  # its snapshots all fell on moments with the cores full
            around, pause = (
                self._running(sample, widely=True),
                cores * self._paused_share(sample, widely=True),
            )
            running, blame = (
                running + [(seen, 0.0) for seen, _ in around],
                blame + _blame(around, wanted, cores),
            )
        # With less than one core wanted, nothing can have run for the rest of the time.
        waiting_cores = max(cores * (1 - wanted), pause and idle_cores * pause / (pause + sum(blame)))
        blame = blame if any(blame) else [share for _, share in running]
        busy_s = seconds * sample.busy_cores / (sum(share for _, share in running) or 1)
        idle_s = seconds * max(0.0, idle_cores - waiting_cores) / (sum(blame) or 1)
        for (seen, share), weight in zip(running, blame, strict=True):
            if share or weight * idle_s:
                yield self._charge(sample, seen, True, share * busy_s, weight * idle_s)
        waiting = self._waiting(sample) if waiting_cores else []
        for seen in waiting:
            yield self._charge(sample, seen, False, 0.0, seconds * waiting_cores / len(waiting))

    def _is_between_cells(self, sample: Sample) -> bool:
        """A notebook's wait for its user is no part of the job."""
        if not self._has_shell:
            return False
        frames = (frame for seen in self._waiting(sample) if seen.thread for frame in seen.thread.frames)
        return not any(frame.library is None or frame.function in _RUNS_A_CELL for frame in frames)

    def _about(self, sample: Sample, pid: int | None) -> _Around:
        """With no `pid`, of all processes."""
        if pid not in self._around:
            snapshots = self._log.snapshots if pid is None else self._snapshots.get(pid, [])
            start_s, middle_s = sample.t - sample.interval_s, sample.t - sample.interval_s / 2
            first, stop = (bisect.bisect_right(snapshots, t, key=_time) for t in (start_s, sample.t))
            before, after = (
                snapshots[max(0, first - _NEIGHBOURS) : first],
                snapshots[stop : stop + _NEIGHBOURS],
            )
            near = [snapshot for snapshot in before + after if abs(snapshot.t - middle_s) <= self._reach_s]
            near.sort(key=lambda snapshot: abs(snapshot.t - middle_s))
            self._around[pid] = _Around(snapshots[first:stop], near, before[-1:], after[:1])
        return self._around[pid]

    def _paused_share(self, sample: Sample, *, widely: bool = False) -> float:
        """Of the snapshots, those at a moment when nothing in the job ran."""
        around = self._about(sample, None)
        snapshots = around.near if widely else around.during
        return sum(snapshot.runnable == 0 for snapshot in snapshots) / (len(snapshots) or 1)

    def _running(self, sample: Sample, *, widely: bool = False) -> list[tuple[_Seen, float]]:
        """Each with its share of the sample's time."""
        if sample.threads is None:  # this system does not measure threads
            during = self._about(sample, None).during
            return [(_Seen(s.pid, t.tid, t, s), 1.0) for s in during for t in s.threads if t.active]
        running = []
        for thread in sample.threads:
            if thread.running_share > 0:
                seen = self._at_work(sample, thread.pid, thread.tid, widely)
                running += [(each, thread.running_share / len(seen)) for each in seen]
        if (unseen_cores := sample.busy_cores - sum(share for _, share in running)) >= UNSEEN_CORES:
            ended = self._ended(sample, widely)
            running += [(each, unseen_cores / len(ended)) for each in ended]
        return running

    def _ended(self, sample: Sample, widely: bool) -> list[_Seen]:
        """What ran during a sample and ended before it. If nothing was caught, what waited for it."""
        alive, during = {thread.tid for thread in sample.threads or ()}, self._about(sample, None).during
        caught = [
            _Seen(s.pid, t.tid, t, s)
            for s in during
            for t in s.threads
            if t.is_running and t.tid and t.tid not in alive
        ]
        exited = {pid: self._log.processes[pid] for pid in sample.exited_tids if pid in self._log.processes}
        children = exited.keys() - {process.parent for process in exited.values()}
        return (
            caught
            or [seen for pid in sorted(children) for seen in self._at_work(sample, pid, pid, widely)]
            or self._waiting(sample)
        )

    def _at_work(self, sample: Sample, pid: int, tid: int, widely: bool) -> list[_Seen]:
        """Where the thread was caught running: during the sample, or else at the nearest time."""
        around = self._about(sample, pid)
        groups = [around.near] if widely else [around.during, *([snapshot] for snapshot in around.near)]
        for must_run in (True, False):
            for group in groups:
                seen = [
                    _Seen(pid, tid, thread, s) for s in group for thread in self._stand_ins(s, tid, must_run)
                ]
                if seen:
                    return seen
        return [_Seen(pid, tid)]

    def _stand_ins(self, snapshot: Snapshot, tid: int, must_run: bool) -> list[ThreadStack]:
        """The thread itself. For a native one, such as BLAS's, the Python threads that it may work for."""
        if id(snapshot) not in self._threads:
            self._threads[id(snapshot)] = {thread.tid: thread for thread in snapshot.threads}
        if thread := self._threads[id(snapshot)].get(tid):
            return [thread] if thread.is_running or not must_run else []
        if active := [thread for thread in snapshot.threads if thread.is_running]:
            return active
        best = min(map(_wait_rank, snapshot.threads))
        return [thread for thread in snapshot.threads if _wait_rank(thread) == best]

    def _waiting(self, sample: Sample) -> list[_Seen]:
        """The threads that wait for something outside the job, or else those that wait for one another."""
        ran, start_s = {thread.pid for thread in sample.threads or ()}, sample.t - sample.interval_s
        ranked = []
        for pid, snapshots in self._snapshots.items():
            if self._log.has_ended(pid, start_s) or snapshots[0].t > sample.t + self._reach_s:
                continue
            during, near, before, after = self._about(sample, pid)
            groups = [[snapshot for snapshot in during if snapshot.runnable == 0]]
            if pid in ran:
                groups += [
                    [snapshot for snapshot in near if snapshot.runnable == 0][:1],
                    during,
                    after,
                    before,
                ]
            else:  # it is not read again until it runs, so its last snapshot still holds
                groups += [during, before, after]
            for group in groups:
                if found := [(t, s) for s in group for t in s.threads if not t.is_running]:
                    ranked += [(_wait_rank(thread), _Seen(pid, thread.tid, thread, s)) for thread, s in found]
                    break
        best = min((rank for rank, _ in ranked), default=None)
        return [seen for rank, seen in ranked if rank == best] or [_Seen(self._root, None)]

    def _charge(self, sample: Sample, seen: _Seen, running: bool, cpu_s: float, idle_core_s: float) -> Charge:
        process = self._log.processes.get(seen.pid, _UNKNOWN)
        name, frames = process.name, seen.thread.frames if seen.thread else ()
        if not process.is_python and (thread_name := self._log.thread_names.get(seen.tid or 0)):
            name = f"{name} ({re.sub(r'[-_#: 0-9]+$', '', thread_name) or thread_name})"
        needs_caller = own_frame(frames) is None and (bool(frames) or not process.is_python)
        caller = self._caller(seen, seen.snapshot.t if seen.snapshot else sample.t) if needs_caller else ()
        holds_gil = seen.thread is not None and seen.thread.holds_gil
        return Charge(
            sample.t,
            seen.pid,
            seen.tid,
            name,
            process.is_python,
            frames,
            caller,
            running,
            seen.thread is not None and seen.thread.is_running,
            holds_gil,
            cpu_s,
            idle_core_s,
        )

    def _caller(self, seen: _Seen, t: float) -> Stack:
        """The stack with the user's code in the same process, or else in its nearest ancestor."""
        pid, visited = seen.pid, set()
        while pid is not None and pid not in visited:
            visited.add(pid)
            key = pid, bisect.bisect_right(self._snapshots.get(pid, []), t, key=_time)
            if key not in self._own_stacks:
                self._own_stacks[key] = self._own_stack(*key)
            if self._own_stacks[key]:
                return self._own_stacks[key]
            pid = self._log.processes.get(pid, _UNKNOWN).parent
        return ()

    def _own_stack(self, pid: int, index: int) -> Stack:
        """From the snapshots on each side of a moment: the earlier may be from before it began to wait."""
        near = self._snapshots.get(pid, [])[max(0, index - 1) : index + 1]
        threads = [thread for snapshot in near for thread in snapshot.threads if own_frame(thread.frames)]
        return min(threads, key=lambda thread: (thread.active, thread.tid != pid)).frames if threads else ()


def _blame(running: list[tuple[_Seen, float]], wanted: float, cores: float) -> list[float]:
    """Each one's time, by the idle cores for each running thread at the moment that it was seen.

    That tells a serial step from the parallel ones around it, even when a sample spans several of each.
    """
    counts = (max(1, (seen.snapshot and seen.snapshot.runnable) or wanted) for seen, _ in running)
    return [share * max(0, cores - n) / n for (_, share), n in zip(running, counts, strict=True)]


def _wait_rank(thread: ThreadStack) -> int:
    """How likely a waiting thread is to be only waiting for another part of the job: 0 is the least."""
    inner: Frame = next((f for f in reversed(thread.frames) if f.library != "selectors"), thread.frames[-1])
    is_own, is_plumbing = own_frame(thread.frames) is not None, inner.library in PLUMBING
    return 0 if is_own and not is_plumbing else 1 if is_own else 3 if is_plumbing else 2
