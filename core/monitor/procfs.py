"""Parsers for Linux's /proc, as pure functions of a file's bytes. What cannot be parsed gives None."""

import os
from typing import NamedTuple

from .readings import CoreTimes

_MOST_DIGITS = 20  # of the kernel's 64-bit counters
_PF_EXITING = 0x4
_WAITS = {
    b"futex": "lock",
    b"nanosleep": "sleep",
    b"pipe": "pipe",
    b"do_wait": "child",
    **dict.fromkeys((b"poll", b"select", b"sk_wait", b"wait_woken", b"unix_stream", b"accept"), "input"),
}


class Stat(NamedTuple):
    state: str
    parent: int
    own_ticks: int
    reaped_ticks: int  # of children that have exited and been waited for
    major_faults: int  # with those of such children
    start_ticks: int
    virtual_bytes: int
    core: int
    name: str
    minor_faults: int  # its own


class Schedstat(NamedTuple):
    running_ns: int
    queued_ns: int
    switches: int


def read(path: str) -> bytes:
    """The file's content, or nothing: a process may vanish at any moment."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 1 << 17)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def parse_stat(text: bytes) -> Stat | None:
    # The program's name stands in brackets, and may itself hold brackets and spaces.
    head, _, tail = text.rpartition(b")")
    f, name = tail.split(), head.partition(b"(")[2].decode(errors="replace")
    try:
        own, reaped = int(f[11]) + int(f[12]), int(f[13]) + int(f[14])
        return Stat(
            f[0].decode(),
            int(f[1]),
            own,
            reaped,
            int(f[9]) + int(f[10]),
            int(f[19]),
            int(f[20]),
            int(f[36]),
            name,
            int(f[7]),
        )
    except (IndexError, ValueError):
        return None


def is_runnable(pid: int, tid: int) -> bool:
    return read(f"/proc/{pid}/task/{tid}/stat").rpartition(b")")[2].startswith(b" R")


def is_ending(stat: bytes) -> bool:
    """Whether a process has begun to exit, or is gone. Its state is slower to say so."""
    try:
        return bool(int(stat.rpartition(b")")[2].split()[6]) & _PF_EXITING)
    except (IndexError, ValueError):
        return True


def parse_schedstat(text: bytes) -> Schedstat | None:
    try:
        times = Schedstat(*map(int, text.split()[:3]))
    except (TypeError, ValueError):
        return None
    return times if any(times) else None  # a kernel that keeps no such counts may show zeros


def parse_wait(wchan: bytes) -> str | None:
    """What kind of thing a thread sleeps on, from the kernel function it is in, whose exact name varies."""
    return next((kind for part, kind in _WAITS.items() if part in wchan), None)


def parse_lock_wait(syscall: bytes) -> str:
    """The kind of futex wait. Threads wait for the GIL with a timeout, and for most locks without one."""
    arguments = syscall.split()[1:]
    return "some-lock" if len(arguments) < 6 else "lock" if arguments[3] == b"0x0" else "timed-lock"


def parse_statm(text: bytes) -> tuple[int, int] | None:
    """Resident pages: the anonymous ones, and those backed by a file or by shared memory."""
    try:
        _, resident, backed = map(int, text.split()[:3])
    except ValueError:
        return None
    return (resident - backed, backed) if resident else None


def parse_table(text: bytes) -> dict[bytes, int]:
    """The `Name: number` lines of files such as `io` and `smaps_rollup`, with kB turned into bytes."""
    rows = (line.split() for line in text.splitlines())
    return {
        row[0][:-1]: int(row[1]) * (1024 if row[-1] == b"kB" else 1)
        for row in rows
        if len(row) >= 2 and row[0].endswith(b":") and _is_count(row[1])
    }


def parse_core_times(text: bytes) -> dict[int, CoreTimes]:
    """Each core's ticks from /proc/stat. Time stolen by a hypervisor counts as busy: it was not on offer."""
    cores = {}
    for line in text.splitlines():
        row = line.split(maxsplit=9)[:9]
        if len(row) == 9 and row[0].startswith(b"cpu") and all(map(_is_count, (row[0][3:], *row[1:]))):
            ticks = [int(field) for field in row[1:]]
            cores[int(row[0][3:])] = CoreTimes(busy=sum(ticks) - ticks[3] - ticks[4], total=sum(ticks))
    return cores


def _is_count(field: bytes) -> bool:
    return field.isdigit() and len(field) <= _MOST_DIGITS
