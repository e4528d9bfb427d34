"""Take the manual's screenshots from real runs of Doc2Vec: `python docs/screenshots.py CORPUS`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication

from fullbore.gui.main_window import MainWindow

DOCS = Path(__file__).resolve().parent


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.02)
    for _ in range(5):
        QApplication.processEvents()


def main(corpus: Path) -> None:
    os.chdir(corpus.parent)  # so that the form shows the file's name alone
    application = QApplication([])
    application.setStyle("Fusion")
    window = MainWindow("light")
    window.show()
    window.rail.fill({"kind": "doc2vec", "corpus": [corpus.name]})

    window.rail.run()
    wait_until(lambda: not window.follower.is_busy or (window.live.trial and window.live.trial.wall_s > 13.5))
    window.grab().save(str(DOCS / "live.png"))
    window.follower.stop()
    wait_until(lambda: not window.follower.is_busy)

    window.rail.form.fields["counts"].set_value("1,2,3,4")
    window.rail.tune()
    wait_until(lambda: not window.follower.is_busy)
    window.grab().save(str(DOCS / "tune.png"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        main(Path(sys.argv[1]).resolve())
