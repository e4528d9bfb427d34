"""What the Live view shows before anything has run."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ..core import units, usable_cores
from .controls import button, card, column, label, row

_STARTS = (
    ("doc2vec", "Train Doc2Vec", "Pick a text file with a document on each line, and train on every core."),
    ("command", "Run my command", "Watch any program, and put {workers} in its arguments to tune it."),
    ("watch", "Watch a process", "Diagnose something that is already running, such as a notebook's kernel."),
)


class Welcome(QWidget):
    kind_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        cards = row(spacing=12)
        for kind, title, about in _STARTS:
            frame = card()
            start = button("Start", about, partial(self.kind_chosen.emit, kind))
            start.setAccessibleName(title)
            column(
                label(title, scale=1.3),
                label(about, role="muted", wrap=True),
                None,
                row(start, None),
                on=frame,
                margin=18,
            )
            cards.addWidget(frame, 1)
        cores = units.plural(usable_cores(), "usable core")
        about = (
            f"This machine has {cores}. Run a job to see how many it keeps busy, "
            "or tune it to find the right number of workers."
        )
        heading = label("See what every core is doing.", scale=2.1)
        box = column(
            None, heading, label(about, role="muted", wrap=True), cards, on=self, margin=60, spacing=14
        )
        box.addStretch(2)
