"""Shared and exclusive file locks, which the system releases when their holder dies.

The usual locking libraries offer exclusive locks only, or need a database for shared ones.

Some cluster file systems have no locks. There a stand-in file in /tmp is locked, which is exact for the
processes of one machine. What another machine holds can then be told only from how lately the file changed.
"""

import contextlib
import errno
import hashlib
import io
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import BinaryIO

RECENT_S = 60.0  # a file that is being appended to changes at least this often, as another machine sees it
DAY_S = 86_400.0
_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL}
_STAND_INS = "/tmp/fullbore-locks"  # not TMPDIR, which differs between processes and may be the shared folder

if sys.platform == "win32":
    from ..windows_files import lock as _lock
else:
    import fcntl

    def _lock(file: BinaryIO, *, shared: bool, wait: bool) -> bool:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True


class Lock(io.FileIO):
    """A file that is open for appending, and locked until it is closed, here and in every forked child."""

    is_local = False  # its file system has no locks, so other machines do not see this one
    _stand_in: BinaryIO | None = None

    def close(self) -> None:
        super().close()
        if self._stand_in:
            self._stand_in.close()

    def delete(self) -> None:
        """Remove the file and let go, so that nobody is left holding a lock on a removed file."""
        with self, contextlib.suppress(OSError):
            if sys.platform == "win32":  # which removes only a file that nobody has open
                self.close()
            os.unlink(self.name)

    def _take(self, *, shared: bool, wait: bool) -> bool:
        try:
            return _lock(self, shared=shared, wait=wait)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        self.is_local = True
        with contextlib.suppress(OSError):  # to go on with no lock is better than to lose the work
            self._stand_in = _stand_in(str(self.name)).open("a+b", buffering=0)
            return _lock(self._stand_in, shared=shared, wait=wait)
        return True


def acquire(path: Path, *, shared: bool = False) -> Lock:
    """Wait for the lock."""
    file = _open_locked(path, shared=shared, wait=True)
    if file is None:
        raise OSError(f"The system refused to lock {path}")
    return file


def try_acquire(path: Path, *, patience_s: float = 0) -> Lock | None:
    """The exclusive lock, or None if anyone holds the lock in any way, and goes on for `patience_s`."""
    deadline = time.monotonic() + patience_s
    while (file := _open_locked(path, shared=False, wait=False)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return file


def is_held(path: Path, *, unseen_for_s: float = RECENT_S) -> bool:
    """Whether someone holds the exclusive lock. Two who ask do not see each other.

    A holder whose lock cannot be seen from here is believed in for `unseen_for_s` after the file changed.
    """
    try:
        return _is_locked(path)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            return False
    try:
        return _is_locked(_stand_in(str(path)))
    except OSError:
        return changed_within(path, unseen_for_s)


def changed_within(path: Path, age_s: float) -> bool:
    try:
        return time.time() - path.stat().st_mtime < age_s
    except OSError:
        return False


def _is_locked(path: Path) -> bool:
    with path.open("rb") as file:
        return not _lock(file, shared=True, wait=False)


def _stand_in(path: str) -> Path:
    if sys.platform == "win32":
        folder = Path(tempfile.gettempdir(), "fullbore-locks")  # which is the user's own
    else:
        folder = Path(f"{_STAND_INS}-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if sys.platform != "win32" and folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} is another user's")
    return folder / hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]


def _open_locked(path: Path, *, shared: bool, wait: bool) -> Lock | None:
    while True:
        with contextlib.ExitStack() as cleanup:
            file = cleanup.enter_context(Lock(os.fspath(path), "a+"))
            if not file._take(shared=shared, wait=wait):
                return None
            # A holder may delete the lock file. A lock on the deleted one would exclude nobody.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    cleanup.pop_all()
                    return file
