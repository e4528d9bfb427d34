"""Which thread has which lane, and when. A long run's samples are looked into in any order."""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

MAX_LANES = 256
_MAX_NAME_CHARS = 23


@dataclass
class _Tenure:
    start_s: float
    end_s: float
    tid: int


class ThreadLanes:
    """A new thread takes over the lane of one that has exited, as when each epoch starts its own."""

    def __init__(self, main_tid: int | None) -> None:
        self.names: list[str] = []
        self._main_tid = main_tid
        self._tenures: list[list[_Tenure]] = []  # for each lane, in order
        self._own: dict[int, list[tuple[int, _Tenure]]] = defaultdict(list)  # for each thread, with the lane
        self._exits_s: dict[int, list[float]] = defaultdict(list)  # the system gives ids out again
        self._holders: tuple[float, float, dict[int, int]] | None = None  # and from when until when

    def note_exit(self, tid: int, t: float) -> None:
        """Exits come in order, and before the samples of their time are looked into."""
        self._exits_s[tid].append(t)
        for _, tenure in self._own.get(tid, ()):
            tenure.end_s, self._holders = min(tenure.end_s, t), None

    def holders(self, t: float) -> dict[int, int]:
        """The lane of each thread that has one at that time."""
        if self._holders is None or not self._holders[0] <= t < self._holders[1]:
            held, changes = {}, [-math.inf, math.inf]
            for lane, tenures in enumerate(self._tenures):
                index = _place(tenures, t)
                for tenure in tenures[max(0, index - 1) : index + 1]:
                    changes += tenure.start_s, tenure.end_s
                    if tenure.start_s <= t < tenure.end_s:
                        held[tenure.tid] = lane
            self._holders = max(s for s in changes if s <= t), min(s for s in changes if s > t), held
        return self._holders[2]

    def begun(self, t: float) -> list[int]:
        """The lanes that have had a thread by that time."""
        return [lane for lane, tenures in enumerate(self._tenures) if tenures[0].start_s <= t]

    def labels(self, name_of: Callable[[int], str | None]) -> list[str]:
        """`names`, with the threads' own where they have any. A lane that several share takes its latest."""
        labels = []
        for name, tenures in zip(self.names, self._tenures, strict=True):
            own = (name != "main" and name_of(tenures[-1].tid)) or name
            labels.append(own if len(own) <= _MAX_NAME_CHARS else f"{own[: _MAX_NAME_CHARS - 6]}…{own[-5:]}")
        return labels

    def admit(self, tids: list[int], t: float) -> None:
        """Give lanes to threads that have none at `t`, for as long as they live."""
        taken = set(self.holders(t).values())
        vacant = [lane for lane, name in enumerate(self.names) if lane not in taken and name != "main"]
        for tid in tids:
            exits_s = self._exits_s.get(tid, [])
            end_s = next(iter(exits_s[bisect.bisect_right(exits_s, t) :]), math.inf)
            # A thread that was first met later in its life keeps its lane, if that was free before.
            later = [(own.start_s, lane) for lane, own in self._own.get(tid, ()) if t < own.start_s < end_s]
            choices = vacant if tid != self._main_tid else []
            if later:
                end_s, lane = min(later)
                choices = [lane, *choices]
            lane = next((lane for lane in choices if self._is_free(lane, t, end_s)), None)
            if lane is None and len(self.names) < MAX_LANES:
                lane = len(self.names)
                is_main = tid == self._main_tid and "main" not in self.names
                self.names.append("main" if is_main else str(lane + ("main" not in self.names)))
                self._tenures.append([])
            if lane is not None:
                tenure, self._holders = _Tenure(t, end_s, tid), None
                self._tenures[lane].insert(_place(self._tenures[lane], t), tenure)
                self._own[tid].append((lane, tenure))
                if lane in vacant:
                    vacant.remove(lane)

    def _is_free(self, lane: int, start_s: float, end_s: float) -> bool:
        index = _place(self._tenures[lane], start_s)
        near = self._tenures[lane][max(0, index - 1) : index + 1]
        return all(tenure.end_s <= start_s or tenure.start_s >= end_s for tenure in near)


def _place(tenures: list[_Tenure], t: float) -> int:
    return bisect.bisect_right(tenures, t, key=lambda tenure: tenure.start_s)
