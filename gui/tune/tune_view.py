"""The Tune view: the recommendation, the curve behind it, and a button that runs the job that way."""

from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from ...core.diagnosis.sweep_findings import typical_trial
from ...core.reports.live import sweep_done_share, sweep_position
from ...core.reports.results import SweepResult, result_of
from ...core.reports.wording import describe_action, sweep_rows, trial_failures, verdict
from ...core.runs.recording import Recording
from ...core.tuning.curve import Point
from ..controls import button, card, column, label, row, set_state
from ..findings import Findings
from ..theme import Theme
from .plots import TunePlots


class TuneView(QWidget):
    trial_chosen = Signal(object)
    resume_requested = Signal(object)  # a run file

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.recording: Recording | None = None
        self._drawn: tuple[object, ...] = ()
        self._recommended: dict[str, object] = {}
        self.verdict = label("Find the right number of workers.", role="verdict", scale=1.5, wrap=True)
        self.status = label(
            "Fill in a job and press Tune. It runs a few short trials at each count.", role="muted", wrap=True
        )
        self.findings = Findings()
        self.apply_button = button("Run", "Run the job as recommended.", self._apply, role="primary")
        self.resume_button = button(
            "Resume", "Go on with this sweep, keeping its finished trials.", self._resume
        )
        self._progress = QProgressBar(textVisible=False)
        self.plots = TunePlots(theme)
        self.plots.point_chosen.connect(self._choose_trial)
        self._frame = card()
        column(self.plots, on=self._frame, margin=6)
        top = row(self.resume_button, self.apply_button)
        top.insertLayout(0, column(self.verdict), 1)
        box = column(top, self.status, self._progress, self._frame, self.findings, None, on=self)
        box.setStretchFactor(self._frame, 1000)
        for widget in (self.apply_button, self.resume_button, self._progress, self._frame):
            widget.hide()

    def show_sweep(self, recording: Recording) -> None:
        self.recording = recording
        self.redraw()

    def redraw(self) -> None:
        recording = self.recording
        if recording is None or recording.header.sweep is None or not self.isVisible():
            return
        last = recording.trials[-1] if recording.trials else None
        state = (recording, recording.status, len(recording.trials), last and last.status)
        if state == self._drawn:
            return
        self._drawn = state
        result = cast(SweepResult, result_of(recording))
        self.verdict.setText(verdict(result))
        set_state(self.verdict, "failed", result.error is not None)
        beside = "   ·   ".join(f"{name}: {text}" for name, text in sweep_rows(result))
        self.status.setText(beside if recording.is_over else sweep_position(recording, last))
        self._progress.setVisible(not recording.is_over)
        self._progress.setValue(round(100 * sweep_done_share(recording)))
        self._recommended = result.recommended_changes or {}
        self.apply_button.setVisible(recording.is_over and bool(self._recommended))
        self.apply_button.setText(describe_action(self._recommended).replace("&", "&&"))
        self.apply_button.setAccessibleName(describe_action(self._recommended))
        self.resume_button.setVisible(
            recording.is_over and not result.complete and result.error_cause != "bad-input"
        )
        output = last.log if last and result.status == "failed" else []
        self.findings.show_all(result.findings, trial_failures(result) + result.notes, output)
        self._frame.show()
        self.plots.draw(result, recording.header.sweep.workers, recording.header.machine)

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def _apply(self) -> None:
        self.findings.action_chosen.emit(self._recommended)

    def _resume(self) -> None:
        assert self.recording
        self.resume_requested.emit(self.recording.path)

    def _choose_trial(self, point: Point) -> None:
        assert self.recording
        self.trial_chosen.emit(typical_trial(self.recording.trials, point))
