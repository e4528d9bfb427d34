"""A map under numba's real `prange`, on whichever threading layer numba picks, with live progress."""

import ctypes
import textwrap
import threading
from concurrent.futures import Future, wait
from typing import Any

import numba
import numpy as np
from numba.core import config
from numba.np.ufunc.parallel import threading_layer

from ....errors import FullboreError
from ....parallel import compiled
from ....parallel.calls import Map
from ....parallel.intrinsics import cells_at, now_ns, thread_cpu_ns
from ....parallel.plan import fixed_ranges
from ....parallel.scheduler import PIECE_NS, ROW_CELLS
from ....parallel.templates import array_names, map_source
from ....parallel.threads import TICK_S
from ....progress import reporting
from ....progress.board import BUSY_NS, DONE, ITEMS, STATE, WORKING
from .balance import Times

# Each thread has a row of cells. They lie below the scheduler's FAILED_ITEM, which a kernel's call writes.
SLOT, LAST_ITEM, COUNTDOWN, INTERVAL, READ_NS, WORKED_NS, CPU_BEGAN_NS, CPU_NS, IS_STOPPED, FAILED = range(10)
_LONGEST_INTERVAL = 256

_SOURCE = """\
@njit
def attempt(lane, i, {arrays}):
    {borrowing}
    try:
{work}
    except Exception:  # prange would lose it
        return False
    return True

@njit(parallel=True, nogil=True)
def loop(rows_address, ends, n, {arrays}):
    for index in prange(n):
        i, lane = int64(index), cells_at(rows_address + get_thread_id() * ROW_BYTES)
        if not peek(lane, IS_STOPPED):
            if lane[LAST_ITEM] < 0:
                _begin_range(lane, claim_slot(), _last_in_range(ends, i))
            if not attempt(lane, i, {arrays}):
                lane[FAILED], lane[IS_STOPPED] = i, 1
            _count_item(lane, i)
"""


@ctypes.CFUNCTYPE(ctypes.c_int64)
def _claim_slot() -> int:
    """Called on one of numba's threads: the address of its slot."""
    # Python forgets a foreign thread, and so frees its slot, when the last hold on it ends. This one lasts.
    ctypes.pythonapi.PyGILState_Ensure()
    return ctypes.addressof(ctypes.c_char.from_buffer(reporting.slot()))


@compiled(internal=True)
def _last_in_range(ends: np.ndarray, item: int) -> int:
    k = 0
    while ends[k] <= item:
        k += 1
    return ends[k] - 1


@compiled(internal=True)
def _begin_range(lane: Any, slot_address: int, last_item: int) -> None:
    lane[SLOT], lane[LAST_ITEM], lane[COUNTDOWN], lane[INTERVAL] = slot_address, last_item, 1, 1
    lane[READ_NS], lane[CPU_BEGAN_NS] = now_ns(), thread_cpu_ns()
    cells_at(slot_address)[STATE] = WORKING


@compiled(internal=True)
def _count_item(lane: Any, item: int) -> None:
    """The clock is read less often the quicker the items are, so as not to slow `prange` down."""
    slot = cells_at(lane[SLOT])
    slot[ITEMS] += 1
    lane[COUNTDOWN] -= 1
    if lane[COUNTDOWN] == 0 or item == lane[LAST_ITEM]:
        elapsed_ns = now_ns() - lane[READ_NS]
        lane[READ_NS] += elapsed_ns
        lane[WORKED_NS] += elapsed_ns
        slot[BUSY_NS] += elapsed_ns
        lane[INTERVAL] = 1 if elapsed_ns > PIECE_NS else min(2 * lane[INTERVAL], _LONGEST_INTERVAL)
        lane[COUNTDOWN] = lane[INTERVAL]
    if item == lane[LAST_ITEM]:
        lane[CPU_NS] += thread_cpu_ns() - lane[CPU_BEGAN_NS]
        lane[LAST_ITEM], slot[STATE] = -1, DONE


class PrangeLoop:
    """Compiles when it is made. numba must have at least as many threads as the map has workers."""

    def __init__(self, work: Map) -> None:
        if work.loop.uses_prange:
            raise FullboreError(
                "The kernel has a prange of its own, so it cannot run inside one.", field="schedule"
            )
        self._work, self._workers = work, work.plan.workers
        threads: int = vars(config)["NUMBA_NUM_THREADS"]
        self._rows = np.zeros((threads, ROW_CELLS), np.int64)
        self._rows[:, [LAST_ITEM, FAILED]] = -1
        ends = np.array([end for _, end in fixed_ranges(work.size, self._workers)])
        self._args = (self._rows.ctypes.data, ends, work.size, *work.inputs.values, *work.outputs)
        self._loop = _compile(work).compile(tuple(map(numba.typeof, self._args)))
        self.threading_layer = threading_layer()

    def run(self) -> Times:
        # prange returns only at its end, so it runs on another thread, and this one looks for signals.
        outcome: Future[None] = Future()
        threading.Thread(target=self._run_into, args=[outcome], name="prange", daemon=True).start()
        try:
            while not wait([outcome], TICK_S).done:
                if self._rows[:, FAILED].max() >= 0:
                    self._rows[:, IS_STOPPED] = 1
        finally:
            self._rows[:, IS_STOPPED] = 1
        outcome.result()
        if failed := [int(item) for item in self._rows[:, FAILED] if item >= 0]:
            self._work.loop.call(self._work.inputs, min(failed))  # again, for its exception
            raise RuntimeError(
                f"The kernel failed, or returned an array of another shape (at item {min(failed)})"
            )
        rows = self._rows[: self._workers]
        return Times((rows[:, WORKED_NS] / 1e9).tolist(), (rows[:, CPU_NS] / 1e9).tolist())

    def _run_into(self, outcome: Future[None]) -> None:
        try:
            numba.set_num_threads(self._workers)
            with self._work.loop.thread_budget():
                outcome.set_result(self._loop(*self._args))
        except BaseException as error:  # noqa: BLE001 - `run` raises it
            outcome.set_exception(error)


def _compile(work: Map) -> Any:
    inputs, outputs = array_names(len(work.inputs.values), work.loop.results)
    values = zip(inputs, work.inputs.values, strict=True)
    lent = [name for name, value in values if isinstance(value, np.ndarray)] + outputs
    source = _SOURCE.format(
        arrays=", ".join(inputs + outputs),
        borrowing="; ".join(f"{name} = borrowed({name})" for name in lent),
        work=textwrap.indent(map_source(work.loop.form, work.loop.results), " " * 8),
    )
    from_numba = {name: getattr(numba, name) for name in ("njit", "prange", "get_thread_id", "int64")}
    namespace = {**work.loop.namespace(), **globals(), **from_numba, "claim_slot": _claim_slot}
    exec(source, namespace)
    return namespace["loop"]
