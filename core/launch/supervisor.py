"""The supervisor: a process that owns one run or one sweep, and is the only writer of its run file.

It reads a `Request` on standard input, and answers with a `Reply` once the run file exists.
"""

import os
import secrets
import shutil
import signal
import sys
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import msgspec

from .. import units
from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..machine.description import this_machine
from ..runs.events import Failure, Header, Noted, RunEnded, Sweep, TrialEnded
from ..runs.file import SUFFIX, RunWriter, stop_request_path
from ..storage import locks
from ..storage.folders import make_private, runs_folder
from ..tuning.plan import trial_order
from .processes import STOP_SIGNALS, hold_descendants
from .request import Reply, Request
from .trial_runner import TrialRunner

_WORK_SUFFIX = ".work"
# The only environment variables that a run file holds.
_THREAD_SETTINGS = [f"{pool}_NUM_THREADS" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")]


class Supervisor:
    def __init__(self, request: Request) -> None:
        self._spec = spec_from(request.spec)
        self._sweep = request.sweep
        self._signalled = False
        self._trials = 0
        for number in STOP_SIGNALS:
            signal.signal(number, self._on_signal)
        now = datetime.now().astimezone()
        self._header = Header(
            id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}",
            created=now.isoformat(),
            folder=os.getcwd().encode(errors="replace").decode(),
            supervisor_pid=os.getpid(),
            spec=request.spec,
            sweep=request.sweep,
            machine=this_machine(),
            thread_settings={name: os.environ[name] for name in _THREAD_SETTINGS if name in os.environ},
        )
        self.run_file = make_private(runs_folder()) / (self._header.id + SUFFIX)
        self._stop_request = stop_request_path(self.run_file)
        self._work = self.run_file.with_suffix(_WORK_SUFFIX)
        try:
            self._writer = RunWriter(self.run_file, self._header)
        except OSError as error:
            raise FullboreError(f"Cannot write {self.run_file}: {error.strerror or error}.") from error

    def supervise(self) -> None:
        hold_descendants()
        try:
            _remove_abandoned_work(self.run_file.parent)
            ending = self._run_sweep(self._sweep) if self._sweep else self._run_once()
        except Exception as error:  # noqa: BLE001 - nobody reads this process's standard error
            failure = Failure(cause="supervisor", message=f"Fullbore could not go on: {error!r}")
            ending = RunEnded(status="failed", failure=failure)
        shutil.rmtree(self._work, ignore_errors=True)
        self._writer.write(ending)
        self._writer.close()
        self._stop_request.unlink(missing_ok=True)

    def _run_once(self) -> RunEnded:
        workers = self._header.machine.usable_cores if self._spec.workers is None else self._spec.workers
        ended = self._run_trial(workers, self._is_stopped)
        return RunEnded(status=ended.status, failure=ended.failure)

    def _run_sweep(self, sweep: Sweep) -> RunEnded:
        deadline = time.monotonic() + (sweep.budget_s or float("inf"))
        failures: dict[int, Failure] = {}
        finished = 0
        for workers in trial_order(sweep):
            if workers in failures:
                continue
            ended = self._run_trial(workers, lambda: self._is_stopped() or time.monotonic() >= deadline)
            finished += ended.status == "finished"
            if ended.failure:
                failures[workers] = ended.failure
            if self._is_stopped():
                return RunEnded(status="cancelled")
            if ended.failure and ended.failure.cause == "bad-input" and ended.failure.field != "workers":
                return RunEnded(status="failed", failure=ended.failure)  # no other count would do better
            if time.monotonic() >= deadline:
                trials = units.plural(finished, "finished trial")
                message = f"The budget of {units.duration(sweep.budget_s)} ran out after {trials}."
                if not finished and not failures:
                    return RunEnded(status="failed", failure=Failure(cause="budget", message=message))
                self._writer.write(Noted(message=message, warning=True))
                break
        if not finished:
            return RunEnded(status="failed", failure=failures[min(failures)])
        return RunEnded(status="finished")

    def _run_trial(self, workers: int, should_stop: Callable[[], bool]) -> TrialEnded:
        number, self._trials = self._trials, self._trials + 1
        runner = TrialRunner(
            self._spec,
            self._writer,
            self._work / str(number),
            number=number,
            workers=workers,
            tuning=self._sweep is not None,
        )
        return runner.run(should_stop)

    def _is_stopped(self) -> bool:
        return self._signalled or self._stop_request.exists()

    def _on_signal(self, *_: object) -> None:
        self._signalled = True


def _remove_abandoned_work(runs: Path) -> None:
    for work in runs.glob(f"*{_WORK_SUFFIX}"):
        if not locks.is_held(work.with_suffix(SUFFIX)):
            shutil.rmtree(work, ignore_errors=True)


def _reply(reply: Reply) -> None:
    os.write(1, msgspec.json.encode(reply) + b"\n")
    with open(os.devnull, "r+b") as nothing:
        for descriptor in (0, 1, 2):
            os.dup2(nothing.fileno(), descriptor)


def main() -> None:
    try:
        supervisor = Supervisor(msgspec.json.decode(sys.stdin.buffer.read(), type=Request))
    except FullboreError as error:
        _reply(Reply(error=str(error)))
    else:
        _reply(Reply(run_file=str(supervisor.run_file)))
        supervisor.supervise()


if __name__ == "__main__":
    main()
