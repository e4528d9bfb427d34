"""What leads a run's view: the answer, one action, the fix, and the change since the last run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication, QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLabel, QWidget

from ...core.results.answer import (
    discard_warning,
    last_output,
    main_fault,
    outcome_rows,
)
from ...core.results.change import Change
from ...core.results.profile import excerpt, place_name
from ...core.results.result import RunResult, SweepResult, has_wrong_data
from ...core.results.wording import describe_action, describe_ceiling, printable
from ...core.runs.events import Finding
from ...core.runs.trial import Trial
from ..theme import HEADLINE, VERDICT
from .code_lines import CodeLines
from .controls import button, card, column, label, row, scaled_font, set_state
from .findings import wrap_between_facts

_SIDE_BY_SIDE_LINES = 48  # the least width, in heights of a line, at which parts stand beside each other
_LINES_ACROSS = 42  # the answer grows with the window, to keep about this many of its own lines across
_SNIPPET_LINES = 6  # of a longer one, until the rest is asked for


class AnswerPanel(QWidget):
    action_chosen = Signal(object)  # changes to the spec
    place_chosen = Signal(object)
    model_chosen = Signal(object)
    comparison_chosen = Signal(object)  # the run file of the last run

    def __init__(self, *extras: QWidget) -> None:
        """`extras` stand beside the button."""
        super().__init__()
        self.headline = label(role="verdict", scale=VERDICT, wrap=True)  # the fault, if there is one
        self.verdict = label(
            role="verdict", scale=VERDICT, wrap=True
        )  # which then stands under it, in small type
        self._action: Callable[[], object] = list
        self.button = button("Run", "", lambda: self._action(), role="primary")
        self.warning, self.outcome = label(role="caution", wrap=True), label(role="outcome", wrap=True)
        self.outcome.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.output, self.fix, self.change = CodeLines(), _Fix(), _ChangeCard()
        self.change.compare_requested.connect(self.comparison_chosen)
        self.forecast = label(role="muted", wrap=True)
        self._top = row(column(self.headline, self.verdict, self.forecast, spacing=2), spacing=16)
        self._top.addLayout(column(row(*extras, self.button, None, spacing=6), None))
        self._top.setStretch(0, 1)
        parts = (self.warning, self.change, self.fix, self.outcome, self.output)
        column(self._top, *parts, on=self, spacing=6)
        for part in (self.headline, self.forecast, self.button, *parts):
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
        _show(self.headline, fault.message if fault else "")
        self._size_type()
        _show(self.verdict, verdict)
        set_state(self.verdict, "minor", bool(fault))
        set_state(self.verdict, "failed", result.error is not None)
        set_state(self.headline, "failed", has_wrong_data(result))
        _show(self.warning, discard_warning(result) or "")
        rows = [] if isinstance(result, SweepResult) else outcome_rows(result, trial)
        rows = [row for row in rows if not fault or row[0] != "Last output"]
        _show(self.outcome, wrap_between_facts([f"{name}: {text}" for name, text in rows]))
        self.output.show_lines(
            [(line, "") for line in (last_output(trial) if trial and result.error else [])]
        )
        _show(self.forecast, describe_ceiling(result) or "")
        self.fix.show_finding(fault, trial)
        self.change.show_change(change)
        self._offer(result, fault, model)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_type()
        is_wide = self.width() >= _SIDE_BY_SIDE_LINES * self.fontMetrics().height()
        for box in (self._top, self.fix.box):
            box.setDirection(
                QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom
            )

    def _size_type(self) -> None:
        fitting = round(4 * self.width() / self.fontMetrics().height() / _LINES_ACROSS) / 4
        large = max(VERDICT, min(HEADLINE, fitting))
        for words, scale in ((self.headline, large), (self.verdict, 1 if self.headline.text() else large)):
            if (font := scaled_font(QApplication.font(), scale)).pointSizeF() != words.font().pointSizeF():
                words.setFont(font)

    def _offer(self, result: RunResult, fault: Finding | None, model: Path | None) -> None:
        place = fault.where[0] if fault and fault.where else None
        changes = result.recommended_changes if isinstance(result, SweepResult) else None
        changes = (fault and fault.action) or changes
        if place and place.file and not (fault and fault.action):
            text, tip = (
                "Show the line",
                "See the line among the rest of the code, and open it in your editor.",
            )
            self._action = partial(self.place_chosen.emit, place)
        elif changes and not (isinstance(result, SweepResult) and result.status == "running"):
            text, tip = describe_action(changes), "Run the job again with this change."
            self._action = partial(self.action_chosen.emit, changes)
        elif model:
            text, tip = "Try the model", "See the nearest words and documents in the model that was saved."
            self._action = partial(self.model_chosen.emit, model)
        else:
            text = tip = ""
        if text != self.button.accessibleName():
            self.button.setText(printable(text).replace("&", "&&"))
            self.button.setAccessibleName(text)
            self.button.setToolTip(tip)
            self.button.setVisible(bool(text))


class _Fix(QWidget):
    """The line at fault, beside the advice and the code that shows it."""

    def __init__(self) -> None:
        super().__init__()
        self._snippet = ""
        self.source, self.snippet = CodeLines(wraps=False), CodeLines()
        self.place, self.advice = label(role="muted", wrap=True), label(wrap=True)
        self._copy = button("Copy", "Copy this code.", self._to_clipboard, role="link")
        self._more = button("Show all", "Show all of this code, or only its start.", self._write, role="link")
        self._more.setCheckable(True)
        self._left, right = card(), card()
        column(self.place, self.source, None, on=self._left, margin=8, spacing=3)
        heading = row(self.advice, column(row(self._more, self._copy, spacing=2), None))
        heading.setStretch(0, 1)
        column(heading, self.snippet, None, on=right, margin=8, spacing=3)
        self.box = row(on=self, spacing=6)
        for part in (self._left, right):
            part.setMinimumWidth(1)
            self.box.addWidget(part, 1)

    def show_finding(self, finding: Finding | None, trial: Trial | None) -> None:
        self.setVisible(bool(finding and (finding.advice or finding.where)))
        if finding is None:
            return
        place = finding.where[0] if finding.where else None
        source = excerpt(trial.stacks.source, place, around=2) if place and trial else []
        roles = {place.line: "blamed"} if place else {}
        self.source.show_lines([(f"{n:>3}  {text}", roles.get(n, "muted")) for n, text in source])
        _show(self.place, place_name(place) if place and source else "")
        self._left.setVisible(bool(source))
        _show(self.advice, finding.advice)
        self._snippet = (finding.snippet or "").strip("\n")
        self._write()

    def _write(self) -> None:
        lines = self._snippet.splitlines()
        is_long = len(lines) > _SNIPPET_LINES + 1
        shown = [*lines[:_SNIPPET_LINES], "…"] if is_long and not self._more.isChecked() else lines
        self.snippet.show_lines([(line, "") for line in shown])
        self._more.setVisible(is_long)
        self._copy.setVisible(bool(lines))

    def _to_clipboard(self) -> None:
        QGuiApplication.clipboard().setText(self._snippet + "\n")


class _ChangeCard(QWidget):
    compare_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._change: Change | None = None
        self.sentence, self.edits = label(role="change", scale=1.25, wrap=True), CodeLines()
        self._cautions = label(role="muted", wrap=True)
        link = button("Compare the two", "Set this run beside the last one.", self._compare, role="link")
        heading = row(self.sentence, column(link, None))
        heading.setStretch(0, 1)
        column(heading, self.edits, self._cautions, on=(frame := card()), margin=8, spacing=3)
        column(frame, on=self)

    def show_change(self, change: Change | None) -> None:
        self._change = change
        self.setVisible(change is not None)
        if change:
            _show(self.sentence, change.sentence)
            set_state(self.sentence, "better", change.is_better is True)
            set_state(self.sentence, "worse", change.is_better is False)
            self.edits.show_edits(change.edits)
            _show(self._cautions, " ".join(change.cautions))

    def _compare(self) -> None:
        assert self._change
        self.compare_requested.emit(self._change.previous)


def _show(widget: QLabel, text: str) -> None:
    widget.setText(printable(text))
    widget.setVisible(bool(text))
