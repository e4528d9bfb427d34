"""Shared and exclusive file locks, which the system releases when their holder dies.

The usual locking libraries offer exclusive locks only, or need a database for shared ones.
"""

import contextlib
import os
import sys
import time
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import struct

    def _lock(file: BinaryIO, *, shared: bool, wait: bool) -> bool:
        exclusive, fail_at_once = 2, 1
        flags = (0 if shared else exclusive) | (0 if wait else fail_at_once)
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
        # Windows locks bar readers too, so the locked byte lies far past the end of any real file.
        overlapped = ctypes.create_string_buffer(struct.pack("PPIIP", 0, 0, 0, 1 << 30, 0))
        return bool(ctypes.windll.kernel32.LockFileEx(handle, flags, 0, 1, 0, overlapped))

else:
    import fcntl

    def _lock(file: BinaryIO, *, shared: bool, wait: bool) -> bool:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True


def acquire(path: Path, *, shared: bool = False) -> BinaryIO:
    """Wait for the lock. It is held until the returned file is closed, here and in every forked child."""
    file = _open_locked(path, shared=shared, wait=True)
    if file is None:
        raise OSError(f"The system refused to lock {path}")
    return file


def try_acquire(path: Path, *, patience_s: float = 0) -> BinaryIO | None:
    """The exclusive lock, or None if anyone holds the lock in any way, and goes on for `patience_s`."""
    deadline = time.monotonic() + patience_s
    while (file := _open_locked(path, shared=False, wait=False)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return file


def is_held(path: Path) -> bool:
    """Whether someone holds the exclusive lock. Creates nothing, and two who ask do not see each other."""
    try:
        with path.open("rb") as file:
            return not _lock(file, shared=True, wait=False)
    except OSError:
        return False


def _open_locked(path: Path, *, shared: bool, wait: bool) -> BinaryIO | None:
    while True:
        with contextlib.ExitStack() as cleanup:
            file = cleanup.enter_context(path.open("a+b", buffering=0))
            if not _lock(file, shared=shared, wait=wait):
                return None
            # A holder may delete the lock file. A lock on the deleted one would exclude nobody.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    cleanup.pop_all()
                    return file
