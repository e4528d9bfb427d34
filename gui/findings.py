"""What a run has to tell besides its numbers: findings, notes, and the last output of a failure."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QWidget

from ..core.reports.wording import describe_action, describe_evidence, describe_finding
from ..core.runs.events import Finding
from .controls import button, card, column, label, row

_MAX_LINES = 10
_LAST_OUTPUT_LINES = 4


class Findings(QScrollArea):
    """Takes the height that its content needs, up to a few lines, and hides when there is nothing to say."""

    action_chosen = Signal(object)  # changes to the spec

    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._shown: tuple[list[Finding], list[str], list[str]] = ([], [], [])
        self.hide()

    def show_all(self, findings: list[Finding], notes: list[str], output: list[str]) -> None:
        last_output = output[-_LAST_OUTPUT_LINES:]
        if (findings, notes, last_output) == self._shown:
            return
        self._shown = (findings, notes, last_output)
        parts = [_output_card(last_output)] if last_output else []
        parts += [self._finding_card(finding) for finding in findings]
        parts += [label(note, role="muted", wrap=True) for note in notes]
        content = QWidget()
        column(*parts, on=content, spacing=6)
        self.setWidget(content)
        content.show()
        self.setVisible(bool(parts))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if content := self.widget():
            needed_px = max(content.heightForWidth(self.viewport().width()), 0) or content.sizeHint().height()
            self.setFixedHeight(min(needed_px, self.fontMetrics().height() * _MAX_LINES))

    def _finding_card(self, finding: Finding) -> QWidget:
        frame = card()
        words = column(
            label(describe_finding(finding), wrap=True),
            label(describe_evidence(finding), role="muted", wrap=True),
            spacing=2,
        )
        box = row(
            label(finding.cause, role="good" if finding.cause == "scales" else "cause"),
            on=frame,
            margin=8,
            spacing=12,
        )
        box.addLayout(words, 1)
        if changes := finding.action:
            tip = "Run the job again with this change."
            box.addWidget(button(describe_action(changes), tip, lambda: self.action_chosen.emit(changes)))
        return frame


def _output_card(lines: list[str]) -> QWidget:
    frame = card()
    text = label("\n".join(lines))
    text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    column(label("Last output", role="muted"), text, on=frame, margin=8, spacing=2)
    return frame
