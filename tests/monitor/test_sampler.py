"""The sampler against a second source: getrusage, a known allocation, a pinned loop, a direct read."""

import os
import sys
from pathlib import Path

import pytest
from real_jobs import script

from fullbore.core import start
from fullbore.core.runs.recording import Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
MB = 1 << 20


def trial_of(source, *arguments):
    result = start(script(source, *arguments)).wait()
    assert result.status == "finished", result.error
    recording = Recording(Path(result.run_file))
    recording.refresh()
    return recording.trials[0]


def test_cpu_time_includes_children_that_have_exited_and_orphans():
    trial = trial_of("""
        import os, resource, time
        def burn():
            while time.process_time() < 0.3: pass
            os._exit(0)
        if not os.fork(): burn()
        os.wait()
        ended, holder = os.pipe()
        if not os.fork():
            if not os.fork(): burn()
            os._exit(0)
        os.close(holder); os.wait(); os.read(ended, 1)
        time.sleep(0.7)
        print(time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))
    """)
    expected_s = float(trial.log[0]) + 0.3  # getrusage cannot see the orphan
    assert trial.samples[-1].cpu_s == pytest.approx(expected_s, abs=0.08)
    assert trial.cpu_s == pytest.approx(expected_s, abs=0.08)


def test_memory_that_forks_share_counts_once():
    trial = trial_of("""
        import os, time
        block = b"x" * (200 << 20)
        for _ in range(3):
            if not os.fork():
                time.sleep(1.5); os._exit(0)
        for _ in range(3): os.wait()
    """)
    together = [sample for sample in trial.samples if sample.processes == 4][1:-1]
    assert together
    assert all(200 * MB < sample.memory_bytes < 230 * MB for sample in together)
    assert together[-1].shared_bytes > 190 * MB
    assert 200 * MB < trial.peak_memory_bytes < 260 * MB


def test_a_peak_between_two_samples_is_not_missed():
    assert 100 * MB < trial_of("b'x' * (100 << 20)").peak_memory_bytes < 130 * MB


def test_a_pinned_loop_shows_on_its_own_core_and_threads_that_share_it_wait():
    cores = sorted(os.sched_getaffinity(0))
    trial = trial_of(
        """
        import hashlib, os, sys, threading, time
        os.sched_setaffinity(0, [int(sys.argv[1])])
        block, until = bytes(1 << 20), time.monotonic() + 2
        def burn():
            while time.monotonic() < until: hashlib.sha256(block)
        other = threading.Thread(target=burn); other.start(); burn(); other.join()
        print(time.process_time())
        """,
        cores[-1],
    )
    middle = trial.samples[1:-1]
    on_cores_s = [sum(s.job_load[i] / 100 * s.interval_s for s in middle) for i in range(len(cores))]
    running_s = sum(t.running_share * s.interval_s for s in middle for t in s.threads)
    queued_s = sum(t.queued_share * s.interval_s for s in middle for t in s.threads)
    assert on_cores_s[-1] == pytest.approx(middle[-1].cpu_s - trial.samples[0].cpu_s, rel=0.2)
    assert sum(on_cores_s[:-1]) < 0.15 * on_cores_s[-1]
    assert running_s == pytest.approx(on_cores_s[-1], rel=0.2)
    assert queued_s > 0.7 * running_s
    assert trial.cpu_s == pytest.approx(float(trial.log[0]), abs=0.1)


def test_disk_reads_match_getrusage(tmp_path):
    trial = trial_of(
        """
        import os, resource, sys, time
        with open(sys.argv[1], "w+b", buffering=0) as file:
            file.write(os.urandom(8 << 20)); os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            file.seek(0); file.read()
        time.sleep(0.7)
        print(resource.getrusage(resource.RUSAGE_SELF).ru_inblock * 512)
        """,
        tmp_path / "data",
    )
    if int(trial.log[0]) == 0:
        pytest.skip("the temporary folder is not on a disk")
    assert trial.samples[-1].read_bytes == pytest.approx(int(trial.log[0]), abs=MB)


def test_what_a_thread_is_blocked_on_is_told_apart():
    trial = trial_of("""
        import threading, time
        threading.Thread(target=lambda: [time.sleep(0.05) for _ in range(30)]).start()
    """)
    assert "sleep" in {thread.blocked_on for sample in trial.samples for thread in sample.threads}
