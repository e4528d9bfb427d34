"""Recognising the time that goes to sharing work out: scheduling tasks, and packing and sending data."""

import functools
import re

from ..runs.charges import Charge
from ..runs.events import Frame
from ..runs.stacks import Stack
from .intervals import Interval

_MOSTLY = 0.5  # of an interval's CPU time
_SOME_WORK = 0.5  # cores
_TRANSFERS = re.compile(
    r"multiprocessing/(connection|reduction)\.py:.*"
    r"|(multiprocessing|loky/backend)/queues\.py:(get|put|_feed)"
    r"|loky/backend/reduction\.py:.*"
    r"|distributed/protocol/.*"
    # spaCy packs documents in compiled code, which is called from these two.
    r"|spacy/language\.py:(_multiprocessing_pipe|_apply_pipes)$|srsly/.*"
)
_SCHEDULERS = re.compile(
    r"(concurrent/futures|joblib|multiprocessing)/(_base|thread|process|parallel|_parallel_backends|pool)\.py"
    r"|joblib/externals/loky/(process_executor|_base)\.py|(queue|threading)\.py"
    r"|dask/(local|order|optimization|delayed|base|core|highlevelgraph|tokenize|threaded|_task_spec|_expr)\.py"
)
# Those that call a task, which is the innermost frame while a compiled one runs.
_CALLS_A_TASK = re.compile(
    r"run|.*worker|.*mapstar|__call__|<listcomp>|_process_chunk|.*execute.*|_get_sequential.*"
)


def is_scheduling(frames: Stack) -> bool:
    inner = frames[-1]
    return bool(
        inner.library and _SCHEDULERS.fullmatch(inner.file) and not _CALLS_A_TASK.fullmatch(inner.function)
    )


def is_transfer(charge: Charge) -> bool:
    """A worker that was only ever caught waiting for a task is in such a stack too, and does not count."""
    return charge.caught and is_in_transfer(charge.frames)


def is_in_transfer(frames: Stack) -> bool:
    for frame in reversed(frames):
        if _transfers(frame):
            return True
        if frame.library is None or frame.function in ("make_doc", "_ensure_doc", "_pipe"):
            break
    return False


def is_transferring(interval: Interval) -> bool:
    return interval.busy_cores >= _SOME_WORK and interval.cpu_share(is_transfer) >= _MOSTLY


@functools.lru_cache(4096)
def _transfers(frame: Frame) -> bool:
    return frame.library is not None and bool(_TRANSFERS.search(f"{frame.file}:{frame.function}"))
