"""The Code view: a timeline to choose a stretch on, the places, their source, and a flame chart."""

import functools
import os

from PySide6.QtCore import QProcess
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QWidget

from ....core.control.editor import editor_command
from ....core.errors import FullboreError
from ....core.results.analysis import profile_of
from ....core.results.live import diagnosis_round, trial_name
from ....core.results.profile import Call, Profile, file_name, whole_file
from ....core.results.result import widest_trial
from ....core.results.wording import printable
from ....core.runs.events import Place
from ....core.runs.places import Measure
from ....core.runs.recording import Recording
from ....core.runs.trial import Trial
from ...plots.trial_plots import TrialPlots
from ...runs.analyser import Analyser
from ...theme import VERDICT, Theme
from ...widgets.cards import Invitation
from ...widgets.controls import ShortLabel, button, card, column, label, row, scrolling, show_text
from ..live.origin import Origin
from ..view import View, Window
from .flame_chart import FlameChart
from .place_list import PlaceList
from .source_list import SourceList

# Each measure's name, tip and colour.
_MEASURES: dict[Measure, tuple[str, str, str]] = {
    "idle_core_s": ("Idle cores", "Rank the code by the time for which it leaves cores idle.", "waste"),
    "cpu_s": ("CPU time", "Rank the code by the CPU time that it takes, as a profiler does.", "cpu"),
}
_TIMELINE_LINES = 5.5
_INVITATION = (
    "Find the line that leaves the cores idle.",
    "Run a Python script, or open a run from History. Its source is shown here, with the idle time beside "
    "each line.",
    ("ooooooo     ", "  ooooooo   ", "  ##########", "  oooo      "),
)


class CodeView(View):
    rebuilt_for_theme = True
    hides_form = True

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.profile: Profile | None = None
        self.by: Measure = "idle_core_s"
        self.stretch: tuple[float, float] | None = None
        self.place: Place | None = None  # whose source is shown
        self._is_chosen = False  # by the user, so that it stays while the run goes on
        self._trial: Trial | None = None
        self.analyser = Analyser(self)
        self.origin = Origin()
        self.verdict = label(role="verdict", scale=VERDICT, wrap=True)
        self.hint = ShortLabel(role="muted")
        self.plots = TrialPlots(theme, shows=("Cores",))
        self.places, self.source, self.flame = PlaceList(theme), SourceList(theme), FlameChart(theme)
        self.file_label = ShortLabel(role="muted")
        self.source_notice = label(role="muted", wrap=True)
        self.open_button = button(
            "Open in editor", "Open this line in your editor.", self.open_editor, role="link"
        )
        self.whole_button = button("Whole run", "Forget the stretch.", lambda: self.select(None), role="link")
        self.toggles = {
            by: button(name, tip, functools.partial(self.rank_by, by), role="toggle")
            for by, (name, tip, _) in _MEASURES.items()
        }
        group = QButtonGroup(self)
        for toggle in self.toggles.values():
            toggle.setCheckable(True)
            group.addButton(toggle)
        self._body = self._lay_out()
        self.first_control = self.places
        self.analyser.answered.connect(self.redraw)
        self.plots.stretch_selected.connect(self.select)
        self.places.currentRowChanged.connect(self._choose_row)
        self.places.itemActivated.connect(lambda: self.open_editor())
        self.source.line_chosen.connect(self.open_editor)
        self.flame.call_chosen.connect(self._choose_call)

    def attach(self, window: Window) -> None:
        window.exporter.attach(self.plots, lambda: [self.recording.path] if self.recording else [])

    def show_run(self, recording: Recording) -> None:
        if recording is not self.recording:
            self.recording, self.stretch, self.place, self._is_chosen = recording, None, None, False
        self.redraw()

    def show_place(self, place: Place) -> None:
        """Show the source of a place, such as a finding's."""
        self.place, self._is_chosen = place, True
        self._show_source()

    def select(self, stretch: tuple[float, float] | None) -> None:
        """Show only a stretch of the trial, in seconds from its start."""
        self.stretch, self._is_chosen = stretch, False
        self.redraw()

    def rank_by(self, by: Measure) -> None:
        self.by, self._is_chosen = by, False
        self.redraw()

    def open_editor(self, line: int | None = None) -> None:
        if self.place is None or self.place.file is None or self.recording is None:
            return
        try:
            if (host := self.recording.header.host) and not whole_file(self._source, self.place.file):
                raise FullboreError(f"{self.place.file} is on {host}.")
            program, *arguments = editor_command(self.place.file, line or self.place.line or 1)
            process = QProcess()
            process.setProgram(program)
            process.setArguments(arguments)
            if not process.startDetached():
                raise FullboreError(f"Cannot start {program}.")
        except FullboreError as error:
            show_text(self.source_notice, str(error))

    def redraw(self) -> None:
        recording = self.recording
        if recording is None or recording.is_behind or not self.isVisible():
            return
        self._invitation.hide()
        self._page.show()
        self.origin.show_origin(recording.header)
        trial = widest_trial(recording)
        if trial is not self._trial and self._trial in recording.trials:
            self.stretch = None
        self._trial = trial
        absence = _absence(recording, trial) if trial else "The job has not started."
        if trial is None or absence:
            self.verdict.setText("There are no stacks to show.")
            self.hint.setText(printable(absence))
            return self._show_body(False)
        self._show_body(True)
        self.plots.show_trial(trial, recording.header.machine)
        self.plots.highlight([self.stretch] if self.stretch else [], bring_into_view=False)
        self.toggles[self.by].setChecked(True)
        self.whole_button.setVisible(self.stretch is not None)
        which = f"A trial with {trial_name(recording, trial)}. " if recording.header.sweep else ""
        if trial.stacks.is_from_inside:
            which += "These stacks were read from inside the job, and are less exact. "
        self.hint.setText(
            printable(trial.stacks.problem or f"{which}Drag across the cores to look at one stretch.")
        )
        work = functools.partial(profile_of, stretch=self.stretch, by=self.by)
        index = next(index for index, own in enumerate(recording.trials) if own is trial)
        state = trial.status, diagnosis_round(trial), self.stretch, self.by
        profile = self.analyser.answer(recording, recording, index, state, work)
        if profile is None:
            self.verdict.setText(self.analyser.problem or "Reading the stacks…")
            self._show_body(False)
        elif profile is not self.profile:
            self._show_profile(profile)

    def take_over(self, other: "CodeView") -> None:
        self.recording, self.stretch, self.by = other.recording, other.stretch, other.by
        self.place, self._is_chosen = other.place, other._is_chosen
        other.shut_down()
        self.redraw()

    def shut_down(self) -> None:
        self.analyser.shut_down()
        self.plots.shut_down()

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    @property
    def _source(self) -> dict[str, dict[int, str]]:
        return self._trial.stacks.source if self._trial else {}

    def _lay_out(self) -> QWidget:
        timeline, places, source, flame, body = card(), card(), card(), card(), QWidget()
        column(self.plots, on=timeline, margin=5)
        self.plots.setFixedHeight(round(_TIMELINE_LINES * self.fontMetrics().height()))
        column(self.places, on=places, margin=5)
        title = row(self.file_label, None, self.open_button)
        title.setContentsMargins(6, 0, 2, 0)
        column(title, self.source, self.source_notice, on=source, margin=5, spacing=2)
        self.source_notice.setContentsMargins(6, 2, 6, 2)
        column(scrolling(self.flame), on=flame, margin=7)
        flame.setMinimumHeight(5 * self.fontMetrics().height())
        middle = row(places, source, spacing=6)
        middle.setStretchFactor(places, 3)
        middle.setStretchFactor(source, 5)
        box = column(timeline, middle, flame, on=body, spacing=6)
        box.setStretchFactor(middle, 5)
        box.setStretchFactor(flame, 3)
        area = scrolling(body)
        policy = area.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        area.setSizePolicy(policy)
        controls = row(self.hint, self.whole_button, None, *self.toggles.values(), spacing=4)
        self._invitation, self._page = Invitation(*_INVITATION), QWidget()
        column(self.origin, self.verdict, controls, area, on=self._page, spacing=4).setStretchFactor(area, 1)
        column(self._invitation, self._page, on=self)
        for widget in (self._page, area, self.whole_button, *self.toggles.values()):
            widget.hide()
        return area

    def _show_body(self, is_shown: bool) -> None:
        for widget in (self._body, *self.toggles.values()):
            widget.setVisible(is_shown)

    def _show_profile(self, profile: Profile) -> None:
        self.profile = profile
        self.verdict.setText(profile.headline())
        self.places.role = self.source.role = self.flame.role = _MEASURES[self.by][2]
        self.places.blockSignals(True)
        self.places.show_profile(profile, self._source)
        self.places.blockSignals(False)
        self.flame.show_profile(profile)
        if not self._is_chosen:
            self.place = next(iter(self.places.places), None)
        self._show_source()

    def _show_source(self) -> None:
        place, profile = self.place, self.profile
        if profile is None:
            return
        file, line = (place.file, place.line) if place else (None, None)
        rows = [row for row, each in enumerate(self.places.places) if place and _is_same(each, place)]
        self.places.blockSignals(True)
        self.places.setCurrentRow(rows[0] if rows else -1)
        self.places.blockSignals(False)
        self.flame.mark(file, line)
        whole = whole_file(self._source, file or "")
        lines = whole or dict(self._source.get(file or "", {}))
        self.source.show_lines(lines)
        self.source.show_costs(profile.lines.get(file or "", {}), profile.describe)
        self.source.go_to(line)
        folder = os.path.join(self.recording.header.folder, "") if self.recording else ""
        self.file_label.setText(
            printable((file or "").removeprefix(folder) or (place.process if place else ""))
        )
        self.open_button.setVisible(file is not None)
        if file is None:
            show_text(self.source_notice, "None of your own Python code was running here." if place else "")
        elif line not in lines:
            show_text(self.source_notice, f"The run kept no source for line {line} of {file_name(file)}.")
        else:
            show_text(
                self.source_notice,
                ""
                if whole
                else "These are the lines that the run kept. The file has changed, or is not here.",
            )

    def _choose_row(self, row: int) -> None:
        if row >= 0:
            self.show_place(self.places.places[row])

    def _choose_call(self, call: Call) -> None:
        if own := call.own:
            known = (
                place for place in self.places.places if (place.file, place.line) == (own.file, own.line)
            )
            self.show_place(
                next(known, Place(process="", file=own.file, line=own.line, function=own.function))
            )


def _is_same(one: Place, other: Place) -> bool:
    return (one.file, one.line, one.process) == (other.file, other.line, other.process)


def _absence(recording: Recording, trial: Trial) -> str:
    """Why there is nothing to show, if there is not."""
    log = trial.stacks
    if log.snapshots or (
        trial.samples and log.processes and not any(p.is_python for p in log.processes.values())
    ):
        return ""
    if log.problem:
        return log.problem
    if trial.status == "running" and recording.header.spec.get("stacks", True):
        return "The first come within a second of the start."
    if trial.samples and not (log.processes and recording.header.spec.get("stacks", True)):
        return "This run was recorded without them."
    return "The job ended before it could be read."
