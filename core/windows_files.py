"""What files need on Windows, where Python's own calls fall short."""

import contextlib
import ctypes
import msvcrt
import os
import struct
import sys
import time
from ctypes import wintypes
from typing import BinaryIO

assert sys.platform == "win32"

_GENERIC_READ, _READ_ATTRIBUTES, _DELETE = 0x80000000, 0x80, 0x10000
_SHARE_ALL = 0x7  # others may read, write and delete
_OPEN_EXISTING = 3
_BACKUP_SEMANTICS = 0x02000000  # which lets a folder be opened
_FILE_BASIC_INFO = 0
_EXCLUSIVE, _FAIL_AT_ONCE = 2, 1
_SHARING_VIOLATION, _LOCK_VIOLATION = 32, 33
_PATIENCE_S = 2.0
# An OVERLAPPED. Windows' locks bar readers too, so the locked byte lies far past the end of any real file.
_FAR_BYTE = struct.pack("PPIIP", 0, 0, 0, 1 << 30, 0)
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


def open_deletable(path: str | os.PathLike[str], flags: int) -> int:
    """An opener for reading, which leaves others free to move or delete the file."""
    return msvcrt.open_osfhandle(_open(path, _GENERIC_READ), os.O_RDONLY | os.O_NOINHERIT)


def change_time_ns(path: str | os.PathLike[str]) -> int:
    """When the file or its attributes last changed. `st_ctime` is the time of its creation here."""
    handle, times = _open(path, _READ_ATTRIBUTES, _BACKUP_SEMANTICS), (ctypes.c_int64 * 5)()
    _kernel.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, times, ctypes.sizeof(times))
    _kernel.CloseHandle(handle)
    return 100 * times[3]


def is_in_use(path: str | os.PathLike[str]) -> bool:
    """Whether a program has the file open, and goes on for a moment. Windows then will not replace it.

    Virus scanners and indexers open new files briefly, as does any reader of a small one.
    """
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            _kernel.CloseHandle(_open(path, _DELETE))
            return False
        except OSError as error:
            if error.winerror != _SHARING_VIOLATION or time.monotonic() > deadline:
                return error.winerror == _SHARING_VIOLATION
        time.sleep(0.02)


def replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """`os.replace`, which Windows refuses for as long as anyone else is looking at the target."""
    deadline = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.02)
    return os.replace(source, target)


def lock(file: BinaryIO, *, shared: bool, wait: bool) -> bool:
    """False if another holds it. Unlike msvcrt's lock, which tries once a second, this wakes at once."""
    flags = (0 if shared else _EXCLUSIVE) | (0 if wait else _FAIL_AT_ONCE)
    handle, place = msvcrt.get_osfhandle(file.fileno()), ctypes.create_string_buffer(_FAR_BYTE)
    if _kernel.LockFileEx(handle, flags, 0, 1, 0, place):
        return True
    if (code := ctypes.get_last_error()) != _LOCK_VIOLATION:
        raise ctypes.WinError(code)
    return False


def _open(path: str | os.PathLike[str], access: int, flags: int = 0) -> int:
    name = os.fspath(path)
    handle = _kernel.CreateFileW(name, wintypes.DWORD(access), _SHARE_ALL, None, _OPEN_EXISTING, flags, None)
    if handle == -1:
        error = ctypes.WinError(ctypes.get_last_error())
        error.filename = name
        raise error
    return handle
