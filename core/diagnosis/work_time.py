"""Telling a job's work from its start-up, and from a notebook's wait for the next cell."""

import math
from collections.abc import Sequence

from ..runs.charges import Charge
from ..runs.stacks import Stack
from ..runs.trial import Trial
from .intervals import Interval

_MOSTLY = 0.5  # of an interval's CPU time
_MAX_START_UP_S = 15.0
_IMPORTING_BYTES = 200_000  # of newly mapped files in one interval
_IMPORTING_CORES = 1.3  # imports run on one core, with a little help from a library's threads
_IMPORT_PAUSE_S = 1.5  # the longest that imports go without mapping a new library
_ENOUGH_STACKS = 0.3  # of an interval's CPU time
_YOUNG_S = 2.0
_MAX_EXIT_S = 0.8


def split_time(trial: Trial, intervals: Sequence[Interval]) -> tuple[list[Interval], list[Interval]]:
    """The intervals of start-up, and those of work. A notebook's pauses and Python's exit are in neither."""
    loaded_at_s, exiting_at_s = _loaded_at_s(trial), _exiting_at_s(trial)
    first_stack_s = trial.stacks.snapshots[0].t if trial.stacks.snapshots else math.inf
    has_shell = trial.stacks.has_shell
    read = {snapshot.pid for snapshot in trial.stacks.snapshots}

    def is_unread(charge: Charge) -> bool:
        return (
            charge.is_python
            and charge.pid not in read
            and trial.stacks.has_ended(charge.pid, charge.t + _YOUNG_S)
        )

    start_up, work = [], []
    is_starting = False
    for each in intervals:
        if has_shell and not each.charges:
            continue
        is_alone = _MOSTLY <= each.busy_cores < _IMPORTING_CORES and each.cpu_share(lambda c: c.is_python)
        if each.sample.t - each.sample.interval_s >= exiting_at_s and is_alone:
            continue
        known = each.cpu_share(lambda charge: charge.frames)
        if each.sample.t >= first_stack_s and known > _ENOUGH_STACKS:
            is_starting = each.cpu_share(is_starting_up) > _MOSTLY * known
        else:  # workers that are too young to have been read do what those before them did
            is_young = is_starting and each.sample.t >= first_stack_s and each.cpu_share(is_unread) > _MOSTLY
            is_starting = is_young or each.sample.t <= loaded_at_s
        (start_up if is_starting else work).append(each)
    return start_up, work


def is_starting_up(charge: Charge) -> bool:
    """In an import or in numba's compiler, and not in code of the user's that those run."""
    return _is_starting_up(charge.frames)


def _is_starting_up(frames: Stack) -> bool:
    for frame in reversed(frames):
        if frame.library == "importlib" or (frame.library == "numba" and "compile" in frame.function):
            return True
        if frame.library is None:
            break
    return False


def _exiting_at_s(trial: Trial) -> float:
    """Python has no stack while it frees its objects, which takes a good part of a second after torch."""
    if trial.status != "finished" or trial.stopped_early or not (trial.stacks.snapshots and trial.samples):
        return math.inf
    return max(trial.stacks.snapshots[-1].t, trial.samples[-1].t - _MAX_EXIT_S)


def _loaded_at_s(trial: Trial) -> float:
    """Without stacks, a program is starting for as long as it maps new libraries on about one core."""
    end_s, mapped_bytes = trial.started.t, 0
    for sample in trial.samples if trial.workers is not None else ():
        is_counting = sample.items and end_s > trial.started.t
        if is_counting or sample.t - trial.started.t > _MAX_START_UP_S:
            break
        if (sample.mapped_bytes or 0) - mapped_bytes > _IMPORTING_BYTES:
            end_s, mapped_bytes = sample.t, sample.mapped_bytes or 0
        elif sample.busy_cores > _IMPORTING_CORES or sample.t - end_s > _IMPORT_PAUSE_S:
            break
    return end_s
