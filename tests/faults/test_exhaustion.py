"""Disks that are full or read-only, too little memory, and too much output. All of them are real."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from real_jobs import script

from fullbore.core import job, run
from fullbore.core.machine.cgroups import locate_process

FULLBORE = shlex.quote(str(Path(sys.executable).with_name("fullbore")))
PYTHON = shlex.quote(sys.executable)


@pytest.fixture
def on_small_disk(tmp_path):
    """Runs shell commands, whose output is JSON, where `disk` is a file system of 3 MB that only they see."""
    (tmp_path / "disk").mkdir()
    (tmp_path / "words.txt").write_text(" ".join(f"w{number}" for number in range(300)) + "\n")

    def execute(commands):
        shell = ["unshare", "-rm", "sh", "-c", f"mount -t tmpfs -o size=3m none disk || exit 77; {commands}"]
        done = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True)
        if done.returncode == 77 or done.stderr.startswith("unshare:"):
            pytest.skip("needs a mount namespace")
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout)

    return execute


FILL = "cat /dev/zero > disk/filler 2> /dev/null"
READ_ONLY = "mount -o remount,ro disk"
TRAIN = f"{FULLBORE} run word2vec words.txt --min-count 1 --engine iterable --epochs 1 --json"


@pytest.mark.parametrize(("fault", "words"), [(FILL, "No space left"), (READ_ONLY, "Read-only")])
def test_an_output_that_cannot_be_written_is_found_before_training(on_small_disk, fault, words):
    result = on_small_disk(f"{fault}; {TRAIN} --output disk/model")
    assert (result["error_cause"], result["run_file"]) == ("bad-input", None)
    assert words in result["error"]


def test_a_model_survives_a_disk_too_small_for_its_successor(on_small_disk, tmp_path):
    result = on_small_disk(
        f"echo old > disk/model; {TRAIN} --vector-size 3000 --output disk/model; cp -r disk afterwards"
    )
    assert result["status"] == "failed"
    assert "no room" in result["error"]
    assert [(file.name, file.read_text()) for file in (tmp_path / "afterwards").iterdir()] == [
        ("model", "old\n")
    ]


@pytest.mark.parametrize(("fault", "words"), [(FILL, "disk is full|No space"), (READ_ONLY, "FULLBORE_HOME")])
def test_a_history_that_cannot_be_written_starts_nothing(on_small_disk, tmp_path, fault, words):
    result = on_small_disk(f"{fault}; FULLBORE_HOME=disk {FULLBORE} run command --json -- touch started")
    assert any(word in result["error"] for word in words.split("|"))
    assert not (tmp_path / "started").exists()


def test_a_disk_that_fills_up_costs_a_run_its_events_and_not_its_job(on_small_disk):
    program = f"{FILL}; seq 5000; sleep 0.6"
    result = on_small_disk(f"FULLBORE_HOME=disk {FULLBORE} run command --json -- sh -c '{program}'")
    assert result["status"] == "finished"
    assert any("disk was full" in note for note in result["notes"])


def test_a_cache_without_room_says_so_and_keeps_no_half_entry(on_small_disk):
    source = (
        "import json, os, numpy\n"
        "from fullbore.core import FullboreError\n"
        "from fullbore.core.storage.cache import Cache\n"
        "try: Cache('disk').fetch('test', lambda folder: numpy.save(folder / 'big', numpy.ones(10**6)))\n"
        "except FullboreError as error: print(json.dumps([str(error), os.listdir('disk')]))"
    )
    message, left = on_small_disk(f"{PYTHON} -c {shlex.quote(source)}")
    assert ("no room in the cache" in message, left) == (True, [])


@pytest.fixture
def small_memory():
    """The words that start a command in a cgroup of 100 MB, below this process's own."""
    try:
        group = locate_process().memory[0] / f"fullbore-test-{os.getpid()}"
        group.mkdir()
    except (IndexError, OSError):
        pytest.skip("needs a memory cgroup that it may divide")
    try:
        limits = [group / name for name in ("memory.max", "memory.limit_in_bytes") if (group / name).exists()]
        if not limits:
            pytest.skip("needs the memory controller")
        limits[0].write_text(str(100 * 2**20))
        for name in ("memory.swap.max", "memory.swappiness"):
            if (group / name).exists():
                (group / name).write_text("0")
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        group.rmdir()


def test_an_out_of_memory_kill_is_named_with_the_limit(small_memory):
    source = (
        "import time; from pathlib import Path; from fullbore.core.storage.folders import runs_folder\n"
        "[run_file] = runs_folder().glob('*.jsonl')\n"
        "while str(100 * 2**20) not in run_file.read_text(): time.sleep(0.05)\n"
        "held = b'x' * 300_000_000"
    )
    result = run(job("command", *small_memory, sys.executable, "-c", source))
    assert (result.status, result.error_cause) == ("failed", "out-of-memory")
    assert "105 MB" in result.error


def test_gigabytes_of_binary_output_leave_the_supervisor_and_the_run_file_small():
    source = """
        import os, psutil, random
        noise = random.Random(0).randbytes(1 << 20)
        for block in (noise, noise.replace(b"\\n", b" ")):
            for _ in range(1024):
                os.write(1, block)
        status = open(f"/proc/{psutil.Process().parent().ppid()}/status").read()
        print("\\n" + status.partition("VmHWM:")[2].split()[0])
    """
    result = run(script(source))
    assert result.status == "finished"
    events = list(map(json.loads, Path(result.run_file).read_bytes().splitlines()))
    peak_kibibytes = [line for event in events for line in event.get("lines", ())][-1]
    assert int(peak_kibibytes) < 150_000
    assert Path(result.run_file).stat().st_size < 20_000_000
