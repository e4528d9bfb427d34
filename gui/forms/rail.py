"""The rail: choosing a machine and a job, filling in its form, and starting or stopping it."""

import contextlib
import inspect
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame

from ...core.control.orders import Order
from ...core.errors import FullboreError
from ...core.jobs.catalogue import kind_names, spec_type
from ...core.jobs.command_line import join_words
from ..widgets.command_box import CommandBox
from ..widgets.controls import ChoiceBox, button, column, describe, label, order_tabs, row, show_text
from ..widgets.notices import Notices
from .fields import Field
from .form_stack import FormStack
from .host_picker import HostPicker
from .preset_picker import PresetPicker

_FIRST_KINDS = ("doc2vec", "word2vec", "fasttext", "command")
_WIDTH_PX = 280
_WIDTH_CHARACTERS = 38  # for larger type


class Rail(QFrame):
    ordered = Signal(object)  # an Order
    stop_requested = Signal()

    def __init__(self, kind: str, typed_hosts: list[str], notices: Notices) -> None:
        super().__init__()
        self.setObjectName("rail")
        self.hosts = HostPicker(typed_hosts, notices)
        self.kinds = ChoiceBox()
        describe(self.kinds, "Job", "The kind of job to run.")
        names = kind_names()
        for name in dict.fromkeys([*(name for name in _FIRST_KINDS if name in names), *names]):
            self.kinds.addItem(spec_type(name).title, name)
        self.kinds.setCurrentIndex(max(0, self.kinds.findData(kind)))
        self.presets = PresetPicker(lambda: self.form, notices)
        self.forms = FormStack(notices)
        self._about = label(role="muted", scale=0.9, wrap=True)
        self.error = label(role="error", wrap=True)
        self.command_line = CommandBox(fewest_lines=2, most_lines=4)
        self.command_line.setPlaceholderText("Fill in the form to see it.")
        self._add_buttons()
        self._lay_out()
        self._host: str | None = None
        self._show_form()
        self.kinds.currentIndexChanged.connect(self._show_form)
        self.forms.changed.connect(self._review)
        self.hosts.changed.connect(self._follow_host)
        self.forms.verticalScrollBar().rangeChanged.connect(self._allow_for_scroll_bar)

    def choose(self, kind: str) -> None:
        self.kinds.setCurrentIndex(self.kinds.findData(kind))
        next(iter(self.form.fields.values())).editor.setFocus()

    def fill(self, values: Mapping[str, Any]) -> bool:
        """Show a spec in its form. False if this version does not know its kind."""
        if self.kinds.findData(values.get("kind")) < 0:
            return False
        self.choose(values["kind"])
        self.form.enter(values)
        return True

    def show_order(self, order: Order) -> None:
        is_here = not order.host and order.folder == os.getcwd()
        if order.host != self.hosts.host:
            self.hosts.choose(order.host)
        self.fill(order.spec | (order.sweep or {}) | {"folder": None if is_here else order.folder})

    def run(self) -> None:
        self._order(tuning=False)

    def tune(self) -> None:
        self._order(tuning=True)

    def holds(self, order: Order) -> bool:
        """Whether the form still says what `order` does."""
        with contextlib.suppress(FullboreError):
            return self.form.order(tuning=order.sweep is not None) == order
        return False

    def refuse(self, error: FullboreError) -> None:
        self.show()
        if error.field == "host":
            self.hosts.mark(str(error))
        elif marked := self._mark(error):
            self.form.adjustSize()
            self.forms.ensureWidgetVisible(marked)

    def set_busy(self, *, can_stop: bool, must_wait: bool) -> None:
        if self.stop_button.hasFocus() and not can_stop:
            self.setFocus()  # not the next button, which a second press of the key would trigger
        self.stop_button.setEnabled(can_stop)
        self.run_button.setText("Queue" if must_wait else "Run")

    def shut_down(self) -> None:
        self.hosts.shut_down()
        self.forms.shut_down()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def _add_buttons(self) -> None:
        tip = "Run the job and watch it, after any that is running on that machine (Ctrl+Enter)."
        self.run_button = button("Run", tip, self.run, role="primary")
        self.tune_button = button("Tune", "Find the number of workers (Ctrl+Shift+Enter).", self.tune)
        self.stop_button = button("Stop", "End the job and its processes (Ctrl+.).", self.stop_requested.emit)
        self.stop_button.setEnabled(False)
        self.copy_button = button("Copy", "Copy the command line.", self._copy, role="link")
        self.verbs = {
            verb: button(
                verb,
                f"Show the command line to {verb} this job.",
                partial(self._show_verb, verb),
                role="toggle",
            )
            for verb in ("run", "tune")
        }
        for verb, each in self.verbs.items():
            each.setCheckable(True)
            each.setChecked(verb == "run")
            each.setAccessibleName(f"Command line to {verb}")

    def _lay_out(self) -> None:
        job = row(label("Job", role="muted"), None, self.presets.menu_button)
        top = column(self.hosts, column(job, self.kinds, spacing=2), self.presets, self._about, spacing=6)
        top.setContentsMargins(14, 10, 14, 10)
        foot = QFrame()
        foot.setObjectName("railFoot")
        column(
            self.error,
            row(self.run_button, self.tune_button, self.stop_button, spacing=6),
            row(label("Command", role="muted"), *self.verbs.values(), None, self.copy_button, spacing=4),
            self.command_line,
            on=foot,
            spacing=6,
        ).setContentsMargins(14, 10, 14, 12)
        column(top, self.forms, foot, on=self, spacing=0).setContentsMargins(0, 0, 1, 0)
        self._fit()

    def _fit(self) -> None:
        self.setFixedWidth(max(_WIDTH_PX, self.fontMetrics().averageCharWidth() * _WIDTH_CHARACTERS))

    def _allow_for_scroll_bar(self, _: int, hidden_px: int) -> None:
        """The scroll bar takes its room from the margin, so that the fields stay in line with those above."""
        if box := self.form.layout():
            bar_px = self.forms.verticalScrollBar().sizeHint().width() if hidden_px else 0
            box.setContentsMargins(14, 0, max(0, 14 - bar_px), 8)

    def _order(self, *, tuning: bool) -> None:
        self.hosts.accept()
        try:
            order = self.form.order(tuning=tuning)
        except FullboreError as error:
            self.refuse(error)
            return
        self.hosts.mark("")
        self._show_verb("tune" if tuning else "run")
        self.ordered.emit(order)

    def _show_verb(self, verb: str) -> None:
        for name, each in self.verbs.items():  # Tab would pass over the other one in a QButtonGroup
            each.setChecked(name == verb)
        self._review()

    def _follow_host(self) -> None:
        if self.hosts.host != self._host:
            self._host = self.hosts.host
            self.form.set_host(self._host)
            self._review()

    def _show_form(self) -> None:
        spec = spec_type(self.kinds.currentData())
        self.form = self.forms.show_kind(self.kinds.currentData())
        self.form.set_host(self._host)
        self.presets.hide()
        self._about.setText(inspect.cleandoc(spec.__doc__ or "").partition("\n")[0])
        self._review()
        order_tabs(self)

    def _review(self) -> None:
        """Mark a wrong value as it is typed. A field that is merely empty waits until Run is pressed."""
        text, mistake = "", None
        try:
            order = self.form.order(tuning=self.verbs["tune"].isChecked())
            change_folder = f"cd {join_words([order.folder])} && " if order.folder and not order.host else ""
            text = change_folder + order.command()
            self.form.order(tuning=True)
        except FullboreError as error:
            mistake = error
            with contextlib.suppress(KeyError):
                if self.form.fields[error.field or ""].entered() is None:
                    mistake = None
        self._mark(mistake)
        self.command_line.setPlainText(text)
        self.copy_button.setEnabled(bool(text))

    def _mark(self, error: FullboreError | None) -> Field | None:
        """The message stands over the buttons, where it moves no field."""
        show_text(self.error, str(error or ""))
        return self.form.mark(error)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.command_line.toPlainText())
