"""The real window, driven as a user would, over real subprocesses."""

import shlex
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QLineEdit, QPushButton
from real_jobs import counting_script, is_gone, script
from simulated_runs import busy_sweep, machine, run_file, sample, thread, trial

from fullbore.core import read_run
from fullbore.core.control import RunHandle
from fullbore.core.jobs.catalogue import kind_names

PATIENCE_MS = 120_000
LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


def enter(qtbot, window, **texts):
    for name, text in texts.items():
        editor = window.rail.form.fields[name].editor
        editor.clear()
        qtbot.keyClicks(editor, str(text))


def enter_command(window, spec):
    window.rail.choose("command")
    window.rail.form.fields["command"].editor.setText(shlex.join(spec.command))


def until_idle(qtbot, window):
    qtbot.waitUntil(lambda: not window.follower.is_busy, timeout=PATIENCE_MS)


def visible_text(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def test_a_dropped_corpus_trains_a_model_that_stock_gensim_opens(qtbot, window, tmp_path):
    from gensim.models import Doc2Vec
    from gensim.test.utils import datapath

    drop = QMimeData()
    drop.setUrls([QUrl.fromLocalFile(datapath("lee_background.cor"))])
    event = QDropEvent(QPointF(5, 5), Qt.DropAction.CopyAction, drop, LEFT, Qt.KeyboardModifier.NoModifier)
    window.rail.form.fields["corpus"].dropEvent(event)
    enter(qtbot, window, output=tmp_path / "my model", epochs=3)
    assert shlex.split(window.rail.command_line.toPlainText())[-2:] == ["--epochs", "3"]
    qtbot.mouseClick(window.rail.run_button, LEFT)
    until_idle(qtbot, window)

    assert window.live.verdict.text().startswith("Finished in")
    assert window.live.headline.captions[0].text() == "words a second"
    assert window.live.plots.core_image.image.size > 0
    assert np.nanmax(window.live.plots.memory_curve.getData()[1]) > 50e6
    assert len(Doc2Vec.load(str(tmp_path / "my model")).dv) == 300


def test_plots_grow_while_the_job_runs_and_stop_ends_it(qtbot, window):
    enter_command(window, counting_script("0.001"))
    qtbot.keyClick(window, Qt.Key.Key_Return, CTRL)
    curve = window.live.plots.throughput_curve
    qtbot.waitUntil(
        lambda: curve.getData()[1] is not None and len(curve.getData()[1]) > 8, timeout=PATIENCE_MS
    )
    assert np.nanmedian(curve.getData()[1]) == pytest.approx(1000, rel=0.3)
    assert not window.rail.run_button.isEnabled()

    qtbot.mouseClick(window.rail.stop_button, LEFT)
    until_idle(qtbot, window)
    assert window.live.verdict.text().startswith("Stopped after")
    assert is_gone(window.live.trial.started.pid)
    assert window.rail.run_button.isEnabled()


def test_a_sweep_can_be_stopped_resumed_inspected_and_applied(qtbot, window):
    enter_command(
        window, script("import sys, time; time.sleep(0.1 if sys.argv[1] == '2' else 1)", "{workers}")
    )
    assert "many times" in visible_text(window.rail)
    enter(qtbot, window, counts="1,2")
    qtbot.mouseClick(window.rail.tune_button, LEFT)
    qtbot.keyClick(window, Qt.Key.Key_Period, CTRL)
    until_idle(qtbot, window)
    assert window.tune.verdict.text().startswith("Stopped")

    qtbot.mouseClick(window.tune.resume_button, LEFT)
    until_idle(qtbot, window)
    assert window.tune.verdict.text().startswith("Use 2 workers")
    assert not window.tune.resume_button.isVisible()

    qtbot.wait(100)
    plots, slow = window.tune.plots, read_run("last").curve.points[0]
    qtbot.mouseClick(plots.viewport(), LEFT, pos=plots.mapFromScene(plots.speed.point(1, slow.speed)))
    assert window.live.isVisible()
    assert "with 1 worker." in window.live.verdict.text()

    qtbot.keyClick(window, Qt.Key.Key_2, CTRL)
    qtbot.mouseClick(window.tune.apply_button, LEFT)
    until_idle(qtbot, window)
    assert (read_run("last").spec["workers"], window.live.isVisible()) == (2, True)


def test_a_wrong_field_is_marked_and_nothing_starts(qtbot, window, home):
    fields = window.rail.form.fields
    assert not fields["corpus"].error.isVisible()
    enter(qtbot, window, corpus="no such file.txt", vector_size="0")
    assert "at least 1" in fields["vector_size"].error.text()
    assert fields["vector_size"].error.isVisible()

    enter(qtbot, window, vector_size="")
    qtbot.mouseClick(window.rail.run_button, LEFT)
    until_idle(qtbot, window)
    assert "no such file.txt" in fields["corpus"].error.text()
    assert not fields["vector_size"].error.isVisible()
    assert not (home / "runs").exists()


def test_a_failure_shows_its_cause_and_last_output_as_plain_text(qtbot, window):
    enter_command(window, script("print('<b>last words</b>'); import os; os.abort()"))
    qtbot.mouseClick(window.rail.run_button, LEFT)
    until_idle(qtbot, window)
    qtbot.mouseClick(window.log_button, LEFT)
    assert "SIGABRT" in window.live.verdict.text()
    assert "<b>last words</b>" in visible_text(window.live.findings)
    assert window.log.toPlainText() == "<b>last words</b>"
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_a_picked_process_is_watched_and_left_alone(qtbot, window):
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]) as process:
        try:
            qtbot.keyClick(window, Qt.Key.Key_3, CTRL)
            qtbot.waitUntil(lambda: window.picker.table.topLevelItemCount() > 0, timeout=PATIENCE_MS)
            qtbot.keyClicks(window.picker.search, str(process.pid))
            qtbot.mouseClick(window.picker.watch_button, LEFT)
            qtbot.waitUntil(lambda: "mostly waiting" in visible_text(window.live), timeout=PATIENCE_MS)
            qtbot.mouseClick(window.rail.stop_button, LEFT)
            until_idle(qtbot, window)
            assert str(process.pid) in window.live.verdict.text()
            assert process.poll() is None
        finally:
            process.kill()


def test_closing_asks_and_a_run_that_is_left_going_can_be_opened_again(qtbot, window):
    def choose(text):
        buttons = QApplication.activeModalWidget().findChildren(QPushButton)
        next(button for button in buttons if button.text() == text).click()

    enter_command(window, script("import time; time.sleep(600)"))
    qtbot.mouseClick(window.rail.run_button, LEFT)
    qtbot.waitUntil(lambda: window.live.trial is not None, timeout=PATIENCE_MS)
    path = window.follower.recording.path
    QTimer.singleShot(0, lambda: choose("Leave it running"))
    assert window.close()
    assert read_run(path).status == "running"

    window.show()
    window.open_run(path)
    QTimer.singleShot(0, lambda: choose("Stop it"))
    assert window.close()
    assert RunHandle(path).wait().status == "cancelled"
    window.open_run(path)


def test_a_findings_button_runs_the_job_with_its_change(qtbot, window, tmp_path):
    crowded = sample([thread(101 + i, 0.25, queued=0.75) for i in range(8)])
    spec = {"kind": "command", "command": ["true"], "workers": 8}
    window.open_run(run_file(tmp_path, trial([crowded] * 8, workers=8), spec=spec))
    [action] = window.live.findings.findChildren(QPushButton)
    assert action.text() == "Run with 2 workers"
    qtbot.mouseClick(action, LEFT)
    until_idle(qtbot, window)
    assert read_run("last").workers == 2


@pytest.mark.parametrize("cores", [2, 24, 128])
def test_views_fit_a_small_screen_on_any_machine_in_either_theme(qtbot, window, tmp_path, cores):
    speeds = {
        n: n / (1 + 0.02 * n) for n in sorted({1, 2, cores // 6 + 1, cores // 3 + 1, cores // 2, cores})
    }
    window.open_run(
        busy_sweep(
            tmp_path, machine(cores, physical=max(2, cores // 2)), {n: 1000 * s for n, s in speeds.items()}
        )
    )
    qtbot.waitUntil(lambda: window.tune.verdict.text().startswith(f"Use {cores} workers"))
    window.grab()
    window._follow_system_theme()
    qtbot.keyClick(window, Qt.Key.Key_1, CTRL)
    window.grab()
    assert (window.width(), window.height()) == (1280, 720)
    image = window.live.plots.core_image.image
    assert (image.shape[0] == cores) == (cores > 8)


@pytest.mark.parametrize("kind", kind_names())
def test_every_control_has_a_name_and_a_tip(window, kind):
    window.rail.choose(kind)
    controls = [each for cls in (QPushButton, QLineEdit, QComboBox) for each in window.findChildren(cls)]
    assert len(controls) > 10
    assert [each for each in controls if not (each.accessibleName() and each.toolTip())] == []
    assert window.minimumSizeHint().height() <= 720
