import mmap
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core.monitor import procfs
from fullbore.core.monitor.core_load import job_load
from fullbore.core.monitor.memory import MemoryMeter


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_stat_agrees_with_psutil_whatever_the_program_is_called():
    text = Path("/proc/self/stat").read_bytes()
    hostile = text[: text.index(b"(")] + b"(a) S 1 (b" + text[text.rindex(b")") :]
    stat = procfs.parse_stat(hostile)
    assert stat.parent == os.getppid()
    assert stat.own_ticks / os.sysconf("SC_CLK_TCK") == pytest.approx(
        sum(psutil.Process().cpu_times()[:2]), abs=0.1
    )


def test_core_times_are_keyed_by_core_number_and_leave_out_idle_and_iowait():
    text = b"cpu 9 9 9 9 9 9 9 9 0 0\ncpu0 1 2 3 40 50 6 7 8 0 0\ncpu3 1 0 0 9 0 0 0 0 0 0\nintr 1 2\n"
    assert procfs.parse_core_times(text) == {0: (27, 117), 3: (1, 10)}


@given(st.binary(max_size=300))
def test_parsers_take_any_bytes(text):
    parsers = (procfs.parse_stat, procfs.parse_schedstat, procfs.parse_statm)
    assert all(parse(text) is None or isinstance(parse(text), tuple) for parse in parsers)
    assert all(value >= 0 for value in procfs.parse_table(text).values())
    assert all(times.busy <= times.total for times in procfs.parse_core_times(text).values())


def test_time_of_a_thread_that_moved_goes_to_the_core_with_unexplained_load():
    assert job_load(load=[0.4, 0.6], last_seen=[1.0, 0.0], job_cores=1.0) == pytest.approx([0.4, 0.6])
    assert job_load(load=[1.0, 1.0], last_seen=[1.0, 0.0], job_cores=1.0) == pytest.approx([1.0, 0.0])


@pytest.mark.parametrize(("faults", "machine_pages", "copied"), [(300, 300, 300), (9000, 0, 0), (0, 9000, 0)])
def test_pages_copied_on_write_show_between_two_measurements(monkeypatch, faults, machine_pages, copied):
    """Two processes share 1,000 pages. Neither faults alone nor the machine's growth alone are copies."""
    machine, kb = SimpleNamespace(pages=5000), mmap.PAGESIZE // 1024

    def read(path):
        if path.endswith("meminfo"):
            return b"AnonPages:  %d kB" % (machine.pages * kb)
        return b"0 1000 0" if path.endswith("statm") else b"Pss: %d kB" % (500 * kb)

    monkeypatch.setattr(procfs, "read", read)
    meter = MemoryMeter()
    assert meter.read({7: 50, 8: 50}).total_bytes == 1000 * mmap.PAGESIZE
    meter._credit_s, machine.pages = -1, machine.pages + machine_pages
    after = meter.read({7: 50, 8: 50 + faults})
    assert after.total_bytes == (1000 + copied) * mmap.PAGESIZE
    assert (after.copied_bytes or 0) == copied * mmap.PAGESIZE
