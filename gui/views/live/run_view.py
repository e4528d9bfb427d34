"""What Live and Tune share: a run, shown as it is now or as it was at some moment."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ....core.results.answer import main_fault, sorted_notes
from ....core.results.result import RunResult
from ....core.runs.events import Place
from ....core.runs.recording import Recording
from ....core.runs.trial import Trial
from ...runs.analyser import Analyser
from ...theme import Theme
from ...widgets.answer import AnswerPanel
from ...widgets.controls import Part, card, column, scrolling
from ...widgets.findings import Findings
from ..view import View, Window
from .origin import Origin
from .play_bar import PlayBar


class RunView(View):
    rebuilt_for_theme = True
    moment_changed = Signal()

    def __init__(self, theme: Theme, answer: AnswerPanel, *bar_extras: QWidget) -> None:
        super().__init__(theme)
        self.origin = Origin()
        self.answer, self.verdict = answer, answer.verdict
        self._frame = card()
        self.findings = Findings(theme)
        self.bar = PlayBar(*bar_extras, only_when_needed=theme.presenting)
        self.analyser = Analyser(self)
        self._replay_wanted = False
        self._past: tuple[float, Recording] | None = None
        self.bar.moved.connect(self.redraw)
        self.bar.moved.connect(self.moment_changed)
        self.analyser.answered.connect(self.redraw)

    @property
    def run_files(self) -> list[Path]:
        return [self.recording.path] if self.recording else []

    @property
    def shown(self) -> Recording | None:
        """The run at the moment that is shown."""
        at_s = self.bar.at_s
        if self.recording is None or at_s is None:
            return self.recording
        if self._past is None or self._past[0] != at_s:
            self._past = at_s, self.recording.until(at_s)
        return self._past[1]

    def attach(self, window: Window) -> None:
        def show_place(place: Place) -> None:
            window.turn_to("code")
            window.view("code").show_place(place)

        for part in (self.answer, self.findings):
            part.action_chosen.connect(lambda changes: window.run_again(self.run_files[0], changes))
        self.answer.place_chosen.connect(show_place)
        self.answer.model_chosen.connect(window.open_model)
        self.answer.comparison_chosen.connect(lambda last: window.compare_runs([last, *self.run_files]))
        self.moment_changed.connect(window.show_log)

    def redraw(self) -> None:
        recording = self.recording
        if recording is None or recording.is_behind or not self.isVisible():
            return
        first_s, last_s, is_over = self._extent(recording)
        self.bar.set_run(first_s, last_s, is_over=is_over)
        if self._replay_wanted and recording.trials:
            self._replay_wanted = False
            self.bar.replay()
            return
        self.origin.show_origin(recording.header, self.bar.label)
        self._draw(self.shown or recording)

    def start_replay(self) -> None:
        """Play the run from its start, as soon as it has been read."""
        self._replay_wanted = True
        self.redraw()

    def toggle_freeze(self) -> None:
        if self.recording and self.recording.trials:
            self.bar.toggle_freeze()

    def take_over(self, other: "RunView") -> None:
        """Show what `other` shows, which is about to go, as after a change of theme."""
        self.recording, self._replay_wanted, self._past = other.recording, other._replay_wanted, other._past
        self.bar.take_over(other.bar)
        self.analyser.take_over(other.analyser)
        other.shut_down()

    def shut_down(self) -> None:
        """Stop every timer, and the process that diagnoses."""
        self.bar.pause()
        self.analyser.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def _lay_out(self, plots: QWidget, *above_plots: Part) -> None:
        """At large type or in a low window, the page scrolls."""
        column(plots, self.bar, on=self._frame, margin=5, spacing=0)
        parts = (self.origin, self.answer, *above_plots, self._frame, self.findings, None)
        column(*parts, on=(page := QWidget()), spacing=6).setStretchFactor(self._frame, 1000)
        self.page = scrolling(page)
        self._box = column(self.page, on=self)

    def _show_findings(self, result: RunResult, recording: Recording, trials: list[Trial]) -> None:
        """Warnings stand with the answer, and the other notes under the findings."""
        grave, rest = sorted_notes(result, recording, trials)
        self.answer.warnings.show_all([*filter(None, [self.analyser.problem]), *grave])
        self.findings.show_all(result.findings, rest, main_fault(result))

    def _set_recording(self, recording: Recording | None) -> None:
        self.recording, self._past, self._replay_wanted = None, None, False
        self.bar.leave()
        self.recording = recording

    def _extent(self, recording: Recording) -> tuple[float, float, bool]:
        """The first and last moment that can be shown, and whether there will be no more."""
        first_s = recording.trials[0].started.t if recording.trials else 0.0
        return first_s, recording.elapsed_s, recording.is_over

    def _draw(self, recording: Recording) -> None:
        raise NotImplementedError
