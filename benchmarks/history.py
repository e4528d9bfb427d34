"""How long a history of 5,000 runs takes to list: in Python, in a terminal, and in the window.

It needs a display, or `xvfb-run`. The runs are copies of a simulated one, of a minute on two cores, and a
tenth of them have names. Fullbore keeps no index, so each listing reads them afresh, from the system's file
cache.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import simulated_training
from measuring import Targets, seconds
from window import Watched

from fullbore.core.results.history import list_runs
from fullbore.core.results.run_names import names_file
from fullbore.core.storage.folders import runs_folder

RUNS = 5000


def fill_history(home: Path) -> None:
    first_line, events = simulated_training.write(home / "run.jsonl", 2, 60).read_text().split("\n", 1)
    runs_folder().mkdir()
    with names_file().changing() as record:
        for number in range(RUNS):
            created = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
            header = json.loads(first_line) | {"id": f"run-{number}", "created": created.isoformat()}
            (runs_folder() / f"run-{number}.jsonl").write_text(f"{json.dumps(header)}\n{events}")
            if number % 10 == 0:
                record.names[header["id"]] = f"experiment {number}"
    os.sync()


def measure(targets: Targets) -> None:
    assert len(list_runs()) == RUNS
    targets.at_most("Listing them", statistics.median(seconds(list_runs) for _ in range(5)), 0.5, "s")
    for flags in ([], ["--json"]):
        command = [Path(sys.executable).with_name("fullbore"), "runs", *flags]
        took_s = seconds(lambda command=command: subprocess.run(command, check=True, capture_output=True))
        targets.figure(f"The whole command `{' '.join(['fullbore runs', *flags])}`", took_s, "s")

    watched = Watched()
    watched.until(lambda: len(watched.window.watcher.entries) == RUNS)
    watched.restart()
    began = time.perf_counter()
    watched.window.turn_to("history")
    history = watched.window.history
    watched.until(lambda: history.table.runs.rowCount() == RUNS)
    history.repaint()
    targets.at_most("The History view shows them", time.perf_counter() - began, 0.5, "s")
    wanted = "experiment 4990"
    watched.frames_ms([lambda n=n: history.search.setText(wanted[: n + 1]) for n in range(len(wanted))])
    watched.until(lambda: history.table.runs.rowCount() == 1)
    targets.at_most("Stall while it opens and is searched", watched.stall_ms(), 100, "ms")
    watched.window.close()


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        fill_history(Path(home))
        measure(targets)
    targets.finish()


if __name__ == "__main__":
    main()
