"""Reading processes and threads on macOS, through libproc, which lets any user read their own.

psutil's `threads()` needs root there, and under Rosetta its CPU times are 42 times too small. The numbers and
layouts here are those of xnu's `bsd/sys/proc_info.h`, `proc_info_private.h` and `resource.h`.
"""

import ctypes
import functools
import struct
from collections.abc import Iterable, Set

import psutil

from ..machine.macos import ticks_per_s
from .portable import PortableProbe, ProcessEntry, ThreadEntry

_PROC_PIDTASKALLINFO = 2
_PROC_PIDTHREADID64INFO = 15
_PROC_PIDLISTTHREADIDS = 28
_RUSAGE_INFO_V2 = 2
# proc_taskallinfo: pbi_ppid, pbi_comm, pbi_name, pbi_start_tvsec, pbi_start_tvusec, pti_resident_size, and
# pti_total_user and pti_total_system, in ticks.
_PROCESS = struct.Struct("<16xI28x16s32s24xQQ8xQQQ64x")
# proc_threadinfo: pth_user_time and pth_system_time, in nanoseconds, pth_run_state and pth_name.
_THREAD = struct.Struct("<QQ8xi20x64s")
_USAGE = struct.Struct("<96xQQ48x")  # rusage_info_v2: ri_child_user_time and ri_child_system_time, in ticks
# TH_STATE_RUNNING, which includes waiting for a core, and TH_STATE_STOPPED. An uninterruptible wait need not
# be for the disk here, so it is not given as Linux's D.
_STATES = {1: "R", 2: "T"}


class MacProbe(PortableProbe):
    def __init__(self, root: int, *, include_root: bool = False) -> None:
        super().__init__(root, include_root=include_root)
        self._seen: set[int] = set()

    def processes(self, members: Set[int] | None = None) -> dict[int, ProcessEntry]:
        """A Mac runs hundreds. One that is outside the tree never comes to be in it, so it is read once."""
        pids = set(psutil.pids())
        if members is not None:
            pids, self._seen = (pids - self._seen) | members, pids
        return {pid: entry for pid in pids if (entry := _process(pid))}

    def threads(self, pid: int) -> list[ThreadEntry]:
        return threads(pid)

    def counted_cpu_s(self, job: Iterable[ProcessEntry]) -> float:
        own_s = {self._root: 0.0} | {each.pid: each.cpu_s for each in job}
        return sum(own_s.values()) + sum(map(_reaped_cpu_s, own_s))


def threads(pid: int) -> list[ThreadEntry]:
    """The oldest first, since ids only grow. Empty if the process has gone or is another user's."""
    found = []
    for tid in sorted(_thread_ids(pid)):
        if record := _read(pid, _PROC_PIDTHREADID64INFO, tid, _THREAD):
            user_ns, system_ns, state, name = record
            found.append(ThreadEntry(tid, _STATES.get(state, "S"), user_ns + system_ns, _text(name)))
    return found


def _process(pid: int) -> ProcessEntry | None:
    if not (record := _read(pid, _PROC_PIDTASKALLINFO, 0, _PROCESS)):
        return None
    parent, short_name, name, seconds, microseconds, resident_bytes, user, system = record
    created, cpu_s = seconds + microseconds / 1e6, (user + system) / ticks_per_s()
    return ProcessEntry(pid, parent, created, _text(name) or _text(short_name), cpu_s, resident_bytes)


def _reaped_cpu_s(pid: int) -> float:
    record = ctypes.create_string_buffer(_USAGE.size)
    failed = _libproc().proc_pid_rusage(pid, _RUSAGE_INFO_V2, record)
    return 0.0 if failed else sum(_USAGE.unpack(record)) / ticks_per_s()


def _thread_ids(pid: int, room: int = 256) -> list[int]:
    ids = (ctypes.c_uint64 * room)()
    count = _libproc().proc_pidinfo(pid, _PROC_PIDLISTTHREADIDS, 0, ids, ctypes.sizeof(ids)) // 8
    return ids[:count] if count < room else _thread_ids(pid, 4 * room)


def _read(pid: int, flavour: int, argument: int, layout: struct.Struct) -> tuple | None:
    """The call gives the number of bytes that it wrote, which is 0 if it failed."""
    record = ctypes.create_string_buffer(layout.size)
    is_whole = _libproc().proc_pidinfo(pid, flavour, argument, record, layout.size) == layout.size
    return layout.unpack(record) if is_whole else None


def _text(name: bytes) -> str:
    return name.partition(b"\0")[0].decode(errors="replace")


@functools.cache
def _libproc() -> ctypes.CDLL:
    library = ctypes.CDLL("/usr/lib/libproc.dylib")
    library.proc_pidinfo.argtypes = ctypes.c_int, ctypes.c_int, ctypes.c_uint64, ctypes.c_void_p, ctypes.c_int
    return library
