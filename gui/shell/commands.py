"""Everything that has a key or a line in the menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenu

from ...core.errors import FullboreError
from ...core.launch.desktop_entry import install_desktop_entry, remove_desktop_entry
from ..widgets.notices import Choice
from .looks import THEMES
from .top_bar import TABS

if TYPE_CHECKING:
    from .main_window import MainWindow

Command = tuple[str, str, tuple[str, ...], Callable[[], object]]  # a name, its words, its keys, and the deed

_TAB_KEYS = ("Ctrl+1", "Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+D", "Ctrl+P", "Ctrl+M")


def add_commands(window: "MainWindow") -> dict[str, QAction]:
    menu, actions = window.top_bar.menu, {}

    def add(into: QMenu | None, *commands: Command) -> None:
        for name, words, keys, deed in commands:
            action = actions[name] = QAction(words, window)
            action.setShortcuts([QKeySequence(key) for key in keys])
            action.setAutoRepeat(False)  # a held Ctrl+Enter would fill the queue
            action.triggered.connect(partial(_without_arguments, deed))
            window.addAction(action)
            if into:
                into.addAction(action)
        if into:
            into.addSeparator()

    add(
        menu,
        ("run", "Run", ("Ctrl+Return", "Ctrl+Enter"), window.rail.run),
        ("sweep", "Tune", ("Ctrl+Shift+Return", "Ctrl+Shift+Enter"), window.rail.tune),
        ("stop", "Stop", ("Ctrl+.",), window.running.stop_current),
    )
    add(
        menu,
        ("open", "Open…", ("Ctrl+O",), window.drops.browse),
        ("export", "Export…", ("Ctrl+E",), lambda: window.stage.exporter.ask()),
    )
    tabs = zip(TABS.items(), _TAB_KEYS, strict=True)
    add(
        menu.addMenu("Go to"),
        *((name, title, (key,), partial(window.turn_to, name)) for (name, (title, _)), key in tabs),
        ("find", "Search the history", ("Ctrl+F",), partial(_find, window)),
    )
    # F11 is the presenter's, and Space must stay free for the control that has the focus.
    add(
        menu,
        ("rail", "Job form", ("Ctrl+B",), window.toggle_rail),
        ("log", "Log", ("Ctrl+L",), window.toggle_log),
        ("freeze", "Freeze the view\tSpace", (), window.toggle_freeze),
        ("present", "Present\tF11", (), window.presenter.toggle),
    )
    _add_themes(window, menu.addMenu("Theme"))
    add(
        menu,
        ("larger", "Larger", ("Ctrl++", "Ctrl+="), partial(window.looks.change_scale, 1)),
        ("smaller", "Smaller", ("Ctrl+-",), partial(window.looks.change_scale, -1)),
        ("usual size", "Usual size", ("Ctrl+0",), partial(window.looks.change_scale, 0)),
    )
    add(
        menu,
        ("desktop", "Add to the desktop's applications", (), partial(_add_to_desktop, window)),
        ("quit", "Quit", ("Ctrl+Q", "Ctrl+W"), window.close),
    )
    add(None, ("menu", "Menu", ("F10",), window.top_bar.open_menu))
    return actions


def _without_arguments(deed: Callable[[], object], *_: object) -> None:
    deed()


def _add_themes(window: "MainWindow", menu: QMenu) -> None:
    group = QActionGroup(menu)
    for name, words in THEMES.items():
        action = menu.addAction(words, partial(window.looks.choose_theme, name))
        action.setCheckable(True)
        action.setChecked(name == window.looks.name)
        group.addAction(action)


def _find(window: "MainWindow") -> None:
    if window.stage.tab != "watch":
        window.turn_to("history")
    search: QLineEdit = window.stage.pages[window.stage.tab].search
    search.setFocus()
    search.selectAll()


def _add_to_desktop(window: "MainWindow") -> None:
    remove = Choice("Remove", "Take it out again.", partial(_remove_from_desktop, window))
    try:
        entry = install_desktop_entry()
        window.notices.tell("desktop", f"Fullbore is now among your applications: {entry}", [remove])
    except FullboreError as error:
        window.notices.tell("desktop", str(error), is_failure=True)


def _remove_from_desktop(window: "MainWindow") -> None:
    try:
        remove_desktop_entry()
    except FullboreError as error:
        window.notices.tell("desktop", str(error), is_failure=True)
