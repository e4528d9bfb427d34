"""Whether the commonest causes, and their lines, are found with the readings that this system gives.

Each program has one cause planted in it, and is sized for a quiet machine with two cores.

Usage: python benchmarks/systems.py
       FULLBORE_STACKS=in-process python benchmarks/systems.py       with the stacks that macOS gets
       python3 tests/systems/wine.py --run python benchmarks/systems.py
"""

import sys
from pathlib import Path

from fullbore.core import job, run

PROGRAMS = Path(__file__).resolve().parents[1] / "tests/diagnosis/record.py"
NAMES = ("gil_loops", "serial_first", "imbalance_tail", "starved_threads")
GUILTY_FUNCTION = "spin"  # in each of them


def is_diagnosed(name: str) -> bool:
    result = run(job("command", sys.executable, PROGRAMS, "--play", name, workers=2))
    first = result.findings[0]
    function = first.where[0].function if first.where else None
    print(f"{name:<16} {first.cause} in {function}, over {result.wall_s:.1f} s", flush=True)
    return (first.cause, function) == (name.partition("_")[0], GUILTY_FUNCTION)


if __name__ == "__main__":
    right = sum(map(is_diagnosed, NAMES))
    print(f"{right} of {len(NAMES)} have the right cause and place.")
    sys.exit(right < len(NAMES))
