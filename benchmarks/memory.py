"""Recorded memory against the truth, while two forked workers copy their parent's strings by reading them.

Usage: python benchmarks/memory.py [--strings N] [--beside PYTHON]

The truth is the sum of the job's proportional set sizes, which this script reads for itself ten times a
second. `--beside` names the Python of another Fullbore, to compare with its error and its cost of watching.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from measuring import Targets

JOB = """
import os, sys, time
strings = [f"{number:0100}" for number in range(int(sys.argv[1]))]
time.sleep(1)
for worker in range(2):
    if not os.fork():
        began = time.monotonic()
        for step in range(400):
            sum(map(len, strings[step * len(strings) // 400 : (step + 1) * len(strings) // 400]))
            time.sleep(max(0, began + step / 50 - time.monotonic()))
        time.sleep(1)
        os._exit(0)
os.wait(), os.wait()
os._exit(0)
"""
START = """
import sys
from fullbore.core import job, start
options = {"stacks": False} if hasattr(job("command", "true"), "stacks") else {}
print(start(job("command", sys.executable, "-c", *sys.argv[1:], **options)).run_file)
"""


def measure(python: str, strings: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        command = ["env", f"FULLBORE_HOME={home}", python, "-P", "-c", START, JOB, str(strings)]
        run_file = Path(subprocess.check_output(command, text=True).strip())
        supervisor = psutil.Process(_events(run_file)[0]["supervisor_pid"])
        truth, cpu = [], []
        with contextlib.suppress(psutil.Error):
            while supervisor.status() != psutil.STATUS_ZOMBIE:
                tree = supervisor.children(recursive=True)[1:]  # without the keeper
                if len(tree) == 3:
                    began, size = time.time(), sum(process.memory_full_info().pss for process in tree)
                    truth.append(((began + time.time()) / 2, size))
                    cpu.append((time.time(), _cpu_s(supervisor.pid)))
                time.sleep(0.1)
        while (events := _events(run_file))[-1].get("event") != "run-ended":
            time.sleep(0.1)
        zero = run_file.stat().st_mtime - events[-1]["t"]  # when the run's clock began
    times, sizes = np.array(truth[:-2]).T  # the last may have caught a worker as it ended
    samples = [(zero + e["t"], e["memory_bytes"]) for e in events if e.get("event") == "sample"]
    errors = [size / np.interp(t, times, sizes) - 1 for t, size in samples if times[0] <= t <= times[-1]]
    peak = next(event["peak_memory_bytes"] for event in events if event.get("event") == "trial-ended")
    return {
        "true peak, MB": sizes.max() / 1e6,
        "error of the peak, %": 100 * abs(peak / sizes.max() - 1),
        "worst error of a sample, %": 100 * max(map(abs, errors)),
        "cost of watching, % of a core": 100 * (cpu[-1][1] - cpu[0][1]) / (cpu[-1][0] - cpu[0][0]),
    }


def _events(run_file: Path) -> list[dict]:
    return [json.loads(line) for line in run_file.read_text().split("\n")[:-1]]


def _cpu_s(pid: int) -> float:
    return (
        sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strings", type=int, default=3_000_000)
    parser.add_argument("--beside", metavar="PYTHON")
    options = parser.parse_args()
    worst = 0.0
    for python in filter(None, (sys.executable, options.beside)):
        figures = measure(python, options.strings)
        print(python, *(f"\n  {name}: {value:.2f}" for name, value in figures.items()))
        if python == sys.executable:
            worst = max(figures["error of the peak, %"], figures["worst error of a sample, %"])
    targets = Targets()
    targets.at_most("Error of memory", worst, 5, "%")
    targets.finish()


if __name__ == "__main__":
    main()
