"""The Live and Tune views, driven by mouse and keyboard over simulated runs."""

import numpy as np
import pytest
from driving import click, visible_text
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtWidgets import QApplication, QLabel, QWidgetItem
from shiboken6 import Shiboken
from simulated_runs import busy_sweep, machine, run_file, sample, thread, trial

from fullbore.core.runs import events as e
from fullbore.core.runs.recording import Recording
from fullbore.core.storage import locks
from fullbore.gui.shell.log_drawer import LogDrawer
from fullbore.gui.theme import dress, load_theme
from fullbore.gui.views.live.live_view import LiveView
from fullbore.gui.views.tune.tune_view import TuneView

LEFT = Qt.MouseButton.LeftButton
ALONE = sample([thread(100, 1)], memory_bytes=10**8)
BOTH = sample([thread(101, 1), thread(102, 1)], memory_bytes=3 * 10**8)


@pytest.fixture
def show(qtbot):
    views = []

    def show(path, view_type=LiveView, theme="light", **look):
        theme = load_theme(theme, **look)
        dress(holder := QLabel(), theme)
        views.append(view := view_type(theme))
        view.setStyleSheet(holder.styleSheet())
        view.resize(1000, 660)
        with qtbot.waitActive(view):
            view.show()
            view.activateWindow()
        if path:
            recording = Recording(path)
            recording.refresh()
            view.show_run(recording)
            qtbot.waitUntil(lambda: not view.analyser.is_busy, timeout=60_000)
            qtbot.waitUntil(lambda: view_type is TuneView or not view.plots.is_unfinished, timeout=60_000)
            qtbot.wait(10)
        return view

    yield show
    for view in views:
        view.shut_down()
        view.close()
        view.deleteLater()
    dress(QLabel(), load_theme("light"))


@pytest.fixture
def serial_start(tmp_path):
    """Ten seconds of one thread and then twenty of two, counting 100 items a second."""
    events = trial([ALONE] * 40 + [BOTH] * 80, items_per_s=100, total=3000)
    events += [e.Measured(t=t, name="loss", value=30 / t) for t in (5, 15, 25)]
    events += [e.Logged(t=t, lines=[f"at {t}"]) for t in (4, 20)]
    return run_file(tmp_path, sorted(events, key=lambda event: event.t))


@pytest.fixture
def growing(tmp_path, show):
    """A view of a run that is still going, and a function that lets so many more seconds of it pass."""
    header, *lines = run_file(tmp_path, trial([BOTH] * 400, items_per_s=100)).read_bytes().splitlines(True)
    path = tmp_path / "growing.jsonl"
    path.write_bytes(header + b"".join(lines[:82]))
    del lines[:82]
    with locks.acquire(path), path.open("ab", buffering=0) as file:
        view = show(path)

        def advance(seconds):
            file.write(b"".join(lines.pop(0) for _ in range(4 * seconds)))
            view.recording.refresh()
            view.redraw()

        yield view, advance


def place(panel, x, y=None):
    return QPointF(panel.point(x, 0).x(), panel.point(x, y).y() if y else panel.rect.center().y()).toPoint()


def wheel(plots, x, notches):
    at, none = QPointF(place(plots.panel("Cores"), x)), Qt.KeyboardModifier.NoModifier
    turn = QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, none, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(plots.viewport(), QWheelEvent(at, at, *turn, False))


def figures(view):
    return [value.text() for value in view.tiles.values[:4]]


def colour_at(plots, panel, x, y):
    return plots.viewport().grab().toImage().pixelColor(place(panel, x, y))


def test_the_crosshair_gives_every_plots_value_at_the_pointer(qtbot, show, serial_start):
    plots = show(serial_start).plots
    qtbot.mouseMove(plots.viewport(), place(plots.panel("Cores"), 7, 1.5))
    readout = plots.readout_at(plots.crosshair_x)
    assert readout.x == pytest.approx(7, abs=0.1)
    assert [(value.chart.title, value.text) for value in readout.values] == [
        ("Cores", "1.0 of 2 cores busy"),
        ("Cores", "core 1: 0%"),
        ("Threads", "1.0 running"),
        ("Throughput", "100 items/s"),
        ("Memory", "100 MB"),
        ("Loss", "6"),
    ]
    before = plots.picture()
    plots.move_crosshair(None)
    assert plots.picture() == before  # an exported picture has no crosshair
    assert plots.picture(plots.panel("Memory")).height() < before.height() / 3


def test_all_plots_zoom_about_the_pointer_and_pan_together(qtbot, show, serial_start):
    view = show(serial_start)
    plots = view.plots
    wheel(plots, 15, 2)
    assert plots.shown == pytest.approx((15 - 15 / 2.25, 15 + 15 / 2.25), abs=0.1)
    start_s, grabbed, dropped = (
        plots.shown[0],
        place(plots.panel("Threads"), 12),
        place(plots.panel("Threads"), 15),
    )
    qtbot.mousePress(plots.viewport(), LEFT, pos=grabbed)
    qtbot.mouseMove(plots.viewport(), dropped)
    qtbot.mouseRelease(plots.viewport(), LEFT, pos=dropped)
    assert plots.shown[0] == pytest.approx(start_s - 3, abs=0.1)
    assert {tuple(panel.box.viewRange()[0]) for panel in plots.panels} == {plots.shown}
    assert len({(panel.rect.left(), panel.rect.right()) for panel in plots.panels}) == 1
    qtbot.mouseMove(plots.viewport(), QPoint(1, 1))
    assert colour_at(plots, plots.panel("Cores"), 9.5, 1.5) == QColor(plots.theme.idle)
    assert colour_at(plots, plots.panel("Cores"), 10.5, 1.5) == QColor(plots.theme.cpu)
    qtbot.mouseClick(view.show_all_button, LEFT)
    assert (plots.shown, view.show_all_button.isVisible()) == ((0, 30), False)


def test_the_keyboard_zooms_pans_and_moves_the_crosshair(qtbot, show, serial_start):
    plots = show(serial_start).plots
    for key, shown in [
        ("Plus", (5, 25)),
        ("Left", (2, 22)),
        ("End", (10, 30)),
        ("Home", (0, 20)),
        ("0", (0, 30)),
    ]:
        qtbot.keyClick(plots, Qt.Key[f"Key_{key}"])
        assert plots.shown == pytest.approx(shown)
    for _ in range(2):
        qtbot.keyClick(plots, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert plots.crosshair_x == pytest.approx(15.3)


def test_the_plots_follow_the_run_until_the_user_scrolls_back(qtbot, growing):
    view, advance = growing
    view.plots.show_range(15, 20)
    advance(5)
    assert (view.plots.shown, view.follow_button.isVisible()) == ((20, 25), False)
    qtbot.keyClick(view.plots, Qt.Key.Key_Left)
    advance(5)
    assert view.plots.shown == pytest.approx((19.25, 24.25))
    qtbot.mouseClick(view.follow_button, LEFT)
    advance(5)
    assert (view.plots.shown, view.follow_button.isVisible()) == (pytest.approx((30, 35)), False)


def test_a_frozen_view_holds_still_and_says_so(growing):
    view, advance = growing
    view.toggle_freeze()
    advance(10)
    assert (figures(view)[3], view.origin.moment.text()) == ("20.0 s", "Frozen")
    assert view.plots.panel("Memory").chart.lines[0].x[-1] == 20
    view.toggle_freeze()
    assert (figures(view)[3], view.origin.moment.isVisible()) == ("30.0 s", False)


def test_a_click_on_a_finding_marks_its_time(qtbot, show, serial_start):
    view = show(serial_start)
    [card] = view.findings.cards
    view.plots.show_range(20, 25)
    qtbot.mouseClick(card, LEFT)
    assert (card.finding.cause, view.plots.highlighted) == ("serial", [(0, 10)])
    assert view.plots.shown[0] == 0 and view.plots.shown[1] > 12
    assert colour_at(view.plots, view.plots.panel("Cores"), 5, 0.5) != QColor(view.plots.theme.cpu)
    assert colour_at(view.plots, view.plots.panel("Cores"), 12, 0.5) == QColor(view.plots.theme.cpu)
    qtbot.keyClick(card, Qt.Key.Key_Return)
    assert view.plots.highlighted == []


def test_a_replay_shows_numbers_plots_and_log_as_they_were(qtbot, show, serial_start):
    view, log = show(serial_start), LogDrawer()
    log.show()
    view.moment_changed.connect(lambda: log.show_trial(view.trial))
    at_the_end = figures(view)
    qtbot.mouseClick(view.bar.replay_button, LEFT)
    qtbot.mouseClick(view.bar.play_button, LEFT)
    view.bar.seek(24)
    assert (figures(view), log.toPlainText()) == (["100", "2.0 of 2", "300 MB", "6 s"], "at 4\nat 20")
    scrubber = view.bar.scrubber
    qtbot.mouseClick(scrubber, LEFT, pos=QPoint(round(scrubber.width() * 6.1 / 30), scrubber.height() // 2))
    assert (figures(view), log.toPlainText()) == (["100", "1.0 of 2", "100 MB", "24 s"], "at 4")
    assert (
        view.plots.panel("Memory").chart.lines[0].x[-1],
        list(view.plots.panel("Loss").chart.lines[0].y),
    ) == (6, [6])
    assert (view.plots.shown, view.plots.timeline.lane_names) == ((0, 30), ["main"])
    assert view.origin.moment.text() == "Replay"

    view.bar.speed.setCurrentText("300x")
    view.toggle_freeze()
    qtbot.waitUntil(lambda: not view.bar.is_playing, timeout=20_000)
    assert figures(view) == at_the_end
    qtbot.mouseClick(view.bar.leave_button, LEFT)
    assert not view.origin.moment.isVisible()
    log.close()


def test_a_new_theme_and_size_keep_the_zoom_and_the_moment(show, serial_start):
    old = show(serial_start)
    old.bar.seek(20)
    old.plots.show_range(5, 15)
    new = show(None, theme="dark", presenting=True)
    new.take_over(old)
    assert (new.plots.shown, figures(new)) == ((5, 15), figures(old))
    sizes = [
        each.font().pointSizeF() for each in (new.answer.headline, new.tiles.values[0], old.tiles.values[0])
    ]
    assert (sizes, new.plots.tick_font.pointSizeF()) == ([24, 28, 28], 14)


@pytest.mark.parametrize(
    ("header", "badge", "named"),
    [
        ({"simulated": True}, "Simulated", "made up"),
        ({"host": "<b>big</b>"}, "Another machine", "<b>big</b> (24"),
    ],
)
def test_a_run_from_elsewhere_is_labelled_with_its_machine(show, tmp_path, header, badge, named):
    view = show(run_file(tmp_path, trial([sample([], cores=24)] * 4), on=machine(24), **header))
    assert (view.origin.source.isVisible(), view.origin.source.text()) == (True, badge)
    assert named in view.origin.machine.text()
    assert {each.textFormat() for each in view.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


@pytest.mark.parametrize("cores", [24, 128, 512])
def test_the_heatmap_shows_which_half_of_the_cores_is_busy(show, tmp_path, cores):
    half = sample([thread(101 + i, 1) for i in range(cores // 2)], cores=cores)
    plots = show(run_file(tmp_path, trial([half] * 30, workers=cores), on=machine(cores))).plots
    rows = min(cores, 128)
    busy, idle = (colour_at(plots, plots.panel("Cores"), 4, share * rows).name() for share in (0.45, 0.55))
    assert (busy, idle) == (plots.theme.cpu, plots.theme.idle)
    assert set(plots.panel("Cores busy").chart.lines[0].y) == {cores / 2}
    assert plots.panel("Cores").image.image.shape[0] <= plots.panel("Cores").rect.height()
    assert np.isin(
        plots.panel("Threads").image.image.shape[0], range(1, int(plots.panel("Threads").rect.height()) + 1)
    )


def test_a_sweep_is_replayed_and_read_by_keyboard(qtbot, show, tmp_path):
    view = show(busy_sweep(tmp_path, machine(4), {1: 100, 2: 200, 4: 390}), TuneView)
    view.bar.seek(4.5)
    assert view.verdict.text().startswith("Best so far is 2 workers")
    assert not view.answer.button.isVisible()
    view.bar.leave()
    assert view.verdict.text().startswith("Use 4 workers")
    for _ in range(2):
        qtbot.keyClick(view.plots, Qt.Key.Key_Right)
    assert view.plots.readout_at(view.plots.crosshair_x).values[0].text == "200 items/s, from 3 trials"
    with qtbot.waitSignal(view.trial_chosen) as chosen:
        qtbot.keyClick(view.plots, Qt.Key.Key_Return)
    assert chosen.args[0].workers == 2
    with qtbot.waitSignals([view.trial_chosen, view.finding_chosen], order="strict"):
        qtbot.mouseClick(view.findings.cards[0], LEFT)


def test_a_sweeps_points_and_bars_are_painted_where_their_values_lie(show, tmp_path):
    speeds = {1: 100, 2: 200, 4: 390}
    plots = show(busy_sweep(tmp_path, machine(4), speeds), TuneView).plots
    picture = plots.viewport().grab().toImage()

    def colour_at(panel, x, y):
        return picture.pixelColor(panel.point(x, y).toPoint())

    for workers, speed in speeds.items():
        assert colour_at(plots.panel("Speed"), workers, speed) == QColor(plots.theme.throughput)
        assert colour_at(plots.panel("The cores' time"), workers, 0.3) == QColor(plots.theme.cpu)
    assert (
        colour_at(plots.panel("Speed"), 3, 130)
        == colour_at(plots.panel("The cores' time"), 3, 0.3)
        == QColor(plots.theme.panel)
    )


def test_a_long_run_is_drawn_in_full_over_several_turns(qtbot, show, tmp_path):
    view = show(run_file(tmp_path, trial([ALONE] * 3000 + [BOTH] * 3000, items_per_s=100)))
    qtbot.waitUntil(lambda: not view.plots.is_unfinished, timeout=60_000)
    busy = view.plots.timeline.core_loads()[..., 0].sum(axis=1)
    assert (busy[5], busy[-5]) == pytest.approx((1, 2), abs=0.02)
    assert view.plots.panel("Memory").chart.lines[0].y[[0, -1]].tolist() == [10**8, 3 * 10**8]
    for at_s, cores, peak in ((700, 1, 10**8), (1000, 1.25, 3 * 10**8)):
        view.bar.seek(at_s)
        assert (view.trial.busy_cores(), view.trial.peak_memory_bytes) == (pytest.approx(cores), peak)


def test_a_deleted_view_leaves_no_widget_to_the_garbage_collector(qtbot):
    before = set(QApplication.allWidgets())
    view = LiveView(load_theme("light"))
    assert set(QApplication.allWidgets()) > before
    view.deleteLater()
    for _ in range(2):
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert set(QApplication.allWidgets()) <= before


def test_a_replay_that_starts_while_zoomed_in_follows_the_run(show, serial_start):
    view = show(serial_start)
    view.plots.show_range(2, 6)
    view.start_replay()
    view.bar.pause()
    view.bar.seek(20)
    assert view.plots.shown == (16, 20)


def test_dragging_over_the_whole_run_selects_a_stretch(qtbot, show, serial_start):
    plots = show(serial_start).plots
    start, end = (place(plots.panel("Cores"), t) for t in (20, 5))
    qtbot.mousePress(plots.viewport(), LEFT, pos=start)
    with qtbot.waitSignal(plots.stretch_selected) as selected:
        qtbot.mouseRelease(plots.viewport(), LEFT, pos=end)
    assert selected.args[0] == pytest.approx((5, 20), abs=0.1) == plots.highlighted[0]


def test_what_a_job_lacks_gives_its_room_away(show, tmp_path):
    view = show(run_file(tmp_path, trial([BOTH] * 8)))
    assert [value.isVisible() for value in view.tiles.values[:4]] == [False, True, True, True]
    assert [panel.chart.title for panel in view.plots.panels] == ["Cores", "Threads", "Memory"]


def test_large_type_wraps_and_scrolls_and_cuts_no_number_or_plot(qtbot, show, serial_start):
    view = show(serial_start, scale=2.5)
    qtbot.waitUntil(lambda: view.page.verticalScrollBar().maximum() > 0)
    assert view.page.horizontalScrollBar().maximum() == 0
    assert all(each.width() >= each.sizeHint().width() for each in view.tiles.values if each.isVisible())
    assert [panel.chart.title for panel in view.plots.panels] == [
        "Cores",
        "Threads",
        "Throughput",
        "Memory",
        "Loss",
    ]
    assert view.plots.panels[-1].rect.bottom() + view.plots.line_px <= view.plots.height()


def test_a_fault_leads_and_its_evidence_is_folded(qtbot, show, tmp_path):
    view = show(run_file(tmp_path, trial([ALONE] * 40)))
    [card] = view.findings.cards
    assert view.answer.headline.text() == card.finding.message
    assert view.answer.headline.font().pointSizeF() > view.verdict.font().pointSizeF()
    assert not card.evidence.isVisible()
    click(card, "Evidence")
    assert card.evidence.isVisible() and card.evidence.text().startswith("Over 10.0 s, the job kept 1 of")


def test_a_curve_is_drawn_where_pyside_still_lists_a_deleted_layout_item(show, serial_start):
    plots = show(serial_start).plots
    before = plots.viewport().grab().toImage()
    curve = plots.panel("Memory")._curves[0][0]
    stale = Shiboken.wrapInstance(curve._lineSegments.ndarray().ctypes.data, QWidgetItem)
    assert plots.viewport().grab().toImage() == before
    assert not Shiboken.isValid(stale)


def test_a_trainings_scores_and_warnings_stand_with_the_answer_and_its_other_notes_below(show, tmp_path):
    scores = {"Text trained on": 0.31, "Stable loss": 1.0, "Self-retrieval": 0.925}
    told = [
        e.Detailed(facts={"quality": scores}),
        e.Noted(message="Only 31% <b>is</b> trained on.", warning=True),
        e.Noted(message="All is well."),
    ]
    events = trial([BOTH] * 20)
    view = show(run_file(tmp_path, [*events[:-1], *told, events[-1]]))
    answer = visible_text(view.answer)
    for words in (
        "31%\nText trained on",
        "yes\nStable loss",
        "Self-retrieval",
        "Only 31% <b>is</b> trained on.",
    ):
        assert words in answer
    assert ("All is well." in answer, "All is well." in visible_text(view.findings)) == (False, True)
