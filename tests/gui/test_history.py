"""The History view, over a history of three runs."""

import pytest
from driving import LEFT, click, press, until, until_idle, visible_text
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication
from simulated_runs import sample, thread, trial
from stored_runs import stored_run

from fullbore.core import read_run
from fullbore.core.results.history import list_runs
from fullbore.gui.views.history.rows import COLUMNS


@pytest.fixture
def history(qtbot, new_window):
    busy = sample([thread(100, 1)])
    stored_run("first", 1, trial([busy] * 80), command=["true", "apples"])
    stored_run("second", 2, trial([busy] * 4, status="failed"), command=["true", "pears"], status="failed")
    stored_run("third", 3, trial([busy] * 40), command=["true", "<i>plums</i>"])
    window = new_window()
    press(window, "Ctrl+4")
    until(qtbot, lambda: len(listed(window.history)) == 3)
    window.history.table.setFocus()
    return window.history


def listed(history):
    return [entry.id for entry in history.table.runs.entries]


def test_an_empty_history_says_so(qtbot, window):
    click(window, "History")
    until(qtbot, lambda: "No runs yet." in visible_text(window.history))
    assert not window.history.table.isVisible()


def test_runs_are_searched_and_sorted(qtbot, history):
    assert listed(history) == ["third", "second", "first"]
    header = history.table.horizontalHeader()
    time = [column.heading for column in COLUMNS].index("Time")
    qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(time) + 30, 8))
    assert (listed(history), history.order.currentText()) == (["second", "third", "first"], "Shortest first")
    history.order.setCurrentText("Oldest first")
    press(history, "Ctrl+F")
    qtbot.keyClicks(QApplication.focusWidget(), "FINISHED true")
    assert (listed(history), history.heading.text()) == (["first", "third"], "2 of 3 runs")


def test_a_run_is_renamed_and_found_by_its_name(qtbot, history):
    for keys in ("Down", "F2"):
        press(history, keys)
    qtbot.keyClicks(QApplication.focusWidget(), "Monday <b>")
    press(history, "Return")
    until(qtbot, lambda: history.table.runs.entries[1].name == "Monday <b>")
    assert read_run("Monday <b>").status == "failed"
    assert history.isVisible()
    press(history, "Return")
    assert history.window().run_bar.title.text().startswith("Monday <b>")


def test_deleting_asks_first_and_takes_the_run_off_the_screen(qtbot, history):
    window = history.window()
    for keys in ("Return", "Ctrl+4", "Shift+Down", "Del"):
        press(history, keys)
    assert "Delete 2 runs for good?" in visible_text(history)
    press(history, "Esc")
    assert len(list_runs()) == 3
    press(history, "Del")
    click(history.notices, "Delete")
    until(qtbot, lambda: listed(history) == ["first"])
    assert [run.id for run in list_runs()] == ["first"]
    press(history, "Ctrl+1")
    assert window.welcome.isVisible()


def test_a_run_is_replayed_or_run_again(qtbot, history):
    window = history.window()
    click(history, "Replay")
    assert (window.live.isVisible(), window.live.origin.moment.text()) == (True, "Replay")
    assert window.live.bar.is_playing
    press(window, "Ctrl+4")
    assert not window.live.bar.is_playing
    click(history, "Run again")
    click(window.notices, "Run")
    until_idle(qtbot, window)
    newest = list_runs()[0]
    assert (newest.id != "third", newest.summary, newest.status) == (True, "true <i>plums</i>", "finished")


def test_chosen_runs_are_compared_oldest_first(qtbot, history):
    press(history, "Ctrl+A")
    click(history, "Compare")
    compare = history.window().compare
    assert ([path.stem for path in compare.run_files], compare.isVisible()) == (
        ["first", "second", "third"],
        True,
    )


def test_each_runs_figures_are_filled_in_and_can_be_searched(qtbot, history):
    until(qtbot, lambda: all(entry.figures for entry in history.table.runs.entries))
    cells = {column.heading: column.text(history.table.runs.entries[0]) for column in COLUMNS}
    assert (cells["Time"], cells["Cores busy"], cells["Cause"]) == ("10.0 s", "1.0 of 2", "serial")
    history.search.setText("serial")
    assert listed(history) == ["third", "first"]
