"""What the demo view shows while every demo is prepared."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from ....core.demos.runner import DemoRunner
from ...widgets.controls import card, column, label, set_state


class Checklist(QWidget):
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
            set_state(state, "role", role)


def preparing(runner: DemoRunner) -> str:
    task, phase = runner.task, runner.phase
    return f"{task}: compiling…" if phase == "compiling" else f"{task}…" if task else ""
