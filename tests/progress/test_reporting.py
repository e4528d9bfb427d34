import subprocess
import sys
from pathlib import Path

import pytest
from real_jobs import script

from fullbore.core import job, progress, run
from fullbore.core.runs.recording import Recording


def test_every_call_is_harmless_outside_a_run():
    with progress.phase("anything", total=3):
        progress.advance(3)
    assert progress.is_trial() is False


def test_importing_progress_loads_only_the_standard_library():
    source = (
        "import sys; before = set(sys.modules); from fullbore.core import progress\n"
        "print({m.split('.')[0] for m in set(sys.modules) - before} - set(sys.stdlib_module_names))"
    )
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "{'fullbore'}\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_counts_from_threads_and_processes_add_up_exactly(method, tmp_path):
    (tmp_path / "count.py").write_text(f"""
import multiprocessing, threading
from fullbore.core import progress

def count():
    for _ in range(20_000):
        progress.advance()

def in_threads():
    threads = [threading.Thread(target=count) for _ in range(3)]
    [thread.start() for thread in threads]
    count()
    [thread.join() for thread in threads]

if __name__ == "__main__":
    progress.advance(7)
    processes = [multiprocessing.get_context({method!r}).Process(target=in_threads) for _ in range(3)]
    [process.start() for process in processes]
    in_threads()
    [process.join() for process in processes]
""")
    assert run(job("command", sys.executable, tmp_path / "count.py")).items == 7 + 16 * 20_000


def test_short_lived_threads_reuse_slots_and_lose_no_count():
    result = run(
        script("""
            import threading, time
            from fullbore.core import progress
            for _ in range(300):
                thread = threading.Thread(target=progress.advance, args=(2,))
                thread.start(); thread.join()
            time.sleep(0.6)
        """)
    )
    recording = Recording(Path(result.run_file))
    recording.refresh()
    assert result.items == 600
    assert len(recording.trials[0].samples[-1].workers) < 10


def test_items_belong_to_their_phase_and_preparation_is_never_the_main_one():
    result = run(
        script("""
            import time
            from fullbore.core import progress
            progress.phase("fitting", unit="rows")
            progress.advance(5)
            with progress.phase("reading", unit="bytes"):
                progress.advance(1000); time.sleep(0.2)
            progress.advance(6)
        """)
    )
    assert (result.items, result.item_unit) == (11, "rows")
    assert list(result.phases) == ["running", "fitting", "reading"]
    assert sum(result.phases.values()) == pytest.approx(result.wall_s, abs=1e-3)
