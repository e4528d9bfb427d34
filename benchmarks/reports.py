"""Whether reports and the Compare view stay quick with a simulated run of 12 hours on 128 cores.

    python benchmarks/reports.py [PART...]      # `view` needs a display, or `xvfb-run`

page    `fullbore report` writes its HTML report, in a process of its own.
table   `fullbore report` writes its samples as CSV.
view    The real window compares it with five short runs, and the crosshair and zoom are moved over them.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import simulated_training
from measuring import DATA, Targets

LONG_RUN = DATA / "simulated-12h-128.jsonl"


def written(targets: Targets, what: str, output: Path) -> None:
    program, began = str(Path(sys.executable).with_name("fullbore")), time.perf_counter()
    words = [program, "report", str(LONG_RUN), "--output", str(output)]
    _, status, usage = os.wait4(os.posix_spawn(program, words, os.environ), 0)
    assert status == 0
    targets.figure(f"{what} is written in", time.perf_counter() - began, "s")
    targets.figure("... and takes", output.stat().st_size / 1e6, "MB")
    targets.at_most("... with a peak memory of", usage.ru_maxrss * 1024 / 1e6, 500, "MB")


def page(targets: Targets, folder: Path) -> None:
    written(targets, "The report of 12 hours on 128 cores", folder / "report.html")


def table(targets: Targets, folder: Path) -> None:
    written(targets, "Its table of samples", folder / "samples.csv")


def view(targets: Targets, folder: Path) -> None:
    from window import Watched

    short = [simulated_training.write(folder / f"{cores}.jsonl", cores, 300) for cores in (2, 4, 8, 16, 24)]
    watched = Watched()
    compare, began = watched.window.compare, time.perf_counter()
    watched.window.compare_runs([LONG_RUN, *short])
    watched.until(lambda: not compare.is_loading)
    targets.figure("Compare shows it beside five short runs in", time.perf_counter() - began, "s")
    watched.wait(0.2)
    targets.at_most("Stall while they are read and drawn", watched.stall_ms(), 100, "ms")
    panels = compare.plots.currentWidget()
    frames = watched.frames_ms([lambda t=t: panels.move_crosshair(t) for t in range(100, 40_000, 1000)])
    targets.at_most("A frame of the crosshair, the median", statistics.median(frames), 33, "ms")
    frames = watched.frames_ms([lambda: panels.zoom(1.5, 100)] * 15 + [lambda: panels.zoom(1 / 1.5)] * 15)
    targets.figure("A frame of zooming, the median", statistics.median(frames), "ms")
    compare.table.baseline_chosen.emit(3)
    watched.until(lambda: not compare.is_loading)
    watched.wait(0.2)
    targets.at_most("Stall while it is zoomed and given another baseline", watched.stall_ms(), 100, "ms")
    watched.window.close()


def main(names: list[str]) -> None:
    parts = {part.__name__: part for part in (page, table, view)}
    if not LONG_RUN.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        simulated_training.write(LONG_RUN.with_suffix(".draft"), 128, 12 * 3600).replace(LONG_RUN)
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FULLBORE_HOME"] = folder
        for name in names or parts:
            parts[name](targets, Path(folder))
    targets.finish()


if __name__ == "__main__":
    main(sys.argv[1:])
