"""What Fullbore itself costs while Doc2Vec trains on the dictionary corpus, and how soon it answers.

CPU shares are a process's own CPU time over 20 s of training. The window is the real one, at 1280x720: run
this on a display, or under `xvfb-run`. Start-up times are medians of 7, from starting the process until it
exits, or until the window's first paint. Stop is timed on a job that ignores SIGTERM, the slowest case.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measuring import Targets, dictionary_corpus, seconds

from fullbore.core import job, start
from fullbore.core.runs.events import Logged, PhaseBegan
from fullbore.core.runs.recording import Recording

FULLBORE = str(Path(sys.executable).with_name("fullbore"))
WATCH_S = 20
UNTIL_FIRST_PAINT = """
import os
from PySide6.QtCore import QTimer
from fullbore.gui.shell.main_window import MainWindow
from fullbore.core.cli.main import main
MainWindow.paintEvent = lambda *_: QTimer.singleShot(0, lambda: os._exit(0))
main([])
"""


def start_up_s(*command: str) -> float:
    return statistics.median(seconds(lambda: subprocess.check_output(command)) for _ in range(7))


def measure_training(targets: Targets) -> None:
    handle = start(job("doc2vec", dictionary_corpus(), epochs=100))
    with subprocess.Popen([FULLBORE, "open", handle.run_file]) as window:
        try:
            next(e for e in handle.events() if isinstance(e, PhaseBegan) and e.name == "training")
            time.sleep(2)
            supervisor = psutil.Process(Recording(handle.run_file).header.supervisor_pid)
            keeper = min(supervisor.children(), key=psutil.Process.create_time)
            watched = [supervisor, keeper, psutil.Process(window.pid)]
            before_s = [sum(process.cpu_times()[:4]) for process in watched]  # children's too
            time.sleep(WATCH_S)
            *own, shown = (
                100 * (sum(p.cpu_times()[:4]) - s) / WATCH_S for p, s in zip(watched, before_s, strict=True)
            )
        finally:
            window.kill()
            handle.stop()
    targets.at_most("The supervisor, the keeper and py-spy, of one core", sum(own), 3, "%")
    targets.at_most("The live window, of one core", shown, 8, "%")


def stop_s() -> float:
    stubborn = "import os, signal; signal.signal(15, signal.SIG_IGN); os.fork(); print(1)\nwhile True: pass"
    handle = start(job("command", sys.executable, "-c", stubborn))
    next(event for event in handle.events() if isinstance(event, Logged))
    return seconds(handle.stop)


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        targets.at_most("fullbore --help", start_up_s(FULLBORE, "--help"), 0.3, "s")
        targets.at_most(
            "fullbore run --help, which loads every spec", start_up_s(FULLBORE, "run", "--help"), 0.3, "s"
        )
        targets.at_most("The window is up", start_up_s(sys.executable, "-c", UNTIL_FIRST_PAINT), 1.5, "s")
        targets.at_most("Stop, the slowest of 3", max(stop_s() for _ in range(3)), 2, "s")
        measure_training(targets)
    targets.finish()


if __name__ == "__main__":
    main()
