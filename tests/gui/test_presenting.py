"""F11, and the keys of a clicker."""

import pytest
from compared_runs import run
from demos_on_screen import PATIENCE_MS, offer, until_working
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from small_demos import counting_step, endless_step

from fullbore.core.demos.pacing import Timing
from fullbore.core.results.history import list_runs

Key = Qt.Key


@pytest.fixture
def press(qtbot):
    def press(window, key):
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.keyClick(QApplication.focusWidget() or window, key)

    return press


def points(*widgets):
    return [widget.font().pointSizeF() for widget in widgets]


def test_f11_gives_large_type_and_no_chrome_and_escape_undoes_it(window, press):
    size, body, chrome = window.size(), window.welcome.readiness, (window.rail, window.top_bar)
    usual = points(body, window.top_bar.buttons["log"])
    press(window, Key.Key_F11)
    assert window.isFullScreen() and not any(part.isVisible() for part in chrome)
    assert points(body, window.demo.caption, window.compare.verdict) == [16, 24, 24]
    press(window, Key.Key_Escape)
    assert not window.isFullScreen() and all(part.isVisible() for part in chrome)
    assert points(body, window.top_bar.buttons["log"]) == usual and window.size() == size


def test_a_clicker_walks_through_a_demo_which_waits_for_it(qtbot, monkeypatch, new_window, press):
    offer(monkeypatch, counting_step("slow", 500), endless_step("fast"))
    window = new_window()
    view = window.demo
    view.timing = Timing(total_s=3600, opening_s=0, pause_s=0)  # so that it would move on at once
    press(window, Key.Key_F11)
    press(window, Key.Key_PageDown)
    show = view.slideshow
    assert view.caption.text() == "Too many beans." and not view.next_button.isVisible()
    assert points(view.panel.cards[0].values[0])[0] >= 36

    press(window, Key.Key_Right)
    assert view.caption.text() == "Now: slow."
    qtbot.waitUntil(lambda: view.status.text() == "→ next", timeout=PATIENCE_MS)
    assert (show.slide, [step.state for step in show.steps]) == (1, ["finished", "waiting"])

    press(window, Key.Key_Down)
    until_working(qtbot, view, 1)
    press(window, Key.Key_Left)
    assert view.caption.text() == "Now: slow."
    press(window, Key.Key_Right)
    assert show.steps[1].state == "running" and not show.steps[1].is_unwanted

    press(window, Key.Key_Right)
    qtbot.waitUntil(lambda: not view.is_busy, timeout=PATIENCE_MS)
    sentence = view.caption.text()
    assert "fast" in sentence and [entry.status for entry in list_runs()] == ["cancelled", "finished"]
    press(window, Key.Key_F11)
    assert view.caption.text() == sentence and view.next_button.isVisible()
    press(window, Key.Key_Right)
    assert window.welcome.isVisible()


def test_a_clicker_turns_between_the_views_that_have_something_to_show(qtbot, window, press, tmp_path):
    window.open_runs([run(tmp_path, workers=n, seconds=4 / n) for n in (1, 2)])
    press(window, Key.Key_F11)
    compare = window.compare
    qtbot.waitUntil(compare.plots.isVisible, timeout=PATIENCE_MS)
    assert compare.verdict.text() == "2 workers is 2.00x as fast as 1 worker." and not compare.add.isVisible()
    press(window, Key.Key_Left)
    assert window.live.isVisible()
    press(window, Key.Key_Right)
    assert compare.isVisible()
