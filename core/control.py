"""Starting, following and stopping runs from Python."""

import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import msgspec

from . import units
from .errors import FullboreError
from .jobs.catalogue import spec_from
from .jobs.spec import JobSpec
from .jobs.sweep_options import SweepOptions, sweep_of, sweep_options_from
from .launch.request import JobRequest, ResumeRequest, WatchRequest, submit
from .launch.watch import find_process
from .machine.description import this_machine, thread_settings
from .reports.history import find_run
from .reports.results import RunResult, SweepResult, read_run, result_of
from .runs.events import Event
from .runs.file import stop_request_path
from .runs.recording import Recording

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
    record = _record_of(spec)
    spec_from(record).check()
    return RunHandle(submit(JobRequest(record)), spec=spec)


def start_sweep(spec: JobSpec, options: SweepOptions) -> RunHandle:
    record = _record_of(spec)
    return RunHandle(submit(JobRequest(record, sweep_of(spec, options))), spec=spec)


def start_watch(pid: int, *, duration_s: float | None = None) -> RunHandle:
    if duration_s is not None and not 0 < duration_s < math.inf:
        raise FullboreError(f"The duration must be a number of seconds above 0, not {duration_s}.")
    return RunHandle(submit(WatchRequest(find_process(pid).pid, duration_s)))


def resume_sweep(run: str | os.PathLike[str], *, budget_s: float | None = None) -> RunHandle:
    """Go on with a sweep that was stopped, in its own run file and folder, keeping its finished trials."""
    path = find_run(run)
    header, here = Recording(path).header, this_machine()
    if header.sweep is None:
        raise FullboreError(f"Run {header.id} is not a sweep, so it cannot be resumed: run it again.")
    if (header.machine.hostname, header.machine.usable_cores) != (here.hostname, here.usable_cores):
        cores = units.plural(header.machine.usable_cores, "core")
        raise FullboreError(f"That sweep ran on {cores} of {header.machine.hostname}: start a new one here.")
    if (result := read_run(path)).status == "failed" and cast(SweepResult, result).complete:
        raise FullboreError(
            "Every count of that sweep has failed, so there is nothing to resume: tune again."
        )
    if header.thread_settings != thread_settings():
        before = " ".join(f"{name}={value}" for name, value in header.thread_settings.items()) or "none"
        raise FullboreError(f"That sweep ran with other thread variables ({before}): set those to resume it.")
    if not os.path.isdir(header.folder):
        raise FullboreError(f"The folder that the sweep ran in, {header.folder}, is gone.")
    request = ResumeRequest(str(path), sweep_options_from({"budget_s": budget_s}).budget_s)
    return RunHandle(submit(request, folder=header.folder))


def run(spec: JobSpec) -> RunResult:
    """Run a job to its end. A job that fails is no exception: see the result's `status` and `error`."""
    return _wait_or_stop(start(spec))


def tune(
    spec: JobSpec,
    *,
    workers: Iterable[int] | None = None,
    budget_s: float | None = None,
    vary: Mapping[str, Iterable[object]] | None = None,
    phase: str | None = None,
    whole: bool = False,
) -> SweepResult:
    """Time short trials, and recommend the fewest workers within 5% of the best speed.

    With no `workers` it chooses the counts. `vary` sweeps one more setting: `{"blas_threads": [1, 2]}`.
    `phase` names the phase to measure, and `whole` runs each trial to its end. A command is run many times,
    and may be interrupted.
    """
    second = None
    if vary is not None:
        name, values = next(iter(vary.items())) if isinstance(vary, Mapping) and len(vary) == 1 else ("", "")
        texts = [] if isinstance(values, str) or not isinstance(values, Iterable) else [*map(str, values)]
        if not texts or any("," in text for text in texts):
            raise FullboreError(
                "vary takes one setting, as {name: [value, ...]}, with no comma in a value.", field="vary"
            )
        second = f"{name}={','.join(texts)}"
    options = {"counts": workers, "budget_s": budget_s, "vary": second, "phase": phase, "whole": whole}
    return cast(SweepResult, _wait_or_stop(start_sweep(spec, sweep_options_from(options))))


def _record_of(spec: object) -> dict[str, Any]:
    if not isinstance(spec, JobSpec):
        raise FullboreError(f"A spec made by job(kind, ...) is needed, not {spec!r:.60}.")
    return msgspec.to_builtins(spec)


def _wait_or_stop(handle: RunHandle) -> RunResult:
    try:
        return handle.wait()
    except KeyboardInterrupt:
        handle.stop()
        raise
