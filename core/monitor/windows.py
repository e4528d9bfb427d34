"""Reading processes and threads on 64-bit Windows.

One call gives them all. psutil would list every thread of the machine again for each process of the job.
"""

import contextlib
import ctypes
import re
import struct
import sys
from collections.abc import Iterable, Set
from pathlib import PureWindowsPath

import psutil

from .portable import PortableProbe, ProcessEntry, ThreadEntry, executable

_SYSTEM_PROCESS_INFORMATION = 5
_BUFFER_TOO_SMALL = (0xC0000004, 0xC0000023)
# SYSTEM_PROCESS_INFORMATION: NextEntryOffset, NumberOfThreads, CreateTime, UserTime, KernelTime, the length
# and address of ImageName, UniqueProcessId, InheritedFromUniqueProcessId and WorkingSetSize.
_PROCESS = struct.Struct("<II24xqqqH6xQ8xQQ48xQ104x")
# SYSTEM_THREAD_INFORMATION, which follows it: KernelTime, UserTime, CreateTime, UniqueThread, ThreadState.
_THREAD = struct.Struct("<qqq24xQ12xI8x")
_JOB_OBJECT_QUERY = 4
_BASIC_ACCOUNTING = 1  # which begins with TotalUserTime and TotalKernelTime
_TICK_NS = 100
_WANTS_A_CORE = {1, 2, 3, 7}  # ready, running, standby and deferred ready
_TERMINATED = 4
_PYTHON = re.compile(r"python[\d.]*[tw]?\.exe", re.IGNORECASE)
_LAUNCHER_CPU_S = 0.25  # one that has used more does work of its own


class WindowsProbe(PortableProbe):
    def __init__(self, root: int, *, include_root: bool = False) -> None:
        super().__init__(root, include_root=include_root)
        self._table = ctypes.create_string_buffer(1 << 18)
        self._thread_spans: dict[int, slice] = {}

    def processes(self, members: Set[int] | None = None) -> dict[int, ProcessEntry]:
        self._fill_table()
        found, self._thread_spans, offset, step = {}, {}, 0, -1
        while step:
            step, count, created, user, kernel, length, name, pid, parent, resident = _PROCESS.unpack_from(
                self._table, offset
            )
            if pid and count:  # not the idle process, nor one that has exited
                text = ctypes.string_at(name, length).decode("utf-16-le", "replace") if name else ""
                cpu_s = (user + kernel) * _TICK_NS / 1e9
                found[pid] = ProcessEntry(pid, parent, created, text, cpu_s, resident)
                start = offset + _PROCESS.size
                self._thread_spans[pid] = slice(start, start + count * _THREAD.size)
            offset += step
        return found

    def threads(self, pid: int) -> list[ThreadEntry]:
        records = _THREAD.iter_unpack(memoryview(self._table)[self._thread_spans[pid]])
        return [
            ThreadEntry(tid, "R" if state in _WANTS_A_CORE else "S", (kernel + user) * _TICK_NS)
            for kernel, user, _, tid, state in sorted(records, key=lambda record: record[2])
            if state != _TERMINATED
        ]

    def counted_cpu_s(self, job: Iterable[ProcessEntry]) -> float:
        keeper = (self._members or {}).get(self._root)
        return job_object_cpu_s(self._root) - keeper.cpu_s if keeper and not self._include_root else 0.0

    def helpers(self, job: Iterable[ProcessEntry]) -> set[int]:
        return helpers(job)

    def _fill_table(self) -> None:
        assert sys.platform == "win32"
        query = ctypes.windll.ntdll.NtQuerySystemInformation
        while status := query(_SYSTEM_PROCESS_INFORMATION, self._table, len(self._table), None) & 0xFFFFFFFF:
            if status not in _BUFFER_TOO_SMALL:
                raise OSError(f"Windows would not list its processes (status {status:#x})")
            self._table = ctypes.create_string_buffer(2 * len(self._table))


def job_object_name(pid: int) -> str:
    """Of the Job Object that holds a keeper and all that it starts."""
    return f"fullbore-job-{pid}"


def job_object_cpu_s(pid: int) -> float:
    """With that of its members that have exited."""
    times = (ctypes.c_int64 * 6)()
    query_job_object(pid, _BASIC_ACCOUNTING, times)
    return (times[0] + times[1]) * _TICK_NS / 1e9


def query_job_object(pid: int, question: int, answer: ctypes.Array) -> None:
    """The handle is not kept, because the members would outlive a killed keeper for as long as it is open."""
    assert sys.platform == "win32"
    kernel = ctypes.windll.kernel32
    if handle := kernel.OpenJobObjectW(_JOB_OBJECT_QUERY, False, job_object_name(pid)):
        kernel.QueryInformationJobObject(handle, question, answer, ctypes.sizeof(answer), None)
        kernel.CloseHandle(handle)


def helpers(job: Iterable[ProcessEntry]) -> set[int]:
    """Console hosts, and the launchers that only wait for the real Python: py.exe, a venv's and pip's."""
    by_pid = {each.pid: each for each in job}
    parents = (by_pid.get(each.parent) for each in by_pid.values() if _PYTHON.fullmatch(each.name))
    launchers = {each.pid for each in parents if each and each.cpu_s < _LAUNCHER_CPU_S and _is_launcher(each)}
    return launchers | {pid for pid, each in by_pid.items() if each.name.lower() == "conhost.exe"}


def _is_launcher(process: ProcessEntry) -> bool:
    with contextlib.suppress(psutil.Error, OSError):
        path = PureWindowsPath(executable(psutil.Process(process.pid)).lower())
        return path.name in ("py.exe", "pyw.exe") or path.parent.name == "scripts"
    return False
