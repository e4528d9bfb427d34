"""Windows, where a Job Object holds a tree together, and no process has to be reaped."""

import ctypes
import subprocess
import sys
from typing import IO, Any

assert sys.platform == "win32"

DETACHED: dict[str, Any] = {
    "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
}
AS_JOB = DETACHED
wait_for = subprocess.Popen.wait


def hold_descendants() -> None:
    """The object's handle stays open until this process ends, and then takes its members along."""
    kernel = ctypes.windll.kernel32
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    kernel.SetInformationJobObject(handle, 9, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(handle, ctypes.c_void_p(-1))


def widen_pipe(pipe: IO[bytes], size_bytes: int) -> None: ...


def bind_group(group: int) -> None: ...


def kill_group(group: int) -> None: ...


def reap_children() -> None: ...


def children_usage() -> tuple[float | None, int]:
    return None, 0
