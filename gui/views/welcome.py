"""The first screen: a card for each demo, and for each way to start on a job of one's own."""

import contextlib
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from ...core import units
from ...core.demos.catalogue import all_demos
from ...core.demos.pacing import is_prepared
from ...core.errors import FullboreError
from ...core.machine.description import this_machine
from ..theme import Theme
from ..widgets.controls import button, column, label, row, scrolling
from .demos.start_card import StartCard
from .view import View, Window

_COLUMNS = 3
_MOST_LINES_WIDE = 80  # on a large screen, cards as wide as the window would be hard to read
_STARTS = (
    ("command", "Run my command", "Watch any program, and put {workers} in its arguments to tune it."),
    ("doc2vec", "Train on my text", "Pick a file with a document on each line, and train on every core."),
    ("watch", "Watch a process", "Diagnose something that is already running, such as a notebook."),
)


class Welcome(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.demo_cards = {
            demo.name: StartCard(demo.title, demo.summary, demo.sketch) for demo in all_demos()
        }
        self.kind_cards = {kind: StartCard(title, about) for kind, title, about in _STARTS}
        for cards, choose in ((self.demo_cards, self.start_demo), (self.kind_cards, self._choose_kind)):
            for name, card in cards.items():
                card.clicked.connect(lambda *_, choose=choose, name=name: choose(name))
        tip = "Compile the demos and write their data now, so that each starts at once."
        self.prepare_button = button("Prepare", tip, partial(self.start_demo, None))
        self.readiness = label(role="muted")
        self.error = label(role="error", wrap=True)
        self._own_jobs = QWidget()
        self._content = QWidget()
        self._lay_out()
        self.set_theme(theme)

    def attach(self, window: Window) -> None:
        self._window = window

    def set_theme(self, theme: Theme) -> None:
        self._own_jobs.setHidden(theme.presenting)
        self._limit_width()

    def step(self, direction: int) -> bool:
        """A clicker starts the demo that has the focus, or else the first."""
        cards = list(self.demo_cards.values())
        if direction > 0:
            next((card for card in cards if card.hasFocus()), cards[0]).click()
        return direction > 0

    def start_demo(self, name: str | None) -> None:
        """With no name, prepare them all."""
        if self._window.is_occupied(None):
            self.error.setText("A job is running, and a demo would disturb it: stop it, or wait for its end.")
            self.error.show()
            return
        self._window.view("demos").start(name)
        self._window.turn_to("demos")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.error.hide()
        self._limit_width()
        prepared, total = 0, len(self.demo_cards)
        with contextlib.suppress(FullboreError):  # a demo will say what is wrong with the cache
            prepared = sum(map(is_prepared, all_demos()))
        self.readiness.setText("All prepared" if prepared == total else f"{prepared} of {total} prepared")
        self.prepare_button.setVisible(prepared < total)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._limit_width()

    def _choose_kind(self, kind: str) -> None:
        (self._window.turn_to if kind == "watch" else self._window.choose_job)(kind)

    def _limit_width(self) -> None:
        self._content.setMaximumWidth(_MOST_LINES_WIDE * self.fontMetrics().height())

    def _lay_out(self) -> None:
        cores = units.plural(this_machine().usable_cores, "usable core")
        about = f"This machine has {cores}. Each demo runs here, live, in under a minute."
        heading = column(
            label("See what every core is doing.", scale=2.1, wrap=True),
            label(about, role="muted", wrap=True),
            spacing=2,
        )
        top = row(self.readiness, self.prepare_button)
        for widget in (self.readiness, self.prepare_button):
            top.setAlignment(widget, Qt.AlignmentFlag.AlignBottom)
        self.readiness.setContentsMargins(0, 0, 0, 7)
        top.insertLayout(0, heading, 1)
        own = _grid(list(self.kind_cards.values()))
        column(label("Or bring your own job", scale=1.2), own, on=self._own_jobs).setContentsMargins(
            0, 10, 0, 0
        )
        demos = _grid(list(self.demo_cards.values()))
        column(None, top, self.error, demos, self._own_jobs, None, on=self._content, spacing=12)
        page = QWidget()
        row(None, self._content, None, on=page, margin=12, spacing=0).setStretchFactor(self._content, 1000)
        column(scrolling(page), on=self)


def _grid(cards: Sequence[StartCard]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(12)
    for index, card in enumerate(cards):
        grid.addWidget(card, *divmod(index, _COLUMNS))
        grid.setColumnStretch(index % _COLUMNS, 1)
    return grid
