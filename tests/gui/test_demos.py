"""The demos in the real window, with real jobs that cost next to nothing."""

import os

import pytest
from compared_runs import HOSTILE
from demos_on_screen import PATIENCE_MS, begin, offer, until_working
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QAbstractButton, QLabel
from real_jobs import is_gone
from small_demos import counting_step, endless_step, python_step

from fullbore.core.control.orders import Order
from fullbore.core.results.history import list_runs

LEFT = Qt.MouseButton.LeftButton


def until_concluded(qtbot, view):
    qtbot.waitUntil(lambda: not view.is_busy and view.next_button.text() == "Finish", timeout=PATIENCE_MS)
    return view.caption.text()


def test_the_first_screen_offers_six_demos_and_describes_its_controls(window):
    assert list(window.welcome.demo_cards) == ["doc2vec", "load", "kernel", "records", "chunks", "tune"]
    assert window.welcome.readiness.text() == "0 of 6 prepared"
    controls = window.welcome.findChildren(QAbstractButton)
    assert all(each.accessibleName() and each.toolTip() for each in controls)


def test_a_demo_plays_by_itself_ends_on_its_ratio_and_leads_to_compare(qtbot, monkeypatch, new_window):
    offer(monkeypatch, counting_step("slow", 500, seconds=1), counting_step("fast", 50_000, seconds=1))
    view = begin(qtbot, window := new_window())
    assert not window.rail.isVisible()
    sentence = until_concluded(qtbot, view)
    slow, fast = view.panel.cards
    ratio = fast.step.result.items_per_s / slow.step.result.items_per_s
    assert sentence.startswith(f"fast was {fast.ratio.text().removesuffix('x')} times as fast as slow")
    assert float(fast.ratio.text().removesuffix("x")) == pytest.approx(ratio, rel=0.01)
    lines = view.panel.plots.panel("Work done").chart.lines
    assert [(line.key, line.y[-1]) for line in lines] == [("slow", 500), ("fast", 50_000)]
    assert view.panel.code.toPlainText() == "- count(500)\n+ count(50000)"

    qtbot.mouseClick(view.back_button, LEFT)
    assert view.caption.text() == "Now: fast." and len(list_runs()) == 2
    qtbot.mouseClick(view.runs_button, LEFT)
    qtbot.waitUntil(lambda: window.compare.comparison is not None, timeout=PATIENCE_MS)
    assert [own.name for own in window.compare.comparison.runs] == ["slow", "fast"]
    window.turn_to("demos")
    qtbot.mouseClick(view.close_button, LEFT)
    assert window.welcome.isVisible() and window.rail.isVisible()


def test_skipping_ends_a_steps_job_and_closing_ends_the_demo(qtbot, monkeypatch, new_window):
    offer(monkeypatch, endless_step("slow"), endless_step("middle"), endless_step("fast"))
    view = begin(qtbot, window := new_window())
    first = until_working(qtbot, view, 0)
    assert view.next_button.text() == "Skip"
    qtbot.mouseClick(view.next_button, LEFT)
    second = until_working(qtbot, view, 1)
    assert view.panel.cards[0].state.text() == "skipped" and is_gone(first)
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    assert window.welcome.isVisible()
    qtbot.waitUntil(lambda: not view.is_busy, timeout=PATIENCE_MS)
    assert [entry.status for entry in list_runs()] == ["cancelled"] * 2 and is_gone(second)


def test_closing_the_window_ends_the_demos_job(qtbot, monkeypatch, new_window):
    offer(monkeypatch, endless_step("slow"), endless_step("fast"))
    pid = until_working(qtbot, begin(qtbot, window := new_window()), 0)
    window.watcher.refresh()
    qtbot.waitUntil(lambda: bool(window.watcher.running), timeout=PATIENCE_MS)
    assert window.close()
    assert [entry.status for entry in list_runs()] == ["cancelled"] and is_gone(pid)


def test_a_job_waits_for_a_demo_and_a_demo_is_refused_beside_a_job(qtbot, monkeypatch, new_window):
    demo = offer(monkeypatch, endless_step("slow"))
    view = begin(qtbot, window := new_window())
    until_working(qtbot, view, 0)
    window.submit(Order(spec=demo.record(demo.steps[0], None, None)))
    assert len(window.queue.waiting) == 1
    qtbot.mouseClick(view.close_button, LEFT)
    qtbot.waitUntil(lambda: len(list_runs()) == 2 and window.follower.is_busy, timeout=PATIENCE_MS)
    assert [entry.status for entry in list_runs()] == ["running", "cancelled"]
    window.turn_to("demos")
    qtbot.waitUntil(lambda: window.is_occupied(None), timeout=PATIENCE_MS)
    qtbot.mouseClick(window.welcome.demo_cards["beans"], LEFT)
    assert "A job is running" in window.welcome.error.text() and not view.is_open
    window.runs.stop_current()
    qtbot.waitUntil(lambda: not window.is_busy, timeout=PATIENCE_MS)


def test_prepare_rehearses_every_demo_and_leaves_no_runs(qtbot, monkeypatch, new_window):
    offer(monkeypatch, counting_step("slow", 500, first_size=1))
    window = new_window()
    assert window.welcome.readiness.text() == "0 of 1 prepared"
    qtbot.mouseClick(window.welcome.prepare_button, LEFT)
    qtbot.waitUntil(lambda: not window.demo.is_busy, timeout=PATIENCE_MS)
    assert window.demo.caption.text() == "Every demo will start at once."
    assert [state.text() for state in window.demo.panel.states] == ["Prepared"]
    qtbot.mouseClick(window.demo.close_button, LEFT)
    assert window.welcome.readiness.text() == "All prepared" and list_runs() == []


def test_without_fork_the_step_says_why_it_is_left_out(qtbot, monkeypatch, new_window):
    offer(monkeypatch, counting_step("slow", 500, without_fork="it needs fork"), counting_step("fast", 500))
    monkeypatch.delattr(os, "fork", raising=False)
    view = begin(qtbot, new_window())
    assert until_concluded(qtbot, view).startswith("There is no ratio, as it needs fork, but fast reached")
    problem = view.panel.cards[0].problem
    assert problem.isVisible() and problem.text() == "Left out, as it needs fork."


def test_a_failed_steps_words_are_shown_as_text(qtbot, monkeypatch, new_window):
    offer(
        monkeypatch, replace(python_step("slow", "import sys; sys.exit(sys.argv[1])", HOSTILE), code=HOSTILE)
    )
    view = begin(qtbot, new_window())
    assert until_concluded(qtbot, view) == "There is no ratio, as slow failed."
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in view.findChildren(QLabel))
    (tip := QTextDocument()).setHtml(view.status.toolTip())
    assert HOSTILE in view.status.text() and HOSTILE in tip.toPlainText()
