"""What fills the demo view below its caption."""

import contextlib
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from ....core.demos.runner import DemoRunner, StepRun
from ....core.errors import FullboreError
from ....core.runs.recording import Recording
from ...theme import TICKS, Theme, fixed_font
from ...widgets.controls import card, column, label, row


class DemoPanel(QWidget):
    """It keeps nothing that the demo does not, so it can be built anew for another theme at any moment."""

    def redraw(self) -> None:
        raise NotImplementedError


class Placeholder(QWidget):
    """Stands where a step's plots will be: a few words, over the code that the step stands for."""

    def __init__(self, code: str, theme: Theme) -> None:
        super().__init__()
        size = 1.0 if theme.presenting else 1.3
        self.words = label(role="muted", scale=1.2 * size, wrap=True)
        self.words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.code = label(code, role="code")
        font = fixed_font()
        font.setPointSizeF(theme.body_pt * TICKS * size)
        self.code.setFont(font)
        self.code.setMinimumWidth(1)
        # In fixed shares, so that the words of neighbouring cards stay level however long their code is.
        below = QWidget()
        below.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        column(row(None, self.code, None, spacing=0), None, on=below)
        column(None, self.words, below, on=self, spacing=16).setStretchFactor(below, 2)
        self.code.setVisible(bool(code))


class StepRecording:
    """The window's own reading of a step's run file."""

    def __init__(self, step: StepRun) -> None:
        self.step = step
        self.recording: Recording | None = None

    def refresh(self) -> bool:
        """Whether there is anything new."""
        with contextlib.suppress(FullboreError, OSError):  # deleted from the history
            if self.recording is None and self.step.run_file:
                self.recording = Recording(self.step.run_file)
            if self.recording and not self.recording.is_over:
                return bool(self.recording.refresh()) or self.recording.is_over
        return False


class Checklist(DemoPanel):
    """How far each of several demos has been prepared."""

    def __init__(self, runners: Sequence[DemoRunner]) -> None:
        super().__init__()
        self._runners = runners
        self.states = [label(wrap=True) for _ in runners]
        frame = card()
        grid = QGridLayout(frame)
        grid.setContentsMargins(24, 24, 24, 24)
        grid.setHorizontalSpacing(36)
        grid.setVerticalSpacing(18)
        grid.setColumnStretch(1, 1)
        for index, (runner, state) in enumerate(zip(runners, self.states, strict=True)):
            grid.addWidget(label(runner.demo.title, scale=1.2), index, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(state, index, 1)
        column(frame, None, on=self)

    def redraw(self) -> None:
        for runner, state in zip(self._runners, self.states, strict=True):
            if runner.problem:
                role, words = "error", runner.problem
            elif runner.is_ready:
                role, words = "good", "Prepared"
            else:
                role, words = ("", preparing(runner)) if runner.task else ("muted", "Waiting")
            state.setText(words)
            if state.property("role") != role:
                state.setProperty("role", role)
                state.style().polish(state)


def preparing(runner: DemoRunner) -> str:
    task, phase = runner.task, runner.phase
    return f"{task}: compiling…" if phase == "compiling" else f"{task}…" if task else ""
