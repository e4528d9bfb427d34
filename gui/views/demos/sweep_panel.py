"""The demo that tunes: its curve as it grows, beside the trial that is running, and then its diagnosis."""

from PySide6.QtWidgets import QSizePolicy

from ....core.charts.sweep import sweep_charts
from ....core.demos.conclusion import diagnosis
from ....core.demos.slideshow import Slideshow
from ....core.diagnosis.scaling import typical_trial
from ....core.results.live import sweep_position, trial_name
from ....core.results.result import SweepResult, result_of
from ....core.runs.recording import Recording
from ...plots.trial_plots import TrialPlots
from ...plots.worker_plots import WorkerPlots
from ...theme import Theme
from ...widgets.controls import ShortLabel, card, column, label, row
from .panels import DemoPanel, Placeholder, StepRecording

_TRIAL_AXIS_S = 4


class SweepPanel(DemoPanel):
    def __init__(self, show: Slideshow, theme: Theme) -> None:
        super().__init__()
        self._show, self._run = show, StepRecording(show.steps[0])
        self._trials_drawn = -1
        size = 1.0 if theme.presenting else 1.3
        self.curve = WorkerPlots(theme)
        self.trial_title = ShortLabel(scale=1.2 * size)
        self.trial_plots = TrialPlots(theme, shows=("Cores", "Threads"), compact=True)
        self.cause, self.diagnosis = label(role="cause", scale=1.2 * size), label(scale=size, wrap=True)
        plain = self.diagnosis.font()
        plain.setBold(False)
        self.diagnosis.setFont(plain)
        self.placeholder = Placeholder(show.steps[0].definition.code, theme)
        self._curve_card, self._trial_card, self._finding_card, self._empty_card = (card() for _ in range(4))
        column(self.curve, on=self._curve_card, margin=8)
        column(self.trial_title, self.trial_plots, on=self._trial_card, margin=10, spacing=2)
        row(self.cause, self.diagnosis, on=self._finding_card, margin=12, spacing=18).setStretch(1, 1)
        column(self.placeholder, on=self._empty_card)
        plots = row(spacing=10)
        for frame, stretch in ((self._curve_card, 3), (self._trial_card, 2), (self._empty_card, 1)):
            frame.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
            plots.addWidget(frame, stretch)
        column(self._finding_card, plots, on=self, spacing=10).setStretch(1, 1)

    def redraw(self) -> None:
        is_new, step, recording = self._run.refresh(), self._run.step, self._run.recording
        has_trials = bool(recording and recording.trials)
        self._curve_card.setVisible(has_trials)
        self._trial_card.setVisible(has_trials)
        self._empty_card.setVisible(not has_trials)
        self.placeholder.words.setText(
            step.problem or "Fullbore tries a few worker counts, several times each."
        )
        found = diagnosis(step) if self._show.slide == self._show.last_slide else None
        self._finding_card.setVisible(found is not None)
        if found:
            self.cause.setText(found[0])
            self.diagnosis.setText(found[1])
        if recording and has_trials and is_new:
            self._draw(recording)

    def _draw(self, recording: Recording) -> None:
        trial, header = recording.trials[-1], recording.header
        title = sweep_position(recording, trial)
        ended = sum(own.status != "running" for own in recording.trials)
        if ended != self._trials_drawn or recording.is_over:
            self._trials_drawn = ended
            result = result_of(recording)
            assert header.sweep and isinstance(result, SweepResult)
            self.curve.draw(sweep_charts(result, header))
            if recording.is_over and result.curve and result.curve.points:
                blamed = next((found.trial for found in result.findings if found.trial is not None), None)
                fallback = typical_trial(recording.trials, result.curve.points[-1])
                trial = fallback if blamed is None else recording.trials[blamed]
                title = f"A trial with {trial_name(recording, trial)}"
        self.trial_title.setText(title)
        end_s = None if recording.is_over else _TRIAL_AXIS_S * (trial.wall_s // _TRIAL_AXIS_S + 1)
        self.trial_plots.show_trial(trial, header.machine, end_s=end_s)
