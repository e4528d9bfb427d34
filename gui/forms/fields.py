"""One row of a form, for one option of a spec."""

import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QMenu, QSizePolicy, QWidget

from ...core.jobs.command_line import join_words, split_words
from ...core.jobs.options import Option
from ...core.jobs.scripts import jobs_for_script
from ..widgets.controls import ChoiceBox, button, column, describe, label, row, set_state

_SEPARATOR = ";"
_MAX_TEXT_LENGTH = 1 << 24  # Qt's default would silently cut a long list of dropped files


class Field(QWidget):
    """A label, an editor, and the place where a mistake is marked."""

    changed = Signal()

    def __init__(self, option: Option, editor: QWidget, *extras: QWidget, is_wide: bool = False) -> None:
        super().__init__()
        self.option = option
        self.editor = editor
        self.host: str | None = None
        self.error = label(role="error", wrap=True)
        self.error.hide()
        describe(editor, option.label, option.hints.help)
        box = column(self.error, on=self, spacing=3)
        line = row(editor, *extras, spacing=4)
        box.insertLayout(0, line)
        if isinstance(editor, QCheckBox):
            return
        caption = label(option.label, role="muted", wrap=True)
        caption.setToolTip(editor.toolTip())
        if is_wide:
            box.insertWidget(0, caption)
        else:
            for widget in (caption, editor):
                widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            line.insertWidget(0, caption, 4)
            line.setStretchFactor(editor, 5)
            line.setAlignment(editor, Qt.AlignmentFlag.AlignVCenter)

    def value(self) -> Any:
        """What was entered, for the spec to check. None leaves the option at its default."""
        return self.entered()

    def entered(self) -> str | bool | None:
        """The same as it was typed, to be remembered and handed to `set_value` again."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def set_host(self, host: str | None) -> None:
        self.host = host

    def mark(self, message: str) -> None:
        self.error.setText(message)
        self.error.setVisible(bool(message))
        self.editor.setAccessibleDescription(message)
        set_state(self.editor, "invalid", bool(message))


class SwitchField(Field):
    def __init__(self, option: Option) -> None:
        self._box = QCheckBox(option.label)
        super().__init__(option, self._box)
        self.set_value(None)
        self._box.toggled.connect(self.changed)

    def entered(self) -> bool | None:
        return None if self._box.isChecked() == bool(self.option.default) else self._box.isChecked()

    def set_value(self, value: Any) -> None:
        self._box.setChecked(bool(self.option.default if value is None else value))


class ChoiceField(Field):
    def __init__(self, option: Option) -> None:
        self._box = ChoiceBox()
        super().__init__(option, self._box)
        if option.optional:
            self._box.addItem(option.hints.unset or "default", None)
        for choice in option.choices:
            self._box.addItem(choice, choice)
        self._offered = self._box.count()
        self.set_value(None)
        self._box.currentIndexChanged.connect(self.changed)

    def entered(self) -> str | None:
        return None if self._box.currentData() == self.option.default else self._box.currentData()

    def set_value(self, value: Any) -> None:
        """A choice that this version lacks is shown, and so marked, and not swapped for another."""
        self._box.removeItem(self._offered)
        if value is not None and self._box.findData(str(value)) < 0:
            self._box.addItem(str(value), str(value))
        wanted = self.option.default if value is None else str(value)
        self._box.setCurrentIndex(max(0, self._box.findData(wanted)))


class TextField(Field):
    def __init__(self, option: Option, *extras: QWidget) -> None:
        self._line = QLineEdit(maxLength=_MAX_TEXT_LENGTH)
        self._line.setAcceptDrops(False)  # it would insert a dropped file as a URL
        self._given: list[str] = []
        is_long = len(option.hints.unset) > 15 or option.hints.positional or bool(extras)
        super().__init__(option, self._line, *extras, is_wide=is_long)
        self._line.setPlaceholderText(
            option.hints.unset if option.default in (None, ()) else str(option.default)
        )
        if option.many and option.scalar is str and not option.is_program:
            describe(self._line, option.label, f"{option.hints.help} Put {_SEPARATOR} between several.")
        self._line.textChanged.connect(self.changed)

    def entered(self) -> str | None:
        return self._line.text() or None

    def value(self) -> str | list[str] | None:
        text = self._line.text()
        if not text.strip():
            return text if text and self.option.scalar is str and not self.option.required else None
        if self.option.is_program:
            return split_words(text, field=self.option.name)
        if self._given and text == self._joined(self._given):
            return self._given  # which may have the separator in them
        if self.option.many and (self.host or not os.path.exists(text)):
            return [part.strip() for part in text.split(_SEPARATOR) if part.strip()]
        return text

    def set_value(self, value: Any) -> None:
        self._given = [str(item) for item in value] if isinstance(value, list | tuple) else []
        if value is None or value == self.option.default:
            self._line.clear()
        else:
            self._line.setText(self._joined(self._given) if isinstance(value, list | tuple) else str(value))
        if not self.option.hints.path:  # of a path, the end says most
            self._line.setCursorPosition(0)

    def _joined(self, words: list[str]) -> str:
        if self.option.is_program:
            return join_words(words)
        return (f"{_SEPARATOR} " if self.option.scalar is str else ",").join(words)


class PathField(TextField):
    def __init__(self, option: Option) -> None:
        self.browse_button = button("…", f"Choose the {option.label.lower()}.", self._offer, role="browse")
        self.browse_button.setAccessibleName(f"Browse for the {option.label.lower()}")
        super().__init__(option, self.browse_button)
        self.set_host(None)

    def set_host(self, host: str | None) -> None:
        """Paths name files on `host`, which this machine's dialogs cannot show."""
        super().set_host(host)
        self.browse_button.setVisible(host is None)
        self.setAcceptDrops(host is None)
        if self.option.required:
            here = "Choose a file" if self.option.hints.path == "output" else "Choose or drop a file"
            self._line.setPlaceholderText(f"A path on {host}" if host else here)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self._choose([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])
        event.acceptProposedAction()

    def _offer(self) -> None:
        modes = QFileDialog.FileMode
        if self.option.many:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Files…", lambda: self._browse(modes.ExistingFiles))
            menu.addAction("A folder…", lambda: self._browse(modes.Directory))
            menu.popup(self.browse_button.mapToGlobal(self.browse_button.rect().bottomLeft()))
        elif self.option.hints.path == "output":
            self._browse(modes.AnyFile)
        else:
            self._browse(modes.Directory if self.option.name == "folder" else modes.ExistingFile)

    def _browse(self, mode: QFileDialog.FileMode) -> None:
        dialog = QFileDialog(self, self.option.label, os.path.dirname(self._line.text().split(_SEPARATOR)[0]))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if mode == QFileDialog.FileMode.AnyFile:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setFileMode(mode)
        dialog.filesSelected.connect(self._choose)
        dialog.show()

    def _choose(self, paths: list[str]) -> None:
        if paths and _names_a_factory(self.option):
            found = (job["factory"] for job in jobs_for_script(Path(paths[0])) if "factory" in job)
            self.set_value(next(found, f"{paths[0]}:"))
        elif paths:
            self.set_value(paths if self.option.many else paths[0])


def field_for(option: Option) -> Field:
    if option.scalar is bool:
        return SwitchField(option)
    if option.choices and not option.many:
        return ChoiceField(option)
    return PathField(option) if option.hints.path or _names_a_factory(option) else TextField(option)


def _names_a_factory(option: Option) -> bool:
    return (option.hints.metavar or "").endswith(":FACTORY")
