"""Messages and questions that stand in the window, because a dialog would cover a run."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QSizePolicy, QWidget

from ...core.errors import FullboreError
from .command_box import CommandBox
from .controls import button, column, label, row

_MAX_LENGTH = 1200


class Choice(NamedTuple):
    text: str
    tip: str
    action: Callable[[], object]
    role: str = ""


class _Notice(QFrame):
    def __init__(self, text: str, choices: Sequence[Choice], command: str, close: Callable[[], None]) -> None:
        super().__init__()
        self._close = close
        self.return_to: QWidget | None = None
        self.buttons = [
            button(each.text, each.tip, partial(self._choose, each), role=each.role) for each in choices
        ]
        words = label(text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH] + "…", wrap=True)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        top = row(*self.buttons, spacing=6)
        top.insertWidget(0, words, 1)
        box = column(top, on=self, spacing=6)
        box.setContentsMargins(12, 6, 6, 6)
        if command:
            box.addWidget(CommandBox(command, most_lines=8))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)

    def _choose(self, choice: Choice) -> None:
        self._close()
        choice.action()


class Notices(QWidget):
    """At most one on each topic. Any of a notice's buttons also closes it."""

    def __init__(self) -> None:
        super().__init__()
        self._notices: dict[str, _Notice] = {}
        self._box = column(on=self, spacing=6)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def tell(
        self, topic: str, text: str, choices: Sequence[Choice] = (), *, is_failure: bool = False
    ) -> None:
        dismiss = Choice("Dismiss", "Close this message (Esc).", lambda: None, role="quiet")
        self._show(topic, text, [*choices, dismiss], "", "failure" if is_failure else "notice")

    def ask(self, topic: str, text: str, choices: Sequence[Choice], *, command: str = "") -> None:
        """Cancel takes the focus, so that a key pressed once too often does no harm."""
        cancel = Choice("Cancel", "Do nothing (Esc).", lambda: None)
        notice = self._show(topic, text, [*choices, cancel], command, "notice")
        notice.return_to = QApplication.focusWidget()
        notice.buttons[-1].setFocus()

    @contextlib.contextmanager
    def reporting(self, topic: str) -> Iterator[None]:
        """A `FullboreError` ends the block, and is shown."""
        try:
            yield
        except FullboreError as error:
            self.tell(topic, str(error), is_failure=True)

    def withdraw(self, topic: str) -> None:
        if notice := self._notices.pop(topic, None):
            if notice.isAncestorOf(QApplication.focusWidget() or self):
                visible = [each for each in self.window().findChildren(QWidget) if each.isVisible()]
                (notice.return_to if notice.return_to in visible else self.window()).setFocus()
            notice.hide()
            notice.deleteLater()
        self.setVisible(bool(self._notices))

    def withdraw_all(self) -> None:
        for topic in list(self._notices):
            self.withdraw(topic)

    def _show(self, topic: str, text: str, choices: Sequence[Choice], command: str, role: str) -> _Notice:
        self.withdraw(topic)
        notice = self._notices[topic] = _Notice(text, choices, command, partial(self.withdraw, topic))
        notice.setProperty("role", role)
        notice.setAccessibleName(text)
        self._box.addWidget(notice)
        self.show()
        notice.show()
        return notice
