"""Starting, following and stopping runs from Python."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from typing import cast

import msgspec

from .errors import FullboreError
from .jobs.catalogue import check_workers, spec_from
from .jobs.spec import JobSpec
from .jobs.sweep_options import SweepOptions, sweep_options_from
from .launch.request import Request, submit
from .machine import usable_cores
from .reports.history import find_run
from .reports.results import RunResult, SweepResult, result_of
from .runs.events import Event, Sweep
from .runs.file import stop_request_path
from .runs.recording import Recording
from .tuning.plan import REPEATS, default_workers

_POLL_S = 0.05


class RunHandle:
    """A run, whoever started it. The run goes on whatever becomes of this object or this process."""

    def __init__(self, run: str | os.PathLike[str], *, spec: JobSpec | None = None) -> None:
        self.run_file = find_run(run)
        self._recording = Recording(self.run_file)
        self._spec = spec  # keeps staged data in the cache

    def events(self) -> Iterator[Event]:
        """Every event from the first, as it happens, until the run is over."""
        recording = Recording(self.run_file)
        while True:
            yield from recording.refresh()
            if recording.is_over:
                return
            time.sleep(_POLL_S)

    def wait(self, timeout_s: float | None = None) -> RunResult:
        """The result, once the run is over. Raises `TimeoutError` if that takes longer than `timeout_s`."""
        deadline = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        while True:
            self._recording.refresh()
            if self._recording.is_over:
                return result_of(self._recording)
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Run {self._recording.header.id} is still going after {timeout_s} s.")
            time.sleep(_POLL_S)

    def stop(self) -> RunResult:
        """End the job's whole process tree, and return what was recorded. Harmless if the run is over."""
        request_stop(self._recording)
        return self.wait()


def request_stop(recording: Recording) -> None:
    """Ask a run to stop, without waiting for it."""
    if recording.is_live():
        try:
            stop_request_path(recording.path).touch()
        except OSError as error:
            raise FullboreError(f"Cannot stop run {recording.header.id}: {error.strerror}.") from error


def start(spec: JobSpec) -> RunHandle:
    """Start a job in a process of its own. Raises `FullboreError` for bad input that can be seen at once."""
    return _submit(spec, None)


def start_sweep(spec: JobSpec, options: SweepOptions) -> RunHandle:
    _require_spec(spec).check_tunable()
    for count in options.counts:
        check_workers(type(spec), count, field="counts")
    counts = tuple(sorted(set(options.counts))) or default_workers(usable_cores(), fewest=spec.min_workers)
    return _submit(spec, Sweep(workers=counts, repeats=REPEATS, budget_s=options.budget_s))


def run(spec: JobSpec) -> RunResult:
    """Run a job to its end. A job that fails is no exception: see the result's `status` and `error`."""
    return _wait_or_stop(start(spec))


def tune(
    spec: JobSpec, *, workers: Iterable[int] | None = None, budget_s: float | None = None
) -> SweepResult:
    """Time short trials at each count in `workers`, and recommend the fewest within 5% of the best."""
    options = sweep_options_from({"counts": workers, "budget_s": budget_s})
    return cast(SweepResult, _wait_or_stop(start_sweep(spec, options)))


def _require_spec(spec: object) -> JobSpec:
    if not isinstance(spec, JobSpec):
        raise FullboreError(f"A spec made by job(kind, ...) is needed, not {spec!r:.60}.")
    return spec


def _submit(spec: JobSpec, sweep: Sweep | None) -> RunHandle:
    record = msgspec.to_builtins(_require_spec(spec))
    spec_from(record).check()
    return RunHandle(submit(Request(record, sweep)), spec=spec)


def _wait_or_stop(handle: RunHandle) -> RunResult:
    try:
        return handle.wait()
    except KeyboardInterrupt:
        handle.stop()
        raise
