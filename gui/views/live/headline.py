"""The four large numbers above the plots."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from ....core.results.live import Figure
from ...theme import HEADLINE
from ...widgets.controls import ShortLabel, card, column, row

_METRICS = ("throughput", "cpu", "memory", "time")


class Headline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.captions = [ShortLabel(role="muted") for _ in _METRICS]
        self.values = [ShortLabel(scale=HEADLINE) for _ in _METRICS]
        box = row(on=self)
        for metric, caption, value in zip(_METRICS, self.captions, self.values, strict=True):
            value.setProperty("metric", metric)
            tile = card()
            tile.setSizePolicy(
                QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed
            )  # equal, whatever the text
            column(value, caption, on=tile, spacing=0).setContentsMargins(12, 2, 6, 6)
            box.addWidget(tile, 1)

    def show_figures(self, figures: list[Figure]) -> None:
        for figure, caption, value in zip(figures, self.captions, self.values, strict=True):
            value.setText(figure.value)
            value.setAccessibleDescription(figure.caption)
            caption.setText(figure.caption)
