"""A command line to read and copy."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from ..theme import fixed_font
from .controls import describe


class CommandBox(QPlainTextEdit):
    """As tall as its text, within bounds. Past them it scrolls."""

    def __init__(self, text: str = "", *, fewest_lines: int = 1, most_lines: int) -> None:
        super().__init__()
        self._bounds = (fewest_lines, most_lines)
        self.setObjectName("commandLine")
        self.setReadOnly(True)
        self.setAcceptDrops(False)
        self.setTabChangesFocus(True)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        font = fixed_font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        self.setFont(font)
        self.setPlainText(text)
        describe(self, "Command line", "The same job, for a terminal.")
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        fewest, most = self._bounds
        lines = min(most, max(fewest, round(self.document().size().height())))
        return QSize(0, self.fontMetrics().lineSpacing() * lines + 22)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()
