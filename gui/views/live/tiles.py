"""The large numbers above the plots. One that is not known gives its room away, and none is ever cut."""

import math

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from ....core import units
from ....core.results.live import Figure
from ...theme import FIGURE
from ...widgets.controls import ShortLabel, card, column, label, plain_tip

_METRICS = ("throughput", "cpu", "memory", "time", "forecast")
_WIDEST = "≤ 8.8 cores"
_PADDING_PX = 12


class Tiles(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.captions = [ShortLabel(role="muted") for _ in _METRICS]
        self.values = [label(scale=FIGURE) for _ in _METRICS]
        self._cards = [card() for _ in _METRICS]
        self._arranged: tuple[list[QWidget], int] = ([], 0)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        for metric, caption, value, tile in zip(
            _METRICS, self.captions, self.values, self._cards, strict=True
        ):
            for part in (tile, value):  # equal, whatever the text
                part.setProperty("metric", metric)
                part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            column(value, caption, on=tile, spacing=0).setContentsMargins(_PADDING_PX, 2, 6, 5)
            tile.setParent(self)
            tile.hide()

    def show_figures(self, figures: list[Figure]) -> None:
        for figure, caption, value in zip(figures, self.captions, self.values, strict=True):
            if (figure.value, figure.caption) != (value.text(), caption.text()):
                value.setText(figure.value)
                value.setAccessibleDescription(figure.caption)
                caption.setText(figure.caption)
        self._arrange()

    def explain_forecast(self, words: str) -> None:
        self._cards[-1].setToolTip(plain_tip(words))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        pairs = zip(self._cards, self.values, strict=True)
        known: list[QWidget] = [tile for tile, value in pairs if value.text() not in ("", units.UNAVAILABLE)]
        texts = (_WIDEST, *(value.text() for value in self.values))
        needed_px = max(map(self.values[0].fontMetrics().horizontalAdvance, texts)) + 3 * _PADDING_PX
        across = (
            next((n for n in (len(known), math.ceil(len(known) / 2), 2) if n * needed_px <= self.width()), 1)
            or 1
        )
        if (known, across) != self._arranged:
            self._arranged = known, across
            for index, tile in enumerate(self._cards):
                self._grid.removeWidget(tile)
                self._grid.setColumnStretch(index, int(index < across))
                tile.setVisible(tile in known)
            for index, tile in enumerate(known):
                self._grid.addWidget(tile, *divmod(index, across))
