"""The menu, with the keys of its commands."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from ...core.control.desktop_entry import install_desktop_entry, remove_desktop_entry
from ..widgets.notices import Choice, Notices
from .appearance import THEMES, Appearance


class Command(NamedTuple):
    name: str
    words: str
    action: Callable[[], object]
    keys: tuple[str, ...] = ()


class Menu(QMenu):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.commands: dict[str, QAction] = {}
        self._window = window

    def add(self, *commands: Command, under: str = "") -> None:
        """A group of commands. `under` names a submenu for them."""
        menu = self.addMenu(under) if under else self
        for command in commands:
            action = self.commands[command.name] = QAction(command.words, self._window)
            action.setShortcuts([QKeySequence(key) for key in command.keys])
            action.setAutoRepeat(False)  # a held Ctrl+Enter would fill the queue
            action.triggered.connect(lambda *_, act=command.action: act())
            self._window.addAction(action)
            menu.addAction(action)
        menu.addSeparator()

    def add_themes(self, appearance: Appearance) -> None:
        menu = self.addMenu("Theme")
        group = QActionGroup(menu)
        for name, words in THEMES.items():
            action = menu.addAction(words, partial(appearance.choose_theme, name))
            action.setCheckable(True)
            action.setChecked(name == appearance.name)
            group.addAction(action)


def add_to_desktop(notices: Notices) -> None:
    def remove() -> None:
        with notices.reporting("desktop"):
            remove_desktop_entry()

    with notices.reporting("desktop"):
        text = f"Fullbore is now among your applications: {install_desktop_entry()}"
        notices.tell("desktop", text, [Choice("Remove", "Take it out again.", remove)])
