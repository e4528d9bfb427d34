"""The forms of all kinds, each built when it is first shown, with the values that it last had."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea

from ...core.errors import FullboreError
from ...core.jobs.presets import Entered, last_values, remember_values
from ..background import Tasks
from ..widgets.notices import Notices
from .job_form import JobForm

_REMEMBER_AFTER_MS = 1500


class FormStack(QScrollArea):
    changed = Signal()

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self._has_complained = False
        self._forms: dict[str, JobForm] = {}
        self._remembered: dict[str, Entered] = {}
        self._saves = Tasks(self, in_order=True)
        self._timer = QTimer(self, singleShot=True, interval=_REMEMBER_AFTER_MS)
        self._timer.timeout.connect(self._remember)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        try:
            self._remembered = last_values()
        except FullboreError as error:
            self._complain("The forms start empty.", error)

    def show_kind(self, kind: str) -> JobForm:
        if kind not in self._forms:
            form = self._forms[kind] = JobForm(kind)
            form.enter(self._remembered.setdefault(kind, {}))
            form.changed.connect(self._on_change)
        if previous := self.takeWidget():
            previous.setParent(self)  # hidden, and kept with what was typed into it
        self.setWidget(self._forms[kind])
        self._forms[kind].setAutoFillBackground(False)
        return self._forms[kind]

    def shut_down(self) -> None:
        self._timer.stop()
        self._remember()
        self._saves.finish()
        for form in self._forms.values():
            form.preview.shut_down()

    def _on_change(self) -> None:
        self._timer.start()
        self.changed.emit()

    def _remember(self) -> None:
        entered = {kind: form.entered() for kind, form in self._forms.items()}
        if changed := {kind: values for kind, values in entered.items() if values != self._remembered[kind]}:
            self._remembered |= changed
            failed = partial(self._complain, "The form's values are not remembered.")
            self._saves.run(lambda: remember_values(changed), None, failed)

    def _complain(self, consequence: str, error: FullboreError) -> None:
        if not self._has_complained:
            self._has_complained = True
            self._notices.tell("form", f"{consequence} {error}", is_failure=True)
