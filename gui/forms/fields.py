"""One row of a form, for one option of a spec."""

import contextlib
import os
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSizePolicy, QWidget

from ...core.errors import FullboreError
from ...core.jobs.command_line import join_words, split_words
from ...core.jobs.options import Option
from ..widgets.controls import ChoiceBox, ShortLabel, column, describe, label, row, set_state

SEPARATOR = ";"
_MAX_TEXT_LENGTH = 1 << 24  # Qt's default would silently cut a long list of dropped files


class Field(QWidget):
    """A label and an editor. The tooltip has the help, and the flag."""

    changed = Signal()

    def __init__(self, option: Option, editor: QWidget, *extras: QWidget, is_wide: bool = False) -> None:
        super().__init__()
        self.option = option
        self.editor = editor
        self.host: str | None = None
        tips = [option.hints.help, f"Put {SEPARATOR} between several." * self._is_list]
        if not option.hints.positional and option.name != "folder":
            tips.append(f"In a terminal: {option.negated_flag if option.default is True else option.flag}")
        describe(editor, option.label, " ".join(filter(None, tips)))
        line = row(editor, *extras, spacing=4)
        box = column(on=self, spacing=2)
        if isinstance(editor, QCheckBox):
            editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.addLayout(line)
            return
        caption = label(option.label, role="muted", wrap=True)
        caption.setToolTip(editor.toolTip())
        self.heading = row(spacing=4)
        self.heading.addWidget(caption, 4)
        box.addLayout(self.heading)
        if is_wide:
            box.addLayout(line)
        else:
            for widget in (caption, editor):
                widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            line.setAlignment(editor, Qt.AlignmentFlag.AlignVCenter)
            line.setStretchFactor(editor, 1)
            self.heading.addLayout(line, 6)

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
        self.editor.setAccessibleDescription(message)
        set_state(self.editor, "invalid", bool(message))

    @property
    def _is_list(self) -> bool:
        return self.option.many and self.option.scalar is str and not self.option.is_program


class SwitchField(Field):
    def __init__(self, option: Option) -> None:
        self._box = QCheckBox(option.label)
        super().__init__(option, self._box)
        self.set_value(None)
        self._box.toggled.connect(self.changed)

    def entered(self) -> str | bool | None:
        is_on = self._box.isChecked()
        if is_on == bool(self.option.default):
            return None
        return is_on if self.option.scalar is bool else str(int(is_on))

    def set_value(self, value: Any) -> None:
        """gensim's switches are remembered as the texts 0 and 1."""
        is_on = self.option.default
        with contextlib.suppress(FullboreError):
            is_on = self.option.accept(value)
        self._box.setChecked(bool(is_on))


class ChoiceField(Field):
    def __init__(self, option: Option) -> None:
        self._box = ChoiceBox()
        super().__init__(option, self._box)
        self._default = None if option.default is None else str(option.default)
        if option.optional:
            self._box.addItem(option.hints.unset or "default", None)
        words = option.hints.words or {}
        for choice in option.choices or words:
            self._box.addItem(words.get(choice, choice), choice)
        self._offered = self._box.count()
        self.set_value(None)
        self._box.currentIndexChanged.connect(self.changed)

    def entered(self) -> str | None:
        return None if self._box.currentData() == self._default else self._box.currentData()

    def set_value(self, value: Any) -> None:
        """A choice that this version lacks is shown, and so marked, and not swapped for another."""
        self._box.removeItem(self._offered)
        if value is not None and self._box.findData(str(value)) < 0:
            self._box.addItem(str(value), str(value))
        self._box.setCurrentIndex(max(0, self._box.findData(self._default if value is None else str(value))))


class TextField(Field):
    def __init__(self, option: Option, *extras: QWidget) -> None:
        self.line = QLineEdit(maxLength=_MAX_TEXT_LENGTH)
        self.line.setAcceptDrops(False)  # it would insert a dropped file as a URL
        self._given: list[str] = []
        is_long = len(option.hints.unset) > 15 or option.hints.positional or bool(option.hints.path)
        super().__init__(option, self.line, *extras, is_wide=is_long)
        self.line.setPlaceholderText(
            option.hints.unset if option.default in (None, ()) else str(option.default)
        )
        self.line.textChanged.connect(self.changed)
        if option.hints.caution:  # beside the caption, where it moves nothing when it goes
            self.caution = ShortLabel(option.hints.caution, role="caution", scale=0.9)
            self.heading.addWidget(self.caution)
            self.line.textChanged.connect(
                lambda text: self.caution.setText("" if text else option.hints.caution)
            )

    def entered(self) -> str | None:
        return self.line.text() or None

    def value(self) -> str | list[str] | None:
        text = self.line.text()
        if not text.strip():
            return text if text and self.option.scalar is str and not self.option.required else None
        if self.option.is_program:
            return split_words(text, field=self.option.name)
        if self._given and text == self._joined(self._given):
            return self._given  # which may have the separator in them
        if self.option.many and (self.host or not os.path.exists(text)):
            return [part.strip() for part in text.split(SEPARATOR) if part.strip()]
        return text

    def values(self) -> list[str]:
        value = self.value()
        return [value] if isinstance(value, str) else value or []

    def set_value(self, value: Any) -> None:
        self._given = [str(item) for item in value] if isinstance(value, list | tuple) else []
        if value is None or value == self.option.default:
            self.line.clear()
        else:
            self.line.setText(self._joined(self._given) if isinstance(value, list | tuple) else str(value))
        if not self.option.hints.path:  # of a path, the end says most
            self.line.setCursorPosition(0)

    def _joined(self, words: list[str]) -> str:
        if self.option.is_program:
            return join_words(words)
        return (f"{SEPARATOR} " if self.option.scalar is str else ",").join(words)
