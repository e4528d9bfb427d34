"""A trial's call stacks, the names of its processes and threads, and the lines of source that it kept."""

import bisect
import copy
import math
import operator
import re
from typing import NamedTuple, Self

from .events import Frame, Named, Process, SourceQuoted, StacksFailed, StacksSeen

Stack = tuple[Frame, ...]  # the outermost call first
LESS_EXACT = (
    "Stacks were read from inside the job, which is less exact: a line that releases the GIL, such as a "
    "system call, can be charged more than its share."
)
_WAIT_STEP_S, _LONGEST_WAIT_S = 0.1, 600.0
_SHELLS = ("ipykernel", "ipython")  # how the names of their processes begin
_time = operator.attrgetter("t")


class ThreadStack(NamedTuple):
    tid: int | None  # the system's, which Python before 3.11 does not tell
    frames: Stack
    active: bool  # running, or ready to
    holds_gil: bool

    @property
    def is_running(self) -> bool:
        return self.active or self.holds_gil


class Snapshot(NamedTuple):
    """The Python threads of one process at one moment.

    Snapshots come at an uneven rate, so their number says nothing of time: `charges.charge` gives that.
    """

    t: float
    pid: int
    threads: tuple[ThreadStack, ...]
    runnable: int | None = None  # threads, in the whole job


class StackLog:
    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self.processes: dict[int, Process] = {}
        self.thread_names: dict[int, str] = {}  # of those that have a name of their own
        self.source: dict[str, dict[int, str]] = {}  # by file and line
        self.problem: str | None = None  # why stacks are missing
        self.is_from_inside = False  # and so less exact
        self._ended_s: dict[int, float] = {}
        self._python_tids: dict[int, set[int | None]] = {}
        self._frames: dict[int, Frame] = {}
        self._stacks: dict[int, Stack] = {}

    def add(self, event: StacksSeen | Named | SourceQuoted | StacksFailed) -> None:
        match event:
            case StacksSeen():
                self._frames |= event.frames
                # What was defined on a line that is damaged or lost is left out.
                for number, frames in event.stacks.items():
                    if all(frame in self._frames for frame in frames):
                        self._stacks[number] = tuple(self._frames[frame] for frame in frames)
                threads = tuple(
                    ThreadStack(tid, self._stacks[stack], active, holds_gil)
                    for tid, stack, active, holds_gil in event.threads
                    if self._stacks.get(stack)
                )
                self.is_from_inside |= event.waited_s is not None
                # A call that kept the reader from the GIL was going on for the whole of that wait.
                steps = int(min(event.waited_s or 0, _LONGEST_WAIT_S) / _WAIT_STEP_S) if threads else 0
                for step in range(steps, 0, -1):
                    earlier = Snapshot(event.t - step * _WAIT_STEP_S, event.pid, threads)
                    bisect.insort(self.snapshots, earlier, key=_time)
                if threads:
                    self._python_tids.setdefault(event.pid, set()).update(each.tid for each in threads)
                    self.snapshots.append(Snapshot(event.t, event.pid, threads, event.runnable))
            case Named():
                self.processes |= event.processes
                self._ended_s |= dict.fromkeys(event.processes, math.inf) | dict.fromkeys(
                    event.ended, event.t
                )
                self.thread_names |= event.threads
            case SourceQuoted():
                self.source.setdefault(event.file, {}).update(enumerate(event.lines, event.first_line))
            case StacksFailed():
                self.problem = event.message

    def thread_label(self, tid: int) -> str | None:
        """A thread's own name, or its process's if it is that one's first."""
        if name := self.thread_names.get(tid):
            name = re.sub(
                r"^Thread-\d+ \((.+)\)$", r"\1", name
            )  # Python's name for a thread, from its target
        elif process := self.processes.get(tid):
            name = "worker" if process.name.endswith(" worker") else process.name
        return name and "".join(filter(str.isprintable, name))

    @property
    def has_shell(self) -> bool:
        """Whether the job is a notebook's kernel, or IPython."""
        return any(process.name.startswith(_SHELLS) for process in self.processes.values())

    def is_native(self, pid: int, tid: int | None) -> bool:
        """Whether it is a thread that a library started in a Python process, as OpenMP does."""
        known = self._python_tids.get(pid, {None})
        return None not in known and tid != pid and tid not in known

    def has_ended(self, pid: int, t: float) -> bool:
        return self._ended_s.get(pid, math.inf) <= t

    def within(self, start_s: float, end_s: float) -> list[Snapshot]:
        first, stop = (bisect.bisect_right(self.snapshots, t, key=_time) for t in (start_s, end_s))
        return self.snapshots[first:stop]

    def until(self, t: float) -> Self:
        past = copy.copy(self)
        past.snapshots = self.within(-1, t)
        return past


def own_frame(frames: Stack) -> Frame | None:
    """The innermost frame of the user's own code."""
    return next((frame for frame in reversed(frames) if frame.library is None), None)
