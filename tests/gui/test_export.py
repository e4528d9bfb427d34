import csv

import pytest
from compared_runs import HOSTILE, run, sweep
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from fullbore.core.runs.events import Logged
from fullbore.core.storage.folders import runs_folder


@pytest.fixture
def runs(home):
    runs_folder().mkdir(parents=True, exist_ok=True)
    return [run(runs_folder(), workers=n, seconds=4 / n) for n in (1, 2)]


def show_comparison(qtbot, window, runs):
    window.turn_to("compare")
    window.compare.show_runs(runs, baseline=1)
    qtbot.waitUntil(window.compare.plots.isVisible, timeout=30_000)


def save_as(qtbot, window, path):
    dialog = window.exporter.dialog
    assert dialog.isVisible() and QApplication.activeModalWidget() is None
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    with qtbot.waitSignal(window.exporter.finished, timeout=30_000) as finished:
        dialog.accept()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    return finished.args[0]


def export(qtbot, window, path):
    qtbot.keyClick(window, Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    return save_as(qtbot, window, path)


def test_ctrl_e_saves_the_view_in_sight_as_a_report_a_table_or_a_picture(qtbot, runs, window, tmp_path):
    qtbot.keyClick(window, Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    assert "nothing to export" in window.exporter.message.text() and window.exporter.dialog is None

    window.open_run(runs[0])
    qtbot.waitUntil(lambda: window.live.verdict.text().startswith("Finished"), timeout=30_000)
    assert export(qtbot, window, tmp_path / "one") == f"Saved {tmp_path / 'one.html'}"
    assert "Finished in 4.00 s" in (tmp_path / "one.html").read_text(encoding="utf-8")

    show_comparison(qtbot, window, runs)
    export(qtbot, window, tmp_path / "both.html")
    assert "1 worker runs at 0.50x the speed of 2 workers." in (tmp_path / "both.html").read_text(
        encoding="utf-8"
    )
    export(qtbot, window, tmp_path / "both.csv")
    with (tmp_path / "both.csv").open(newline="") as file:
        assert [row["workers"] for row in csv.DictReader(file)] == ["1"] * 16 + ["2"] * 8
    assert "must end in" in export(qtbot, window, tmp_path / "both.doc")
    assert not (tmp_path / "both.doc").exists()


@pytest.mark.qt_log_ignore("This plugin does not support (raise|grabbing)", extend=True)
def test_the_context_menu_saves_the_plot_under_the_pointer(qtbot, runs, window, tmp_path):
    show_comparison(qtbot, window, runs)
    panels = window.compare.plots.currentWidget()
    at = panels.panels[1].rect.center().toPoint()
    click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, panels.viewport().mapToGlobal(at))
    QApplication.sendEvent(panels.viewport(), click)
    menu = next(menu for menu in window.findChildren(QMenu) if menu.isVisible())
    assert "Throughput" in menu.actions()[0].text()
    qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center())
    save_as(qtbot, window, tmp_path / "plot.png")
    picture = QImage(str(tmp_path / "plot.png"))
    assert picture.width() == 2 * panels.viewport().width() and picture.height() < panels.height()
    column = {picture.pixelColor(picture.width() // 4, y).name() for y in range(picture.height())}
    assert {window.theme.before, window.theme.after} <= column


def test_a_sweep_is_exported_from_the_tune_view(qtbot, window, tmp_path):
    window.open_run(sweep(tmp_path, {1: 100, 2: 200}))
    qtbot.waitUntil(lambda: window.tune.verdict.text().startswith("Use 2 workers"), timeout=30_000)
    export(qtbot, window, tmp_path / "sweep.html")
    assert "fullbore tune" in (tmp_path / "sweep.html").read_text(encoding="utf-8")
    export(qtbot, window, tmp_path / "sweep.png")
    assert QImage(str(tmp_path / "sweep.png")).width() == 2 * window.tune.plots.viewport().width()


def test_a_runs_words_stay_text_in_the_page_the_table_and_the_message(qtbot, window, tmp_path):
    spec = {"kind": "command", "command": [HOSTILE]}
    window.open_run(
        run(tmp_path, spec=spec, phase="=cmd()", status="failed", events=[Logged(lines=[HOSTILE])])
    )
    qtbot.waitUntil(lambda: "It broke" in window.live.verdict.text(), timeout=30_000)
    export(qtbot, window, tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text(encoding="utf-8")
    assert "<img" not in page and page.count("&lt;img src=x") >= 2
    assert export(qtbot, window, tmp_path / "a&amp;b.csv").endswith("a&amp;b.csv")
    assert window.exporter.message.textFormat() == Qt.TextFormat.PlainText
    with (tmp_path / "a&amp;b.csv").open(newline="") as file:
        assert {row["phase"] for row in csv.DictReader(file)} == {"'=cmd()"}
