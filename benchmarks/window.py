"""Whether the window stays quick: under a flood of output, with a very long run, and beside a busy job.

    python benchmarks/window.py [PART...]  # on a display, or under `xvfb-run -s "-screen 0 1920x1080x24"`

The window is the real one, at 1280x720, in a process of its own for each part. A stall is the longest time
between two ticks of a 2 ms timer in its event loop.

flood       A real job prints 100,000 lines a second for 8 s, with the log open.
loop        A real script whose threads take turns at the GIL is followed for 6 s, and stopped. Then each
            view is opened for the first time, and the script is run again and compared.
long        A simulated run of 12 hours on 128 cores, at the size and pace of the real sampler, opened for the
            first time (Fullbore keeps nothing about it on disk, though the system may have cached the file).
            It is open when its verdict and plots are painted. Then it is zoomed, dragged and replayed.
follow      The same run, written in 20 s while the window follows it.
sweep       A simulated sweep of 36 trials on 128 cores, opened and replayed.
cost        A real job runs for 30 s while the window follows it: one that fills the cores, and one whose
            threads take turns at the GIL, so that it has stacks to diagnose. The figure is the CPU time of
            the window and its own processes over the last 20 s. A simulated job on 128 cores follows.
slowdown    A job keeps every core busy. The window that watches it is suspended and let go for 3 s by turns,
            and the job's rate in each watched turn is set against the turns on either side.
"""

import itertools
import json
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import simulated_training
from measuring import DATA, Targets
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fullbore.core import job, start
from fullbore.core.runs.recording import Recording
from fullbore.core.storage import locks
from fullbore.gui.shell.main_window import MainWindow
from fullbore.gui.shell.preloading import Preloader
from fullbore.gui.views import VIEWS

LONG_RUN = DATA / "simulated-12h-128.jsonl"
TURNS, TURN_S = 8, 3
SETTLING_S, MEASURED_S = 10, 20
FLOOD = """
import sys, time
began = time.monotonic()
for batch in range(800):
    sys.stdout.write("".join(f"INFO step {batch * 1000 + i} of the work is done\\n" for i in range(1000)))
    time.sleep(max(0, began + (batch + 1) / 100 - time.monotonic()))
"""
BUSY = """
import os, sys
from fullbore.core import progress
for _ in range(int(sys.argv[1]) - 1):
    if not os.fork():
        break
while True:
    sum(range(100_000))
    progress.advance()
"""
TAKING_TURNS = """
import threading
def count():
    while True:
        sum(number * number for number in range(1000))
for _ in range(4):
    threading.Thread(target=count).start()
"""


class Watched:
    """A window, and the gaps in its event loop."""

    def __init__(self) -> None:
        self.application = QApplication([])
        self.application.setStyle("Fusion")
        self.window = MainWindow("light")
        self.window.resize(1280, 720)
        self.window.show()
        self._ticks: list[float] = []
        warming = Preloader(self.window, lambda: self.window.live)
        self.until(lambda: warming.is_done)
        self.wait(0.1)
        self.first_stall_ms = self.stall_ms()

    def restart(self) -> None:
        self._ticks = [time.perf_counter()]

    def until(self, is_done: Callable[[], object]) -> None:
        loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: (self._ticks.append(time.perf_counter()), is_done() and loop.quit()))
        timer.start()
        loop.exec()
        timer.stop()

    def wait(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() >= end)

    def frames_ms(self, actions: list[Callable[[], object]]) -> list[float]:
        """For each action, the time until it is on the screen."""
        frames = []
        for action in actions:
            began = time.perf_counter()
            action()
            self.application.processEvents()
            frames.append(1000 * (time.perf_counter() - began))
            self.wait(0.005)
        return frames

    def stall_ms(self) -> float:
        """The longest since the last call."""
        ticks, self._ticks = self._ticks, [time.perf_counter()]
        return 1000 * float(np.diff(ticks).max())


def peak_mb() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def flood(targets: Targets) -> None:
    watched = Watched()
    targets.at_most("Stall while a new window loads its plots", watched.first_stall_ms, 100, "ms")
    handle = start(job("command", sys.executable, "-c", FLOOD))
    watched.restart()
    watched.window.toggle_log()
    watched.window.open_run(handle.run_file)
    watched.until(lambda: watched.window.live.verdict.text().startswith("Finished"))
    watched.wait(0.2)
    targets.at_most("Stall under a flood of output", watched.stall_ms(), 100, "ms")
    assert "799999" in watched.window.log.toPlainText()
    targets.at_least("The flood", 800_000 / (handle.wait().wall_s or 0), 95_000, "lines/s")


def loop(targets: Targets) -> None:
    watched = Watched()
    window = watched.window
    (script := Path(os.environ["FULLBORE_HOME"], "job.py")).write_text(TAKING_TURNS)
    window.rail.fill({"kind": "command", "command": [sys.executable, str(script)]})
    watched.restart()
    window.rail.run()
    watched.wait(6)
    window.runs.stop_current()
    watched.until(lambda: not (window.is_busy or window.live.analyser.is_busy))
    targets.at_most("Stall while a script is followed and diagnosed", watched.stall_ms(), 100, "ms")
    for name in VIEWS:
        window.turn_to(name)
        watched.wait(0.3)
    targets.at_most("Stall while each view is opened for the first time", watched.stall_ms(), 100, "ms")
    script.write_text("print('fixed')")
    for _ in range(2):
        window.commands["again"].trigger()
        watched.until(lambda: not window.is_busy and not window.is_occupied(None))
    watched.until(window.live.answer.change.isVisible)
    window.run_bar.buttons["compare"].click()
    watched.until(lambda: window.compare.comparison and not window.compare.is_loading)
    targets.at_most("Stall while it is run again and compared", watched.stall_ms(), 100, "ms")
    window.close()


def long(targets: Targets) -> None:
    watched = Watched()
    began = time.perf_counter()
    watched.window.open_run(LONG_RUN)
    live, plots = watched.window.live, watched.window.live.plots
    watched.until(lambda: live.verdict.text().startswith("Finished") and plots.timeline.columns)
    watched.until(lambda: plots.timeline.sampled().all())
    plots.viewport().repaint()
    size = f"{LONG_RUN.stat().st_size / 1e6:.0f} MB, {len(live.trial.samples):,} samples"
    targets.at_most(f"A 12-hour run on 128 cores opens ({size})", time.perf_counter() - began, 2, "s")
    watched.until(lambda: live.findings.cards)
    targets.figure("... has its findings", time.perf_counter() - began, "s")
    watched.until(lambda: not plots.is_unfinished)
    targets.figure("... and all the detail that fits the screen", time.perf_counter() - began, "s")
    targets.at_most("Stall while it opens", watched.stall_ms(), 100, "ms")

    frames, middle = [], plots.viewport().rect().center()
    for span_s in (6 * 3600, 3600, 300):
        plots.show_range(3600, 3600 + span_s)
        QTest.mousePress(plots.viewport(), Qt.MouseButton.LeftButton, pos=middle)
        places = [middle - QPoint(8 * step, 0) for step in range(1, 41)]
        frames += watched.frames_ms([lambda at=at: QTest.mouseMove(plots.viewport(), at) for at in places])
        QTest.mouseRelease(plots.viewport(), Qt.MouseButton.LeftButton, pos=places[-1])
        assert plots.shown[0] > 3600 + span_s / 4
    targets.at_most(
        "A frame of dragging, the median at 6 h, 1 h and 5 min", statistics.median(frames), 33, "ms"
    )
    watched.frames_ms([lambda: plots.zoom(1.5)] * 12 + [lambda: plots.zoom(1 / 1.5)] * 25)
    live.start_replay()
    watched.wait(1)
    watched.frames_ms([lambda hour=hour: live.bar.seek(3600 * hour) for hour in (11, 2, 7, 9, 4)])
    watched.wait(1)
    targets.at_most("Stall while it is dragged, zoomed and replayed", watched.stall_ms(), 100, "ms")
    targets.at_most("Peak memory of the window", peak_mb(), 500, "MB")


def follow(targets: Targets) -> None:
    path = Path(os.environ["FULLBORE_HOME"], "growing.jsonl")
    watched, piece_bytes = Watched(), LONG_RUN.stat().st_size // 400
    path.touch()

    def write() -> None:
        with held:
            while piece := source.read(piece_bytes):
                held.write(piece)
                time.sleep(0.05)

    with LONG_RUN.open("rb") as source:
        held = locks.acquire(path)
        held.write(source.readline())
        writer = threading.Thread(target=write)
        writer.start()
        watched.window.open_run(path)
        watched.until(lambda: watched.window.live.verdict.text().startswith("Finished"))
        writer.join()
    targets.at_most("Stall while following that run to its end", watched.stall_ms(), 100, "ms")
    targets.at_most("Peak memory after following it", peak_mb(), 500, "MB")


def sweep(targets: Targets) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from simulated_runs import busy_sweep, machine

    counts = (1, 2, 4, 8, 16, 24, 32, 48, 64, 80, 96, 128)
    speeds = {n: 1e5 * n / (1 + 0.01 * n + 0.0002 * n * n) for n in counts}
    path = busy_sweep(Path(os.environ["FULLBORE_HOME"]), machine(128, physical=64), speeds, simulated=True)
    watched = Watched()
    watched.window.open_run(path)
    tune = watched.window.tune
    watched.until(lambda: tune.verdict.text().startswith("Use"))
    tune.start_replay()
    tune.bar.speed.setCurrentText("30x")
    watched.until(lambda: not tune.bar.is_playing and not tune.analyser.is_busy)
    targets.at_most("Stall while a sweep on 128 cores opens and is replayed", watched.stall_ms(), 100, "ms")


def share_of_a_core(run_file: Path) -> float:
    """In percent: what a window takes while it follows a run, once it has settled."""
    with subprocess.Popen([Path(sys.executable).with_name("fullbore"), "open", run_file]) as window:
        process = psutil.Process(window.pid)

        def cpu_s() -> float:
            return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))

        try:
            time.sleep(SETTLING_S)
            before_s = cpu_s()
            time.sleep(MEASURED_S)
            return 100 * (cpu_s() - before_s) / MEASURED_S
        finally:
            window.kill()


def cost(targets: Targets) -> None:
    for name, source in (("fills the cores", BUSY), ("is bound by the GIL", TAKING_TURNS)):
        (script := Path(os.environ["FULLBORE_HOME"], "job.py")).write_text(source)
        handle = start(job("command", sys.executable, str(script), "{workers}"))
        try:
            targets.at_most(
                f"The window, on a job that {name}", share_of_a_core(handle.run_file), 4, "% of a core"
            )
        finally:
            handle.stop()

    path = Path(os.environ["FULLBORE_HOME"], "growing.jsonl")
    lines = simulated_training.write(path, 128, 300).read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[: len(lines) // 2]))
    timed = [(json.loads(line)["t"], line) for line in lines[len(lines) // 2 :]]
    is_over = threading.Event()

    def write() -> None:
        for (before_s, _), (t, line) in itertools.pairwise(timed[:1] + timed):
            if not is_over.wait(t - before_s):
                held.write(line)

    with locks.acquire(path) as held:
        held.seek(0, os.SEEK_END)
        (writer := threading.Thread(target=write)).start()
        targets.at_most(
            "The window, on a simulated job on 128 cores", share_of_a_core(path), 4, "% of a core"
        )
        is_over.set()
        writer.join()


def slowdown(targets: Targets) -> None:
    handle = start(job("command", sys.executable, "-c", BUSY, "{workers}"))
    recording, turns, cpu_s = Recording(handle.run_file), [], 0.0
    with subprocess.Popen([Path(sys.executable).with_name("fullbore"), "open", handle.run_file]) as window:
        try:
            time.sleep(5)
            process = psutil.Process(window.pid)
            cpu_s = -sum(process.cpu_times()[:2])
            for turn in range(2 * TURNS + 1):
                window.send_signal(signal.SIGCONT if turn % 2 else signal.SIGSTOP)
                recording.refresh()
                turns.append(recording.trials[0].samples[-1])
                time.sleep(TURN_S)
            cpu_s += sum(process.cpu_times()[:2])
            recording.refresh()
            turns.append(recording.trials[0].samples[-1])
        finally:
            window.kill()
            handle.stop()
    rates = [(b.items - a.items) / (b.t - a.t) for a, b in itertools.pairwise(turns)]
    slower = [100 * ((rates[i - 1] + rates[i + 1]) / 2 / rates[i] - 1) for i in range(1, len(rates), 2)]
    targets.at_most(
        "A job on every core is slower with the window watching", statistics.median(slower), 5, "%"
    )
    targets.figure("... the standard deviation of the turns", statistics.stdev(slower), "%")
    targets.figure("The window meanwhile, of one core", 100 * cpu_s / (TURNS * TURN_S), "%")


PARTS = {part.__name__: part for part in (flood, loop, long, follow, sweep, cost, slowdown)}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()}: choose from {', '.join(PARTS)}.")
    if {"long", "follow"} & set(names) and not LONG_RUN.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        simulated_training.write(LONG_RUN.with_suffix(".draft"), 128, 12 * 3600).replace(LONG_RUN)
    if len(names) > 1:
        sys.exit(max(subprocess.run([sys.executable, __file__, name]).returncode for name in names))
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        PARTS[names[0]](targets)
    targets.finish()


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
