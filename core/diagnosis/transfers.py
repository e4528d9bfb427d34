"""Recognising the time that processes spend on packing, sending and unpacking data for one another."""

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
