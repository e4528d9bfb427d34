import os
import subprocess
import sys

import pytest
from simulated_runs import machine

from fullbore.core.machine import topology
from fullbore.core.machine.cgroups import locate
from fullbore.core.machine.limits import cores_within


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


def test_cgroup_v2_takes_the_tightest_limit_among_the_parents(tmp_path):
    write_files(
        tmp_path,
        {
            "pod/cpu.max": "250000 100000",
            "pod/memory.max": "1000",
            "pod/memory.current": "700",
            "pod/memory.stat": "active_file 50\ninactive_file 150",
            "pod/cpu.stat": "throttled_usec 1500000",
            "pod/box/cpu.max": "max 100000",
            "pod/box/memory.max": "5000",
            "pod/box/memory.events": "oom 3\noom_kill 2",
        },
    )
    groups = locate("0::/pod/box\n", f"30 1 0:26 / {tmp_path} rw - cgroup2 cgroup2 rw\n")
    assert groups.quota_cores() == 2.5
    assert cores_within(64, groups.quota_cores()) == 2
    assert (groups.memory_limit_bytes(), groups.memory_room_bytes()) == (1000, 500)
    assert (groups.throttled_s(), groups.oom_kills()) == (1.5, 2)


def test_cgroup_v1_wins_on_a_hybrid_system_and_is_found_inside_a_container(tmp_path):
    write_files(
        tmp_path,
        {
            "c p u/cpu.cfs_quota_us": "50000",
            "c p u/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "9223372036854771712",
            "unified/cpu.max": "800000 100000",
        },
    )
    mounts = (
        f"1 0 0:1 /docker/abc {tmp_path}/c\\040p\\040u rw - cgroup cgroup rw,cpu,cpuacct\n"
        f"2 0 0:2 /docker/abc {tmp_path}/memory rw - cgroup cgroup rw,memory\n"
        f"3 0 0:3 / {tmp_path}/unified rw - cgroup2 cgroup2 rw\n"
    )
    groups = locate("4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n", mounts)
    assert groups.quota_cores() == 0.5
    assert cores_within(64, groups.quota_cores()) == 1
    assert groups.memory_limit_bytes() is None


def test_memory_high_is_a_limit_too(tmp_path):
    write_files(
        tmp_path,
        {"a/memory.max": "900", "a/memory.high": "300", "a/memory.current": "100", "memory.high": "max"},
    )
    groups = locate("0::/a\n", f"30 1 0:26 / {tmp_path} rw - cgroup2 cgroup2 rw\n")
    assert (groups.memory_limit_bytes(), groups.memory_room_bytes()) == (300, 200)


def test_a_system_without_cgroups_has_no_limits():
    groups = locate("", "")
    assert (groups.quota_cores(), groups.memory_limit_bytes(), groups.throttled_s()) == (None, None, None)


@pytest.mark.skipif(sys.platform != "linux", reason="needs affinity")
def test_usable_cores_follow_the_affinity_mask():
    source = (
        f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
        "from fullbore.core import usable_cores; print(usable_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "1\n"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux describes its cores in /sys.")
def test_hyperthreads_and_efficiency_cores_are_not_full_speed_cores(tmp_path):
    siblings = ["0-1", "0-1", "2-3", "2-3", "4", "5"]
    files = {f"system/cpu/cpu{i}/topology/thread_siblings_list": text for i, text in enumerate(siblings)}
    write_files(tmp_path, files | {"cpu_atom/cpus": "4-5"})
    cores = range(6)
    hybrid = machine(
        6,
        first_siblings=topology.first_siblings(cores, tmp_path),
        efficiency_cores=topology.efficiency_cores(cores, tmp_path),
    )
    assert (hybrid.full_speed_cores, hybrid.slower_cores_name) == (2, "hyperthreads and efficiency cores")
    assert (machine(4).full_speed_cores, machine(4).slower_cores_name) == (4, "")
