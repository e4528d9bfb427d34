"""The Live view: a verdict, four numbers, and the plots of one trial."""

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ...core.reports.live import LiveDiagnosis, headline_figures, trial_verdict
from ...core.reports.results import trial_result
from ...core.reports.timeline import Timeline
from ...core.runs.recording import Recording
from ...core.runs.trial import Trial
from ..controls import card, column, label, set_state
from ..findings import Findings
from ..theme import Theme
from .headline import Headline
from .plots import LivePlots


class LiveView(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.recording: Recording | None = None
        self._chosen: Trial | None = None
        self._timeline: Timeline | None = None
        self._diagnosis = LiveDiagnosis()
        self.verdict = label(role="verdict", scale=1.5, wrap=True)
        self.headline = Headline()
        self.findings = Findings()
        self.plots = LivePlots(theme)
        self._frame = card()
        column(self.plots, on=self._frame, margin=6)
        box = column(self.verdict, self.headline, self._frame, self.findings, on=self)
        box.setStretchFactor(self._frame, 1)
        policy = self._frame.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._frame.setSizePolicy(policy)

    @property
    def trial(self) -> Trial | None:
        trials = self.recording.trials if self.recording else []
        return self._chosen or (trials[-1] if trials else None)

    def show_run(self, recording: Recording, trial: Trial | None = None) -> None:
        """Show one trial of a run. With none named, follow the newest."""
        self.recording, self._chosen = recording, trial
        self.redraw()

    def redraw(self) -> None:
        recording, trial = self.recording, self.trial
        if recording is None or not self.isVisible():
            return
        is_over = recording.is_over or (trial is not None and trial.status != "running")
        result = trial_result(
            recording, trial, None if is_over else self._diagnosis.findings(recording, trial)
        )
        self.verdict.setText(trial_verdict(recording, trial, result))
        set_state(self.verdict, "failed", result.error is not None)
        self.headline.show_figures(headline_figures(recording, trial, result))
        output = trial.log if trial and result.error else []
        self.findings.show_all(result.findings, result.notes, output)
        self._frame.setVisible(trial is not None)
        if trial is not None:
            if self._timeline is None or self._timeline.trial is not trial:
                self._timeline = Timeline(trial, recording.header.machine)
            self.plots.draw(self._timeline, recording.header.machine, is_over=is_over)

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw()
