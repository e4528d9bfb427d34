"""The real window, driven as a user would, over real subprocesses."""

import subprocess
import sys

import numpy as np
import pytest
from driving import LEFT, click, drop, enter, enter_command, gated, press, until, until_idle, visible_text
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QPushButton
from real_jobs import counting_script, is_gone, script
from simulated_runs import busy_sweep, machine, run_file, sample, thread, trial

from fullbore.core import read_run
from fullbore.core.jobs.catalogue import kind_names
from fullbore.core.jobs.command_line import split_words
from fullbore.core.results.history import list_runs
from fullbore.core.storage.cache import Cache
from fullbore.gui.views import TABS


def test_a_dropped_corpus_trains_a_model_that_stock_gensim_opens(qtbot, window, tmp_path):
    from gensim.models import Doc2Vec
    from gensim.test.utils import datapath

    drop(window.rail.form.fields["corpus"], datapath("lee_background.cor"))
    enter(window, output=tmp_path / "my model", epochs=3)
    window.rail.form.fields["engine"].editor.setCurrentText("gensim, iterable")
    assert "--engine iterable" in window.rail.command_line.toPlainText()
    click(window.rail, "Run")
    until_idle(qtbot, window)

    assert window.live.verdict.text().startswith("Finished in")
    assert window.live.tiles.captions[0].text() == "words a second"
    assert window.live.plots.panel("Cores").image.image.size > 0
    assert np.nanmax(window.live.plots.panel("Memory").chart.lines[0].y) > 15e6  # its libraries are shared
    model = Doc2Vec.load(str(tmp_path / "my model"))
    assert (len(model.dv), model.epochs) == (300, 3)


def test_plots_grow_while_the_job_runs_until_space_freezes_them_and_stop_ends_it(qtbot, window):
    enter_command(window, counting_script("0.001"))
    press(window, "Ctrl+Return")
    plots = window.live.plots
    until(qtbot, lambda: plots.timeline and len(plots.timeline.trial.samples) > 8 and len(plots.panels) > 3)
    assert np.nanmedian(plots.panel("Throughput").chart.lines[0].y) == pytest.approx(1000, rel=0.3)
    press(window, "Space")
    assert window.live.origin.moment.text() == "Frozen"
    press(window, "Space")

    click(window.rail, "Stop")
    until_idle(qtbot, window)
    assert window.live.verdict.text().startswith("Stopped after")
    assert is_gone(window.live.trial.started.pid)
    assert not window.rail.stop_button.isEnabled()


def test_a_sweep_can_be_stopped_resumed_inspected_and_applied(qtbot, window, tmp_path):
    source = """
        import os, sys, time
        while not os.path.exists(sys.argv[2]):
            time.sleep(0.05)
        time.sleep(0 if sys.argv[1] == '2' else 1)
    """
    enter_command(window, script(source, "{workers}", str(tmp_path / "gate")))
    assert "many times" in visible_text(window.rail)
    enter(window, counts="1,2", budget_s=500)
    press(window, "Ctrl+Shift+Return")
    press(window, "Ctrl+.")
    until_idle(qtbot, window)
    assert window.tune.verdict.text().startswith("Stopped")

    (tmp_path / "gate").touch()
    window.tune.budget.setText("soon")
    click(window.tune, "Resume")
    assert ("soon" in visible_text(window.notices), window.is_busy) == (True, False)
    window.tune.budget.setText("0.001")
    click(window.tune, "Resume")
    until_idle(qtbot, window)
    assert "budget of 1" in visible_text(window.tune)
    window.tune.budget.setText("600")
    click(window.tune, "Resume")
    until_idle(qtbot, window)
    assert window.tune.verdict.text().startswith("Use 2 workers")
    assert not window.tune.resume_button.isVisible()

    plots, slow = window.tune.plots, read_run("last").curve.points[0]
    plots.grab()
    qtbot.mouseClick(plots.viewport(), LEFT, pos=plots.panel("Speed").point(1, slow.speed).toPoint())
    assert window.live.isVisible()
    assert "with 1 worker." in window.live.verdict.text()

    press(window, "Ctrl+2")
    click(window.tune, "Run with 2 workers")
    until_idle(qtbot, window)
    assert (read_run("last").spec["workers"], window.live.isVisible()) == (2, True)


def test_a_failure_shows_its_cause_and_last_output_as_plain_text(qtbot, window):
    enter_command(window, script("print('<b>last words</b>'); import os; os.abort()"))
    click(window.rail, "Run")
    until_idle(qtbot, window)
    click(window, "Log")
    assert ("an abort" if sys.platform == "win32" else "SIGABRT") in window.live.verdict.text()
    assert "<b>last words</b>" in visible_text(window.live.answer)
    assert window.log.toPlainText() == "<b>last words</b>"
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_a_picked_process_is_watched_and_left_alone(qtbot, window, tmp_path):
    with subprocess.Popen(gated(tmp_path / "never").command) as process:
        try:
            press(window, "Ctrl+P")
            picker = window.view("watch")
            until(qtbot, picker.table.topLevelItemCount)
            qtbot.keyClicks(QApplication.focusWidget(), str(process.pid))
            press(window, "Return")
            until(qtbot, lambda: "much of its time asleep" in visible_text(window))
            click(window.rail, "Stop")
            until_idle(qtbot, window)
            assert str(process.pid) in window.live.verdict.text()
            assert process.poll() is None
        finally:
            process.kill()


def test_a_strangers_run_starts_nothing_until_its_command_has_been_shown(qtbot, window, tmp_path):
    mark = tmp_path / "it ran"
    command = [sys.executable, "-c", "import sys; open(sys.argv[1], 'w')", str(mark)]
    crowded = sample([thread(101 + i, 0.25, queued=0.75) for i in range(8)])
    spec = {"kind": "command", "command": command, "workers": 8}
    drop(window, run_file(tmp_path, trial([crowded] * 8, workers=8), spec=spec))
    until(qtbot, lambda: window.live.findings.cards)

    click(window.run_bar, "Run again")
    shown = window.notices.findChild(type(window.rail.command_line)).toPlainText()
    assert split_words(shown, field="command")[-4:] == command
    press(window, "Return")  # once too often
    assert not window.notices.isVisible()
    click(window.live, "Run with 2 workers")
    assert (window.is_busy, list_runs(), mark.exists()) == (False, [], False)

    click(window.notices, "Run")
    until_idle(qtbot, window)
    assert (read_run("last").workers, mark.exists()) == (2, True)


def test_a_run_file_of_a_newer_version_is_refused_in_the_window(qtbot, window, tmp_path):
    drop(window, run_file(tmp_path, trial([]), version=99))
    until(qtbot, window.notices.isVisible)
    assert "format version 99" in visible_text(window.notices)
    assert window.welcome.isVisible()


def test_the_machine_page_clears_the_cache(qtbot, window):
    with Cache().fetch("test", lambda folder: (folder / "data").write_bytes(bytes(10**6))):
        pass
    press(window, "Ctrl+M")
    until(qtbot, lambda: "1.00 MB of at most" in visible_text(window))
    click(window, "Clear the cache")
    until(qtbot, lambda: "Freed 1.00 MB." in visible_text(window))
    assert Cache().sizes_bytes() == {}


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are Linux's")
def test_the_menu_adds_a_desktop_entry_and_takes_it_out(window, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    window.commands["desktop"].trigger()
    assert (entry := tmp_path / "applications/fullbore.desktop").exists()
    click(window.notices, "Remove")
    assert not entry.exists()


@pytest.mark.parametrize("cores", [2, 24, 128])
def test_views_fit_a_small_screen_on_any_machine_in_either_theme(qtbot, window, tmp_path, cores):
    speeds = {n: 1000 * n / (1 + 0.02 * n) for n in sorted({1, 2, cores // 2, cores})}
    window.open_run(busy_sweep(tmp_path, machine(cores, physical=max(2, cores // 2)), speeds))
    until(qtbot, lambda: window.tune.verdict.text().startswith(f"Use {cores} workers"))
    window.grab()
    window.appearance.choose_theme("dark")
    press(window, "Ctrl+1")
    assert window.grab().toImage().pixelColor(1275, 715).name() == window.theme.window
    assert (window.width(), window.height()) == (1280, 720)
    plots = window.live.plots
    assert [panel.chart.title for panel in plots.panels][cores > 8 :][:3] == [
        "Cores",
        "Threads",
        "Throughput",
    ]
    assert plots.panel("Cores").chart.lanes.is_heatmap == (cores > 8)


def test_the_next_window_has_the_size_theme_scale_and_job_of_the_last(new_window):
    first = new_window(None)
    first.resize(700, 500)
    first.appearance.choose_theme("dark")
    first.rail.choose("kernel")
    for keys in ("Ctrl+=", "Ctrl+B"):
        press(first, keys)
    QApplication.processEvents()
    first.resize(760, 600)
    assert first.close()

    second = new_window(None)
    assert (second.size(), second.theme.name, second.theme.scale) == (first.size(), "dark", 1.1)
    assert (second.rail.isVisible(), second.rail.form.kind) == (False, "kernel")


def test_every_control_has_a_name_and_a_tip(window):
    for kind in kind_names():
        window.rail.choose(kind)
    for tab in TABS:
        window.turn_to(tab.name)
    controls = [each for cls in (QPushButton, QLineEdit, QComboBox) for each in window.findChildren(cls)]
    assert len(controls) > 200
    assert [each for each in controls if not (each.accessibleName() and each.toolTip())] == []
    assert window.minimumSizeHint().height() <= 720


@pytest.mark.parametrize("tab", ["live", "history", "watch"])
def test_tab_reaches_every_control_in_sight(qtbot, window, tmp_path, home, tab):
    (home / "runs").mkdir()
    window.open_run(run_file(home / "runs", trial([sample([thread(100, 1)])] * 20)))
    window.watcher.refresh()
    until(qtbot, lambda: window.watcher.entries)
    window.turn_to(tab)
    click(window.rail, "More ▾")
    controls = [each for cls in (QAbstractButton, QLineEdit, QComboBox) for each in window.findChildren(cls)]
    wanted = {each.focusProxy() or each for each in controls if each.isVisible() and each.isEnabled()}
    for _ in range(len(wanted) + 20):
        press(window, "Tab")
        wanted.discard(QApplication.focusWidget())
    assert [each.accessibleName() for each in wanted] == []
