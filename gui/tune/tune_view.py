"""The Tune view: the recommendation, the curve behind it, and a button that runs the job that way."""

from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from ...core import units
from ...core.reports.live import sweep_done_share, sweep_position
from ...core.reports.results import SweepResult, result_of
from ...core.reports.wording import describe_action, verdict
from ...core.runs.recording import Recording
from ..controls import button, card, column, label, row, set_state
from ..findings import Findings
from ..theme import Theme
from .plots import TunePlots


class TuneView(QWidget):
    trial_chosen = Signal(object)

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
        self.apply_button = button(
            "Run", "Run the job with the recommended count.", self._apply, role="primary"
        )
        self._progress = QProgressBar(textVisible=False)
        self.plots = TunePlots(theme)
        self.plots.trial_chosen.connect(self._choose_trial)
        self._frame = card()
        column(self.plots, on=self._frame, margin=6)
        top = row(spacing=16)
        top.addLayout(column(self.verdict, self.status, spacing=2), 1)
        top.addWidget(self.apply_button)
        box = column(top, self._progress, self.findings, on=self)
        box.addWidget(self._frame, 1000)
        box.addStretch(1)
        for widget in (self.apply_button, self._progress, self._frame):
            widget.hide()

    def show_sweep(self, recording: Recording) -> None:
        self.recording = recording
        self.redraw()

    def redraw(self) -> None:
        recording = self.recording
        if recording is None or recording.header.sweep is None or not self.isVisible():
            return
        trials = recording.trials
        state = (recording, recording.status, len(trials), bool(trials and trials[-1].ended))
        if state == self._drawn:
            return
        self._drawn = state
        result = cast(SweepResult, result_of(recording))
        self.verdict.setText(verdict(result))
        set_state(self.verdict, "failed", result.error is not None)
        count = units.plural(len(trials), "trial")
        took = f"{count} in {units.duration(result.wall_s)}. Click a point to open its trial."
        self.status.setText(
            took if recording.is_over else sweep_position(recording, trials[-1] if trials else None)
        )
        self._progress.setVisible(not recording.is_over)
        self._progress.setValue(round(100 * sweep_done_share(recording)))
        self._recommended = {"workers": result.recommended_workers}
        self.apply_button.setVisible(recording.is_over and result.recommended_workers is not None)
        if result.recommended_workers is not None:
            self.apply_button.setText(describe_action(self._recommended))
            self.apply_button.setAccessibleName(self.apply_button.text())
        failures = [
            f"With {units.plural(t.workers or 0, 'worker')}: {t.error}" for t in result.trials if t.error
        ]
        output = trials[-1].log[-4:] if trials and result.error else []
        self.findings.show_all(result.findings, ([] if result.error else failures) + result.notes, output)
        if result.curve:
            self._frame.show()
            self.plots.draw(
                result.curve, recording.header.sweep.workers, recording.header.machine.usable_cores
            )

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def _apply(self) -> None:
        self.findings.action_chosen.emit(self._recommended)

    def _choose_trial(self, workers: int, speed: float) -> None:
        trials = (
            [t for t in self.recording.trials if t.workers == workers and t.wall_s] if self.recording else []
        )
        self.trial_chosen.emit(min(trials, key=lambda t: abs((t.items_per_s() or 1 / t.wall_s) - speed)))
