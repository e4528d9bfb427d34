"""The supervisor's hold on one job, through its keeper."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from .. import units
from ..monitor.job_limits import JobLimits
from ..runs.events import Failure
from .job_output import JobOutput
from .processes import end_descendants, python_module
from .system import system


class KeeperReport(msgspec.Struct, frozen=True):
    """A line from the keeper: its first is about the start, and its second about the end."""

    start_error: str | None = None
    pid: int | None = None
    keeper_pid: int | None = None  # on Windows, the process that was started may be only its launcher
    started_at: float | None = None
    ended_at: float | None = None
    exit_code: int | None = None  # negative for a signal
    left: int = 0  # processes that outlived the job
    cpu_s: float | None = None
    largest_bytes: int = 0  # the highest resident size that any one process reached


class RunningJob:
    def __init__(
        self,
        program: list[str],
        environment: Mapping[str, str],
        listen: Callable[[bytes], None],
        surroundings: Mapping[str, Any],
    ) -> None:
        """`environment` is the keeper's too. `surroundings`, the keywords of `start_job`, are not."""
        self._keeper = subprocess.Popen(
            [*python_module("keeper"), *program],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **system.DETACHED,
        )
        assert self._keeper.stdin and self._keeper.stderr
        with contextlib.suppress(BrokenPipeError):  # the keeper was killed, which its silence will tell
            self._keeper.stdin.write(json.dumps(surroundings).encode() + b"\n")
            self._keeper.stdin.flush()
        self.output = JobOutput(self._keeper.stderr, listen)
        self.start = self._next_report()
        self.keeper_pid = self.start.keeper_pid or self._keeper.pid
        self._end = KeeperReport()
        self._over = threading.Event()
        threading.Thread(target=self._await_end, daemon=True).start()

    def wait(self, timeout_s: float) -> bool:
        """Whether the job's tree has ended, within `timeout_s`."""
        return self._over.wait(timeout_s)

    def stop(self) -> None:
        assert self._keeper.stdin
        with contextlib.suppress(BrokenPipeError):
            self._keeper.stdin.close()

    def finish(self) -> KeeperReport:
        """End whatever is left, and return the keeper's last report, which is empty if it was killed."""
        self.stop()
        self._over.wait()
        self._keeper.wait()
        if self._end.exit_code is None:
            end_descendants(self.start.pid)
            system.reap_children()
        self.output.finish()
        return self._end

    def failure(self, limits: JobLimits) -> Failure:
        """Why the job ended badly."""
        code, last_line = self._end.exit_code, self.output.last_line.strip()[:300]
        if limits.ran_out_of_memory():
            limit = units.size(limits.memory_limit_bytes)
            message = f"The system killed the job for passing {limit} of memory."
            return Failure(cause="out-of-memory", message=message)
        if code is None:
            return Failure(cause="killed", message="The job was ended because its parent process was killed.")
        if abnormal := system.abnormal_end(code):
            return Failure(cause=abnormal[0], message=abnormal[1])
        ending = f": {last_line}" if last_line else "."
        return Failure(cause="exit-status", message=f"The job exited with status {code}{ending}")

    def _next_report(self) -> KeeperReport:
        assert self._keeper.stdout
        return msgspec.json.decode(self._keeper.stdout.readline() or b"{}", type=KeeperReport)

    def _await_end(self) -> None:
        assert self._keeper.stdout
        with self._keeper.stdout:
            self._end = self._next_report()
        self._over.set()
