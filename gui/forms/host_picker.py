"""Choosing the machine that jobs run on."""

import textwrap

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QComboBox, QWidget

from ...core import control, units
from ...core.control.machines import known_hosts
from ...core.errors import FullboreError
from ...core.machine.description import Machine
from ..background import Tasks
from ..widgets.controls import ChoiceBox, button, column, describe, label, row, set_state
from ..widgets.notices import Choice, Notices

THIS_MACHINE = "This machine"

_TIP = "This one, a host of your SSH config, or any that you type: NAME, USER@NAME or NAME:FOLDER."
_MAX_TYPED = 8
_MAX_ERROR_LENGTH = 130


class HostPicker(QWidget):
    """A host is only ever contacted because the user chose it, or asked."""

    changed = Signal()  # the host, or what is known of it
    details_requested = Signal()

    def __init__(self, typed_hosts: list[str], notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self.host: str | None = None
        self.machine: Machine | None = None
        self.typed_hosts = list(typed_hosts)  # that answered, the latest first
        self._tasks = Tasks(self)
        self.box = ChoiceBox()
        self.box.setEditable(True)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.box.setCompleter(None)  # pyright: ignore[reportArgumentType] - it would turn gpu into gpu2
        self.box.addItems([THIS_MACHINE, *known_hosts(typed_hosts)])
        line = self.box.lineEdit()
        assert line
        line.setAcceptDrops(False)
        line.setPlaceholderText("A host that ssh knows")
        for widget in (self.box, line):
            describe(widget, "Machine", _TIP)
        self.status = button("", "See this machine, or ask it again.", self._on_status, role="link")
        self.status.setAccessibleName("The machine's cores and memory")
        self.error = label(role="error", wrap=True)
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        column(
            row(label("Machine", role="muted"), None, self.status), self.box, self.error, on=self, spacing=2
        )
        self.box.activated.connect(self.accept)
        line.editingFinished.connect(self.accept)
        self.choose(None)

    @property
    def is_asking(self) -> bool:
        return self._tasks.is_busy

    def choose(self, host: str | None) -> None:
        """Set the host without contacting it."""
        self._tasks.forget()
        self.box.setEditText(host or THIS_MACHINE)
        self.host, self.machine = host, None if host else control.machine_of(None)
        self.mark("")

    def accept(self) -> None:
        """Take what stands in the box, so that a job never goes anywhere else."""
        text = self.box.currentText().strip()
        host = None if text.casefold() in ("", THIS_MACHINE.casefold()) else text
        if host != self.host or not text:
            self.choose(host)
            self.ask()

    def ask(self) -> None:
        if host := self.host:
            self._tasks.forget()
            self._tasks.run(lambda: control.machine_of(host), self._take, self._fail)
            self.mark("")

    def mark(self, message: str) -> None:
        is_long = len(message) > _MAX_ERROR_LENGTH
        self._notices.withdraw("host")
        if is_long:  # too long for the rail. It often ends in a command to run.
            copy = Choice("Copy", "Copy this message.", lambda: QApplication.clipboard().setText(message))
            self._notices.tell("host", message, [copy], is_failure=True)
        self.error.setText(
            textwrap.shorten(message.split(". ")[0], _MAX_ERROR_LENGTH) if is_long else message
        )
        self.error.setVisible(bool(message))
        set_state(self.box, "invalid", bool(message))
        if self.is_asking:
            self.status.setText("Connecting…")
        elif message or self.machine is None:
            self.status.setText("Try again" if message else "Connect")
        else:
            cores = units.plural(self.machine.usable_cores, "core")
            self.status.setText(f"{cores}, {units.size(self.machine.memory_limit_bytes)}")
        self.changed.emit()

    def shut_down(self) -> None:
        self._tasks.forget()

    def _take(self, machine: Machine) -> None:
        host, self.machine = str(self.host), machine
        if host not in known_hosts([]):
            self.typed_hosts = list(dict.fromkeys([host, *self.typed_hosts]))[:_MAX_TYPED]
        if self.box.findText(host) < 0:
            self.box.addItem(host)
        self.mark("")

    def _fail(self, error: FullboreError) -> None:
        self.machine = None
        self.mark(str(error))

    def _on_status(self) -> None:
        if self.machine and not self.error.text():
            self.details_requested.emit()
        elif not self.is_asking:
            self.ask()
