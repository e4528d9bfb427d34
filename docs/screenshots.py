"""Take the manual's screenshots from real runs: `python docs/screenshots.py CORPUS`.

It needs a screen of 1280x720, such as that of `xvfb-run -s "-screen 0 1280x720x24"`, and an idle machine.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication

from fullbore.core.results.result import read_run
from fullbore.gui.shell.main_window import MainWindow

DOCS = Path(__file__).resolve().parent


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.02)


def save(window: MainWindow, name: str, after_s: float) -> None:
    drawn_at = time.monotonic() + after_s
    wait_until(lambda: time.monotonic() >= drawn_at)
    window.grab().save(str(DOCS / name))


def training(window: MainWindow, corpus: Path) -> None:
    window.rail.fill({"kind": "doc2vec", "corpus": [corpus.name], "epochs": 20})
    window.rail.run()
    wait_until(lambda: window.live.trial and "training" in read_run("last").phases)
    save(window, "live.png", 9)
    window.runs.stop_current()
    wait_until(lambda: not window.is_busy and not window.is_occupied(None))


def tuning(window: MainWindow) -> None:
    window.rail.form.fields["counts"].set_value("1,2,3,4")
    window.rail.tune()
    wait_until(lambda: not window.is_busy and not window.is_occupied(None))
    save(window, "tune.png", 1)


def demo(window: MainWindow) -> None:
    window.welcome.start_demo("doc2vec")
    show = window.demo.slideshow
    wait_until(lambda: show.is_over and show.slide == show.last_slide)
    window.presenter.toggle()
    save(window, "demo.png", 1)


def main(corpus: Path) -> None:
    os.chdir(corpus.parent)  # so that the form shows the file's name alone
    application = QApplication([])
    application.setStyle("Fusion")
    window = MainWindow("light")
    window.show()
    training(window, corpus)
    tuning(window)
    demo(window)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        main(Path(sys.argv[1]).resolve())
