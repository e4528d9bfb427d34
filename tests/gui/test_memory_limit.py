from simulated_runs import machine, run_file, sample, thread, trial

from fullbore.core.runs.recording import Recording
from fullbore.gui.theme import load_theme
from fullbore.gui.views.live.live_view import LiveView


def test_memory_is_plotted_against_the_limit_of_its_cgroup(qtbot, tmp_path):
    samples = [sample([thread(100, 1)], memory_bytes=step * 10**8) for step in range(1, 10)]
    recording = Recording(run_file(tmp_path, trial(samples), on=machine(memory_bytes=10**9)))
    recording.refresh()
    qtbot.addWidget(view := LiveView(load_theme("light")))
    view.show()
    view.show_run(recording)
    qtbot.waitUntil(lambda: not view.analysis.is_busy, timeout=60_000)
    view.shut_down()
    line = view.plots._limit_line
    assert (line.isVisible(), line.value()) == (True, 10**9)
