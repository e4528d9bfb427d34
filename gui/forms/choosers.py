"""Fields with a button that fills them: from a file dialog, a table's columns, or the Pythons found here."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QWidget

from ...core.control.interpreters import find_interpreters, with_interpreter
from ...core.errors import FullboreError
from ...core.jobs.options import Option
from ...core.jobs.scripts import jobs_for_script
from ..widgets.controls import button
from .fields import SEPARATOR, ChoiceField, Field, SwitchField, TextField

_Mode = QFileDialog.FileMode


class ColumnField(TextField):
    """A name can still be typed, as it must be for a file on another machine."""

    def __init__(self, option: Option) -> None:
        self._columns: Sequence[str] = ()
        self.list_button = button("▾", "Choose among the table's columns.", self._offer, role="browse")
        self.list_button.setAccessibleName(f"List for {option.label}")
        super().__init__(option, self.list_button)
        self.offer_columns(())

    def offer_columns(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self.list_button.setEnabled(bool(columns))

    def _offer(self) -> None:
        menu = _menu_under(self.list_button)
        for name in self._columns:
            action = menu.addAction(_menu_text(name), partial(self._toggle, name))
            action.setCheckable(True)
            action.setChecked(name in self.values())
        menu.show()

    def _toggle(self, name: str) -> None:
        others = [each for each in self.values() if each != name]
        if self.option.many:
            self.set_value(others if name in self.values() else [*others, name])
        else:
            self.set_value(None if name in self.values() else name)


class PathField(TextField):
    def __init__(self, option: Option, *extras: QWidget) -> None:
        self.browse_button = button("…", f"Choose the {option.label.lower()}.", self._offer, role="browse")
        self.browse_button.setAccessibleName(f"Browse for the {option.label.lower()}")
        self._buttons = (self.browse_button, *extras)
        super().__init__(option, *self._buttons)
        self.set_host(None)

    def set_host(self, host: str | None) -> None:
        """Paths name files on `host`, which this machine's dialogs cannot show."""
        super().set_host(host)
        for each in self._buttons:
            each.setVisible(host is None)
        self.setAcceptDrops(host is None)
        if self.option.required and self.option.hints.path:
            here = "Choose a file" if self.option.hints.path == "output" else "Choose or drop a file"
            self.line.setPlaceholderText(f"A path on {host}" if host else here)

    def browse(self) -> None:
        if self.option.hints.path == "output":
            self._ask(_Mode.AnyFile)
        elif self.option.name == "folder":
            self._ask(_Mode.Directory)
        else:
            self._ask(_Mode.ExistingFiles if self._takes_several else _Mode.ExistingFile)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]:
            self._choose(paths)
        event.acceptProposedAction()

    @property
    def _takes_several(self) -> bool:
        return self.option.many and not self.option.is_program

    def _offer(self) -> None:
        if self._takes_several:
            menu = _menu_under(self.browse_button)
            menu.addAction("Files…", partial(self._ask, _Mode.ExistingFiles))
            menu.addAction("A folder…", partial(self._ask, _Mode.Directory))
            menu.show()
        else:
            self.browse()

    def _ask(self, mode: _Mode, chosen: Callable[[list[str]], object] | None = None) -> None:
        dialog = QFileDialog(self, self.option.label, os.path.dirname(self.line.text().split(SEPARATOR)[0]))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if mode == _Mode.AnyFile:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setFileMode(mode)
        dialog.filesSelected.connect(chosen or self._choose)
        dialog.show()

    def _choose(self, paths: list[str]) -> None:
        self.set_value(paths if self.option.many else paths[0])


class FactoryField(PathField):
    def _choose(self, paths: list[str]) -> None:
        found = (job["factory"] for job in jobs_for_script(Path(paths[0])) if "factory" in job)
        self.set_value(next(found, f"{paths[0]}:"))


class InterpreterField(PathField):
    def _offer(self) -> None:
        self._offer_interpreters(self.browse_button, self.set_value)

    def _offer_interpreters(self, under: QPushButton, take: Callable[[str], object]) -> None:
        menu = _menu_under(under)
        for path, origin in find_interpreters(near=self._words()).items():
            menu.addAction(_menu_text(f"{origin}: {path}"), partial(take, path))
        menu.addAction("Another…", partial(self._ask, _Mode.ExistingFile, lambda paths: take(paths[0])))
        menu.show()

    def _words(self) -> list[str]:
        try:
            return self.values()
        except FullboreError:  # a quote is still open
            return self.line.text().split()


class ProgramField(InterpreterField):
    """A command line, with buttons that choose its script and its interpreter."""

    def __init__(self, option: Option) -> None:
        self.python_button = button("Python ▾", "Choose the interpreter.", self._offer_pythons, role="link")
        super().__init__(option, self.python_button)
        self.browse_button.setText("Script…")
        self.browse_button.setProperty("role", "link")
        for each in self._buttons:  # they stand beside the caption, and leave the whole width to the command
            self.heading.addWidget(each)

    def _offer(self) -> None:
        self.browse()

    def _offer_pythons(self) -> None:
        self._offer_interpreters(
            self.python_button, lambda python: self.set_value(with_interpreter(self.line.text(), python))
        )

    def _choose(self, paths: list[str]) -> None:
        self.set_value(next(job["command"] for job in jobs_for_script(Path(paths[0])) if "command" in job))


def field_for(option: Option) -> Field:
    hints = option.hints
    if option.is_switch:
        return SwitchField(option)
    if (option.choices or hints.words) and not option.many:
        return ChoiceField(option)
    if option.is_program:
        return ProgramField(option)
    if option.name == "python":
        return InterpreterField(option)
    if (hints.metavar or "").endswith(":FACTORY"):
        return FactoryField(option)
    return PathField(option) if hints.path else ColumnField(option) if hints.is_column else TextField(option)


def _menu_under(widget: QWidget) -> QMenu:
    menu = QMenu(widget)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.move(widget.mapToGlobal(widget.rect().bottomLeft()))
    return menu


def _menu_text(text: str) -> str:
    return " ".join(text.replace("&", "&&").split()) or "(no name)"
