"""Naming the guilty line beside plain py-spy, and what recording stacks costs a job.

ranking    Each program in `guilty_lines/` spends most of its CPU time in a healthy parallel part, and has one
           line, marked `# guilty`, that leaves a core idle. Fullbore's answer is a run's first place. py-spy
           records with its defaults and `--subprocesses`, and its answer is the program's own line that is
           innermost in the most samples.
slowdown   Two processes loop for a fixed time, under Fullbore and alone, in interleaved rounds. The figure is
           the CPU time that they lose. A count of loops would drift by 10% or more on a virtual machine.
short_slowdown
           The same for a job of 4 s, in which the first readings weigh more.
sweep_bias The same for one process as a sweep's trial, with stacks and without, while a core is idle.

The programs are sized for two cores, so the benchmark confines itself to two. It needs joblib.

Usage: python benchmarks/places.py [PART...] [--rounds N]
"""

import os
import re
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from measuring import Targets, interleaved, median_ratio, run_parts

from fullbore.core import job, run, tune
from fullbore.core.results.result import read_recording

PROGRAMS = sorted((Path(__file__).parent / "guilty_lines").resolve().glob("*.py"))
PY_SPY = str(Path(sys.executable).with_name("py-spy"))
COUNTER = """
import os, sys, time
processes, seconds = int(sys.argv[1]), float(sys.argv[2])
end = time.monotonic() + seconds
is_parent = processes == 1 or os.fork()
began_ns = time.process_time_ns()
while time.monotonic() < end:
    sum(range(1000))
os.write(1, b"%d\\n" % (time.process_time_ns() - began_ns))
if is_parent and processes > 1:
    os.wait()
"""


def first_by_py_spy(program: Path, folder: Path) -> int | None:
    output = folder / "stacks.txt"
    options = ["--subprocesses", "--format", "raw", "--output", str(output)]
    subprocess.run(
        [PY_SPY, "record", *options, "--", sys.executable, program], capture_output=True, check=False
    )
    samples: Counter[int] = Counter()
    for line in output.read_text().splitlines():
        # cloudpickle hides the file of a function that it sends to a worker.
        if own := re.findall(rf"\((?:[^()]*{program.name}|<dynamic-code>):(\d+)\)", line):
            samples[int(own[-1])] += int(line.rpartition(" ")[2])
    return next((number for number, _ in samples.most_common(1)), None)


def ranking(targets: Targets, folder: Path, rounds: int) -> None:
    ours = theirs = 0
    for program in PROGRAMS:
        guilty = next(
            n for n, line in enumerate(program.read_text().splitlines(), 1) if line.endswith("# guilty")
        )
        result = run(job("command", sys.executable, program))
        first = result.places[0].line if result.places and result.places[0].file == str(program) else None
        peers = first_by_py_spy(program, folder)
        costs = ", ".join(f"{place.line}: {place.idle_core_s:.2f}" for place in result.places[:3])
        print(f"{program.name:<24} guilty {guilty}, Fullbore {first}, py-spy {peers}  ({costs} core-s)")
        ours, theirs = ours + (first == guilty), theirs + (peers == guilty)
    targets.at_least("Fullbore ranks the guilty line first", 100 * ours / len(PROGRAMS), 90, "%")
    targets.figure("py-spy ranks the guilty line first", 100 * theirs / len(PROGRAMS), "%")


def counted(run_file: str | None) -> float:
    return statistics.median(sum(map(int, trial.log)) for trial in read_recording(str(run_file)).trials)


def slowdown(targets: Targets, folder: Path, rounds: int) -> None:
    _slowdown(targets, rounds, 15)


def short_slowdown(targets: Targets, folder: Path, rounds: int) -> None:
    _slowdown(targets, rounds, 4)


def _slowdown(targets: Targets, rounds: int, seconds: int) -> None:
    command = [sys.executable, "-c", COUNTER, "2", str(seconds)]
    cpu_ns = interleaved(
        {
            "alone": lambda: sum(map(int, subprocess.check_output(command).split())),
            "watched": lambda: counted(run(job("command", *command)).run_file),
        },
        rounds,
    )
    print(
        "By round:", *(f"{a / b - 1:+.1%}" for a, b in zip(cpu_ns["alone"], cpu_ns["watched"], strict=True))
    )
    slower = 100 * (median_ratio(cpu_ns["alone"], cpu_ns["watched"]) - 1)
    targets.at_most(f"A job of {seconds} s that fills its cores is slowed by", slower, 2, "%")


def sweep_bias(targets: Targets, folder: Path, rounds: int) -> None:
    def trials(stacks: bool) -> float:
        spec = job("command", sys.executable, "-c", COUNTER, "{workers}", "1.5", stacks=stacks)
        return counted(tune(spec, workers=[1], whole=True).run_file)

    cpu_ns = interleaved({"with": lambda: trials(True), "without": lambda: trials(False)}, rounds)
    slower = 100 * (median_ratio(cpu_ns["without"], cpu_ns["with"]) - 1)
    targets.at_most("Stacks slow a sweep's trial that leaves a core idle by", slower, 2, "%")


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    run_parts(__doc__, ranking, slowdown, short_slowdown, sweep_bias)
