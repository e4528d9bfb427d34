"""The supervisor: a process that owns one run, sweep or watch, and is the only writer of its run file.

It reads a request on standard input, and answers with a `Reply` once the run file is ready.
"""

import contextlib
import os
import secrets
import shutil
import signal
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from .. import units
from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..machine.description import this_machine, thread_settings
from ..runs.events import WATCH, Failure, Header, Noted, Resumed, RunEnded, Sweep, TrialEnded, TrialStarted
from ..runs.file import SUFFIX, WORK_SUFFIX, RunReader, RunWriter, stop_request_path, work_path
from ..runs.recording import Recording
from ..storage import locks
from ..storage.folders import make_private, runs_folder
from .processes import STOP_SIGNALS
from .request import JobRequest, Reply, Request, ResumeRequest, WatchRequest, send_reply, serve
from .sweep_runner import run_sweep
from .system import system
from .trial_outputs import Baselines
from .trial_runner import TrialRunner
from .watch import WatchedProcess


class Supervisor:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._signalled = False
        self._baselines: Baselines = {}
        for number in STOP_SIGNALS:
            signal.signal(number, self._on_signal)
        match request:
            case JobRequest():
                self._writer = _new_run(request.spec, request.sweep)
            case WatchRequest():
                self._watched = WatchedProcess(request.pid, request.duration_s)
                spec = {"kind": WATCH, "pid": request.pid, "program": _as_text(self._watched.name)}
                self._writer = _new_run(spec, None, pid=request.pid)
            case ResumeRequest():
                self._writer = RunWriter.reopen(Path(request.run_file))
                stop_request_path(self._writer.path).unlink(missing_ok=True)
                self._writer.write(Resumed())
        self._recording = Recording(self._writer.path)
        self._stop_request = stop_request_path(self._writer.path)
        self._work = work_path(self._writer.path)

    def supervise(self) -> None:
        send_reply(Reply(run_file=str(self._writer.path)))
        try:
            ending = self._carry_out()
        except Exception as error:  # noqa: BLE001 - nobody reads this process's standard error
            reason = repr(error)
            if isinstance(error, OSError):
                where = f"({error.filename})" if error.filename else f"in {self._work.parent}"
                reason = f"{error.strerror or error} {where}."
            failure = Failure(cause="supervisor", message=f"Fullbore could not go on: {reason}")
            ending = RunEnded(status="failed", failure=failure)
        shutil.rmtree(self._work, ignore_errors=True)
        self._stop_request.unlink(missing_ok=True)
        if lost := self._writer.lost_events:
            message = f"The disk was full, so the run lacks {units.plural(lost, 'event')}."
            self._writer.write(Noted(message=message, warning=True))
        self._writer.write(ending)
        self._writer.close()

    def _carry_out(self) -> RunEnded:
        request, header = self._request, self._recording.header
        if isinstance(request, WatchRequest):
            ended = self._watched.watch(self._writer, self._is_stopped, stacks=request.stacks)
            return RunEnded(status=ended.status)
        system.hold_descendants()
        shutil.rmtree(self._work, ignore_errors=True)  # what a killed supervisor of this sweep left
        _remove_abandoned_work(runs_folder(), header.machine.hostname)
        if header.sweep is None:
            workers = header.spec.get("workers")
            started = TrialStarted(workers=header.machine.usable_cores if workers is None else workers)
            ended = self._run_trial(started, self._is_stopped)
            return RunEnded(status=ended.status, failure=ended.failure)
        budget_s = (isinstance(request, ResumeRequest) and request.budget_s) or header.sweep.budget_s
        return run_sweep(
            header.sweep,
            self._recording,
            self._writer,
            self._run_trial,
            budget_s=budget_s,
            is_stopped=self._is_stopped,
        )

    def _run_trial(
        self, started: TrialStarted, should_stop: Callable[[], bool], *, whole: bool = False
    ) -> TrialEnded:
        header = self._recording.header
        spec, sweep = spec_from(header.spec), header.sweep
        if sweep and sweep.setting and started.value is not None:
            spec = spec_from(header.spec | spec.changes_for(sweep.setting, started.value))
        if sweep and not sweep.phase:
            # Rates of different phases cannot be compared, so the first that was cut short sets it for all.
            measured = (trial.main_phase() for trial in self._recording.trials if trial.stopped_early)
            sweep = msgspec.structs.replace(sweep, phase=next(measured, None))
        sweep = sweep and msgspec.structs.replace(sweep, whole=whole)
        started.trial = len(self._recording.trials)
        folder = self._work / str(started.trial)
        return TrialRunner(spec, sweep, started, self._writer, folder, self._baselines).run(should_stop)

    def _is_stopped(self) -> bool:
        return self._signalled or self._stop_request.exists()

    def _on_signal(self, *_: object) -> None:
        self._signalled = True


def _new_run(spec: dict[str, Any], sweep: Sweep | None, *, pid: int | None = None) -> RunWriter:
    now = datetime.now().astimezone()
    try:
        folder = os.getcwd()
    except OSError as error:
        raise FullboreError("The current folder no longer exists: change to another.") from error
    header = Header(
        id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
        created=now.isoformat(),
        folder=_as_text(folder),
        supervisor_pid=os.getpid(),
        spec=spec,
        sweep=sweep,
        machine=this_machine(pid),
        thread_settings={} if pid else thread_settings(),
    )
    return RunWriter.create(make_private(runs_folder()) / (header.id + SUFFIX), header)


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _remove_abandoned_work(runs: Path, hostname: str) -> None:
    for work in runs.glob(f"*{WORK_SUFFIX}"):
        run_file = work.with_suffix(SUFFIX)
        with contextlib.suppress(FullboreError):
            # The nodes of a cluster share a home folder, and not always its locks.
            if RunReader(run_file).header.machine.hostname != hostname:
                continue
        if not locks.is_held(run_file):
            shutil.rmtree(work, ignore_errors=True)


if __name__ == "__main__":
    serve(Request, lambda request: Supervisor(request).supervise())
