"""Take the manual's screenshots from real runs: `python docs/screenshots.py CORPUS [PART...]`.

The parts are `loop` (live.png and fixed.png), `tuning` and `demo`. It needs a screen of 1280x720, like that
of `xvfb-run -s "-screen 0 1280x720x24"`, and an idle machine, with this environment's `python` on the PATH.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication

from fullbore.gui.shell.main_window import MainWindow

DOCS = Path(__file__).resolve().parent
SCRIPT = """\
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from itertools import islice


def best_match(title):
    scores = [SequenceMatcher(None, title, t).ratio() for t in TITLES]
    return sorted(scores)[-2]


with open("{corpus}") as lines:
    TITLES = [line[:60] for line in islice(lines, 150)]

if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        print(f"closest pair: {{max(pool.map(best_match, TITLES)):.3f}}")
"""


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.02)


def save(window: MainWindow, name: str, after_s: float) -> None:
    drawn_at = time.monotonic() + after_s
    wait_until(lambda: time.monotonic() >= drawn_at)
    window.grab().save(str(DOCS / name))


def finish(window: MainWindow) -> None:
    wait_until(lambda: not window.is_busy and not window.is_occupied(None))


def loop(window: MainWindow, corpus: str) -> None:
    (script := Path("job.py")).write_text(SCRIPT.format(corpus=corpus))
    window.rail.fill({"kind": "command", "command": ["python", script.name]})
    window.rail.run()
    finish(window)
    save(window, "live.png", 1.5)
    script.write_text(
        script.read_text()
        .replace("ThreadPoolExecutor(4)", "ProcessPoolExecutor()")
        .replace("Thread", "Process")
    )
    window.rail.run()
    finish(window)
    wait_until(window.live.answer.change.isVisible)
    save(window, "fixed.png", 0.5)


def tuning(window: MainWindow, corpus: str) -> None:
    window.rail.fill({"kind": "doc2vec", "corpus": [corpus], "epochs": 20})
    window.rail.form.fields["counts"].set_value("1,2,3,4")
    window.rail.tune()
    finish(window)
    save(window, "tune.png", 2)


def demo(window: MainWindow, corpus: str) -> None:
    window.welcome.start_demo("doc2vec")
    show = window.demo.slideshow
    wait_until(lambda: show.is_over and show.slide == show.last_slide)
    window.presenter.toggle()
    save(window, "demo.png", 1)


def main(corpus: str, names: list[str]) -> None:
    application = QApplication([])
    application.setStyle("Fusion")
    window = MainWindow("light")
    window.show()
    for part in (loop, tuning, demo):
        if part.__name__ in names or not names:
            part(window, corpus)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        corpus = Path(sys.argv[1]).resolve()
        Path(home, corpus.name).symlink_to(corpus)
        os.chdir(home)  # so that the pictures show the files' names alone
        main(corpus.name, sys.argv[2:])
