"""A run that exists: following it, stopping it, and reaching it again on another machine."""

import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

from ..errors import FullboreError
from ..jobs.spec import JobSpec
from ..launch.processes import end_leftovers
from ..launch.remote.copy import problem_of
from ..launch.remote.messages import Attach, RelayRequest
from ..results.history import find_run
from ..results.result import RunResult, result_of
from ..runs.events import Event
from ..runs.file import stop_request_path, work_path
from ..runs.recording import Recording
from ..storage import locks
from ..storage.folders import runs_folder

_POLL_S = 0.05
STOP_PATIENCE_S = 10.0  # for a lost connection to come back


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
        self._recording.refresh()
        if is_detached(self._recording):
            self._recording = Recording(reattach(self.run_file).run_file)
        request_stop(self._recording)
        while True:
            try:
                result = self.wait(STOP_PATIENCE_S)
            except TimeoutError:
                check_stop_can_arrive(self._recording)
                continue
            if result.status == "interrupted":
                end_leftovers(work_path(self.run_file))
            return result


def is_running(run_file: Path) -> bool:
    """Whether a supervisor holds the file, which it does for a moment after the run's last event too."""
    return locks.is_held(run_file)


def request_stop(recording: Recording) -> None:
    """Ask a run to stop, without waiting for it."""
    if recording.is_live():
        try:
            stop_request_path(recording.path).touch()
        except OSError as error:
            raise FullboreError(f"Cannot stop run {recording.header.id}: {error.strerror}.") from error


def check_stop_can_arrive(recording: Recording) -> None:
    if recording.is_live() and (problem := link_problem(recording)):
        raise FullboreError(f"{problem} It will be stopped as soon as it can be reached.", field="host")


def link_problem(recording: Recording) -> str | None:
    """Why the copy of a run on another machine is behind, if it is."""
    return problem_of(recording.path) if recording.header.host else None


def is_own(recording: Recording) -> bool:
    """Whether the run is in this user's history. Only such a run's host is ever contacted."""
    return recording.path.resolve().parent == runs_folder().resolve()


def is_detached(recording: Recording) -> bool:
    """Whether a far run's copy broke off, as when this machine restarts. The job may still be going."""
    return recording.header.host is not None and recording.status == "interrupted" and is_own(recording)


def reattach(run: str | os.PathLike[str]) -> RunHandle:
    """Fetch the rest of a far run, and follow it if it is still going. Nothing is started there."""
    recording = Recording(find_run(run))
    return attach(recording, Attach(run_id=recording.header.id))


def attach(recording: Recording, order: Attach) -> RunHandle:
    header = recording.header
    if header.host is None or not is_own(recording):
        raise FullboreError(f"Run {header.id} was not started from here on another machine: run it again.")
    return RunHandle(RelayRequest(header.host, order, str(recording.path)).submit())
