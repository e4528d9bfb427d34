"""Saving a form's values under a name, and calling them back."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from ...core.jobs.presets import MAX_NAME_LENGTH, Entered, delete_preset, presets_of, save_preset
from ..widgets.controls import button, describe, row
from ..widgets.notices import Choice, Notices
from .job_form import JobForm


class PresetPicker(QWidget):
    """The line in which a preset is named. Its owner places `menu_button`."""

    def __init__(self, form: Callable[[], JobForm], notices: Notices) -> None:
        super().__init__()
        self._form, self._tell = form, partial(notices.tell, "preset")
        self._reporting = partial(notices.reporting, "preset")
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
        presets = {}
        with self._reporting():
            presets = presets_of(form.kind)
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
            text = f"The preset “{name}” sets {', '.join(unknown)}, which this job does not have."
            self._tell(text, is_failure=True)

    def _reset(self, form: JobForm) -> None:
        before = form.entered()
        form.enter({})
        self._tell("The form is back at its defaults.", [_undo(lambda: form.enter(before))])

    def _ask_for_name(self) -> None:
        self.show()
        self.name.selectAll()
        self.name.setFocus()

    def _save(self) -> None:
        form, name = self._form(), " ".join(self.name.text().split())
        with self._reporting():
            before = presets_of(form.kind).get(name)
            save_preset(form.kind, name, form.entered())
            self._close()
            undo = [] if before is None else [_undo(partial(self._restore, form.kind, name, before))]
            self._tell(f"{'Replaced' if undo else 'Saved'} the preset “{name}”.", undo)

    def _delete(self, kind: str, name: str, entered: Entered) -> None:
        with self._reporting():
            delete_preset(kind, name)
            self._tell(f"Deleted the preset “{name}”.", [_undo(partial(self._restore, kind, name, entered))])

    def _restore(self, kind: str, name: str, entered: Entered) -> None:
        with self._reporting():
            save_preset(kind, name, entered)

    def _close(self) -> None:
        self.menu_button.setFocus()
        self.hide()


def _undo(action: Callable[[], object]) -> Choice:
    return Choice("Undo", "Bring back what was there.", action)
