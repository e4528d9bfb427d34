"""Each demo must take under a minute, and each of its steps must last long enough to watch.

`python benchmarks/demos.py [NAME...] [--cores N] [--prepared-only]` runs `fullbore demo NAME` in an empty
history and cache, where it has to prepare itself, and then again, prepared. Times are of the whole command.
Compiled code is kept beside the source, so only the first run after a change pays for compiling. All six
take about five minutes. `--cores` confines them to that many cores, on Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from measuring import Targets

from fullbore.core import read_run
from fullbore.core.demos.catalogue import Demo, all_demos, demo_named
from fullbore.core.results.history import list_runs

LIMIT_S = 60
WATCHABLE_S = 3
FULLBORE = [sys.executable, "-c", "import sys; from fullbore.core.cli.main import main; sys.exit(main())"]


def play(demo: Demo) -> tuple[float, str]:
    """The seconds that it took, and its conclusion."""
    began = time.perf_counter()
    done = subprocess.run(
        [*FULLBORE, "demo", demo.name], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"The {demo.name} demo ended with status {done.returncode}:\n{done.stderr}{done.stdout}")
    return time.perf_counter() - began, done.stdout.split("\n\n")[-2].replace("\n", " ")


def measure(demo: Demo, targets: Targets, *, prepared_only: bool) -> None:
    if prepared_only:
        subprocess.run([*FULLBORE, "demo", demo.name, "--prepare"], capture_output=True, check=True)
    else:
        targets.at_most(f"{demo.name}: unprepared", play(demo)[0], LIMIT_S, "s")
    seconds, conclusion = play(demo)
    targets.at_most(f"{demo.name}: prepared", seconds, LIMIT_S, "s")
    steps = [read_run(entry.run_file) for entry in list_runs()[: len(demo.steps)]]
    watched_s = [
        sum(step.phases.get(name, 0) for name in (demo.phase, "opening")) if step.phases else step.wall_s or 0
        for step in steps
    ]
    if demo.script is None:  # a script does the same work both ways, however soon that is over
        targets.at_least(f"{demo.name}: the work of its shortest step", min(watched_s), WATCHABLE_S, "s")
    print(f"    {conclusion}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--prepared-only", action="store_true")
    arguments = parser.parse_args()
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    targets = Targets()
    for demo in [*map(demo_named, arguments.names)] or all_demos():
        with tempfile.TemporaryDirectory() as home:
            os.environ["FULLBORE_HOME"] = home
            measure(demo, targets, prepared_only=arguments.prepared_only)
    targets.finish()


if __name__ == "__main__":
    main()
