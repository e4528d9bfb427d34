"""Whether a new window stalls while it starts, and what it costs while it stands idle.

    python benchmarks/first_screen.py  # on a display, or under `xvfb-run -s "-screen 0 1920x1080x24"`

The window is opened by the real command, three times, in an empty history. A stall is the longest time
between two ticks of a 2 ms timer, from when it is on the screen until every view is imported. A fourth
window stands on its first screen for 20 s, beside 400 sleeping processes, as a desktop has, and one that is
busy half of the time, so that its picture changes. `overhead.py` times how soon the window is up.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile

from measuring import Targets

IDLE_S, SLEEPERS = 20, 400
WINDOW = """
import itertools, json, sys, time
from fullbore.core.cli.main import main
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

idle_s = float(sys.argv[1])
run_loop = QApplication.exec

def watch(*_):
    from fullbore.gui.shell.preloading import Preloader
    [window] = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    preloader, ticks, found = window.findChild(Preloader), [], {}

    def tick():
        if window.windowHandle().isExposed():
            ticks.append(time.time())
        if preloader.is_done and len(ticks) > 1:
            timer.stop()
            found.update(stall_s=max(b - a for a, b in itertools.pairwise(ticks)))
            began = time.process_time(), time.time()
            QTimer.singleShot(int(1000 * idle_s), lambda: finish(*began))

    def finish(cpu_s, wall_s):
        share = (time.process_time() - cpu_s) / (time.time() - wall_s)
        print(json.dumps(found | {"share": share, "heading": window.welcome.machine.heading.text()}))
        window.close()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
    timer.start()
    return run_loop()

QApplication.exec = watch
main([])
"""
HALF_BUSY = "import time\nwhile True:\n    sum(range(10**7))\n    time.sleep(0.2)"


def opened(idle_s: float) -> dict:
    command = [sys.executable, "-c", WINDOW, str(idle_s)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as home, contextlib.ExitStack() as others:
        os.environ["FULLBORE_HOME"] = home
        starts = [opened(0) for _ in range(3)]
        for command in [*[["sleep", "600"]] * SLEEPERS, [sys.executable, "-c", HALF_BUSY]]:
            others.callback(others.enter_context(subprocess.Popen(command)).kill)
        idle = opened(IDLE_S)
    assert idle["heading"].endswith("busy")
    targets.at_most("The longest stall while it starts", 1000 * max(s["stall_s"] for s in starts), 100, "ms")
    targets.at_most("The idle first screen, of one core", 100 * idle["share"], 2, "%")
    targets.finish()


if __name__ == "__main__":
    main()
