"""Take the manual's pictures from real runs: `python docs/screenshots.py [PART...]`.

The parts are `loop` (live.png, code.png and fixed.png), `tuning` and `demo`. It needs an idle machine, this
environment's `python` on the PATH, and a screen of 1920x1080, like that of
`xvfb-run -s "-screen 0 1920x1080x24"`. The type is Inter, where that is installed.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gensim.test.utils import datapath
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from fullbore.core.errors import options_spelled
from fullbore.core.jobs.mentions import as_label
from fullbore.gui.shell.main_window import MainWindow

DOCS = Path(__file__).resolve().parent
SCRIPT = """\
import sys
from concurrent import futures
from difflib import SequenceMatcher


def score(title):
    best = 0
    for other in TITLES - {title}:
        match = SequenceMatcher(None, title, other)
        best = max(best, match.ratio())
    return best


with open("news.txt") as lines:
    TITLES = {line[:60] for line in list(lines)[:150]}

if __name__ == "__main__":
    with futures.ThreadPoolExecutor(int(sys.argv[1])) as pool:
        print(f"closest pair: {max(pool.map(score, TITLES)):.3f}")
"""
FIXED = SCRIPT.replace("Thread", "Process")
JOB = {"kind": "command", "command": ["python", "job.py", "{workers}"]}


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.02)


def save(window: MainWindow, name: str) -> None:
    drawn_at = time.monotonic() + 1
    wait_until(lambda: time.monotonic() >= drawn_at)
    window.grab().save(str(DOCS / name))


def finish(window: MainWindow) -> None:
    wait_until(lambda: not window.is_busy and not window.is_occupied(None))
    wait_until(lambda: not window.views.current.analyser.is_busy)


def loop(window: MainWindow) -> None:
    Path("job.py").write_text(SCRIPT)
    window.rail.fill(JOB)
    window.rail.run()
    finish(window)
    save(window, "live.png")
    window.turn_to("code")
    save(window, "code.png")
    Path("job.py").write_text(FIXED)
    window.commands["again"].trigger()
    finish(window)
    save(window, "fixed.png")


def tuning(window: MainWindow) -> None:
    Path("job.py").write_text(FIXED.replace("[:150]", "[:100]"))
    window.rail.fill(JOB | {"counts": "1,2,3,4"})
    window.rail.tune()
    finish(window)
    save(window, "tune.png")


def demo(window: MainWindow) -> None:
    window.welcome.start_demo("doc2vec")
    show = window.demo.slideshow
    wait_until(lambda: show.is_over and show.slide == show.last_slide)
    save(window, "demo.png")


def main(names: list[str]) -> None:
    application = QApplication([])
    application.setStyle("Fusion")
    application.setFont(QFont("Inter", 10))
    window = MainWindow("light")
    window.show()
    for part in (loop, tuning, demo):
        if part.__name__ in names or not names:
            part(window)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, options_spelled(as_label):
        os.environ |= {"FULLBORE_HOME": home, "QT_SCALE_FACTOR": "1.5"}
        os.chdir(home)  # so that the pictures show the files' names alone
        shutil.copy(datapath("lee_background.cor"), "news.txt")
        main(sys.argv[1:])
