"""The drawer that shows a job's output."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit

from ...core.results.wording import printable
from ...core.runs.trial import Trial
from ..theme import fixed_font
from ..widgets.controls import describe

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
        self.setFont(fixed_font())
        self.setFixedHeight(self.fontMetrics().lineSpacing() * 8)
        describe(self, "Log", "What the job printed.")
        self.hide()

    def show_trial(self, trial: Trial | None) -> None:
        """Given the same trial at another time, as in a replay, it shows what had been printed by then."""
        is_same = trial and self._trial and trial.started is self._trial.started
        if not (trial and is_same and len(trial.log) >= self._lines_shown):
            self._lines_shown = 0
            self.clear()
        self._trial = trial
        if trial and self.isVisible() and (lines := trial.log[self._lines_shown :][-_MAX_LINES:]):
            self.appendPlainText("\n".join(map(printable, lines)))
            self._lines_shown = len(trial.log)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.show_trial(self._trial)
