"""A column for each run: its figures and their ratios, the settings that differ, and its machine."""

import re
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractButton,
    QFrame,
    QGridLayout,
    QLabel,
    QLayout,
    QRadioButton,
    QScrollArea,
    QWidget,
)

from ....core.results.compared_run import ComparedRun
from ....core.results.comparison import Comparison
from ....core.results.wording import describe_finding, printable
from ...theme import Theme
from ...widgets.code_lines import CodeLines
from ...widgets.controls import button, describe, label, row
from ...widgets.findings import cause_label

_MOST_IN_LARGE_TYPE = 3
_LONGEST_VALUE = 120
_TOP = Qt.AlignmentFlag.AlignTop


class ComparisonTable(QScrollArea):
    """Each signal gives the index of a run."""

    baseline_chosen = Signal(int)
    featured = Signal(int)
    removed = Signal(int)
    opened = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._grid = QGridLayout()
        self.setObjectName("comparisonTable")
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        describe(self, "Figures and settings", "Each ratio is a run's figure divided by the baseline's.")

    def needed(self, width_px: int | None = None) -> QSize:
        """The size at which nothing has to be scrolled to."""
        content, bar_px = self.widget(), self.verticalScrollBar().sizeHint().width()
        if content is None:
            return QSize(0, 0)
        least_px = content.minimumSizeHint().width() + bar_px
        width_px = max(width_px or 0, least_px)
        return QSize(least_px, max(content.heightForWidth(width_px), content.minimumSizeHint().height()))

    def filling(self, comparison: Comparison, edits: Sequence[str]) -> Iterator[None]:
        """Build the table out of sight, a step at a time, and then show it. Styling its labels is slow."""
        content = QWidget(self.viewport())
        content.hide()
        try:
            for _ in self._build(content, comparison, edits):
                content.ensurePolished()
                for part in content.findChildren(QWidget):
                    part.sizeHint()
                yield
        except GeneratorExit:
            content.deleteLater()
            raise
        focused = self.focusWidget()
        focused_name = focused.objectName() if focused and focused.hasFocus() else ""
        if old := self.takeWidget():
            old.deleteLater()  # not at once: one of its buttons may be in the middle of a click
        self.setWidget(content)
        if focused_name and (again := content.findChild(QAbstractButton, focused_name)):
            again.setFocus()
        yield

    def _build(self, content: QWidget, comparison: Comparison, edits: Sequence[str]) -> Iterator[None]:
        runs = comparison.runs
        is_presenting, line_px = self._theme.presenting, self.fontMetrics().height()
        scale = 1.25 if len(runs) <= _MOST_IN_LARGE_TYPE and not is_presenting else 1
        self._grid = QGridLayout(content)
        self._grid.setContentsMargins(line_px // 2, line_px // 4, line_px // 4, line_px // 4)
        self._grid.setHorizontalSpacing(round(line_px * (0.7 if is_presenting else 1.2)))
        self._grid.setVerticalSpacing(round(line_px * (0.2 if scale == 1 else 0.45)))
        self._add_row("", [self._heading(comparison, index) for index in range(len(runs))])
        if not is_presenting:
            self._add_row("Baseline", [self._choice(comparison, index) for index in range(len(runs))])
        if any(own.flags for own in runs):
            self._add_row("", [_flags(own) for own in runs])
        yield
        self._add_rule("")
        self._add_measures(comparison, scale)
        yield
        self._add_rule("Settings that differ" if comparison.settings else "The settings are the same")
        for name, values in comparison.settings:
            self._add_row(name, [_words(value) for value in values])
        if edits:
            self._add_rule(f"Edited from {comparison.baseline.key} to {comparison.featured.key}")
            self._grid.addWidget(lines := CodeLines(self._theme), self._grid.rowCount(), 0, 1, -1)
            lines.show_edits(edits)
        yield
        self._add_machines(comparison)
        yield
        if any(own.result.findings for own in runs):
            self._add_rule("Diagnosis")
            self._add_row("Main finding", [_finding(own) for own in runs])
        if comparison.phases:
            self._add_rule("Time in each phase")
        for name, values in comparison.phases:
            self._add_row(name, [label(value) for value in values])
        for index in range(len(runs)):
            self._grid.setColumnStretch(index + 1, 1)
            self._grid.setColumnMinimumWidth(
                index + 1, round(line_px * _column_lines(len(runs), is_presenting))
            )
        self._grid.setRowStretch(self._grid.rowCount(), 1)
        yield

    def _add_measures(self, comparison: Comparison, scale: float) -> None:
        metrics = self.fontMetrics()
        compared = (cell.text for measure in comparison.measures for cell in measure.cells if cell.change)
        value_px = max(map(metrics.horizontalAdvance, compared), default=0)  # so that the ratios line up
        for heading, cells in comparison.measures:
            figures = []
            for own, cell in zip(comparison.runs, cells, strict=True):
                value = label(printable(cell.text))
                value.setMinimumWidth(max(value_px * bool(cell.change), value.sizeHint().width()))
                change = label(cell.change, role=comparison.role_of(own), scale=max(1.01, scale))
                figures.append(row(value, change, None, spacing=metrics.height() // 2))
            self._add_row(heading, figures, Qt.AlignmentFlag.AlignVCenter)

    def _add_machines(self, comparison: Comparison) -> None:
        if len(comparison.machine_keys) == 1:
            return
        self._add_rule("Machines")
        groups = [keys.split(", ") for keys in comparison.machine_keys]
        places = [next(i for i, keys in enumerate(groups) if own.key in keys) for own in comparison.runs]
        for fact in comparison.machines:
            if fact.differs:
                self._add_row(fact.label, [_words(fact.values[place]) for place in places])

    def _add_row(self, name: str, cells: Sequence[QWidget | QLayout], align: Qt.AlignmentFlag = _TOP) -> None:
        at = self._grid.rowCount()
        most_px = 10 * self.fontMetrics().height()
        short = self.fontMetrics().elidedText(printable(name), Qt.TextElideMode.ElideRight, most_px)
        self._grid.addWidget(label(short, role="muted"), at, 0, align)
        for index, cell in enumerate(cells):
            if isinstance(cell, QLayout):
                self._grid.addLayout(cell, at, index + 1)
            else:
                self._grid.addWidget(cell, at, index + 1)

    def _add_rule(self, title: str) -> None:
        rule = label(title, role="section", scale=1.01)
        rule.setIndent(0)
        if not title:
            rule.setFixedHeight(1)
        self._grid.addWidget(rule, self._grid.rowCount(), 0, 1, -1)

    def _heading(self, comparison: Comparison, index: int) -> QLayout:
        own = comparison.runs[index]
        role = comparison.role_of(own)
        patch, words = self._theme.colour(role).name(), self._theme.words_on(role).name()
        key = self._button(own.key, "Highlight", own, lambda: self.featured.emit(index), role="key")
        key.setStyleSheet(f"QPushButton {{ background: {patch}; color: {words}; }}")
        name = label(_breakable(own.name), scale=1.01, wrap=True)
        name.setMinimumWidth(0)  # so that its longest word sets it
        describe(name, own.name, f"{own.header.id}, started {own.header.created}")
        heading = row(key, spacing=6)
        heading.addWidget(name, 1)
        return heading

    def _choice(self, comparison: Comparison, index: int) -> QLayout:
        own = comparison.runs[index]
        radio = QRadioButton()
        radio.setObjectName(f"Baseline {own.key}")
        radio.setAutoExclusive(False)  # so that Tab reaches each one; the table is filled anew on a click
        radio.setChecked(own is comparison.baseline)
        describe(radio, f"Baseline: {own.name}", f"Compare the others with {own.name}.")
        radio.clicked.connect(lambda: (radio.setChecked(True), self.baseline_chosen.emit(index)))
        show = self._button("Open", "Open", own, lambda: self.opened.emit(index))
        remove = self._button("✕", "Leave out", own, lambda: self.removed.emit(index))
        return row(radio, show, remove, None, spacing=4)

    def _button(
        self, text: str, verb: str, own: ComparedRun, on_click: Callable[[], object], *, role: str = "quiet"
    ) -> QWidget:
        widget = button(text, f"{verb} {own.name}.", on_click, role=role)
        widget.setAccessibleName(f"{verb} {own.name}")
        widget.setObjectName(f"{verb} {own.key}")
        return widget


def _column_lines(runs: int, is_presenting: bool) -> float:
    """The least width of a run's column, in heights of a line."""
    return 4.5 if is_presenting else 9.5 if runs == 2 else 7


def _flags(own: ComparedRun) -> QLabel:
    role = "error" if not own.is_sound else "muted" if own.flags == ["sweep"] else "flag"
    return label(", ".join(own.flags), role=role, wrap=True)


def _finding(own: ComparedRun) -> QLabel:
    if not own.result.findings:
        return label("none", role="muted")
    finding = own.result.findings[0]
    widget = cause_label(finding.cause)
    describe(widget, finding.cause, describe_finding(finding))
    return widget


def _words(text: str) -> QLabel:
    text = " ".join(printable(text).split())
    widget = label(_breakable(text[:_LONGEST_VALUE]) + "…" * (len(text) > _LONGEST_VALUE), wrap=True)
    widget.setAlignment(_TOP)
    widget.setMinimumWidth(0)  # so that its longest word sets it
    describe(widget, text, text)
    return widget


def _breakable(text: str) -> str:
    """A label breaks lines only between words, so a long path gets places to break at."""
    return re.sub(r"\S{15,}", lambda word: re.sub(r"[^/_=-]{0,13}.", "\\g<0>\u200b", word[0]), text)
