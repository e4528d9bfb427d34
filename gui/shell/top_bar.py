"""The row of tabs above the views."""

from functools import partial

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QPushButton, QWidget

from ..views import TABS
from ..widgets.controls import button, row
from .menu import Menu

_KEPT_TABS = 3


class TopBar(QWidget):
    """When it is too narrow it drops buttons from the right, all of which are in the menu too."""

    def __init__(self, menu: Menu) -> None:
        super().__init__()
        self.menu = menu
        trigger = self._trigger
        self.tabs = {
            tab.name: button(tab.title, f"{tab.tip} ({tab.key}).", partial(trigger, tab.name), role="tab")
            for tab in TABS
        }
        self.fold_button = button(
            "☰", "Show or hide the job form (Ctrl+B).", partial(trigger, "rail"), role="quiet"
        )
        self.fold_button.setAccessibleName("Job form")
        self.buttons = {
            name: button(name.title(), tip, partial(trigger, name), role="quiet")
            for name, tip in {
                "log": "Show or hide the job's output (Ctrl+L).",
                "export": "Save a report, a picture or the samples (Ctrl+E).",
                "present": "Fill the screen, in large type (F11).",
            }.items()
        }
        self.menu_button = button(
            "Menu ▾", "Every command, with its key (F10).", self.open_menu, role="quiet"
        )
        self.menu_button.setAccessibleName("Menu")
        for each in (*self.tabs.values(), self.buttons["log"]):
            each.setCheckable(True)
        tabs = list(self.tabs.values())
        minor = [self.tabs[tab.name] for tab in TABS if tab.is_minor]
        for each in minor:
            each.setProperty("minor", True)
        box = row(self.fold_button, *tabs, None, *self.buttons.values(), self.menu_button, on=self, spacing=2)
        box.insertSpacing(1 + len(tabs) - len(minor), 18)
        box.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._spare: list[QPushButton] = [*tabs[_KEPT_TABS:], *self.buttons.values()]

    def show_tab(self, current: str) -> None:
        for name, tab in self.tabs.items():
            tab.setChecked(name == current)

    def open_menu(self) -> None:
        corner = self.mapToGlobal(self.rect().bottomRight())
        corner.setX(corner.x() - self.menu.sizeHint().width())
        self.menu.popup(corner)

    def minimumSizeHint(self) -> QSize:
        return QSize(self._width_without(self._spare), self.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._fit()
        return super().event(event)

    def _trigger(self, command: str) -> None:
        self.menu.commands[command].trigger()

    def _fit(self) -> None:
        for index, each in enumerate(self._spare):
            each.setVisible(self._width_without(self._spare[index + 1 :]) <= self.width())

    def _width_without(self, left_out: list[QPushButton]) -> int:
        buttons = (self.fold_button, *self.tabs.values(), *self.buttons.values(), self.menu_button)
        return 18 + sum(each.sizeHint().width() + 2 for each in buttons if each not in left_out)
