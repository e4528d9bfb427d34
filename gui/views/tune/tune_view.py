"""The Tune view: the recommendation, the curve behind it, and a button that runs the job that way."""

import functools
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QProgressBar

from ....core.charts.sweep import sweep_charts
from ....core.results.live import sweep_done_share, sweep_position, trial_of_point
from ....core.results.result import RunResult, SweepResult, result_of
from ....core.results.wording import describe_action, printable, sweep_rows, trial_failures, verdict
from ....core.runs.events import Finding
from ....core.runs.recording import Recording
from ....core.runs.trial import Trial
from ...plots.worker_plots import WorkerPlots
from ...theme import Theme
from ...widgets.controls import button, card, column, describe, label, row, set_state
from ...widgets.findings import wrap_between_facts
from ..live.analysis import is_slow
from ..live.run_view import RunView
from ..view import Window


class TuneView(RunView):
    came_into_sight = Signal()
    trial_chosen = Signal(object)
    finding_chosen = Signal(object)  # after `trial_chosen` for the trial in which it was seen
    resume_requested = Signal(object, str)  # a run file, and the budget as it was typed

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._drawn: tuple[object, ...] = ()
        self._result: SweepResult | None = None
        self._recommended: dict[str, object] = {}
        self.verdict.setText("Find the right number of workers.")
        self.status = label(
            "Fill in a job and press Tune. It runs a few short trials at each count.", role="muted", wrap=True
        )
        self.apply_button = button("Run", "Run the job as recommended.", self._apply, role="primary")
        self.resume_button = button(
            "Resume", "Go on with this sweep, keeping its finished trials.", self._resume
        )
        self.budget = QLineEdit(placeholderText="Budget in seconds")
        self.budget.setFixedWidth(self.budget.fontMetrics().horizontalAdvance("Budget in seconds") + 32)
        self.budget.returnPressed.connect(self._resume)
        describe(
            self.budget, "Budget", "How much longer the sweep may take. Empty gives it its budget again."
        )
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Trials done")
        self.plots = WorkerPlots(theme, opens_trials=True)
        self.plots.point_chosen.connect(self._choose_trial)
        self.findings.chosen.connect(self._choose_finding)
        self._frame = card()
        column(self.plots, self.bar, on=self._frame, margin=5, spacing=0)
        top = row(self.budget, self.resume_button, self.apply_button)
        top.insertLayout(0, column(self.verdict), 1)
        parts = (self.origin, top, self.status, self._progress, self._frame, self.findings, None)
        column(*parts, on=self, spacing=6).setStretchFactor(self._frame, 1000)
        for widget in (self.apply_button, self.budget, self.resume_button, self._progress, self._frame):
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

    def take_over(self, other: RunView) -> None:
        super().take_over(other)
        self.redraw()

    def _draw(self, recording: Recording) -> None:
        def prepare() -> Callable[[], RunResult]:
            return functools.partial(result_of, self._held_still(recording))

        sweep, last = recording.header.sweep, recording.trials[-1] if recording.trials else None
        if sweep is None:
            return
        state = (recording.status, len(recording.trials), last and last.status)
        result = self.analysis.answer(self.recording, state, prepare, is_slow(recording.trials))
        if (self.recording, state, id(result), self.bar.label) == self._drawn:
            return
        self._drawn = (self.recording, state, id(result), self.bar.label)
        self._frame.setVisible(result is not None or self.bar.at_s is not None)
        if result is None:
            self.verdict.setText("Reading the sweep…")
            self.status.clear()
            self.findings.show_all([], [], [])
            for widget in (self.apply_button, self.budget, self.resume_button):
                widget.hide()
            return
        self._show_words(recording, result)
        output = last.log if last and result.status == "failed" else []
        self.findings.show_all(result.findings, trial_failures(result) + result.notes, output)
        self._result = result
        self.plots.draw(sweep_charts(result, recording.header))

    def _show_words(self, recording: Recording, result: SweepResult) -> None:
        is_over, last = result.status != "running", recording.trials[-1] if recording.trials else None
        self.verdict.setText(printable(verdict(result)))
        set_state(self.verdict, "failed", result.error is not None)
        beside = wrap_between_facts([f"{name}: {text}" for name, text in sweep_rows(result)])
        self.status.setText(printable(beside if is_over else sweep_position(recording, last)))
        self._progress.setVisible(not is_over)
        self._progress.setValue(round(100 * sweep_done_share(recording)))
        self._recommended = result.recommended_changes or {}
        self.apply_button.setVisible(is_over and bool(self._recommended))
        self.apply_button.setText(describe_action(self._recommended).replace("&", "&&"))
        self.apply_button.setAccessibleName(describe_action(self._recommended))
        can_go_on = not (result.complete or result.error_cause == "bad-input" or recording.header.simulated)
        for widget in (self.budget, self.resume_button):
            widget.setVisible(is_over and can_go_on)

    def _apply(self) -> None:
        self.findings.action_chosen.emit(self._recommended)

    def _resume(self) -> None:
        assert self.recording
        self.resume_requested.emit(self.recording.path, self.budget.text())

    def _choose_trial(self, workers: int, speed: float) -> None:
        assert self.recording and self._result
        self.trial_chosen.emit(trial_of_point(self.recording, self._result, workers, speed))

    def _choose_finding(self, finding: Finding | None) -> None:
        """A sweep has no time axis, so the finding is shown in the trial in which it was seen."""
        trials = self.recording.trials if self.recording and finding else []
        if trial := next((each for each in trials if finding and each.started.trial == finding.trial), None):
            self.findings.choose(None)
            self.trial_chosen.emit(trial)
            self.finding_chosen.emit(finding)
