"""Running a workload under a schedule, and reporting what came of it."""

import zlib

import numpy as np

from ....errors import FullboreError
from ....parallel.maps import Map
from ....progress import reporting
from .balance import Times, verdict_on
from .prange import PrangeLoop
from .workloads import Workload


def run_loop(workload: Workload, schedule: str, workers: int) -> None:
    reporting.phase("compiling")
    work = Map(workload.kernel, workload.arrays, workers, "split" if schedule == "prange" else schedule)
    if work.size == 0:
        raise FullboreError("The factory's arrays are empty, so there is nothing to run.", field="factory")
    times = _under_prange(work) if schedule == "prange" else _under_scheduler(work)
    reporting.phase("auditing")
    if (visits := workload.visits) is not None:
        missed, repeated = np.count_nonzero(visits == 0), np.count_nonzero(visits > 1)
        reporting.audit(expected=work.size, missed=int(missed), repeated=int(repeated), unit="items")
    reporting.details(checksum=_checksum(work.outputs))
    if verdict := verdict_on(schedule, times):
        reporting.finding(**verdict._asdict())


def _under_scheduler(work: Map) -> Times:
    work.loop.entry(work.outputs)
    work.plan.time_fixed_ranges()
    reporting.phase("computing", total=work.size)
    work.run()
    return Times(work.plan.busy_s(), work.plan.fixed_ranges_s())


def _under_prange(work: Map) -> Times:
    loop = PrangeLoop(work)
    reporting.details(threading_layer=loop.threading_layer)
    reporting.phase("computing", total=work.size)
    return loop.run()


def _checksum(outputs: tuple[np.ndarray, ...]) -> str:
    """Equal for runs that computed the same results."""
    checksum = 0
    for output in outputs:
        checksum = zlib.crc32(output.reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"
