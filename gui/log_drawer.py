"""The drawer that shows a job's output."""

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit

from ..core.runs.trial import Trial
from .controls import describe

_MAX_LINES = 2000


class LogDrawer(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self._trial: Trial | None = None
        self._lines_shown = 0
        self.setProperty("role", "card")
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setMaximumBlockCount(_MAX_LINES)
        self.setPlaceholderText("The job has printed nothing.")
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setFixedHeight(self.fontMetrics().lineSpacing() * 8)
        describe(self, "Log", "What the job printed.")
        self.hide()

    def show_trial(self, trial: Trial | None) -> None:
        if trial is not self._trial:
            self._trial, self._lines_shown = trial, 0
            self.clear()
        if trial and self.isVisible() and (lines := trial.log[self._lines_shown :]):
            self.appendPlainText("\n".join(lines[-_MAX_LINES:]))
            self._lines_shown = len(trial.log)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.show_trial(self._trial)
