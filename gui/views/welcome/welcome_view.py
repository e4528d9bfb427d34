"""The first screen."""

import contextlib
from functools import partial

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QWidget

from ....core.demos.catalogue import all_demos
from ....core.demos.pacing import is_prepared
from ....core.errors import FullboreError
from ...theme import Theme
from ...widgets.cards import StartCard
from ...widgets.controls import button, column, label, row, scrolling, show_text
from ..view import View, Window
from .machine_card import MachineCard

# In lines of text, so that they grow with the type.
_MOST_WIDTH, _MOST_HEIGHT = 100, 58  # on a large screen, cards as large as the window would be hard to read
_SIDE_BY_SIDE_WIDTH = 46
_STARTS = (
    ("command", "Run my script…", "See which line leaves the cores idle, and how to fix it."),
    ("doc2vec", "Train on my text…", "Choose a text file or a table, and train on every core."),
)


class Welcome(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.machine = MachineCard(theme)
        self.demo_cards = {
            demo.name: StartCard(demo.title, demo.summary, partial(self.start_demo, demo.name), demo.sketch)
            for demo in all_demos()
        }
        self.kind_cards = {
            kind: StartCard(title, about, lambda kind=kind: self._window.choose_job(kind))
            for kind, title, about in _STARTS
        }
        tip = "Compile the demos and write their data now, so that each starts at once."
        self.prepare_button = button("Prepare", tip, partial(self.start_demo, None), role="link")
        self.readiness = label(role="muted")
        self.error = label(role="error", wrap=True)
        self._lay_out()
        self.set_theme(theme)

    def attach(self, window: Window) -> None:
        self._window = window
        self.machine.diagnose_requested.connect(lambda pid: window.watch(pid, None, self._refuse))
        self.machine.list_requested.connect(partial(window.turn_to, "watch"))

    def set_theme(self, theme: Theme) -> None:
        self.machine.cores.theme = theme
        self._is_presenting = theme.presenting
        self._own.setHidden(theme.presenting)  # a room has no need to see the presenter's programs
        self._fit()

    def step(self, direction: int) -> bool:
        """A clicker starts the demo that has the focus, or else the first."""
        cards = list(self.demo_cards.values())
        if direction > 0:
            next((card for card in cards if card.hasFocus()), cards[0]).click()
        return direction > 0

    def start_demo(self, name: str | None) -> None:
        """With no name, prepare them all."""
        if self._window.is_occupied(None):
            self._refuse("A job is running, and a demo would disturb it: stop it, or wait for its end.")
            return
        self._window.view("demos").start(name)
        self._window.turn_to("demos")

    def shut_down(self) -> None:
        self.machine.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        self.error.hide()
        self._fit()
        prepared, total = 0, len(self.demo_cards)
        with contextlib.suppress(FullboreError):  # a demo will say what is wrong with the cache
            prepared = sum(map(is_prepared, all_demos()))
        self.readiness.setText("All prepared" if prepared == total else f"{prepared} of {total} prepared")
        self.prepare_button.setVisible(prepared < total)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _refuse(self, problem: FullboreError | str) -> None:
        show_text(self.error, str(problem))

    def _fit(self) -> None:
        line_px = self.fontMetrics().height()
        is_wide = self.width() >= _SIDE_BY_SIDE_WIDTH * line_px
        ways = QBoxLayout.Direction
        self._halves.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)
        self._content.setMaximumWidth(_MOST_WIDTH * line_px)
        self._content.setMaximumHeight(_MOST_HEIGHT * line_px if is_wide else self.maximumHeight())
        columns = 3 if self._is_presenting and is_wide else 2 if self.width() > 26 * line_px else 1
        for index, card in enumerate(self.demo_cards.values()):
            self._demo_grid.addWidget(card, *divmod(index, columns))
        for index in range(3):
            self._demo_grid.setColumnStretch(index, int(index < columns))

    def _lay_out(self) -> None:
        self._own, self._content, page = QWidget(), QWidget(), QWidget()
        mine, theirs = label("This machine", scale=1.2), label("Demos, run live", scale=1.2)
        for each in (mine, theirs):
            each.setMargin(4)  # as tall as the link beside one of them
        own = column(mine, self.machine, *self.kind_cards.values(), on=self._own)
        own.setStretchFactor(self.machine, 1)
        self._demo_grid = QGridLayout()
        self._demo_grid.setSpacing(8)
        heading = row(theirs, None, self.readiness, self.prepare_button)
        demos = column(heading, self._demo_grid)
        demos.setStretch(1, 1)
        self._halves = row(self._own, demos, spacing=20)
        self._halves.setStretch(0, 2)
        self._halves.setStretch(1, 3)
        title = label("See what every core is doing.", scale=2.1, wrap=True)
        column(title, self.error, self._halves, on=self._content, spacing=10).setStretch(2, 1)
        across = row(None, self._content, None, spacing=0)
        across.setStretch(1, 1000)
        column(None, across, None, on=page, margin=6, spacing=0).setStretch(1, 1000)
        column(scrolling(page), on=self)
