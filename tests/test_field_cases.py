"""Inputs on which other tools go wrong, and which no test of a single part covers."""

import contextlib
import mmap
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from fullbore.core import IndexedRecords
from fullbore.core.corpus import storing
from fullbore.core.corpus.counting import Numbered
from fullbore.core.jobs.kinds.dataset import shared_memory
from fullbore.core.limits import MAX_ROW_BYTES
from fullbore.core.loaders.records import indexing
from fullbore.core.machine.cgroups import locate
from fullbore.core.machine.limits import cores_within
from fullbore.core.monitor import memory, procfs
from fullbore.core.progress import reporting

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files, /proc and fork")


@on_linux
@pytest.mark.parametrize("cache", [True, False])
def test_a_record_past_4_gib_is_read(tmp_path, monkeypatch, cache):
    """The file is a hole, which is passed over as if it were a header."""
    start = 2**32 + MAX_ROW_BYTES
    with (path := tmp_path / "far.tsv").open("wb") as file:
        for offset in range(0, start + 1, MAX_ROW_BYTES):
            file.seek(offset)
            file.write(b"\n")
        file.write(b"a\t1 2\nb\t3 4\n")
    monkeypatch.setattr(indexing, "start_of_line", lambda *_: start + 1)
    records = IndexedRecords(path, cache=cache, encoding="utf-8")
    assert (records.by_key("b").tolist(), records.line(1)) == ([3, 4], "b\t3 4")
    assert records.line_offsets()[1][0, 0] == start + 1


def test_documents_past_2_to_the_32_words_keep_their_offsets(tmp_path):
    with contextlib.ExitStack() as stack:
        arrays = storing._Arrays(tmp_path, stack)
        arrays._n_tokens = 2**32 - 1
        for _ in range(2):
            arrays.append(Numbered(np.zeros(3, np.int32), np.array([3]), [(1, None)]))
    assert np.fromfile(tmp_path / "offsets", np.int64).tolist() == [0, 2**32 + 2, 2**32 + 5]


ON_OPENMP = """
import os, numba, numpy as np
from fullbore.core import parallel_for
from fullbore.core.parallel.intrinsics import cells_at, fetch_add, now_ns, peek

try:
    numba.set_parallel_chunksize(1)
except ValueError:
    os._exit(77)
assert numba.threading_layer() == "omp"

@numba.njit
def wait_for_the_rest(i, n, done):
    cells, give_up = cells_at(done.ctypes.data), now_ns() + 60 * 10**9
    while i == 0 and peek(cells, 0) < n - 1:
        if now_ns() > give_up:
            raise TimeoutError("items were stuck behind the first")
    fetch_add(cells, 0, 1)

parallel_for(wait_for_the_rest, 20, 20, np.zeros(1, np.int64), workers=2)
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
else:
    parallel_for(wait_for_the_rest, 20, 20, np.zeros(1, np.int64), workers=2)
    os._exit(0)
"""


@on_linux
def test_a_loop_is_balanced_and_survives_a_fork_where_numba_runs_on_openmp():
    environment = os.environ | {"NUMBA_THREADING_LAYER": "omp"}
    done = subprocess.run([sys.executable, "-c", ON_OPENMP], env=environment, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("needs numba's OpenMP layer")
    assert done.returncode == 0, done.stderr


def test_torchs_bus_error_is_named_with_the_fix(monkeypatch):
    findings = []
    monkeypatch.setattr(
        reporting, "finding", lambda *found, **more: findings.append((*found, more["advice"]))
    )
    shared_memory.explain(RuntimeError("DataLoader worker (pid 7) is killed by signal: Killed."), 2)
    shared_memory.explain(RuntimeError("DataLoader worker (pid 7) is killed by signal: Bus error."), 2)
    [(cause, message, advice)] = findings
    assert (cause, "/dev/shm" in message, "--shm-size" in advice) == ("memory", True, True)


def test_the_quota_of_a_parent_counts_under_cgroup_v1(tmp_path):
    for name, quota_us in (("pod", 250_000), ("pod/box", -1)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "cpu.cfs_quota_us").write_text(f"{quota_us}\n")
        (tmp_path / name / "cpu.cfs_period_us").write_text("100000\n")
    groups = locate("3:cpu,cpuacct:/pod/box\n", f"1 0 0:1 / {tmp_path} rw - cgroup cgroup rw,cpu,cpuacct\n")
    assert (groups.quota_cores(), cores_within(64, groups.quota_cores())) == (2.5, 2)


@pytest.mark.parametrize(("cost_s", "readings"), [(0.0001, range(1000, 1001)), (0.2, range(2, 5))])
def test_pss_is_read_less_often_the_more_it_costs_and_growth_shows_between(monkeypatch, cost_s, readings):
    """A thousand samples in 100 s, of a process that grows by a page for each."""
    now = SimpleNamespace(wall_s=0.0, cpu_s=0.0, pages=1000, readings=0)

    def read(path):
        if path.endswith("statm"):
            return b"0 %d 0" % now.pages
        if "/7/" in path:
            now.cpu_s, now.readings = now.cpu_s + cost_s, now.readings + 1
        return b"Pss: %d kB" % (now.pages * mmap.PAGESIZE // 1024)

    monkeypatch.setattr(procfs, "read", read)
    monkeypatch.setattr(
        memory, "time", SimpleNamespace(perf_counter=lambda: now.wall_s, thread_time=lambda: now.cpu_s)
    )
    meter = memory.MemoryMeter()
    for _ in range(1000):
        now.wall_s, now.pages = now.wall_s + 0.1, now.pages + 1
        assert meter.read({7: now.pages})[0] == now.pages * mmap.PAGESIZE
    assert now.readings in readings
