"""A run's findings, each with its evidence folded away, and its notes."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from ...core.results.evidence import describe_evidence
from ...core.results.wording import cause_role, describe_action, describe_finding, printable
from ...core.runs.events import Finding
from ..theme import Theme
from .cautions import Cautions
from .code_lines import CodeLines
from .controls import button, column, describe, label, row, set_state

_MAX_NOTES = 30


def cause_label(cause: str) -> QLabel:
    roles = {"cpu": "good", "waste_text": "cause", "failure": "bad"}
    return label(printable(cause), role=roles.get(cause_role(cause), "muted"))


class FindingCard(QFrame):
    clicked = Signal()
    action_chosen = Signal(object)

    def __init__(self, theme: Theme, finding: Finding, *, leads: bool) -> None:
        """The words of a finding that `leads` are at the top of the view already."""
        super().__init__()
        self.finding, self._leads = finding, leads
        self.setProperty("role", "finding")
        self._words, self.evidence = label(wrap=True), label(role="muted", wrap=True)
        self._snippet = CodeLines(theme)
        self._unfold = button("Evidence", "Show or hide what was measured.", self._write, role="quiet")
        self._unfold.setCheckable(True)
        top = row(cause_label(finding.cause), self._words, spacing=12)
        top.setStretch(1, 1)
        if (changes := finding.action) and not leads:
            tip = "Run the job again with this change."
            top.addWidget(button(describe_action(changes), tip, lambda: self.action_chosen.emit(changes)))
        top.addWidget(self._unfold)
        column(top, self.evidence, self._snippet, on=self, spacing=2).setContentsMargins(12, 3, 6, 3)
        if finding.start_s is not None and finding.end_s is not None:
            describe(self, f"Finding: {finding.cause}", "Click to mark in the plots when this happened.")
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._write()

    def show_finding(self, finding: Finding) -> None:
        if finding != self.finding:
            self.finding = finding
            self._write()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.finding.start_s is not None:
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clicked.emit()
        else:
            event.ignore()

    def _write(self) -> None:
        finding, is_unfolded = self.finding, self._unfold.isChecked()
        when = "Click here to see when it happened." if finding.start_s is not None else None
        brief = " ".join(filter(None, (finding.cost, when)))
        self._words.setText(printable(brief if self._leads else describe_finding(finding).replace("`", "")))
        self.evidence.setText(printable(describe_evidence(finding)))
        self.evidence.setVisible(is_unfolded)
        snippet = finding.snippet if is_unfolded and not self._leads else None
        self._snippet.show_text((snippet or "").splitlines())
        self._unfold.setEnabled(bool(self.evidence.text() or finding.snippet))
        self.setAccessibleDescription(printable(describe_finding(finding)))


class Findings(QWidget):
    action_chosen = Signal(object)  # changes to the spec
    chosen = Signal(object)  # a finding, or None

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.cards: list[FindingCard] = []
        self.notes = Cautions(in_sight=2)
        self.notes.setProperty("plain", True)
        self.chosen_cause: str | None = None
        self._built_for: list[object] = []
        self._box = column(self.notes, on=self, spacing=4)
        self.hide()

    @property
    def chosen_finding(self) -> Finding | None:
        return next((each.finding for each in self.cards if each.finding.cause == self.chosen_cause), None)

    def show_all(self, findings: list[Finding], notes: list[str], lead: Finding | None = None) -> None:
        shape: list[object] = [(finding.cause, finding.action, finding is lead) for finding in findings]
        if shape != self._built_for:
            self._built_for = shape
            self._build(findings, lead)
        for each, finding in zip(self.cards, findings, strict=True):
            each.show_finding(finding)
        if (more := len(notes) - _MAX_NOTES) > 0:
            notes = [*notes[:_MAX_NOTES], f"And {more:,} more, which `fullbore show` lists."]
        self.notes.show_all(notes)
        self.setVisible(bool(findings or notes))

    def choose(self, finding: Finding | None) -> None:
        self.chosen_cause = finding and finding.cause
        for each in self.cards:
            set_state(each, "chosen", each.finding.cause == self.chosen_cause)
        self.chosen.emit(finding)

    def _build(self, findings: list[Finding], lead: Finding | None) -> None:
        for old in self.cards:
            old.hide()
            old.deleteLater()  # not now: one of its buttons may be what led here
        self.cards = [FindingCard(self._theme, finding, leads=finding is lead) for finding in findings]
        for index, each in enumerate(self.cards):
            each.setProperty("chosen", each.finding.cause == self.chosen_cause)
            each.action_chosen.connect(self.action_chosen)
            each.clicked.connect(self._toggle)
            self._box.insertWidget(index, each)
        if self.chosen_cause and not self.chosen_finding:
            self.choose(None)

    def _toggle(self) -> None:
        clicked = self.sender()
        assert isinstance(clicked, FindingCard)
        self.choose(None if clicked.finding.cause == self.chosen_cause else clicked.finding)
