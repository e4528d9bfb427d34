"""The Live view: the answer, the large numbers, and the plots of one trial."""

from msgspec import structs

from ....core.control.models import model_saved_by
from ....core.results.live import diagnosis_round, forecast_figure, headline_figures, trial_verdict
from ....core.results.result import measured_result
from ....core.results.wording import describe_ceiling
from ....core.runs.events import Finding
from ....core.runs.recording import Recording
from ....core.runs.trial import Trial
from ...plots.trial_plots import TrialPlots
from ...theme import Theme
from ...widgets.answer import AnswerPanel
from ...widgets.controls import button
from ..view import Window
from .run_view import RunView
from .tiles import Tiles


class LiveView(RunView):
    def __init__(self, theme: Theme) -> None:
        plots = TrialPlots(theme)
        follow = button(
            "Follow", "Go to the latest moment, and stay with it (End).", plots.follow, role="follow"
        )
        show_all = button("Show all", "Zoom out to the whole run (0).", plots.show_all, role="bar")
        super().__init__(theme, AnswerPanel(theme), show_all, follow)
        self.plots, self.follow_button, self.show_all_button = plots, follow, show_all
        self.tiles = Tiles()
        self._chosen: Trial | None = None
        self._drawn: tuple[object, ...] = ()
        self._lay_out(plots, self.tiles)
        self.bar.played.connect(plots.keep_up)
        self.plots.view_changed.connect(self._show_zoom_buttons)
        self.findings.chosen.connect(self._mark)
        self._show_zoom_buttons()

    @property
    def trial(self) -> Trial | None:
        """As it was at the moment that is shown."""
        trials = shown.trials if (shown := self.shown) else []
        if self._chosen:
            return next((trial for trial in trials if trial.started is self._chosen.started), None)
        return trials[-1] if trials else None

    def attach(self, window: Window) -> None:
        super().attach(window)
        window.exporter.attach(self.plots, lambda: self.run_files)

    def show_run(self, recording: Recording, trial: Trial | None = None) -> None:
        """Show one trial of a run. With none named, follow the newest."""
        # A trial from a replay is a copy, cut short.
        trial = trial and next((own for own in recording.trials if own.started is trial.started), trial)
        if recording is not self.recording or trial is not self._chosen:
            self._set_recording(recording)
            self._chosen = trial
            self.findings.choose(None)
        self.redraw()

    def highlight(self, finding: Finding) -> None:
        """Mark the time of a finding about the trial that is shown."""
        self.redraw()
        self.findings.choose(None)
        self._mark(finding)

    def take_over(self, other: RunView) -> None:
        assert isinstance(other, LiveView)
        super().take_over(other)
        self._chosen = other._chosen
        self.plots.timeline = other.plots.timeline
        self.plots.take_over(other.plots)
        self.findings.chosen_cause = other.findings.chosen_cause
        self.redraw()

    def shut_down(self) -> None:
        super().shut_down()
        self.plots.shut_down()

    def _extent(self, recording: Recording) -> tuple[float, float, bool]:
        if trial := self._chosen:
            last_s = max(trial.started.t + trial.wall_s, trial.ended.t if trial.ended else 0)
            return trial.started.t, last_s, trial.status != "running"
        return super()._extent(recording)

    def _draw(self, recording: Recording) -> None:
        trial = self.trial
        analysis = None
        if trial and self.recording:
            index = next(index for index, own in enumerate(recording.trials) if own is trial)
            analysis = self.analyser.answer(
                self.recording, recording, index, (trial.status, diagnosis_round(trial))
            )
        progress = trial and (trial.started, trial.status, trial.wall_s, len(trial.spans), len(trial.notes))
        state = (self.recording, recording.status, self.bar.label, progress, analysis, self.analyser.problem)
        if state == self._drawn:
            if self.plots.is_unfinished:
                self.plots.redraw_range()
            return
        self._drawn = state
        result = measured_result(recording, trial)
        if analysis:  # which may be a few seconds old
            diagnosed = analysis.result
            result = structs.replace(
                result, findings=diagnosed.findings, ceiling_cores=diagnosed.ceiling_cores
            )
        change = analysis.change if analysis and self.bar.at_s is None else None
        verdict = trial_verdict(recording, trial, result)
        self.answer.show_result(result, verdict, trial, change, model_saved_by(recording))
        self.tiles.show_figures([*headline_figures(recording, trial, result), forecast_figure(result)])
        self.tiles.explain_forecast(describe_ceiling(result) or "")
        self._show_findings(result, recording, [trial] if trial else [])
        self._frame.setVisible(bool(trial and (trial.samples or trial.status == "running")))
        if trial is not None:
            self.plots.show_trial(trial, recording.header.machine, end_s=self._replayed_s(trial))
            if self.findings.chosen_finding:
                self._mark(self.findings.chosen_finding, bring_into_view=False)
        self._show_zoom_buttons()

    def _replayed_s(self, trial: Trial) -> float | None:
        """The whole length of a trial that is being played again, so that its axis holds still."""
        assert self.recording
        whole = next((own for own in self.recording.trials if own.started is trial.started), trial)
        return whole.wall_s if whole.status != "running" and not self.bar.is_frozen else None

    def _mark(self, finding: Finding | None, *, bring_into_view: bool = True) -> None:
        trial = self.trial
        if finding is None or trial is None or finding.start_s is None or finding.end_s is None:
            self.plots.highlight([])
        else:
            marked = [(finding.start_s - trial.started.t, finding.end_s - trial.started.t)]
            self.plots.highlight(marked, bring_into_view=bring_into_view)

    def _show_zoom_buttons(self) -> None:
        trial = self.trial
        self.follow_button.setVisible(
            bool(trial and trial.status == "running") and not self.plots.is_following
        )
        self.show_all_button.setVisible(self.plots.is_zoomed)
