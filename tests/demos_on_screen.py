"""Playing the small demos in a real window."""

from PySide6.QtCore import Qt
from small_demos import demo_of

from fullbore.core.demos import catalogue
from fullbore.core.demos.pacing import Timing
from fullbore.core.runs.recording import Recording
from fullbore.gui.views.demos import demo_view
from fullbore.gui.views.welcome import welcome_view

PATIENCE_MS = 120_000


def offer(monkeypatch, *steps):
    """Put a demo of these steps in place of the six, for windows that are opened from now on."""
    demo = demo_of(*steps)
    for module in (catalogue, welcome_view, demo_view):
        monkeypatch.setattr(module, "all_demos", lambda: (demo,))
    return demo


def begin(qtbot, window):
    """Click the card of the demo on offer. It moves on without a pause, and never runs out of time."""
    window.demo.timing = Timing(total_s=3600, opening_s=0, pause_s=0)
    qtbot.mouseClick(window.welcome.demo_cards["beans"], Qt.MouseButton.LeftButton)
    return window.demo


def until_working(qtbot, view, index):
    """Wait until a step's card shows a rate. Returns the id of its process."""
    card = view.panel.cards[index]
    qtbot.waitUntil(lambda: bool(card.values[0].text().strip()), timeout=PATIENCE_MS)
    recording = Recording(card.step.run_file)
    recording.refresh()
    return recording.trials[0].started.pid
