"""Saving a form's values under a name, and calling them back."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from ...core.errors import FullboreError
from ...core.jobs.presets import MAX_NAME_LENGTH, Entered, delete_preset, presets_of, save_preset
from ..widgets.controls import button, describe, row
from ..widgets.notices import Choice
from .job_form import JobForm

T = TypeVar("T")


class PresetPicker(QWidget):
    """The line in which a preset is named. Its owner places `menu_button`."""

    told = Signal(str, object)  # a message, and its choices
    troubled = Signal(str)

    def __init__(self, form: Callable[[], JobForm]) -> None:
        super().__init__()
        self._form = form
        self.menu = QMenu(self)
        self.menu_button = button(
            "Presets ▾", "Save these values, or call others back.", self._open, role="link"
        )
        self.menu_button.setAccessibleName("Presets")
        self.name = QLineEdit(placeholderText="Name of the preset", maxLength=MAX_NAME_LENGTH)
        describe(self.name, "Name of the preset", "Enter saves the form's values. Esc leaves it.")
        self.name.returnPressed.connect(self._save)
        row(
            self.name,
            button("Save", "Save the form's values under this name.", self._save),
            on=self,
            spacing=4,
        )
        self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()

    def _open(self) -> None:
        form, menu = self._form(), self.menu
        menu.clear()
        presets = self._attempt(lambda: presets_of(form.kind)) or {}
        for name, entered in presets.items():
            menu.addAction(name.replace("&", "&&"), partial(self._apply, form, name, entered))
        menu.addSeparator()
        menu.addAction("Save as a preset…", self._ask_for_name)
        if presets:
            deleting = menu.addMenu("Delete a preset")
            for name, entered in presets.items():
                deleting.addAction(name.replace("&", "&&"), partial(self._delete, form.kind, name, entered))
        menu.addAction("Reset the form", lambda: self._reset(form))
        menu.popup(self.menu_button.mapToGlobal(self.menu_button.rect().bottomLeft()))

    def _apply(self, form: JobForm, name: str, entered: Entered) -> None:
        self.name.setText(name)
        if unknown := form.enter(entered):
            self.troubled.emit(
                f"The preset “{name}” sets {', '.join(unknown)}, which this job does not have."
            )

    def _reset(self, form: JobForm) -> None:
        before = form.entered()
        form.enter({})
        self.told.emit("The form is back at its defaults.", [_undo(lambda: form.enter(before))])

    def _ask_for_name(self) -> None:
        self.show()
        self.name.selectAll()
        self.name.setFocus()

    def _save(self) -> None:
        form, name = self._form(), " ".join(self.name.text().split())
        before = (self._attempt(lambda: presets_of(form.kind)) or {}).get(name)
        try:
            save_preset(form.kind, name, form.entered())
        except FullboreError as error:
            self.troubled.emit(str(error))
            return
        self._close()
        if before is None:
            self.told.emit(f"Saved the preset “{name}”.", [])
        else:
            self.told.emit(f"Replaced the preset “{name}”.", [self._restoring(form.kind, name, before)])

    def _delete(self, kind: str, name: str, entered: Entered) -> None:
        if self._attempt(lambda: delete_preset(kind, name) or True):
            self.told.emit(f"Deleted the preset “{name}”.", [self._restoring(kind, name, entered)])

    def _restoring(self, kind: str, name: str, entered: Entered) -> Choice:
        return _undo(lambda: self._attempt(lambda: save_preset(kind, name, entered)))

    def _close(self) -> None:
        self.menu_button.setFocus()
        self.hide()

    def _attempt(self, work: Callable[[], T]) -> T | None:
        try:
            return work()
        except FullboreError as error:
            self.troubled.emit(str(error))
            return None


def _undo(action: Callable[[], object]) -> Choice:
    return Choice("Undo", "Bring back what was there.", action)
