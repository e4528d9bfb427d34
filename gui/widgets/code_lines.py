"""A few lines of code, a diff or a program's output, as text that can be selected."""

import itertools

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from ...core.results.wording import printable
from ..theme import fixed_font
from .controls import ShortLabel, column, label

_EDIT_ROLES = {"+ ": "added", "- ": "removed"}


class CodeLines(QFrame):
    def __init__(self, *, wraps: bool = True) -> None:
        """If it does not wrap, a long line is cut short, and its tooltip has the rest."""
        super().__init__()
        self._wraps = wraps
        self.setObjectName("codeLines")
        self.lines: list[tuple[str, str]] = []
        self._box = column(on=self, margin=4, spacing=0)
        self.hide()

    def show_edits(self, edits: list[str]) -> None:
        self.show_lines([(line, _EDIT_ROLES.get(line[:2], "muted")) for line in edits])

    def show_lines(self, lines: list[tuple[str, str]]) -> None:
        """Each with a role for the style sheet: "", "muted", "blamed", "added" or "removed"."""
        if lines == self.lines:
            return
        self.lines = lines
        while (item := self._box.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for role, group in itertools.groupby(lines, key=lambda line: line[1]):
            words = [printable(line) for line, _ in group]
            for text in (
                [label("\n".join(words), role=role, wrap=True)]
                if self._wraps
                else [ShortLabel(line, role=role) for line in words]
            ):
                text.setFont(fixed_font())
                text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                self._box.addWidget(text)
        self.setVisible(bool(lines))
