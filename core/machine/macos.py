"""The cores of a Mac."""

import functools
import subprocess


def efficiency_cores() -> tuple[int, ...]:
    """Apple's processors number them first. Intel's have only one level of performance."""
    return tuple(range(int(_sysctl("hw.perflevel1.logicalcpu") or 0)))


def processor() -> str | None:
    return _sysctl("machdep.cpu.brand_string")


@functools.cache
def ticks_per_s() -> int:
    """Of the clock in which the kernel counts a process's time. Rosetta does not disguise this one."""
    if not (text := _sysctl("hw.tbfrequency")):
        raise OSError("sysctl does not give hw.tbfrequency")
    return int(text)


def _sysctl(name: str) -> str | None:
    try:
        command = ["/usr/sbin/sysctl", "-n", name]
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).strip()
    except (OSError, subprocess.SubprocessError):
        return None
