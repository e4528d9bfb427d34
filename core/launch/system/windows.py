"""Windows, where a Job Object holds a tree together, and Ctrl+C asks it to end.

The keeper has a console of its own, with no window, and shares it with the job and nobody else.
"""

import contextlib
import ctypes
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import IO, Any

import psutil

from ...monitor import windows as processes

assert sys.platform == "win32"

DETACHED: dict[str, Any] = {
    "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
}
AS_JOB: dict[str, Any] = {}
# The log is read as UTF-8. Into a pipe, Python would write the machine's code page, and fail on the rest.
JOB_DEFAULTS = {"PYTHONIOENCODING": "utf-8"}
STOP_REQUEST = signal.SIGINT
wait_for = subprocess.Popen.wait

_CRASHES = {
    0x80000003: "a breakpoint",
    0xC0000005: "an access violation",
    0xC0000006: "an error in reading a mapped file",
    0xC0000017: "a lack of memory",
    0xC000001D: "an illegal instruction",
    0xC0000094: "a division by zero",
    0xC00000FD: "a stack overflow",
    0xC0000135: "a missing DLL",
    0xC0000139: "a DLL that lacks a function",
    0xC0000142: "a DLL that could not start",
    0xC0000374: "a damaged heap",
    0xC0000409: "an abort",
}
_CONTROL_C_EXIT = 0xC000013A
_BASIC_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9
_KILL_ON_JOB_CLOSE = 0x2000
_MOST_MEMBERS = 4096
_PLAIN_IN_BATCH = re.compile(r"[\w#$*+./:?@\\-]+")
_kernel = ctypes.windll.kernel32


def hold_descendants() -> None:
    """The object's handle stays open until this process ends, and then takes its members along."""
    handle = _kernel.CreateJobObjectW(None, processes.job_object_name(os.getpid()))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    limits[4] = _KILL_ON_JOB_CLOSE
    _kernel.SetInformationJobObject(handle, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
    _kernel.AssignProcessToJobObject(handle, ctypes.c_void_p(-1))
    _kernel.SetConsoleCtrlHandler(None, False)  # a new process group ignores Ctrl+C, and so would the job


def command(program: list[str], environment: Mapping[str, str]) -> list[str] | str:
    """Windows itself would look beside this Python before it tried the PATH, and only for an .exe."""
    found, arguments = shutil.which(program[0], path=environment.get("PATH")) or program[0], program[1:]
    # cmd has rules of its own for quotes, and gives & and | their meaning wherever they are not quoted.
    if found.lower().endswith((".bat", ".cmd")):
        words = (w if _PLAIN_IN_BATCH.fullmatch(w) else '"' + w.replace('"', '""') + '"' for w in arguments)
        script = " ".join([f'"{os.path.abspath(found)}"', *words])
        return f'"{os.environ.get("COMSPEC", "cmd")}" /d /s /c "{script}"'
    if os.path.basename(found).lower() == "cmd.exe" and len(arguments) == 2 and arguments[0].lower() == "/c":
        return f'"{found}" /s /c "{arguments[1]}"'
    return [found, *arguments]


def descendants() -> list[psutil.Process]:
    """With those whose parents have exited, and without console hosts and launchers, which end unasked."""
    listed = (ctypes.c_uint64 * _MOST_MEMBERS)()  # two counts of 32 bits, and then the ids
    processes.query_job_object(os.getpid(), _BASIC_PROCESS_ID_LIST, listed)
    pids = {*listed[1 : 1 + (listed[0] >> 32)], *(each.pid for each in psutil.Process().children(True))}
    table = processes.WindowsProbe(os.getpid()).processes()
    members = [table[pid] for pid in (pids & table.keys()) - {os.getpid()}]
    found = []
    for pid in {each.pid for each in members} - processes.helpers(members):
        with contextlib.suppress(psutil.Error):
            found.append(psutil.Process(pid))
    return found


def ask_to_end(process: psutil.Process) -> None:
    """Ctrl+C goes to all who share this console. A second would interrupt their clearing up."""
    _press_ctrl_c_once()


@functools.cache
def _press_ctrl_c_once() -> None:
    _kernel.SetConsoleCtrlHandler(None, True)  # but not to this process
    _kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)


def abnormal_end(exit_code: int) -> tuple[str, str] | None:
    if exit_code == _CONTROL_C_EXIT:
        return "killed", "The job was ended by Ctrl+C."
    if exit_code in _CRASHES or exit_code >> 24 == 0xC0:
        return "crash", f"The job crashed with {_CRASHES.get(exit_code, 'an exception')} (0x{exit_code:X})."
    return None


def widen_pipe(pipe: IO[bytes], size_bytes: int) -> None: ...


def bind_group(group: int) -> None: ...


def kill_group(group: int) -> None: ...


def reap_children() -> None: ...


def children_usage() -> tuple[float | None, int]:
    return max(0.0, processes.job_object_cpu_s(os.getpid()) - time.process_time()) or None, 0
