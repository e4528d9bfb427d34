"""The Tune view: the recommendation, the curve behind it, and a button that runs the job that way."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar

from ....core.charts.sweep import sweep_charts
from ....core.results.answer import main_fault
from ....core.results.live import sweep_done_share, sweep_position, trial_of_point
from ....core.results.result import RunResult, SweepResult
from ....core.results.wording import verdict
from ....core.runs.events import Finding
from ....core.runs.recording import Recording
from ....core.runs.trial import Trial
from ...plots.worker_plots import WorkerPlots
from ...theme import Theme
from ...widgets.answer import AnswerPanel
from ...widgets.cards import Invitation
from ...widgets.controls import button, describe, label, show_text
from ..live.run_view import RunView
from ..view import Window

# The plots' greatest height, over their least. Two points do not need the whole screen.
_ROOMINESS, _ROOMINESS_FOR_A_COUNT = 1.5, 0.25
_INVITATION = (
    "Find the right number of workers.",
    "Fill in a job and press Tune. Fullbore runs a few short trials at each count, and checks that more "
    "workers give the same answer.",
    ("ooo.........", "oooooo......", "##########..", "ooooooooo..."),
)


class TuneView(RunView):
    came_into_sight = Signal()
    trial_chosen = Signal(object)
    finding_chosen = Signal(object)  # after `trial_chosen` for the trial in which it was seen
    resume_requested = Signal(object, str)  # a run file, and the budget as it was typed

    def __init__(self, theme: Theme) -> None:
        resume = button(
            "Resume", "Go on with this sweep, keeping its finished trials.", lambda: self._resume()
        )
        budget = QLineEdit(placeholderText="Budget in seconds")
        super().__init__(theme, AnswerPanel(theme, budget, resume))
        self.resume_button, self.budget = resume, budget
        self._drawn: tuple[object, ...] = ()
        self._result: SweepResult | None = None
        self.status = label(role="muted", wrap=True)
        budget.setFixedWidth(budget.fontMetrics().horizontalAdvance("Budget in seconds") + 32)
        budget.returnPressed.connect(self._resume)
        describe(budget, "Budget", "How much longer the sweep may take. Empty gives it its budget again.")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Trials done")
        self.plots = WorkerPlots(theme, opens_trials=True)
        self.plots.point_chosen.connect(self._choose_trial)
        self.findings.chosen.connect(self._choose_finding)
        self._lay_out(self.plots, self.status, self._progress)
        self._invitation = Invitation(*_INVITATION)
        self._box.addWidget(self._invitation)
        for widget in (budget, resume, self._progress, self._frame, self.page):
            widget.hide()

    def attach(self, window: Window) -> None:
        def open_trial(trial: Trial) -> None:
            window.view("live").show_run(self.recording, trial)
            window.turn_to("live")

        def let_go_of_trial() -> None:
            if window.follower.recording:
                window.view("live").show_run(window.follower.recording)

        super().attach(window)
        window.exporter.attach(self.plots, lambda: self.run_files)
        self.trial_chosen.connect(open_trial)
        self.came_into_sight.connect(let_go_of_trial)
        self.finding_chosen.connect(lambda finding: window.view("live").highlight(finding))
        self.resume_requested.connect(window.resume_run)

    def showEvent(self, event: QShowEvent) -> None:
        self.came_into_sight.emit()
        super().showEvent(event)

    def show_run(self, recording: Recording) -> None:
        if recording.header.sweep and recording is not self.recording:
            self._set_recording(recording)
        self.redraw()

    def redraw(self) -> None:
        self._invitation.setVisible(self.recording is None)
        self.page.setVisible(self.recording is not None)
        super().redraw()

    def take_over(self, other: RunView) -> None:
        super().take_over(other)
        self.redraw()

    def _draw(self, recording: Recording) -> None:
        assert self.recording
        last = recording.trials[-1] if recording.trials else None
        state = (recording.status, len(recording.trials), last and last.status)
        analysis = self.analyser.answer(self.recording, recording, None, state)
        if (drawn := (self.recording, state, analysis, self.bar.label, self.analyser.problem)) == self._drawn:
            return
        self._drawn = drawn
        self._frame.setVisible(analysis is not None or self.bar.at_s is not None)
        if analysis is None or not isinstance(result := analysis.result, SweepResult):
            words = self.analyser.problem or "Reading the sweep…"
            self.answer.show_result(RunResult(status="running"), words, None, None)
            self.status.clear()
            self.answer.warnings.show_all([])
            self.findings.show_all([], [])
            for widget in (self.budget, self.resume_button):
                widget.hide()
            return
        self._result, fault = result, main_fault(result)
        quoted = self._trial_of(fault) if fault else last
        self.answer.show_result(result, verdict(result), quoted, analysis.change)
        self._show_progress(recording, result)
        self._show_findings(result, recording, recording.trials)
        self.plots.draw(sweep_charts(result, recording.header))
        roominess = _ROOMINESS + _ROOMINESS_FOR_A_COUNT * len(self.plots.stack.counts)
        self._frame.setMaximumHeight(self.plots.height_for(roominess) + 3 * self.plots.line_px)

    def _show_progress(self, recording: Recording, result: SweepResult) -> None:
        is_over, last = result.status != "running", recording.trials[-1] if recording.trials else None
        show_text(self.status, "" if is_over else sweep_position(recording, last))
        self._progress.setVisible(not is_over)
        self._progress.setValue(round(100 * sweep_done_share(recording)))
        can_go_on = not (result.complete or result.error_cause == "bad-input" or recording.header.simulated)
        for widget in (self.budget, self.resume_button):
            widget.setVisible(is_over and can_go_on)

    def _resume(self) -> None:
        assert self.recording
        self.resume_requested.emit(self.recording.path, self.budget.text())

    def _choose_trial(self, workers: int, speed: float) -> None:
        assert self.recording and self._result
        self.trial_chosen.emit(trial_of_point(self.recording, self._result, workers, speed))

    def _choose_finding(self, finding: Finding | None) -> None:
        """A sweep has no time axis, so the finding is shown in the trial in which it was seen."""
        if finding and (trial := self._trial_of(finding)):
            self.findings.choose(None)
            self.trial_chosen.emit(trial)
            self.finding_chosen.emit(finding)

    def _trial_of(self, finding: Finding) -> Trial | None:
        trials = self.recording.trials if self.recording else []
        return next((trial for trial in trials if trial.started.trial == finding.trial), None)
