"""Makes a Python on Linux take itself for macOS, with a libproc that answers from /proc.

The structures are declared field by field, as xnu's headers have them, so they check the offsets that
Fullbore reads. As on a Mac, no thread has the id of its process, and a process's time is in ticks of 24 MHz.
"""

import _thread
import ctypes
import os
import subprocess
import sys
import threading
import types
import urllib.request  # noqa: F401 - on a Mac it imports a compiled module
from ctypes import c_char, c_int32, c_uint32, c_uint64

import platformdirs  # noqa: F401 - imported before the pretence, so that it keeps to Linux
import psutil

TICKS_PER_S = 24_000_000
THREAD_IDS = 1 << 33


def structure(*groups):
    fields = [(name, kind) for kind, names in groups for name in names.split()]
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})


TaskAllInfo = structure(
    (c_uint32, "flags status xstatus pid ppid uid gid ruid rgid svuid svgid rfu_1"),
    (c_char * 16, "comm"),
    (c_char * 32, "name"),
    (c_uint32, "nfiles pgid pjobc e_tdev e_tpgid nice"),
    (c_uint64, "start_tvsec start_tvusec"),
    (c_uint64, "virtual_size resident_size total_user total_system threads_user threads_system"),
    (c_int32, "policy faults pageins cow_faults messages_sent messages_received"),
    (c_int32, "syscalls_mach syscalls_unix csw threadnum numrunning priority"),
)
ThreadInfo = structure(
    (c_uint64, "user_time system_time"),
    (c_int32, "cpu_usage policy run_state flags sleep_time curpri priority maxpriority"),
    (c_char * 64, "name"),
)
Usage = structure(
    (c_char * 16, "uuid"),
    (c_uint64, "user_time system_time pkg_idle_wkups interrupt_wkups pageins wired_size resident_size"),
    (c_uint64, "phys_footprint proc_start_abstime proc_exit_abstime child_user_time child_system_time"),
    (c_uint64, "child_pkg_idle_wkups child_interrupt_wkups child_pageins child_elapsed_abstime"),
    (c_uint64, "diskio_bytesread diskio_byteswritten"),
)


def stat(path):
    """The name, the state, and the numbers by their places in proc(5)."""
    with open(f"/proc/{path}/stat", "rb") as file:
        name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
    state, *numbers = rest.split()
    if state == b"Z":
        raise ProcessLookupError
    return name[:15], state, dict(enumerate(map(int, numbers), 4))


def answer(pid, flavour, argument):
    if flavour == 28:
        ids = [THREAD_IDS + int(name) for name in os.listdir(f"/proc/{pid}/task")]
        return (c_uint64 * len(ids))(*ids)
    if flavour == 15:
        _, state, at = stat(f"{pid}/task/{argument - THREAD_IDS}")
        return ThreadInfo(at[14] * 10**7, at[15] * 10**7, run_state=1 if state == b"R" else 3)
    name, _, at = stat(pid)
    return TaskAllInfo(
        ppid=at[4],
        comm=name,
        start_tvsec=at[22],
        resident_size=at[24] * 4096,
        total_user=at[14] * TICKS_PER_S // 100,
        total_system=at[15] * TICKS_PER_S // 100,
    )


def proc_pidinfo(pid, flavour, argument, buffer, size):
    try:
        record = bytes(answer(pid, flavour, argument))
    except OSError:
        return 0
    if len(record) > size and flavour != 28:
        return 0
    ctypes.memmove(buffer, record, min(size, len(record)))
    return min(size, len(record))


def proc_pid_rusage(pid, flavour, buffer):
    try:
        at = stat(pid)[2]
    except OSError:
        return -1
    usage = Usage(child_user_time=at[16] * TICKS_PER_S // 100, child_system_time=at[17] * TICKS_PER_S // 100)
    buffer.raw = bytes(usage)
    return 0


def load(name, *arguments, real=ctypes.CDLL, **options):
    if name == "/usr/lib/libproc.dylib":
        return types.SimpleNamespace(proc_pidinfo=proc_pidinfo, proc_pid_rusage=proc_pid_rusage)
    return real(name, *arguments, **options)


def check_output(command, real=subprocess.check_output, **options):
    if command[0] != "/usr/sbin/sysctl":
        return real(command, **options)
    values = {"hw.tbfrequency": TICKS_PER_S, "hw.perflevel1.logicalcpu": 1, "machdep.cpu.brand_string": "M1"}
    return f"{values[command[-1]]}\n"


ctypes.CDLL, subprocess.check_output = load, check_output
threading.get_native_id = _thread.get_native_id = lambda real=_thread.get_native_id: THREAD_IDS + real()
sys.platform = "darwin"
del os.sched_getaffinity, os.memfd_create, psutil.Process.io_counters, psutil.Process.cpu_affinity
