"""What a large cache and a job of very many phases cost.

Usage: python benchmarks/bookkeeping.py
"""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import Targets, seconds

from fullbore.core.storage.cache import Cache

PHASES = """
import sys
from fullbore.core import progress
for number in range(int(sys.argv[1])):
    progress.phase("ab"[number % 2])
"""


def add_entry(key: int) -> None:
    Cache().fetch("small", lambda folder: (folder / "data").write_bytes(b"0"), key=key).close()


def follow_s(phases: int) -> float:
    fullbore = Path(sys.executable).with_name("fullbore")
    command = [fullbore, "run", "command", "--", sys.executable, "-c", PHASES, str(phases)]
    return seconds(lambda: subprocess.run(command, capture_output=True, check=True))


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as os.environ["FULLBORE_HOME"]:
        times_s = [seconds(functools.partial(add_entry, key)) for key in range(1200)]
        targets.figure("A new entry in an empty cache", 1000 * statistics.mean(times_s[:50]), "ms")
        targets.at_most("A new entry in a cache of 1,000", 1000 * statistics.mean(times_s[1000:]), 20, "ms")
        targets.figure("Following a job of 1 phase", min(follow_s(1), follow_s(1)), "s")
        targets.at_most("Following a job of 20,000 phases", follow_s(20_000), 3, "s")
    targets.finish()


if __name__ == "__main__":
    main()
