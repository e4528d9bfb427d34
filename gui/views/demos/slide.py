"""A demo below its caption: a card for each step, the charts, and the lines of code."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QWidget

from ....core import units
from ....core.demos.catalogue import Demo
from ....core.demos.pictures import changed_lines, demo_charts, role_of, wrong_read
from ....core.demos.readings import factor, figures, speedup
from ....core.demos.runner import StepRun, work_done
from ....core.demos.slideshow import Slideshow
from ....core.results.wording import printable
from ...plots.plots import Plots
from ...theme import HEADLINE, TICKS, Theme
from ...widgets.code_lines import CodeLines
from ...widgets.controls import ShortLabel, card, column, label, row, set_state

_CHART_LINES = 9  # the least height. In a lower window the slide scrolls.


class Slide(QWidget):
    """It keeps nothing that the demo does not, so it can be built anew for another theme at any moment."""

    def __init__(self, show: Slideshow, theme: Theme, size: float) -> None:
        """`size` is that of its type, as a multiple of the body's."""
        super().__init__()
        self._show = show
        self._drawn: list[object] = []
        card_size = size * (1.2 if len(show.steps) < 3 else 1)
        self.cards = [StepCard(show.demo, step, card_size) for step in show.steps]
        name_px = max(self.fontMetrics().horizontalAdvance(step.title) for step in show.demo.steps)
        margins = (4, name_px / self.fontMetrics().height() + 2)
        tip = "Each way, from the moment that its work began."
        self.plots = Plots(theme, "Race", tip, margins=margins, size=size)
        self.plots.setMinimumSize(*(lines * self.plots.line_px for lines in (18, _CHART_LINES)))
        self.plots.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the arrow keys turn the slides
        self.wrong_read = WrongRead(size)
        self.wrong_read.setVisible(show.demo.measure == "wrong-reads")
        pairs = [(one, other) for one in show.steps for other in show.steps]
        self.code = CodeLines(
            theme, scale=size, fewest_lines=max(3, *(len(changed_lines(*p)) for p in pairs))
        )
        frame, code = card(), card()
        column(self.plots, on=frame, margin=6)
        column(self.code, on=code, margin=6)
        pictures = column(self.wrong_read, frame)
        pictures.setStretch(1, 1)
        body = row(column(*self.cards), pictures, spacing=10)
        body.setStretch(0, 1)
        body.setStretch(1, 2)
        column(body, code, on=self, spacing=10).setStretch(0, 1)

    def redraw(self) -> None:
        demo, steps = self._show.demo, self._show.steps
        # A rate in its first moments is wild, so a ratio appears when its step is over.
        base = next((step for step in steps if step.is_over and step.reading.value), None)
        for each, step in zip(self.cards, steps, strict=True):
            has_ratio = base and step.is_over and step is not base
            each.redraw(speedup(demo, base.reading, step.reading) if base and has_ratio else None)
            set_state(each, "current", step is self._show.step)
        self.code.show_edits(map(" ".join, self._show.code()))
        self.wrong_read.show_read(wrong_read(steps), is_over=steps[0].state == "finished")
        if (state := [(step.is_over, step.reading.course) for step in steps]) != self._drawn:
            self._drawn = [*state]
            self.plots.is_still = all(step.state != "running" for step in steps)
            self.plots.draw(demo_charts(demo, steps))


class StepCard(QFrame):
    def __init__(self, demo: Demo, step: StepRun, size: float) -> None:
        super().__init__()
        self.setObjectName("stepCard")
        self._demo, self.step = demo, step
        role = "after" if role_of(demo, step) == "after" else ""
        self.state = ShortLabel(role="muted")
        self.ratio = label(role=role, scale=1.6 * size)
        self.values = [label(role=role, scale=HEADLINE * size), label(scale=1.25 * size)]
        self.captions = [label(role="muted", scale=min(1, TICKS * size)) for _ in self.values]
        self.problem = label(role="muted", wrap=True)
        self.problem.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.values[1].setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom)
        self.values[1].setContentsMargins(0, 0, 0, self.fontMetrics().height() // 5)
        heading = row(label(step.definition.title, role=role, scale=1.2 * size), None, self.state, self.ratio)
        self.ratio.setMinimumHeight(self.ratio.fontMetrics().height())
        numbers = [row(first, None, second) for first, second in (self.values, self.captions)]
        box = column(None, heading, *numbers, self.problem, None, on=self, spacing=0)
        box.setContentsMargins(16, 2, 16, 4)
        box.setStretchFactor(self.problem, 8)

    def redraw(self, ratio: float | None) -> None:
        step, demo = self.step, self._demo
        words = {"waiting": "", "running": f"{step.reading.phase}…", "finished": ""}
        self.state.setText(words.get(step.state, step.state))
        self.setToolTip(work_done(demo, step))
        self.ratio.setText(f"{factor(ratio)}x" if ratio else "")
        problem = f"Left out, as {step.problem}." if step.state == "unavailable" else step.problem or ""
        self.problem.setText(printable(problem))
        self.problem.setVisible(bool(problem))
        shown = figures(demo, step.reading)
        for figure, value, caption in zip(shown, self.values, self.captions, strict=True):
            is_known = figure.value != units.UNAVAILABLE
            for widget, text in ((value, figure.value), (caption, figure.caption)):
                widget.setText(text if is_known else " ")
                widget.setVisible(not problem)
        set_state(self.values[1], "wrong", demo.measure == "wrong-reads" and bool(step.reading.wrong_share))


class WrongRead(QFrame):
    """One record that was asked for, over the one that came."""

    def __init__(self, size: float) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.asked, self.got = ShortLabel(scale=1.25 * size), ShortLabel(scale=1.25 * size)
        grid = QGridLayout(self)
        grid.setContentsMargins(16, 8, 16, 8)
        grid.setHorizontalSpacing(18)
        grid.setColumnStretch(1, 1)
        for index, (words, record) in enumerate((("Asked for", self.asked), ("Was given", self.got))):
            grid.addWidget(label(words, role="muted", scale=size), index, 0)
            grid.addWidget(record, index, 1)

    def show_read(self, read: tuple[str, str] | None, *, is_over: bool) -> None:
        asked, got = read or (("every record", "the right one, this time") if is_over else ("…", "…"))
        self.asked.setText(printable(asked))
        self.got.setText(printable(got))
        set_state(self.got, "wrong", read is not None)
