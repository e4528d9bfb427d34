"""The parts of the code for Windows and macOS that call neither."""

import struct

import pytest

from fullbore.core.machine import windows
from fullbore.core.monitor.portable import PortableProbe, ProcessEntry, ThreadEntry


def core_record(speed, mask, group=0):
    """Relationship, Size, Flags, EfficiencyClass, Reserved, GroupCount, and one GROUP_AFFINITY."""
    return struct.pack("<IIBB20sHQH6s", 0, 48, 0, speed, b"", 1, mask, group, b"")


def test_windows_hyperthreads_and_efficiency_cores_are_found():
    cores = windows.parse_cores(core_record(1, 0b11) + core_record(1, 0b1100) + core_record(0, 0b10000))
    assert [core.first_sibling for core in cores] == [0, 0, 2, 2, 4]
    assert [core.is_efficient for core in cores] == [False] * 4 + [True]


@pytest.mark.parametrize(("affinity", "usable"), [(range(48), 96), ((), 96), (range(4), 4)])
def test_windows_cores_do_not_stop_at_one_group(affinity, usable):
    cores = windows.parse_cores(
        b"".join(core_record(0, 1 << n, group) for group in (0, 1) for n in range(48))
    )
    assert windows.cores_of_affinity(list(affinity), cores) == list(range(usable))
    assert not any(core.is_efficient for core in cores)


class ListedProbe(PortableProbe):
    def read_with(self, *processes):
        """Each is its id, its parent's, when it began, and its CPU seconds."""
        self.listed = {
            pid: ProcessEntry(pid, parent, t, "a", cpu_s, 1) for pid, parent, t, cpu_s in processes
        }
        return self.read()

    def processes(self, members=None):
        return self.listed

    def threads(self, pid):
        return [ThreadEntry(pid + 1, "R", 0), ThreadEntry(pid + 2, "S", 0)]

    def counted_cpu_s(self, job):
        return 0.0


def test_orphans_stay_in_the_tree_and_a_reused_id_does_not_join_it():
    probe, keeper, older = ListedProbe(-10), (-10, 1, 5, 9), (-90, -10, 2, 9)
    first = probe.read_with(keeper, older, (-20, -10, 6, 1), (-30, -20, 7, 2))
    assert (list(first.programs), first.totals.cpu_s) == ([-20, -30], 3)
    second = probe.read_with(keeper, older, (-20, 1, 8, 50), (-40, -20, 9, 50), (-30, -20, 7, 4))
    assert (list(second.programs), second.totals.cpu_s) == ([-30], 5)
    assert (list(second.threads), probe.thread_id(-29)) == ([-30, -28], -30)
