"""Running a plan: the calling thread takes the first lane, and a pool of lasting threads takes the others."""

import ctypes
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from ..progress import reporting
from ..progress.board import CELLS, DONE, STATE, WORKING
from .plan import Plan
from .scheduler import FAILED_ITEM, FINISHED, HOLDING, IDLE_SINCE_NS, OUTCOME, PAUSE_AT_NS, PAUSED, SLOT

TICK_S = 0.04  # how often long pieces are broken off, and the caller looks for Ctrl+C
_NEVER_NS = 2**63 - 1


class _ThreadState(threading.local):
    is_in_loop = False

    def __init__(self) -> None:
        self.unseen_slot = memoryview(bytearray(CELLS * 8)).cast("q")


def is_nested() -> bool:
    """Whether this thread is inside a kernel."""
    return _thread.is_in_loop


class LoopRun:
    """The workers of one run of `loop(lane_address, worker, *args)`.

    `stride` is the number of items at a position.
    """

    def __init__(
        self,
        loop: Callable[..., None],
        args: tuple[Any, ...],
        plan: Plan,
        *,
        counted: bool,
        stride: int = 1,
    ) -> None:
        self.plan = plan
        self._failures: dict[int, BaseException] = {}
        self._loop, self._args, self._stride = loop, args, stride
        self._counted = counted and reporting.is_counted()
        self._free_lanes = list(range(plan.workers - 1, 0, -1))
        self._active_helpers = 0
        self._lock = threading.Lock()
        self._helpers_done = threading.Lock()
        self._helpers_done.acquire()

    def run(self) -> dict[int, BaseException]:
        """The exception of each item that raised one.

        It ends only once no thread is in the loop or holds its arguments, also after Ctrl+C.
        """
        pool = _pool
        try:
            pool.submit(self)
            self._work(0, pauses=True)
            while self.plan.schedule == "split" and (worker := self._take_free_lane()):
                self._work(worker, pauses=True)
            self._wait_for_helpers()
            return self._failures
        except BaseException:
            self.plan.halt()
            self.plan.cells[self.plan.lanes[0] + HOLDING] = 0
            self._wait_for_helpers()
            raise
        finally:
            pool.runs.discard(self)
            if self._counted:
                reporting.slot()[STATE] = WORKING  # the caller goes on with its own work
            self._args, self._failures = (), {}  # a helper that has yet to wake still refers to the run

    def help(self) -> None:
        """Work on a lane, unless the loop ended before this thread woke."""
        with self._lock:
            if not self._free_lanes:
                return
            worker = self._free_lanes.pop()
            self._active_helpers += 1
        try:
            self._work(worker, pauses=False)
        except BaseException as error:  # noqa: BLE001 - the caller raises it
            self._failures[-1] = error
            self.plan.halt()
        finally:
            with self._lock:
                self._active_helpers -= 1
                if not self._active_helpers and not self._free_lanes:
                    self._helpers_done.release()

    def _take_free_lane(self) -> int | None:
        with self._lock:
            return self._free_lanes.pop() if self._free_lanes else None

    def _wait_for_helpers(self) -> None:
        with self._lock:
            self._free_lanes.clear()
        while self._active_helpers:
            self._helpers_done.acquire(timeout=TICK_S)  # on Windows, Ctrl+C cannot end a wait

    def _work(self, worker: int, *, pauses: bool) -> None:
        cells, lane = self.plan.cells, self.plan.lanes[worker]
        slot = reporting.slot() if self._counted else _thread.unseen_slot
        cells[lane + SLOT] = ctypes.addressof(ctypes.c_char.from_buffer(slot))
        cells[lane + FAILED_ITEM] = -1
        was_in_loop = _thread.is_in_loop
        try:
            _thread.is_in_loop, slot[STATE] = True, WORKING
            while True:
                cells[lane + PAUSE_AT_NS] = (
                    time.perf_counter_ns() + int(TICK_S * 1e9) if pauses else _NEVER_NS
                )
                self._loop(self.plan.address + lane * 8, worker, *self._args)
                if cells[lane + OUTCOME] == FINISHED:
                    return
                if cells[lane + OUTCOME] != PAUSED:
                    idle_s = (time.perf_counter_ns() - cells[lane + IDLE_SINCE_NS]) / 1e9
                    time.sleep(min(idle_s / 16, TICK_S))
        except Exception as error:
            if (item := cells[lane + FAILED_ITEM]) < 0:
                raise
            self._failures[item] = error
            # Earlier items still run where few are left, so that the error is the one a serial loop gives.
            in_order = self.plan.schedule == "dynamic" and self.plan.order is None
            with self._lock:
                self.plan.halt(item // self._stride if in_order else 0)
        finally:
            cells[lane + HOLDING] = 0
            _thread.is_in_loop, slot[STATE] = was_in_loop, DONE


class _Pool:
    """Threads that wait for runs to help, and one that interrupts their long pieces while there are any."""

    def __init__(self) -> None:
        self.runs: set[LoopRun] = set()
        self._calls: queue.SimpleQueue[LoopRun] = queue.SimpleQueue()
        self._size = 0
        self._has_ticker = False
        self._is_busy = threading.Event()
        self._lock = threading.Lock()

    def submit(self, run: LoopRun) -> None:
        with self._lock:
            self.runs.add(run)
            wanted = sum(each.plan.workers - 1 for each in tuple(self.runs))
            while self._size < wanted:
                _start(self._serve, f"fullbore-loop-{self._size + 1}")
                self._size += 1
            for _ in range(run.plan.workers - 1):
                self._calls.put(run)
            if not self._has_ticker:
                _start(self._tick, "fullbore-loop-ticker")
                self._has_ticker = True
            if not self._is_busy.is_set():
                self._is_busy.set()

    def _serve(self) -> None:
        while True:
            self._calls.get().help()

    def _tick(self) -> None:
        while self._is_busy.wait():
            time.sleep(TICK_S)
            self._request_reports()

    def _request_reports(self) -> None:
        with self._lock:
            for run in tuple(self.runs):
                run.plan.request_reports()
            if not self.runs:
                self._is_busy.clear()


def _start(target: Callable[[], None], name: str) -> None:
    threading.Thread(target=target, name=name, daemon=True).start()


def _forget_threads() -> None:
    """A forked child has none of its parent's threads."""
    global _pool
    _pool = _Pool()


_thread = _ThreadState()
_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
