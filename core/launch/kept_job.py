"""The supervisor's hold on one job, through its keeper."""

import subprocess
import threading
from collections.abc import Callable, Mapping

import msgspec

from .output import Output
from .processes import DETACHED, end_descendants, python_module, reap_children


class KeeperReport(msgspec.Struct, frozen=True):
    """A line from the keeper: its first is about the start, and its second about the end."""

    start_error: str | None = None
    pid: int | None = None
    started_at: float | None = None
    ended_at: float | None = None
    exit_code: int | None = None
    left_running: int = 0
    cpu_s: float | None = None
    largest_bytes: int | None = None  # the highest resident size that any one process reached


class KeptJob:
    def __init__(
        self, program: list[str], environment: Mapping[str, str], listen: Callable[[bytes], None]
    ) -> None:
        self._keeper = subprocess.Popen(
            [*python_module("keeper"), *program],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **DETACHED,
        )
        assert self._keeper.stderr
        self.keeper_pid = self._keeper.pid
        self.output = Output(self._keeper.stderr, listen)
        self.start = self._next_report()
        self._end = KeeperReport()
        self._over = threading.Event()
        threading.Thread(target=self._await_end, daemon=True).start()

    def wait(self, timeout_s: float) -> bool:
        """Whether the job's tree has ended, within `timeout_s`."""
        return self._over.wait(timeout_s)

    def stop(self) -> None:
        assert self._keeper.stdin
        self._keeper.stdin.close()

    def finish(self) -> KeeperReport:
        """End whatever is left, and return the keeper's last report, which is empty if it was killed."""
        self.stop()
        self._over.wait()
        self._keeper.wait()
        if self._end.exit_code is None:
            end_descendants(self.start.pid)
            reap_children()
        self.output.finish()
        return self._end

    def _next_report(self) -> KeeperReport:
        assert self._keeper.stdout
        return msgspec.json.decode(self._keeper.stdout.readline() or b"{}", type=KeeperReport)

    def _await_end(self) -> None:
        assert self._keeper.stdout
        with self._keeper.stdout:
            self._end = self._next_report()
        self._over.set()
