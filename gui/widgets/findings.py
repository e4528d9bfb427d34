"""What a run has to tell besides its numbers: findings, notes, and the last output of a failure."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from ...core.results.wording import describe_action, describe_evidence, describe_finding, printable
from ...core.runs.causes import Cause
from ...core.runs.events import Finding
from ..theme import fixed_font
from .controls import button, card, column, describe, label, row, set_state

_MAX_LINES = 12
_MAX_HEIGHT_SHARE = 0.22  # of the window
_MAX_NOTES = 30
_LAST_OUTPUT_LINES = 4
_UNBROKEN = str.maketrans({" ": "\N{NO-BREAK SPACE}", "/": "/\N{WORD JOINER}", "-": "-\N{WORD JOINER}"})


def wrap_between_facts(facts: list[str]) -> str:
    """One line of facts, which a label breaks only between two of them, unless one is long."""
    whole = (fact.translate(_UNBROKEN) if len(fact) < 70 else fact for fact in facts)
    return printable("  ·  ".join(whole))


class FindingCard(QFrame):
    clicked = Signal()
    action_chosen = Signal(object)

    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self.finding = finding
        self.setProperty("role", "finding")
        self._words, self._evidence = label(wrap=True), label(role="muted", wrap=True)
        cause = label(
            printable(finding.cause), role="good" if finding.cause == Cause.SCALES else "finding-cause"
        )
        set_state(cause, "wrong", finding.cause == Cause.WRONG_DATA)
        box = row(cause, on=self, spacing=12)
        box.setContentsMargins(12, 5, 8, 5)
        box.addLayout(column(self._words, self._evidence, spacing=1), 1)
        if changes := finding.action:
            tip = "Run the job again with this change."
            box.addWidget(button(describe_action(changes), tip, lambda: self.action_chosen.emit(changes)))
        if finding.start_s is not None and finding.end_s is not None:
            describe(self, f"Finding: {finding.cause}", "Click to mark in the plots when this happened.")
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.show_finding(finding)

    def show_finding(self, finding: Finding) -> None:
        self.finding = finding
        self._words.setText(printable(describe_finding(finding)))
        self._evidence.setText(wrap_between_facts(describe_evidence(finding).split("  ·  ")))
        self._evidence.setVisible(bool(finding.evidence))
        self.setAccessibleDescription(self._words.text())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.finding.start_s is not None:
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.clicked.emit()
        else:
            event.ignore()


class Findings(QScrollArea):
    """Takes the height that its content needs, up to a few lines, and hides when there is nothing to say."""

    action_chosen = Signal(object)  # changes to the spec
    chosen = Signal(object)  # a finding, or None

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards: list[FindingCard] = []
        self.chosen_cause: str | None = None
        self._built_for: tuple[object, ...] = ([], [], [])
        self.hide()

    @property
    def chosen_finding(self) -> Finding | None:
        return next((each.finding for each in self.cards if each.finding.cause == self.chosen_cause), None)

    def show_all(self, findings: list[Finding], notes: list[str], output: list[str]) -> None:
        last_output = output[-_LAST_OUTPUT_LINES:]
        shape = ([(finding.cause, finding.action) for finding in findings], notes, last_output)
        if shape != self._built_for:
            self._built_for = shape
            self._build(findings, notes, last_output)
        elif [each.finding for each in self.cards] != findings:  # only their figures have moved
            for each, finding in zip(self.cards, findings, strict=True):
                each.show_finding(finding)
            self._fit()

    def choose(self, finding: Finding | None) -> None:
        self.chosen_cause = finding and finding.cause
        for each in self.cards:
            set_state(each, "chosen", each.finding.cause == self.chosen_cause)
        self.chosen.emit(finding)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _build(self, findings: list[Finding], notes: list[str], last_output: list[str]) -> None:
        self.cards = [FindingCard(finding) for finding in findings]
        for each in self.cards:
            each.setProperty("chosen", each.finding.cause == self.chosen_cause)
            each.action_chosen.connect(self.action_chosen)
            each.clicked.connect(self._toggle)
        if len(notes) > _MAX_NOTES:
            notes = [
                *notes[:_MAX_NOTES],
                f"And {len(notes) - _MAX_NOTES:,} more, which `fullbore show` lists.",
            ]
        parts = [_output_card(last_output)] if last_output else []
        parts += [*self.cards, *(label(printable(note), role="muted", wrap=True) for note in notes)]
        content = QWidget()
        column(*parts, on=content, spacing=4)
        if old := self.takeWidget():
            old.deleteLater()  # not now: one of its buttons may be what led here
        self.setWidget(content)
        content.show()
        self.setVisible(bool(parts))
        self._fit()
        if self.chosen_cause and not self.chosen_finding:
            self.choose(None)

    def _toggle(self) -> None:
        clicked = self.sender()
        assert isinstance(clicked, FindingCard)
        self.choose(None if clicked.finding.cause == self.chosen_cause else clicked.finding)

    def _fit(self) -> None:
        if content := self.widget():
            needed_px = max(content.heightForWidth(self.width()), 0) or content.sizeHint().height()
            line_px = self.fontMetrics().height()
            most_px = max(4 * line_px, min(_MAX_LINES * line_px, _MAX_HEIGHT_SHARE * self.window().height()))
            self.setFixedHeight(min(needed_px, round(most_px)))


def _output_card(lines: list[str]) -> QWidget:
    frame = card()
    text = label("\n".join(map(printable, lines)))
    text.setFont(fixed_font())
    text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    column(label("Last output", role="muted"), text, on=frame, margin=8, spacing=2)
    return frame
