"""Noticing that a file has changed under its reader, and keeping a mapped one from shrinking meanwhile."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..errors import FullboreError

if sys.platform == "linux":
    import fcntl
elif sys.platform == "win32":
    from ..windows_files import change_time_ns


def fingerprint(sources: Sequence[Path]) -> list[tuple[int, ...]]:
    """What changes when a file does. The change time catches an edit that restores the modification time."""
    try:
        return list(map(_state, sources))
    except OSError as error:
        raise FullboreError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _state(path: Path) -> tuple[int, ...]:
    status = os.stat(path)
    changed_ns = change_time_ns(path) if sys.platform == "win32" else status.st_ctime_ns
    return status.st_size, status.st_mtime_ns, changed_ns, status.st_ino


class Stamp:
    """A file's state when it was opened."""

    def __init__(self, path: Path) -> None:
        self._path = os.fspath(path)
        # Not the inode or change time, which differ between machines and after a chmod.
        self.state = fingerprint([path])[0][:2]

    def check(self) -> None:
        with contextlib.suppress(OSError):
            now = os.stat(self._path)
            if (now.st_size, now.st_mtime_ns) == self.state:
                return
        raise FullboreError(f"{self._path} has changed or gone since it was opened: open it again.")


@contextlib.contextmanager
def unchanging(
    paths: Sequence[Path], *, mapped: bool = False, since: list[tuple[int, ...]] | None = None
) -> Iterator[Callable[[], None]]:
    """A block that reads these files. If one changes, that is its error, whatever else went wrong.

    `since` is their fingerprint, if the time that counts began before the block.

    To touch a `mapped` file that has shrunk kills the process. So where the system allows, a program that
    wants to write to one is made to wait, for 45 s at most. A long block calls the function that it is given
    now and then, which raises once a file has changed or a writer is waiting.
    """
    with contextlib.ExitStack() as cleanup:
        leases = {path: cleanup.enter_context(contextlib.closing(_Lease(path))) for path in paths if mapped}
        before = since or fingerprint(paths)

        def check(*, yielding: bool = True) -> None:
            for path, state in zip(paths, before, strict=True):
                if not os.path.exists(path):
                    raise FullboreError(f"{path} vanished while it was being read.")
                if fingerprint([path]) != [state] or (yielding and mapped and leases[path].has_writer()):
                    raise FullboreError(
                        f"{path} changed while it was being read: try again once it is whole."
                    )

        try:
            yield check
        except Exception:
            check(yielding=False)
            raise
        check(yielding=False)


class _Lease:
    """Makes writers wait. Linux grants a lease on a local file to its owner; any other is read without."""

    def __init__(self, path: Path) -> None:
        self._file = None
        if sys.platform == "linux":
            with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
                file = on_failure.enter_context(open(path, "rb", buffering=0))
                # The usual signal for a waiting writer would end this process. SIGURG is ignored.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                on_failure.pop_all()
                self._file = file

    def has_writer(self) -> bool:
        return self._file is not None and fcntl.fcntl(self._file, fcntl.F_GETLEASE) != fcntl.F_RDLCK

    def close(self) -> None:
        if self._file is not None:
            # Closing alone would leave it with any child that was forked meanwhile.
            with self._file, contextlib.suppress(OSError):
                fcntl.fcntl(self._file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
