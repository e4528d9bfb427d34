"""The checks that `qemu.py` runs inside its guest. They change kernel settings, so they run nowhere else."""

import os
import platform
import subprocess
import sys
import time
import traceback
from pathlib import Path

from fullbore.core import job, read_run, run
from fullbore.core.control import start_watch
from fullbore.core.machine.description import this_machine
from fullbore.core.runs.recording import Recording

CGROUPS = Path("/sys/fs/cgroup")
MIB = 1 << 20
GROWS = """
import time
kept = []
while True:
    kept.append(b"x" * (2 << 20))
    sum(range(50_000))
"""
WORKS_IN_THREE_PLACES = """
import multiprocessing, time
def spin():
    until = time.process_time() + 8
    while time.process_time() < until: sum(range(1000))
def in_parent(): spin()
def in_forked(): spin()
def in_spawned(): spin()
if __name__ == "__main__":
    in_parent()
    for method, target in (("fork", in_forked), ("spawn", in_spawned)):
        process = multiprocessing.get_context(method).Process(target=target)
        process.start()
        process.join()
"""


def in_child(action):
    """Run `action` in a process of its own, and return its exit code."""
    if not (pid := os.fork()):
        try:
            action()
            os._exit(0)
        except BaseException:  # noqa: BLE001 - a child must never return into its parent's code
            traceback.print_exc()
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def enter_group(settings):
    """The limits are set on the parent group, as a pod's or a batch job's are."""
    (own := CGROUPS / str(os.getpid()) / "own").mkdir(parents=True)
    (own.parent / "cgroup.subtree_control").write_text("+cpu +memory")
    for name, value in settings.items():
        (own.parent / name).write_text(value)
    (own / "cgroup.procs").write_text(str(os.getpid()))


def become_ordinary_user():
    Path("/proc/sys/kernel/yama/ptrace_scope").write_text("1")
    os.setgid(1000)
    os.setuid(1000)


def python(source, **options):
    return job("command", sys.executable, "-S", "-c", source, **options)


def limits_are_read():
    assert (this_machine().logical_cores, this_machine().physical_cores) == (4, 2)
    enter_group({"memory.high": "300M", "cpu.max": "200000 100000"})
    assert (this_machine().memory_limit_bytes, this_machine().usable_cores) == (300 * MIB, 2)


def a_quota_shows_in_the_samples():
    enter_group({"cpu.max": "20000 100000"})
    result = run(python("import time\nwhile time.process_time() < 2: pass", stacks=False))
    (recording := Recording(Path(result.run_file))).refresh()
    last = recording.trials[0].samples[-1]
    print("  ", [found.cause for found in result.findings])
    assert last.quota_cores == 0.2 and last.throttled_s > 0


def a_kill_of_the_job_is_out_of_memory():
    enter_group({"memory.max": "300M"})
    result = run(python(GROWS, stacks=False))
    assert (result.error_cause, result.findings[0].cause) == ("out-of-memory", "memory"), result


def a_kill_of_the_whole_group_is_memory():
    def doomed():
        enter_group({"memory.max": "300M", "memory.oom.group": "1"})
        run(python(GROWS, stacks=False))

    assert in_child(doomed) == -9
    result = read_run("last")
    print("  ", result.findings[0].message)
    assert (result.status, result.findings[0].cause) == ("interrupted", "memory"), result


def an_ordinary_user_gets_stacks_under_yama():
    become_ordinary_user()
    Path("job.py").write_text(WORKS_IN_THREE_PLACES)
    result = run(job("command", sys.executable, "job.py"))
    recorded = Path(result.run_file).read_text()
    print("  ", [(place.process, place.function) for place in result.places], result.notes)
    assert all(f',"{name}",' in recorded for name in ("in_parent", "in_forked", "in_spawned")), recorded[
        -3000:
    ]
    assert result.places[0].function == "spin"


def a_watch_under_yama_says_why_it_has_no_stacks():
    become_ordinary_user()
    with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as other:
        handle = start_watch(other.pid, duration_s=120)  # emulated, each try at reading takes seconds
        while (so_far := read_run(handle.run_file)).status == "running" and not so_far.notes:
            time.sleep(2)
        result = handle.stop()
        other.kill()
    print("  ", result.notes)
    assert not result.places
    assert any("only a Python that it started" in note for note in result.notes), result


CHECKS = [
    limits_are_read,
    a_quota_shows_in_the_samples,
    a_kill_of_the_job_is_out_of_memory,
    a_kill_of_the_whole_group_is_memory,
    an_ordinary_user_gets_stacks_under_yama,
    a_watch_under_yama_says_why_it_has_no_stacks,
]


def main():
    if not Path("/busybox").exists():
        sys.exit("Start these checks with qemu.py.")
    print("Linux", platform.release(), flush=True)
    (CGROUPS / "cgroup.subtree_control").write_text("+cpu +memory")
    chosen, failed = [check for check in CHECKS if check.__name__ in sys.argv or not sys.argv[1:]], 0
    for check in chosen:
        os.environ["FULLBORE_HOME"] = f"/tmp/{check.__name__}"
        failed += (code := in_child(check)) != 0
        print("FAILED" if code else "ok", check.__name__, flush=True)
    print("All checks passed" if chosen and not failed else f"{failed} of {len(chosen)} checks failed")


if __name__ == "__main__":
    main()
