"""What leads a run's view: the answer, one action, the change since the last run, the fix and the results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QWidget

from ...core.results.answer import LAST_OUTPUT, last_output, main_action, main_fault, outcome_rows
from ...core.results.change import Change
from ...core.results.result import RunResult, SweepResult, has_wrong_data
from ...core.results.wording import describe_action, describe_ceiling, printable
from ...core.runs.events import Finding
from ...core.runs.trial import Trial
from ..theme import HEADLINE, VERDICT, Theme
from .answer_parts import ChangeCard, Facts, Fix, Snippet
from .cautions import Cautions
from .controls import button, column, describe, label, row, scaled_font, set_state, show_text

_SIDE_BY_SIDE_LINES = 48  # the least width, in heights of a line, at which parts stand beside each other
_LINES_ACROSS = 42  # the answer grows with the window, to keep about this many of its own lines across


class AnswerPanel(QWidget):
    action_chosen = Signal(object)  # changes to the spec
    place_chosen = Signal(object)
    model_chosen = Signal(object)
    comparison_chosen = Signal(object)  # the run file of the last run

    def __init__(self, theme: Theme, *extras: QWidget) -> None:
        """`extras` stand beside the button."""
        super().__init__()
        # If there is a fault, it is the headline, and the verdict stands under it in small type.
        self.headline = label(role="verdict", scale=VERDICT, wrap=True)
        self.verdict = label(role="verdict", scale=VERDICT, wrap=True)
        self._action: Callable[[], object] = list
        self.button = button("Run", "", lambda: self._action(), role="primary")
        self.warnings, self.change, self.fix = Cautions(in_sight=3), ChangeCard(theme), Fix(theme)
        self.outcome = Facts()
        self.command = Snippet(theme, "To get this count without Fullbore", look="output")
        self.output = Snippet(theme, "Its last output", look="output", most_lines=None)
        self.change.compare_requested.connect(self.comparison_chosen)
        self.fix.place_chosen.connect(self.place_chosen)
        self._top = row(column(self.headline, self.verdict, spacing=3), spacing=16)
        self._top.addLayout(column(row(*extras, self.button, None, spacing=6), None))
        self._top.setStretch(0, 1)
        self._top.setContentsMargins(2, 0, 0, 3)
        parts = (self.warnings, self.change, self.fix, self.outcome, self.command, self.output)
        column(self._top, *parts, on=self, spacing=6)
        for part in (self.headline, self.button, *parts):
            part.hide()

    def show_result(
        self,
        result: RunResult,
        verdict: str,
        trial: Trial | None,
        change: Change | None,
        model: Path | None = None,
    ) -> None:
        """`trial` is the one whose source and output may be quoted, and `model` one that it saved."""
        fault = main_fault(result)
        show_text(self.headline, fault.message if fault else "")
        self._size_type()
        show_text(self.verdict, verdict)
        set_state(self.verdict, "minor", bool(fault))
        set_state(self.verdict, "failed", result.error is not None)
        set_state(self.headline, "failed", has_wrong_data(result))
        rows = [row for row in outcome_rows(result, trial) if not (fault or change) or row[0] != LAST_OUTPUT]
        command = None
        if isinstance(result, SweepResult) and result.status != "running":
            command = None if fault else result.without_fullbore
            rows += [("Larger machines", forecast)] if (forecast := describe_ceiling(result)) else []
        self.outcome.show_facts(rows)
        self.command.show_code(command or "")
        self.output.show_code("\n".join(last_output(trial)) if trial and result.error else "")
        self.fix.show_finding(fault, trial)
        self.change.show_change(change)
        self._offer(result, fault, model)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_type()
        ways = QBoxLayout.Direction
        is_wide = self.width() >= _SIDE_BY_SIDE_LINES * self.fontMetrics().height()
        for box in (self._top, self.fix.box, self.outcome.box):
            box.setDirection(ways.LeftToRight if is_wide else ways.TopToBottom)

    def _size_type(self) -> None:
        fitting = round(4 * self.width() / self.fontMetrics().height() / _LINES_ACROSS) / 4
        large = max(VERDICT, min(HEADLINE, fitting))
        for words, scale in ((self.headline, large), (self.verdict, 1 if self.headline.text() else large)):
            if (font := scaled_font(QApplication.font(), scale)).pointSizeF() != words.font().pointSizeF():
                words.setFont(font)

    def _offer(self, result: RunResult, fault: Finding | None, model: Path | None) -> None:
        place = fault.where[0] if fault and fault.where else None
        changes = main_action(result)
        is_a_count = isinstance(result, SweepResult) and changes == result.recommended_changes
        if place and place.file and (is_a_count or not changes):
            text, tip = "Show the line", "See the line in the rest of the code, and open it in your editor."
            self._action = partial(self.place_chosen.emit, place)
        elif changes:
            text, tip = describe_action(changes), "Run the job again with this change, and compare the two."
            self._action = partial(self.action_chosen.emit, changes)
        elif model:
            text, tip = "Try the model", "See the nearest words and documents in the model that was saved."
            self._action = partial(self.model_chosen.emit, model)
        else:
            text = tip = ""
        if text != self.button.accessibleName():
            self.button.setText(printable(text).replace("&", "&&"))
            describe(self.button, text, tip)
            self.button.setVisible(bool(text))
