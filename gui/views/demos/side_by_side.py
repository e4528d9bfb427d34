"""A demo's steps as cards beside one another, on one time axis."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStackedWidget, QWidget

from ....core import units
from ....core.demos.readings import factor, figures, speedup
from ....core.demos.runner import StepRun, work_done
from ....core.demos.slideshow import Slideshow
from ...plots.trial_plots import TrialPlots
from ...theme import HEADLINE, TICKS, Theme
from ...widgets.controls import ShortLabel, column, describe, label, row, set_state
from .panels import DemoPanel, Placeholder, StepRecording

_BAR_STEPS = 1000
_LEAST_BAR = 6  # so that a bar a thousand times shorter than the other can still be seen
_AXIS_STEP_S = 4
_LEAST_AXIS_S = 12


class SideBySide(DemoPanel):
    def __init__(self, show: Slideshow, theme: Theme) -> None:
        super().__init__()
        self._show = show
        self._end_s = 0.0
        self.cards = [StepCard(show, step, theme) for step in show.steps]
        box = row(on=self, spacing=10)
        for card in self.cards:
            box.addWidget(card, 1)

    def redraw(self) -> None:
        news = [card.run.refresh() for card in self.cards]
        recordings = [card.run.recording for card in self.cards if card.run.recording]
        end_s = max((trial.wall_s for recording in recordings for trial in recording.trials), default=0)
        if not self._show.is_over:  # it grows in jumps, so that the plots do not creep under the eye
            end_s = max(_LEAST_AXIS_S, _AXIS_STEP_S * (end_s // _AXIS_STEP_S + 1))
        demo, steps = self._show.demo, self._show.steps
        # A rate in its first moments is wild, so a bar appears when its step is over.
        base = next((step.reading for step in steps if step.is_over and step.reading.value), None)
        ratios = [speedup(demo, base, step.reading) if base and step.is_over else None for step in steps]
        for card, is_new, ratio in zip(self.cards, news, ratios, strict=True):
            card.show_figures()
            card.show_speed(ratio if sum(map(bool, ratios)) > 1 else None, max(own or 0 for own in ratios))
            if is_new or end_s != self._end_s:
                card.draw(end_s)
        self._end_s = end_s


class StepCard(QFrame):
    def __init__(self, show: Slideshow, step: StepRun, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("stepCard")
        self._show, self.step, self.run = show, step, StepRecording(step)
        is_usual = step is show.steps[0]
        self.setProperty("usual", is_usual)
        self.setSizePolicy(
            QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding
        )  # equal, whatever the text
        size = 1.0 if theme.presenting else 1.3  # a demo has the whole window for a few words
        role = "" if is_usual else "after"
        self.state = ShortLabel(role="muted")
        self.values = [label(role=role, scale=HEADLINE * size), label(scale=1.25 * size)]
        self.captions = [label(role="muted", scale=TICKS if theme.presenting else 1) for _ in self.values]
        self.ratio = label(role=role, scale=1.2 * size)
        self.bar = QProgressBar(textVisible=False, maximum=_BAR_STEPS)
        describe(self.bar, f"Speed of {step.definition.subject}", "Its speed beside the other steps'.")
        self.plots = TrialPlots(theme, shows=("Cores", "Threads"), compact=True)
        self.placeholder = Placeholder(step.definition.code, theme)
        self._body = QStackedWidget()
        for widget in (self.placeholder, self.plots):
            self._body.addWidget(widget)
        self._lay_out(label(step.definition.title, role=role, scale=1.2 * size))

    def show_figures(self) -> None:
        step, demo = self.step, self._show.demo
        set_state(self, "current", step is self._show.step)
        trials = self.run.recording.trials if self.run.recording else []
        phase = trials[-1].spans[-1].name if trials and trials[-1].spans else "starting"
        states = {"waiting": "", "running": f"{phase}…", "finished": work_done(demo, step)}
        self.state.setText(states.get(step.state, step.state))
        for figure, value, caption in zip(
            figures(demo, step.reading), self.values, self.captions, strict=True
        ):
            is_known = figure.value != units.UNAVAILABLE
            value.setText(figure.value if is_known else " ")
            caption.setText(figure.caption if is_known else " ")
        set_state(self.values[1], "wrong", demo.measure == "wrong-reads" and bool(step.reading.wrong_share))
        has_plots = bool(trials) and not (step.state == "failed" and not trials[-1].main_spans())
        self._body.setCurrentWidget(self.plots if has_plots else self.placeholder)
        self.placeholder.words.setText("" if has_plots else self._why_no_plots())

    def show_speed(self, ratio: float | None, highest: float) -> None:
        self.ratio.setText("" if ratio is None else "1x" if ratio == 1 else f"{factor(ratio)}x")
        self.bar.setValue(0 if ratio is None else max(_LEAST_BAR, round(_BAR_STEPS * ratio / highest)))

    def draw(self, end_s: float) -> None:
        if (recording := self.run.recording) and recording.trials:
            self.plots.show_trial(recording.trials[-1], recording.header.machine, end_s=end_s or None)

    def _why_no_plots(self) -> str:
        if self.step.state == "unavailable":
            return f"Left out, as {self.step.problem}."
        if self.step.state != "waiting":
            return self.step.problem or ""
        return self.step.definition.caption.partition(":")[0]

    def _lay_out(self, title: QWidget) -> None:
        self.values[1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom)
        self.captions[1].setAlignment(Qt.AlignmentFlag.AlignRight)
        self.values[1].setContentsMargins(0, 0, 0, self.fontMetrics().height() // 5)
        box = column(
            row(title, None, self.state, self.ratio),
            self.bar,
            row(self.values[0], None, self.values[1], spacing=0),
            row(self.captions[0], None, self.captions[1], spacing=0),
            self._body,
            on=self,
            spacing=0,
        )
        box.insertSpacing(1, 4)
        box.insertSpacing(box.count() - 1, 6)
        box.setContentsMargins(14, 8, 14, 6)
        box.setStretchFactor(self._body, 1)
