"""The cards under a run's answer: the fix, the change since the last run, and the results."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFormLayout, QFrame, QWidget

from ...core.results.answer import LAST_OUTPUT
from ...core.results.change import Change
from ...core.results.profile import excerpt, file_name
from ...core.results.wording import printable
from ...core.runs.events import Finding, Place
from ...core.runs.trial import Trial
from ..theme import Theme
from .code_lines import CodeLines
from .controls import ShortLabel, button, card, column, label, row, set_state, show_text

_LONGEST_FIGURE = 14  # characters
_MOST_FIGURES = 5
_SNIPPET_LINES = 6


class Snippet(QFrame):
    """Some code under a title, to be copied. Of a long piece, only the start is shown at first."""

    def __init__(
        self, theme: Theme, title: str, *, look: str = "code", most_lines: int | None = _SNIPPET_LINES
    ) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._text, self._look, self._most_lines = "", look, most_lines
        self.code = CodeLines(theme)
        copy = button(
            "Copy", "Copy this.", lambda: QGuiApplication.clipboard().setText(self._text), role="link"
        )
        self._more = button("Show all", "Show all of this code, or only its start.", self._write, role="link")
        self._more.setCheckable(True)
        _lay_out_code(self, ShortLabel(title, role="title"), self.code, self._more, copy)

    def show_code(self, text: str) -> None:
        self._text = text
        self._write()

    def _write(self) -> None:
        lines, most = self._text.strip("\n").splitlines(), self._most_lines
        brief = [line for line in lines if line.strip()]
        is_long = most is not None and len(lines) > most
        if is_long and not self._more.isChecked():
            lines = brief[:most]
        self.code.show_text(lines, self._look)
        self._more.setVisible(is_long and len(brief) > (most or 0))
        self._more.setText("Show less" if self._more.isChecked() else "Show all")
        self.setVisible(bool(lines))


class Fix(QWidget):
    """The advice, over the line at fault and the code that shows the cure."""

    place_chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._place: Place | None = None
        self.advice, self.file = label(wrap=True), ShortLabel(role="title")
        self.advice.setContentsMargins(2, 0, 0, 2)
        self.source, self.snippet, self._left = (
            CodeLines(theme),
            Snippet(theme, "The fix, as an example"),
            card(),
        )
        link = button(
            "Open",
            "See this line in the Code view.",
            lambda: self.place_chosen.emit(self._place),
            role="link",
        )
        _lay_out_code(self._left, self.file, self.source, link)
        self.box = row(spacing=6)
        for part in (self._left, self.snippet):
            part.setMinimumWidth(1)
            self.box.addWidget(part, 1)
        column(self.advice, self.box, on=self, spacing=6)

    def show_finding(self, finding: Finding | None, trial: Trial | None) -> None:
        self.setVisible(bool(finding and (finding.advice or finding.where)))
        if finding is None:
            return
        place = self._place = finding.where[0] if finding.where else None
        source = (
            excerpt(trial.stacks.source, place, around=3 if finding.snippet else 2) if place and trial else []
        )
        self.source.show_source(source, place and place.line)
        self.file.setText(printable(file_name(place.file or "")) if place else "")
        self._left.setVisible(bool(source))
        show_text(self.advice, finding.advice.replace("`", ""))
        self.snippet.show_code(finding.snippet or "")


class ChangeCard(QFrame):
    compare_requested = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._change: Change | None = None
        self.sentence, self.edits = label(role="change", scale=1.35, wrap=True), CodeLines(theme)
        self._cautions = label(role="caution", wrap=True)
        link = button("Compare the two", "Set this run beside the last one.", self._compare, role="link")
        heading = row(self.sentence, column(link, None))
        heading.setStretch(0, 1)
        column(heading, self.edits, self._cautions, on=self, spacing=4).setContentsMargins(12, 8, 8, 8)

    def show_change(self, change: Change | None) -> None:
        self._change = change
        self.setVisible(change is not None)
        if change:
            show_text(self.sentence, change.sentence)
            set_state(self.sentence, "better", change.is_better is True)
            set_state(self.sentence, "worse", change.is_better is False)
            self.edits.show_edits(change.edits)
            show_text(self._cautions, " ".join(change.cautions))

    def _compare(self) -> None:
        assert self._change
        self.compare_requested.emit(self._change.previous)


class Facts(QFrame):
    """Named results. The short ones are set as figures, beside a table of the rest."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._figures = [(label(scale=1.25), ShortLabel(role="muted")) for _ in range(_MOST_FIGURES)]
        self._cells, self._table = [QWidget() for _ in self._figures], FactTable()
        for cell, parts in zip(self._cells, self._figures, strict=True):
            column(None, *parts, None, on=cell, spacing=0).setContentsMargins(0, 0, 28, 0)
        self.box = row(row(*self._cells, None, spacing=0), on=self, spacing=4)
        self.box.addWidget(self._table, 1, Qt.AlignmentFlag.AlignVCenter)
        self.box.setContentsMargins(12, 6, 12, 7)

    def show_facts(self, facts: list[tuple[str, str]]) -> None:
        short = [fact for fact in facts if len(fact[1]) <= _LONGEST_FIGURE and fact[0] != LAST_OUTPUT]
        del short[_MOST_FIGURES:]
        for (value, caption), (name, text) in zip(self._figures, short, strict=False):
            value.setText(printable(text))
            caption.setText(printable(name))
        for index, cell in enumerate(self._cells):
            cell.setVisible(index < len(short))
        self._table.show_facts([fact for fact in facts if fact not in short])
        self.setVisible(bool(facts))


class FactTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._facts: list[tuple[str, str]] = []
        self._form = QFormLayout(self, horizontalSpacing=18, verticalSpacing=3)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def show_facts(self, facts: list[tuple[str, str]]) -> None:
        if facts == self._facts:
            return
        self._facts = facts
        while self._form.rowCount():
            self._form.removeRow(0)
        for name, text in facts:
            value = label(printable(text), wrap=True)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._form.addRow(label(printable(name), role="muted"), value)


def _lay_out_code(frame: QFrame, title: QWidget, code: CodeLines, *links: QWidget) -> None:
    heading = row(title, None, *links, spacing=4)
    heading.setContentsMargins(4, 0, 0, 0)
    column(heading, code, None, on=frame, spacing=0).setContentsMargins(8, 5, 8, 4)
