"""Starting a job, a sweep or a watch, and resuming one that was stopped."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import cast

from .. import units
from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..jobs.spec import JobSpec
from ..jobs.sweep_options import SweepOptions, sweep_options_from
from ..launch.processes import end_leftovers
from ..launch.remote.hosts import parse_host
from ..launch.remote.messages import Attach, RelayRequest
from ..launch.request import ResumeRequest, WatchRequest, submit
from ..launch.starting import Start, begin
from ..launch.watch import WatchedProcess
from ..machine.description import this_machine, thread_settings
from ..results.history import find_run
from ..results.result import RunResult, SweepResult, read_run
from ..results.script_copies import keep_scripts
from ..runs.file import work_path
from ..runs.recording import Recording
from .handle import RunHandle, attach


def start(spec: JobSpec, *, host: str | None = None, folder: str | None = None) -> RunHandle:
    """Start a job in a process of its own. Raises `FullboreError` for bad input that can be seen at once.

    With a `host` it runs there, through ssh, and its paths name files there. `folder` is where it runs.
    """
    return _start(spec, None, host, folder)


def start_sweep(
    spec: JobSpec, options: SweepOptions, *, host: str | None = None, folder: str | None = None
) -> RunHandle:
    return _start(spec, options, host, folder)


def start_watch(pid: int, *, duration_s: float | None = None, stacks: bool = True) -> RunHandle:
    if duration_s is not None and not 0 < duration_s < math.inf:
        raise FullboreError(f"The duration must be a number of seconds above 0, not {duration_s}.")
    return RunHandle(submit(WatchRequest(WatchedProcess(pid).pid, duration_s, stacks)))


def resume(run: str | os.PathLike[str], *, budget_s: float | None = None) -> RunHandle:
    """Go on with a run that was stopped, in the folder and on the machine that it ran in.

    A sweep keeps its finished trials and its run file. Training goes on from its checkpoint, as a new run.
    Of a far run whose copy broke off, only what was missed is fetched.
    """
    recording = Recording(find_run(run))
    header = recording.header
    budget_s = sweep_options_from({"budget_s": budget_s}).budget_s
    if budget_s and header.sweep is None:
        raise FullboreError(f"Run {header.id} is not a sweep, so it takes no budget.", field="budget_s")
    status = read_run(recording.path).status
    if status == "running":
        raise FullboreError(f"Run {header.id} is still going.")
    if header.host is not None:
        return attach(recording, Attach(run_id=header.id, resume=True, budget_s=budget_s))
    _check_folder(header.folder)
    if status == "interrupted":
        end_leftovers(work_path(recording.path))
    if header.sweep is not None:
        return _resume_sweep(recording, budget_s)
    if header.is_watch or status == "finished":
        raise FullboreError(f"Run {header.id} has nothing left to resume: run it again.")
    return start(spec_from(header.spec).resumed(folder=header.folder), folder=header.folder)


def _resume_sweep(recording: Recording, budget_s: float | None) -> RunHandle:
    path, header, here = recording.path, recording.header, this_machine()
    there = header.machine
    # A scheduler hands out any node of a kind.
    is_twin = there.allocated_cores and here.allocated_cores and there.processor == here.processor
    if there.usable_cores != here.usable_cores or not (there.hostname == here.hostname or is_twin):
        cores = units.plural(there.usable_cores, "core")
        raise FullboreError(f"That sweep ran on {cores} of {there.hostname}: start a new one here.")
    if (result := read_run(path)).status == "failed" and cast(SweepResult, result).complete:
        raise FullboreError(
            "Every count of that sweep has failed, so there is nothing to resume: tune again."
        )
    if header.thread_settings != thread_settings():
        before = " ".join(f"{name}={value}" for name, value in header.thread_settings.items()) or "none"
        raise FullboreError(f"That sweep ran with other thread variables ({before}): set those to resume it.")
    return RunHandle(submit(ResumeRequest(str(path), budget_s), folder=header.folder))


def run(spec: JobSpec, *, host: str | None = None) -> RunResult:
    """Run a job to its end. A job that fails is no exception: see the result's `status` and `error`."""
    return _wait_or_stop(start(spec, host=host))


def tune(
    spec: JobSpec,
    *,
    workers: Iterable[int] | None = None,
    budget_s: float | None = None,
    vary: Mapping[str, Iterable[object]] | None = None,
    phase: str | None = None,
    whole: bool = False,
    host: str | None = None,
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
    return cast(SweepResult, _wait_or_stop(start_sweep(spec, sweep_options_from(options), host=host)))


def _start(spec: JobSpec, options: SweepOptions | None, host: str | None, folder: str | None) -> RunHandle:
    if not isinstance(spec, JobSpec):
        raise FullboreError(f"A spec made by job(kind, ...) is needed, not {spec!r:.60}.")
    if host is not None:
        spec.check_portable()
        order = Start.of(spec, options, folder or parse_host(host).folder)
        return RunHandle(RelayRequest(host, order).submit())
    if folder is None:
        run_file = begin(order := Start.of(spec, options))
    else:
        _check_folder(folder)
        run_file = submit(order := Start.of(spec, options), to="starting", folder=folder)
    if order.spec.get("stacks", True):
        keep_scripts(run_file, order.spec, os.path.abspath(folder or os.curdir))
    return RunHandle(run_file, spec=spec)


def _check_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        raise FullboreError(f"The folder that the run began in, {folder}, is gone.")


def _wait_or_stop(handle: RunHandle) -> RunResult:
    try:
        return handle.wait()
    except KeyboardInterrupt:
        handle.stop()
        raise
