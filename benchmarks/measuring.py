"""What the benchmarks share: interleaved timing, a table of targets, and the dictionary corpus."""

import argparse
import gzip
import multiprocessing
import os
import platform
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from fullbore.core import usable_cores
from fullbore.core.storage.cache import Cache

DATA = Path(os.environ.get("FULLBORE_BENCHMARK_DATA") or Path(tempfile.gettempdir(), "fullbore-benchmarks"))


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def from_cold(action: Callable[[], object]) -> float:
    """The seconds that it takes with an empty cache."""
    Cache().clear()
    return seconds(action)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def interleaved(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Call each contender once a round, for the figure it returns. The order turns round, to cancel drift."""
    figures: dict[str, list[float]] = {name: [] for name in contenders}
    for index in range(rounds):
        for name in list(contenders)[:: -1 if index % 2 else 1]:
            figures[name].append(contenders[name]())
    return figures


def median_ratio(above: list[float], below: list[float]) -> float:
    """The median over rounds of one contender's figure divided by another's."""
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


class Targets:
    """Prints each figure beside its target as it is measured. `finish` exits with 1 if any was missed."""

    def __init__(self) -> None:
        self._missed = 0
        print(f"{platform.machine()}, {usable_cores()} usable cores, Python {platform.python_version()}")

    def at_least(self, what: str, value: float, target: float, unit: str = "x") -> None:
        self._row(what, value, unit, f">= {target:g}", value >= target)

    def at_most(self, what: str, value: float, target: float, unit: str = "x") -> None:
        self._row(what, value, unit, f"<= {target:g}", value <= target)

    def figure(self, what: str, value: float, unit: str) -> None:
        self._row(what, value, unit, "", None)

    def finish(self) -> None:
        sys.exit(f"Targets missed: {self._missed}" if self._missed else 0)

    def _row(self, what: str, value: float, unit: str, target: str, met: bool | None) -> None:
        self._missed += met is not None and not met
        verdict = "" if met is None else "met" if met else "MISSED"
        print(
            f"{what:<72} {value:>12,.{0 if abs(value) >= 1000 else 3}f} {unit:<8} {target:<9} {verdict}",
            flush=True,
        )


def run_parts(description: str | None, *every_part: Callable[[Targets, Path, int], None]) -> None:
    """A benchmark's command line. Each part gets a scratch folder, with the cache in it, and the rounds."""
    parts = {part.__name__: part for part in every_part}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    targets = Targets()
    with tempfile.TemporaryDirectory(dir=dictionary_corpus().parent) as folder:
        os.environ["FULLBORE_HOME"] = os.path.join(folder, "home")
        for name in arguments.parts or parts:
            parts[name](targets, Path(folder), arguments.rounds)
    targets.finish()


def dictionary_corpus() -> Path:
    """English text from Debian's dict-gcide and dict-wn: one entry a line, lower case, in a fixed shuffle."""
    path = DATA / "dictionary.txt"
    if not path.exists():
        lines = []
        for name in ("gcide", "wn"):
            source = Path(f"/usr/share/dictd/{name}.dict.dz")
            if not source.exists():
                sys.exit("The corpus needs two Debian packages: sudo apt-get install dict-gcide dict-wn")
            with gzip.open(source, "rt", encoding="latin-1", newline="") as file:
                # Etymologies and sources stand in brackets, and pronunciations between backslashes.
                text = re.sub(r"\[[^]\n]*]|\\[^\\\n]*\\", "", file.read()).lower()
            for entry in re.split(r"\n(?=\S)", text):
                if len(words := re.findall("[a-z]+", entry)) >= 3:
                    lines.append(" ".join(words) + "\n")
        random.Random(0).shuffle(lines)
        DATA.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text("".join(lines))
        draft.replace(path)
    return path
