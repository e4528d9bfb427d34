"""The slow part of showing runs. The window has a `Worker` do it, away from the GIL that it paints with."""

import contextlib
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..errors import FullboreError
from ..runs.places import Measure
from ..runs.recording import Recording
from ..runs.trial import Trial
from .change import Change, change_since_last
from .history import History
from .live import is_worth_diagnosing
from .profile import Profile
from .result import RunResult, SweepResult, measured_result, read_recording, result_of, trial_result
from .run_figures import RunFigures, store_figures
from .run_summary import summarize

T = TypeVar("T")

_QUICK_READINGS = 3000  # of threads, which are diagnosed in some 10 ms
_READINGS_IN_A_SNAPSHOT = 10


class Analysis(NamedTuple):
    result: RunResult
    change: Change | None = None


def analyse(recording: Recording, trial_index: int | None, *, compares: bool = False) -> Analysis:
    """One trial, or with None the whole run or sweep. With `compares`, also beside the job's last run."""
    if trial_index is None:
        result = result_of(recording)
    else:
        trial = recording.trials[trial_index]
        result = (trial_result if is_worth_diagnosing(trial) else measured_result)(recording, trial)
    return Analysis(result, change_since_last(result, recording) if compares else None)


def profile_of(
    recording: Recording, trial_index: int, *, stretch: tuple[float, float] | None, by: Measure
) -> Profile:
    return Profile(recording.trials[trial_index], recording.header.machine.usable_cores, stretch, by)


def on_file(work: Callable[..., T], path: Path, at_s: float | None, trial_index: int | None) -> T:
    """One of the above, for a run as it stood at a time. Asked again, it reads only what is new."""
    recording = _recording(path)
    recording.refresh()
    return work(recording if at_s is None else recording.until(at_s), trial_index)


def is_quick(trials: list[Trial]) -> bool:
    """Whether these can be diagnosed within a frame."""
    readings = (
        min(400, len(trial.samples)) * (4 + (trial.samples[-1].thread_count or 0))
        + _READINGS_IN_A_SNAPSHOT * len(trial.stacks.snapshots)
        for trial in trials
        if trial.samples
    )
    return sum(readings) <= _QUICK_READINGS


def add_figures(budget_s: float, history: History | None = None) -> int:
    """Work out the history's missing figures for a while, newest first. Returns how many are left."""
    entries = (history or _history()).entries()
    missing = [Path(entry.run_file) for entry in entries if entry.lacks_figures]
    found, deadline = {}, time.monotonic() + budget_s
    while missing and time.monotonic() < deadline:
        with contextlib.suppress(FullboreError, OSError):  # deleted meanwhile
            path = missing.pop(0)
            found[path.name] = _figures_of(path)
    if found:
        store_figures(found, {Path(entry.run_file).name for entry in entries})
    return len(missing)


_history = functools.cache(History)


@functools.lru_cache(1)
def _recording(path: Path) -> Recording:
    return Recording(path)


def _figures_of(path: Path) -> RunFigures:
    file_bytes, summary = path.stat().st_size, summarize(read_recording(path))
    result = summary.result
    return RunFigures(
        file_bytes=file_bytes,
        items_per_s=summary.figures["throughput"],
        item_unit=summary.unit,
        busy_cores=summary.figures["busy_cores"],
        cause=result.findings[0].cause if result.findings else None,
        recommended_workers=result.recommended_workers if isinstance(result, SweepResult) else None,
    )
