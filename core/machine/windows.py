"""The cores of a 64-bit Windows machine, which are numbered in groups of at most 64."""

import ctypes
import functools
import itertools
import struct
import sys
from typing import NamedTuple

import psutil

_RELATION_PROCESSOR_CORE = 0
# SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX for a core: Size, EfficiencyClass, and its group's Mask and Group.
_CORE = struct.Struct("<4xIxB22xQH")


class Core(NamedTuple):
    group: int
    first_sibling: int
    is_efficient: bool


def allowed_cores(pid: int | None = None) -> list[int]:
    return cores_of_affinity(psutil.Process(pid).cpu_affinity(), cores())


def cores_of_affinity(affinity: list[int], known: list[Core]) -> list[int]:
    """An affinity covers one group, and is empty for a process that spans several.

    A job that has not been narrowed to part of a group can reach them all.
    """
    sizes = [len(list(members)) for _, members in itertools.groupby(known, lambda core: core.group)]
    is_free = len(sizes) > 1 and (not affinity or len(affinity) in sizes)
    return list(range(len(known))) if is_free else affinity


@functools.cache
def cores() -> list[Core]:
    """Each logical core, by its number. None at all if the system will not say."""
    assert sys.platform == "win32"
    read, size = ctypes.windll.kernel32.GetLogicalProcessorInformationEx, ctypes.c_uint32()
    read(_RELATION_PROCESSOR_CORE, None, ctypes.byref(size))
    records = ctypes.create_string_buffer(size.value)
    return parse_cores(records.raw) if read(_RELATION_PROCESSOR_CORE, records, ctypes.byref(size)) else []


def parse_cores(records: bytes) -> list[Core]:
    """There is a record for each physical core. A higher efficiency class is a faster core."""
    found, offset = [], 0
    while offset < len(records):
        size, speed, mask, group = _CORE.unpack_from(records, offset)
        found += [(group, bit, offset, speed) for bit in range(64) if mask >> bit & 1]
        offset += size
    fastest = max((speed for *_, speed in found), default=0)
    firsts: dict[int, int] = {}
    return [
        Core(group, firsts.setdefault(record, number), speed < fastest)
        for number, (group, _, record, speed) in enumerate(sorted(found))
    ]
