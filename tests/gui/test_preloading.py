import subprocess
import sys

PROGRAM = """
import sys, threading
from fullbore.gui.shell import preloading
from fullbore.gui.application import open_window

importers = []
sys.addaudithook(
    lambda event, args: event == "import" and args[0] == "pyqtgraph"
    and importers.append(threading.current_thread() is threading.main_thread())
)

class PreloaderThenClosing(preloading.Preloader):
    def _finish(self, result):
        super()._finish(result)
        window = self.parent()
        print(window.live.plots.thread() is window.thread(), importers)
        window.close()

preloading.Preloader = PreloaderThenClosing
sys.exit(open_window([]))
"""


def test_the_plots_are_imported_aside_and_built_on_the_windows_thread(home):
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.split()) == (0, ["True", "[False]"]), done.stderr
    assert "QObject" not in done.stderr
