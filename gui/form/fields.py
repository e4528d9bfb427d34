"""One row of a form, for one option of a spec."""

import os
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QLineEdit, QWidget

from ...core.jobs.command_line import join_words, split_words
from ...core.jobs.options import Option
from ..controls import button, column, describe, label, row, set_state

_SEPARATOR = ";"


class Field(QWidget):
    """A label, an editor, and the place where a mistake is marked."""

    changed = Signal()

    def __init__(self, option: Option, editor: QWidget, *extras: QWidget) -> None:
        super().__init__()
        self.option = option
        self.editor = editor
        self.error = label(role="error", wrap=True)
        self.error.hide()
        describe(editor, option.label, option.hints.help)
        caption = [] if isinstance(editor, QCheckBox) else [label(option.label, role="muted")]
        column(*caption, row(editor, *extras, spacing=4), self.error, on=self, spacing=3)

    def value(self) -> Any:
        """What was entered, for the spec to check. None leaves the option at its default."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def mark(self, message: str) -> None:
        self.error.setText(message)
        self.error.setVisible(bool(message))
        set_state(self.editor, "invalid", bool(message))


class SwitchField(Field):
    def __init__(self, option: Option) -> None:
        self._box = QCheckBox(option.label)
        super().__init__(option, self._box)
        self.set_value(None)
        self._box.toggled.connect(self.changed)

    def value(self) -> bool | None:
        return None if self._box.isChecked() == bool(self.option.default) else self._box.isChecked()

    def set_value(self, value: Any) -> None:
        self._box.setChecked(bool(self.option.default if value is None else value))


class ChoiceField(Field):
    def __init__(self, option: Option) -> None:
        self._box = QComboBox()
        super().__init__(option, self._box)
        if option.optional:
            self._box.addItem(option.hints.unset or "default", None)
        for choice in option.choices:
            self._box.addItem(choice, choice)
        self.set_value(None)
        self._box.currentIndexChanged.connect(self.changed)

    def value(self) -> str | None:
        return self._box.currentData()

    def set_value(self, value: Any) -> None:
        self._box.setCurrentIndex(max(0, self._box.findData(self.option.default if value is None else value)))


class TextField(Field):
    def __init__(self, option: Option, *extras: QWidget) -> None:
        self._line = QLineEdit()
        super().__init__(option, self._line, *extras)
        self._line.setPlaceholderText(
            option.hints.unset if option.default in (None, ()) else str(option.default)
        )
        if option.many and option.scalar is str and not option.is_program:
            describe(self._line, option.label, f"{option.hints.help} Put {_SEPARATOR} between several.")
        self._line.textChanged.connect(self.changed)

    def value(self) -> str | list[str] | None:
        text = self._line.text()
        if not text.strip():
            return text if text and self.option.scalar is str and not self.option.required else None
        if self.option.is_program:
            return split_words(text, field=self.option.name)
        if self.option.many and not os.path.exists(text):
            return [part.strip() for part in text.split(_SEPARATOR) if part.strip()]
        return text

    def set_value(self, value: Any) -> None:
        if value is None or value == self.option.default:
            self._line.clear()
        elif isinstance(value, list | tuple):
            words = [str(item) for item in value]
            self._line.setText(join_words(words) if self.option.is_program else f"{_SEPARATOR} ".join(words))
        else:
            self._line.setText(str(value))


class PathField(TextField):
    def __init__(self, option: Option) -> None:
        browse = button("…", f"Choose the {option.label.lower()}.", self._browse)
        browse.setAccessibleName(f"Browse for the {option.label.lower()}")
        super().__init__(option, browse)
        if option.required:
            self._line.setPlaceholderText("Choose or drop a file")
        self._line.setAcceptDrops(False)  # it would insert the drop as a URL
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self._choose([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])
        event.acceptProposedAction()

    def _browse(self) -> None:
        dialog = QFileDialog(self, self.option.label)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self.option.hints.path == "output":
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        else:
            modes = QFileDialog.FileMode
            dialog.setFileMode(modes.ExistingFiles if self.option.many else modes.ExistingFile)
        dialog.filesSelected.connect(self._choose)
        dialog.open()

    def _choose(self, paths: list[str]) -> None:
        if paths:
            self.set_value(paths if self.option.many else paths[0])


def field_for(option: Option) -> Field:
    if option.scalar is bool:
        return SwitchField(option)
    if option.choices and not option.many:
        return ChoiceField(option)
    return PathField(option) if option.hints.path else TextField(option)
