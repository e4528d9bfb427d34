"""Finding files whose position forked workers share.

A forked worker that seeks or reads in an inherited file moves the parent's position too. One that maps the
file, reads by position or opens it again does not, and is never accused.
"""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from typing import NamedTuple

from ....progress import reporting
from ....runs.causes import Cause


class _File(NamedTuple):
    status: os.stat_result
    position: int
    name: str
    is_read_only: bool


class Handles:
    """The regular files that this process has open for reading now."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._files = dict(_open_files())
        self._resting = {number: file.position for number, file in self._files.items()}
        self._reported = False
        self.shared: dict[str, None] = {}

    def rewind(self, *, watching: bool = False) -> None:
        """Undo what the last pass did to the positions."""
        for number, file in self._still_open():
            # A file often rests at its end, where a worker may leave it too. One byte on reads the same.
            is_at_end = file.is_read_only and file.position == file.status.st_size
            self._resting[number] = file.position + (watching and is_at_end)
            os.lseek(number, self._resting[number], os.SEEK_SET)

    def look(self) -> None:
        for number, file in self._still_open():
            if self._workers > 1 and os.lseek(number, 0, os.SEEK_CUR) != self._resting[number]:
                self.shared[file.name] = None

    def report(self) -> None:
        """Report shared handles, once."""
        self.look()
        if self.shared and not self._reported:
            self._reported = True
            reporting.finding(
                Cause.WRONG_DATA,
                f"{self._workers} workers share one file handle for {', '.join(self.shared)}, so one "
                "worker's seek or read moves the position of the others.",
                evidence={"files": list(self.shared), "workers": self._workers},
                advice="Open the file in each worker, on first use or in worker_init_fn, and not in "
                "__init__. Or read by position, with os.pread, mmap or Fullbore's IndexedRecords.",
            )

    def _still_open(self) -> Iterator[tuple[int, _File]]:
        """Leaves out a file that has grown, which is an output."""
        for number, file in self._files.items():
            with contextlib.suppress(OSError):
                now = os.fstat(number)
                if os.path.samestat(now, file.status) and now.st_size == file.status.st_size:
                    yield number, file


def _open_files() -> Iterator[tuple[int, _File]]:
    if sys.platform == "win32":  # no fork, so nothing is shared
        return
    import fcntl

    for number in map(int, os.listdir("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")):
        with contextlib.suppress(OSError):
            status, flags = os.fstat(number), fcntl.fcntl(number, fcntl.F_GETFL)
            if number > 2 and stat.S_ISREG(status.st_mode) and not flags & (os.O_WRONLY | os.O_APPEND):
                link = f"/proc/self/fd/{number}"
                name = os.readlink(link) if os.path.islink(link) else f"descriptor {number}"
                yield number, _File(status, os.lseek(number, 0, os.SEEK_CUR), name, not flags & os.O_RDWR)
