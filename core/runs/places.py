"""Charging idle cores to the places in a program that cause them.

A profiler ranks lines by CPU time, which puts a healthy parallel loop first. Here each sample's idle
core-seconds go to the threads that ran meanwhile, and those of the time in which nothing ran go to the
threads that the job was waiting in. The idea is Quartz's (Anderson and Lazowska, 1990).

Times come from the samples, which measure every thread. Snapshots only say where a thread was.
"""

import bisect
import itertools
import math
import operator
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from .events import Frame, Place, Process, Sample
from .stacks import Snapshot, Stack, StackLog, ThreadStack, own_frame
from .stored import whole
from .trial import Trial

_MOST_THREAD_SAMPLES = 40_000  # past this, a fair draw of the samples stands for them all
_MOST_PLACES = 20
_LEAST_CORE_S = 0.05  # less is within the error of the samples
_LEAST_SHARE = 0.005  # of the cores' time
_REACH_S = 2.0  # how far off a snapshot may be, at the least, and still say where a running thread was
_REACH_SHARE = 0.05  # of the trial, since a long one has fewer snapshots
_NEIGHBOURS = 8  # the snapshots of a process on each side of a sample that are looked into
# The libraries through which one part of a job starts another, or waits for it.
_PLUMBING = {"threading", "queue", "multiprocessing", "concurrent", "joblib", "loky", "subprocess", "runpy"}
_WRAPPERS = re.compile(r"[_<].*|.*wrap.*|inner.*|decorate.*|new_\w+|f|fun|func")
_OPERATORS = {"__getattr__", "__getitem__", "__setitem__"}
_UNKNOWN = Process("the job", None, is_python=True)
_time = operator.attrgetter("t")

Measure = Literal["idle_core_s", "cpu_s"]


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
    holds_gil: bool
    cpu_s: float
    idle_core_s: float

    @property
    def path(self) -> Stack:
        """The calls from the user's code to this stack, without the hand-over from thread to thread."""
        if not self.caller:
            return self.frames
        end = len(self.caller)
        while self.caller[end - 2].library and self.caller[end - 1].library in {*_PLUMBING, "selectors"}:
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
    most = max(1, _MOST_THREAD_SAMPLES // max((sample.thread_count or 1 for sample, _ in parts), default=1))
    scale = max(1.0, len(parts) / most)
    if len(parts) > most:
        parts = [parts[index] for index in sorted(random.Random(0).sample(range(len(parts)), most))]
    finder = _StackFinder(trial)
    return [
        each for sample, seconds in parts for each in finder.charges(whole(sample), seconds * scale, cores)
    ]


def rank_places(charges: Iterable[Charge], by: Measure = "idle_core_s") -> list[Place]:
    """The costliest first. A line that makes several calls is one place, `inside` the costliest of them."""
    return [place for place, _ in costed_places(charges, by)]


def costed_places(charges: Iterable[Charge], by: Measure) -> list[tuple[Place, float]]:
    totals: dict[tuple[str, bool, Stack, Stack], list[float]] = defaultdict(lambda: [0.0, 0.0])
    examples = {}
    for each in charges:
        key = (each.process, each.is_python, each.frames, each.caller)
        total, examples[key] = totals[key], each
        total[0] += getattr(each, by)
        total[1] += each.idle_core_s
    costs: dict[object, dict[Place, float]] = defaultdict(lambda: defaultdict(float))
    idle_core_s: dict[object, float] = defaultdict(float)
    for key, (cost, idle) in totals.items():
        if cost > 0 and (place := place_of(examples[key])):
            group = _group_of(examples[key], place)
            costs[group][place] += cost
            idle_core_s[group] += idle
    ranked = sorted(costs, key=lambda group: -sum(costs[group].values()))
    named = {group: max(places, key=places.__getitem__) for group, places in costs.items()}
    return [(replace(named[g], idle_core_s=round(idle_core_s[g], 3)), sum(costs[g].values())) for g in ranked]


def trial_places(trial: Trial, usable_cores: int) -> list[Place]:
    """The places that matter in the whole of a trial."""
    if not trial.stacks.processes:  # an older run, which names nothing
        return []
    cores = offered_cores(trial, usable_cores)
    least_core_s = max(_LEAST_CORE_S, _LEAST_SHARE * cores * trial.wall_s)
    return [place for place in rank_places(charge(trial, cores)) if place.idle_core_s >= least_core_s][
        :_MOST_PLACES
    ]


def offered_cores(trial: Trial, usable_cores: int) -> int:
    """The cores that the trial was meant to keep busy. One worker is judged by what more could have done."""
    return min(usable_cores, trial.workers) if trial.workers and trial.workers > 1 else usable_cores


def place_of(each: Charge) -> Place | None:
    """None for a Python thread whose stack is not known."""
    if each.is_python and not each.frames:
        return None
    own = own_frame(each.path)
    inside = _library_call(each.path) if each.is_python else own and each.process
    if own is None:
        return Place(process=each.process, inside=inside)
    return Place(process=each.process, file=own.file, line=own.line, function=own.function, inside=inside)


def _group_of(each: Charge, place: Place) -> object:
    """What the charges of one place have in common."""
    if place.file is None:
        return place
    return place.file, place.line, None if each.is_python else place.process


def describe(place: Place) -> str:
    """Such as `score() at job.py:41 (inside pandas.apply)`, or `gzip`."""
    if place.file is None:
        return f"{place.inside} in {place.process}" if place.inside else place.process
    name = re.split(r"[/\\]", place.file)[-1]
    function = f"{place.function}() at " if place.function and not place.function.startswith("<") else ""
    text = f"{function}{name}:{place.line}"
    if place.inside is None:
        return text
    return f"{text} ({place.inside})" if " " in place.inside else f"{text} (inside {place.inside})"


def call_name(frame: Frame) -> str:
    """Of a library's frame."""
    if frame.function == "<module>":
        return f"import {frame.library}"
    return frame.function if frame.library == "python" else f"{frame.library}.{frame.function}"


def _library_call(frames: Stack) -> str | None:
    """The call that the user's innermost frame made, or else the one that called it back."""
    own = [index for index, frame in enumerate(frames) if frame.library is None]
    if not own:  # a program that is all library is told by where it is, and not by how it began
        return call_name(_most_telling(frames[::-1]) or frames[-1])
    called = frames[own[-1] + 1 :]
    if called and called[0].library == "importlib":
        return next((call_name(frame) for frame in called if frame.function == "<module>"), "an import")
    gaps = [frames[outer + 1 : inner] for outer, inner in itertools.pairwise(own) if inner > outer + 1]
    calling = gaps[-1] if gaps and gaps[-1][0].library not in {*_PLUMBING, "importlib"} else ()
    # `row.price` in a function that `apply` calls back says less than `apply` does.
    is_operator = bool(called) and called[0].function in _OPERATORS
    frame = _most_telling(calling if calling and (is_operator or not called) else called)
    return call_name(frame or called[0]) if frame or called else None


def _most_telling(frames: Stack) -> Frame | None:
    """The first with a public name, and if possible not one of those that only hand work over."""
    public = [frame for frame in frames if not _WRAPPERS.fullmatch(frame.function)]
    return next((f for f in public if f.library not in {*_PLUMBING, "selectors"}), next(iter(public), None))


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


class _StackFinder:
    """Finds the stacks that stand for a thread during a sample."""

    def __init__(self, trial: Trial) -> None:
        self._log: StackLog = trial.stacks
        self._root = trial.started.pid or 0
        self._reach_s = max(_REACH_S, trial.wall_s * _REACH_SHARE)
        self._snapshots: dict[int, list[Snapshot]] = defaultdict(list)
        for snapshot in self._log.snapshots:
            self._snapshots[snapshot.pid].append(snapshot)

    def charges(self, sample: Sample, seconds: float, cores: float) -> Iterator[Charge]:
        running = self._running(sample)
        queued = sum(thread.queued_share or 0 for thread in sample.threads or ())
        wanted = sample.busy_cores + queued
        waiting_cores = cores * max(0.0, 1 - wanted)
        idle_cores = max(0.0, cores - wanted - waiting_cores)
        total = sum(share for _, share in running)
        blame = _blame(running, wanted, cores) if idle_cores else []
        if idle_cores and not any(blame):  # every snapshot of the sample fell on a moment with the cores full
            around = self._running(sample, widely=True)
            if any(around_blame := _blame(around, wanted, cores)):
                running, blame = running + [(seen, 0.0) for seen, _ in around], blame + around_blame
        blame = blame if any(blame) else [share for _, share in running]
        busy_s, idle_s = seconds * sample.busy_cores / (total or 1), seconds * idle_cores / (sum(blame) or 1)
        for (seen, share), weight in zip(running, blame, strict=True):
            if share or weight:
                yield self._charge(sample, seen, True, share * busy_s, weight * idle_s)
        waiting = self._waiting(sample) if waiting_cores else []
        for seen in waiting:
            yield self._charge(sample, seen, False, 0.0, seconds * waiting_cores / len(waiting))

    def _running(self, sample: Sample, *, widely: bool = False) -> list[tuple[_Seen, float]]:
        if sample.threads is None:  # this system does not measure threads
            during = self._log.within(sample.t - sample.interval_s, sample.t)
            return [(_Seen(s.pid, t.tid, t, s), 1.0) for s in during for t in s.threads if t.active]
        running = []
        for thread in sample.threads:
            if thread.running_share > 0:
                seen = self._at_work(sample, thread.pid, thread.tid, widely) or [
                    _Seen(thread.pid, thread.tid)
                ]
                running += [(each, thread.running_share / len(seen)) for each in seen]
        return running

    def _at_work(self, sample: Sample, pid: int, tid: int, widely: bool) -> list[_Seen]:
        """Where the thread was caught running: during the sample, or else at the nearest time."""
        snapshots, middle = self._snapshots.get(pid, []), sample.t - sample.interval_s / 2
        first, stop = _bounds(snapshots, sample)
        near = snapshots[max(0, first - _NEIGHBOURS) : first] + snapshots[stop : stop + _NEIGHBOURS]
        near = sorted(
            (s for s in near if abs(s.t - middle) <= self._reach_s), key=lambda s: abs(s.t - middle)
        )
        groups = [near] if widely else [snapshots[first:stop], *([snapshot] for snapshot in near)]
        for must_run in (True, False):
            for group in groups:
                seen = [_Seen(pid, tid, thread, s) for s in group for thread in _stand_ins(s, tid, must_run)]
                if seen:
                    return seen
        return []

    def _waiting(self, sample: Sample) -> list[_Seen]:
        """The threads that wait for something outside the job, or else those that wait for one another."""
        ran, start_s = {thread.pid for thread in sample.threads or ()}, sample.t - sample.interval_s
        seen = []
        for pid, snapshots in self._snapshots.items():
            if self._log.has_ended(pid, start_s) or snapshots[0].t > sample.t + self._reach_s:
                continue
            first, stop = _bounds(snapshots, sample)
            before, after = snapshots[max(0, first - 1) : first], snapshots[stop : stop + 1]
            # A process that does not run is not read again, so its last snapshot still holds.
            for group in (snapshots[first:stop], *((after, before) if pid in ran else (before, after))):
                if found := [
                    _Seen(pid, t.tid, t, s)
                    for s in group
                    for t in s.threads
                    if not t.active and not t.holds_gil
                ]:
                    seen += [(_wait_rank(each.thread), each) for each in found if each.thread]
                    break
        best = min((rank for rank, _ in seen), default=None)
        return [each for rank, each in seen if rank == best] or [_Seen(self._root, None)]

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
            holds_gil,
            cpu_s,
            idle_core_s,
        )

    def _caller(self, seen: _Seen, t: float) -> Stack:
        """The stack with the user's code in the same process, or else in its nearest ancestor."""
        pid, visited = seen.pid, set()
        while pid is not None and pid not in visited:
            visited.add(pid)
            snapshots = self._snapshots.get(pid, [])
            index = bisect.bisect_right(snapshots, t, key=_time)
            # The snapshot before may be from before the parent began to wait.
            near = snapshots[max(0, index - 1) : index + 1]
            threads = [
                t for s in near for t in sorted(s.threads, key=lambda t: t.tid != pid) if own_frame(t.frames)
            ]
            if threads:
                return next((thread for thread in threads if not thread.active), threads[0]).frames
            pid = self._log.processes.get(pid, _UNKNOWN).parent
        return ()


def _blame(running: list[tuple[_Seen, float]], wanted: float, cores: float) -> list[float]:
    """Each one's time, by the idle cores for each running thread at the moment that it was seen.

    That tells a serial step from the parallel ones around it, even when a sample spans several of each.
    """
    counts = (max(1, (seen.snapshot and seen.snapshot.runnable) or wanted) for seen, _ in running)
    return [share * max(0, cores - n) / n for (_, share), n in zip(running, counts, strict=True)]


def _bounds(snapshots: list[Snapshot], sample: Sample) -> tuple[int, int]:
    start_s = sample.t - sample.interval_s
    return bisect.bisect_right(snapshots, start_s, key=_time), bisect.bisect_right(
        snapshots, sample.t, key=_time
    )


def _stand_ins(snapshot: Snapshot, tid: int, must_run: bool) -> list[ThreadStack]:
    """The thread itself. For a native one, such as BLAS's, the Python threads that it may be working for."""
    threads = [thread for thread in snapshot.threads if thread.tid == tid]
    if threads:
        return [thread for thread in threads if thread.active or thread.holds_gil or not must_run]
    active = [thread for thread in snapshot.threads if thread.active or thread.holds_gil]
    best = min(map(_wait_rank, snapshot.threads))
    return active or [thread for thread in snapshot.threads if _wait_rank(thread) == best]


def _wait_rank(thread: ThreadStack) -> int:
    """How likely a waiting thread is to be only waiting for another part of the job: 0 is the least."""
    inner: Frame = next((f for f in reversed(thread.frames) if f.library != "selectors"), thread.frames[-1])
    is_own, is_plumbing = own_frame(thread.frames) is not None, inner.library in _PLUMBING
    return 0 if is_own and not is_plumbing else 1 if is_own else 3 if is_plumbing else 2
