"""The rail: choosing a job, filling in its form, and starting or stopping it."""

import contextlib
import inspect
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QComboBox, QFrame, QPlainTextEdit, QScrollArea

from ...core.errors import FullboreError
from ...core.jobs.catalogue import kind_names, spec_type
from ...core.jobs.command_line import command_line
from ..controls import button, column, describe, label, row
from .job_form import JobForm

_FIRST_KINDS = ("doc2vec", "word2vec", "fasttext", "command")
_WIDTH = 280


class Rail(QFrame):
    run_requested = Signal(object)  # a spec
    tune_requested = Signal(object, object)  # a spec and the sweep's options
    stop_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("rail")
        self.setFixedWidth(_WIDTH)
        self._forms: dict[str, JobForm] = {}

        self.kinds = QComboBox()
        self.kinds.setMaxVisibleItems(20)
        describe(self.kinds, "Job", "The kind of job to run.")
        names = kind_names()
        for kind in dict.fromkeys([*(kind for kind in _FIRST_KINDS if kind in names), *names]):
            self.kinds.addItem(spec_type(kind).title, kind)
        self._about = label(role="muted", wrap=True)

        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        self.run_button = button("Run", "Run the job and watch it (Ctrl+Enter).", self.run, role="primary")
        self.tune_button = button("Tune", "Find the number of workers (Ctrl+Shift+Enter).", self.tune)
        self.stop_button = button(
            "Stop", "End the job and all its processes (Ctrl+.).", self.stop_requested.emit
        )
        self._notice = label(role="muted", scale=0.9, wrap=True)
        self.command_line = _command_line_box()
        self._copy_button = button("Copy", "Copy the command line.", self._copy, role="quiet")

        top = column(label("Job", role="muted"), self.kinds, self._about, margin=14, spacing=4)
        bottom = column(
            self._notice,
            row(self.run_button, self.tune_button, self.stop_button, spacing=6),
            row(label("Command line", role="muted"), None, self._copy_button),
            self.command_line,
            margin=14,
            spacing=4,
        )
        column(top, self._scroll, bottom, on=self, spacing=0)
        self.set_busy(False)
        self._show_form()
        self.kinds.currentIndexChanged.connect(self._show_form)

    @property
    def form(self) -> JobForm:
        return self._forms[self.kinds.currentData()]

    def choose(self, kind: str) -> None:
        self.kinds.setCurrentIndex(self.kinds.findData(kind))
        next(iter(self.form.fields.values())).editor.setFocus()

    def fill(self, spec: Mapping[str, Any]) -> bool:
        """Show a spec in its form. False if this version does not know its kind."""
        if self.kinds.findData(spec.get("kind")) < 0:
            return False
        self.choose(spec["kind"])
        self.form.fill(spec)
        return True

    def run(self) -> None:
        if self.run_button.isEnabled():
            try:
                self.run_requested.emit(self.form.spec())
            except FullboreError as error:
                self.refuse(error)

    def tune(self) -> None:
        if self.tune_button.isEnabled():
            try:
                self.tune_requested.emit(self.form.spec(), self.form.sweep_options())
            except FullboreError as error:
                self.refuse(error)

    def refuse(self, error: FullboreError) -> None:
        self.show()
        if marked := self.form.mark(error):
            self.form.adjustSize()
            self._scroll.ensureWidgetVisible(marked)

    def set_busy(self, busy: bool) -> None:
        if busy:
            self.form.mark(None)
        had_focus = any(each.hasFocus() for each in (self.run_button, self.tune_button, self.stop_button))
        self.run_button.setEnabled(not busy)
        self.tune_button.setEnabled(not busy)
        self.stop_button.setEnabled(busy)
        if had_focus:
            self.setFocus()  # not the other button, which a second press of the space bar would trigger

    def _show_form(self) -> None:
        kind = self.kinds.currentData()
        if kind not in self._forms:
            self._forms[kind] = JobForm(kind)
            self._forms[kind].changed.connect(self._review)
        if previous := self._scroll.takeWidget():
            previous.setParent(self)  # hidden, and kept with what was typed into it
        self._scroll.setWidget(self.form)
        self.form.setAutoFillBackground(False)
        self._about.setText(inspect.cleandoc(spec_type(kind).__doc__ or "").partition("\n")[0])
        self._notice.setText(spec_type(kind).tuning_notice)
        self._notice.setVisible(bool(self._notice.text()))
        self._review()

    def _review(self) -> None:
        """Mark a wrong value as it is typed. A field that is merely empty waits until Run is pressed."""
        text, mistake = "", None
        try:
            text = command_line(self.form.spec())
            self.form.sweep_options()
        except FullboreError as error:
            mistake = error
            with contextlib.suppress(FullboreError, KeyError):
                if self.form.fields[error.field or ""].value() is None:
                    mistake = None
        self.form.mark(mistake)
        self.command_line.setPlainText(text)
        self._copy_button.setEnabled(bool(text))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.command_line.toPlainText())


def _command_line_box() -> QPlainTextEdit:
    box = QPlainTextEdit()
    box.setObjectName("commandLine")
    box.setReadOnly(True)
    box.setTabChangesFocus(True)
    box.setPlaceholderText("Appears once the form is filled in.")
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(box.font().pointSizeF() * 0.85)
    box.setFont(font)
    box.setFixedHeight(box.fontMetrics().lineSpacing() * 4 + 18)
    describe(box, "Command line", "The same job, for a terminal.")
    return box
