import threading

import pytest
from compared_runs import HOSTILE, quality, run, server, sweep
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDropEvent, QTextDocument
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from fullbore.core.storage import locks
from fullbore.core.storage.folders import runs_folder
from fullbore.gui.theme import load_theme
from fullbore.gui.views.compare import loading
from fullbore.gui.views.compare.compare_view import MAX_RUNS, CompareView

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def view(qtbot):
    view = CompareView(load_theme("light"))
    qtbot.addWidget(view, before_close_func=CompareView.shut_down)
    view.resize(1000, 660)
    return view


@pytest.fixture
def loaded(qtbot, view):
    def loaded(*run_files):
        view.show()
        if run_files:
            view.show_runs(run_files)
        qtbot.waitUntil(lambda: not view.is_loading, timeout=30_000)
        return view.verdict.text()

    return loaded


@pytest.fixture
def runs(home):
    """With 1, 2 and 4 workers, oldest first."""
    runs_folder().mkdir(parents=True, exist_ok=True)
    return [
        run(
            runs_folder(),
            workers=n,
            seconds=8 / n,
            busy=n / 2,
            header={"created": f"2026-01-0{n}T00:00:00+00:00"},
        )
        for n in (1, 2, 4)
    ]


def press(qtbot, view, name):
    control = next(
        each for each in view.table.widget().findChildren(QAbstractButton) if each.accessibleName() == name
    )
    qtbot.waitUntil(control.isVisible)
    qtbot.mouseClick(control, LEFT, pos=QPoint(7, control.height() // 2))


def texts(view):
    return [each.text().replace("\u200b", "") for each in view.table.widget().findChildren(QLabel)]


def test_with_no_runs_it_says_how_to_get_some(qtbot, view):
    view.show()
    qtbot.waitUntil(lambda: "no runs yet" in view.picker.advice.text(), timeout=30_000)
    assert view.picker.isVisible() and not view.plots.isVisible() and not view.picker.confirm.isEnabled()


def test_runs_are_picked_compared_rebased_opened_and_removed(qtbot, runs, view, loaded):
    view.show()
    listed = view.picker.list
    qtbot.waitUntil(lambda: listed.topLevelItemCount() == 3, timeout=30_000)
    for row in (0, 2):
        qtbot.mouseClick(
            listed.viewport(), LEFT, pos=listed.visualItemRect(listed.topLevelItem(row)).center()
        )
    qtbot.mouseClick(view.picker.confirm, LEFT)
    assert loaded() == "4 workers is 4.00x as fast as 1 worker."
    assert {"8.00 s", "2.00 s", "0.25x", "4.00x"} <= set(texts(view))

    qtbot.mouseClick(view.add, LEFT)
    view.picker.search.setText(runs[1].stem)
    listed.setCurrentItem(listed.topLevelItem(0))
    qtbot.keyClick(listed, Qt.Key.Key_Return)
    qtbot.mouseClick(view.picker.confirm, LEFT)
    assert loaded().startswith("Fastest of 3") and view.run_files == [runs[0], runs[2], runs[1]]

    press(qtbot, view, "Baseline: 2 workers")
    assert loaded() == "Fastest of 3: 4 workers is 2.00x as fast as 2 workers." and view.baseline == 2
    press(qtbot, view, "Highlight 1 worker")
    loaded()
    roles = {line.name: line.role for line in view.plots.currentWidget().stack.charts[0].lines}
    assert roles == {"1 worker": "after", "2 workers": "before", "4 workers": "rival"}
    with qtbot.waitSignal(view.open_requested) as opened:
        press(qtbot, view, "Open 4 workers")
    assert opened.args == [runs[2]]
    press(qtbot, view, "Leave out 2 workers")
    assert loaded() == "4 workers is 4.00x as fast as 1 worker."
    press(qtbot, view, "Leave out 1 worker")
    loaded()
    assert view.picker.isVisible() and view.picker.count.text() == "1 run ticked"


def test_the_crosshair_reads_every_run_that_was_still_going(runs, view, loaded):
    loaded(*runs)
    panels = view.plots.currentWidget()
    read = {(value.chart.title, value.text) for value in panels.readout_at(3).values}
    assert {text for title, text in read if title == "Cores busy"} == {"A 0.5", "B 1"}
    assert {text for title, text in read if title == "Throughput"} == {"A 1.00 k", "B 2.00 k"}
    panels.show_range(1, 3)
    assert [panel.box.viewRange()[0] for panel in panels.panels] == [[1, 3]] * 3


def test_sweeps_of_two_machines_are_drawn_against_workers(qtbot, tmp_path, view, loaded):
    loaded(sweep(tmp_path, {1: 100, 2: 150}), sweep(tmp_path, {1: 100, 2: 200, 4: 400}, on=server(8)))
    readout = view.plots.currentWidget().readout_at(2.3)
    assert readout.heading == "2 workers"
    assert [value.text for value in readout.values if value.chart.title == "Speed"] == ["A 150", "B 200"]
    assert {"Machines", "server", "A larger one"} <= set(texts(view))
    view.grab()
    qtbot.mouseClick(view.axes, LEFT, pos=view.axes.tabRect(1).center())
    assert view.plots.currentWidget().stack.axis == "time"


def test_a_dropped_file_that_is_no_run_is_named_and_the_rest_compared(runs, tmp_path, view, loaded):
    (foreign := tmp_path / "notes.jsonl").write_text("{}\n")
    data = QMimeData()
    data.setUrls(
        [QUrl.fromLocalFile(str(path)) for path in (runs[0], foreign, tmp_path / "gone.jsonl", runs[1])]
    )
    view.dropEvent(QDropEvent(QPoint(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier))
    assert "2.00x as fast" in loaded() and view.run_files == runs[:2]
    assert (
        "notes.jsonl is not a Fullbore run file" in view.problem.text()
        and "gone.jsonl" in view.problem.text()
    )


def test_too_many_runs_are_cut_with_a_message_and_do_not_widen_the_window(tmp_path, view, loaded):
    loaded(*(run(tmp_path, seconds=1) for _ in range(MAX_RUNS + 1)))
    assert len(view.comparison.runs) == MAX_RUNS and "fullbore report" in view.problem.text()
    assert view.minimumSizeHint().width() <= 1000


def test_reading_leaves_the_window_free_and_the_newest_choice_wins(qtbot, runs, view, loaded, monkeypatch):
    gate, read = threading.Event(), loading.read_recording
    monkeypatch.setattr(loading, "read_recording", lambda path: gate.wait(30) and read(path))
    view.show()
    view.show_runs(runs[:2])
    view.show_runs(runs[1:])
    qtbot.wait(1)
    assert view.status.isVisible() and view.comparison is None
    gate.set()
    assert loaded() == "4 workers is 2.00x as fast as 2 workers."


def test_a_run_that_is_still_going_is_compared_again_when_it_ends(qtbot, runs, view, loaded):
    whole = runs[1].read_bytes()
    runs[1].write_bytes(b"".join(whole.splitlines(keepends=True)[:9]))
    with locks.acquire(runs[1]):
        loaded(*runs[:2])
        assert "still running" in view.cautions.words.text()
        runs[1].write_bytes(whole)
    qtbot.waitUntil(view.cautions.isHidden, timeout=30_000)
    assert view.verdict.text() == "2 workers is 2.00x as fast as 1 worker."


def test_words_from_a_run_stay_text_and_every_control_is_described(tmp_path, view, loaded):
    commands = (["<b>bold</b>&x"], [HOSTILE])
    loaded(
        *(
            run(tmp_path, spec={"kind": "command", "command": words}, header={"id": HOSTILE})
            for words in commands
        )
    )
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in view.findChildren(QLabel))
    tips = []
    for widget in view.findChildren(QWidget):
        tips.append(QTextDocument())
        tips[-1].setHtml(widget.toolTip())
    assert sum(HOSTILE in tip.toPlainText() for tip in tips) >= 2
    assert not any("\ufffc" in tip.toPlainText() for tip in tips)  # which would stand for a picture
    controls = [each for each in view.findChildren(QAbstractButton) if each.isVisible()]
    assert controls and all(each.accessibleName() and each.toolTip() for each in controls)


def test_quality_stands_beside_speed(tmp_path, view, loaded):
    scores = ((8, 0.61), (2, 0.5))
    verdict = loaded(*(run(tmp_path, seconds=s, events=[quality(Analogies=score)]) for s, score in scores))
    assert verdict.endswith("but Analogies falls from 0.610 to 0.500.")
    assert {"Analogies", "0.610", "0.500", "-0.110"} <= set(texts(view))


def test_in_a_low_window_the_lesser_plots_give_way_and_none_is_cut_off(qtbot, runs, view, loaded):
    loaded(*runs[:2])
    panels = view.plots.currentWidget()
    heights = [panel.rect.height() for panel in panels.panels]
    assert len(heights) == 3 and max(heights) - min(heights) < 4
    view.resize(1000, 12 * panels.line_px)
    qtbot.waitUntil(lambda: len(panels.panels) < 3)
    assert "Throughput" in [panel.chart.title for panel in panels.panels]
    assert panels.panels[-1].rect.bottom() + panels.line_px <= panels.height()
    view.resize(1000, 660)
    qtbot.waitUntil(lambda: len(panels.panels) == 3)


def test_a_run_is_opened_beside_the_last_of_its_job_and_no_other(runs, view, loaded):
    other = run(runs_folder(), spec={"corpus": ["news.txt"]}, header={"created": "2026-01-03T00:00:00+00:00"})
    view.show_with_previous(runs[2])
    assert (loaded(), view.run_files) == ("4 workers is 2.00x as fast as 2 workers.", runs[1:])
    view.show_with_previous(other)
    loaded()
    assert view.picker.isVisible() and view.run_files == [other]
