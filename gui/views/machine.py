"""The chosen machine's cores and memory, and what Fullbore keeps on this one."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ...core import units
from ...core.control.machines import clear_cache, storage_rows
from ...core.errors import FullboreError
from ...core.results.wording import machine_rows
from ..background import Tasks
from ..theme import VERDICT, Theme
from ..widgets.answer_parts import FactTable
from ..widgets.controls import button, card, column, label, row, scrolling
from .view import View, Window


class MachineView(View):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self._tasks = Tasks(self, in_order=True)
        self.heading = label(role="verdict", scale=VERDICT, wrap=True)
        self.outcome = label(role="muted", wrap=True)
        self.clear_button = button("Clear the cache", "Remove all that no job is using.", self._clear)
        self._machine_card, self._machine_rows, self._storage_rows = card(), FactTable(), FactTable()
        column(label("Cores and memory", scale=1.1), self._machine_rows, on=self._machine_card, margin=16)
        about = (
            "The cache holds staged corpora, converted models, indexes, and checkpoints of unsaved models."
        )
        clearing = row(self.clear_button)
        clearing.addWidget(self.outcome, 1)
        storage = card()
        title = label("Kept on this machine", scale=1.1)
        column(
            title, self._storage_rows, label(about, role="muted", wrap=True), clearing, on=storage, margin=16
        )
        page = QWidget()
        column(self.heading, self._machine_card, storage, None, on=page, spacing=10)
        column(scrolling(page), on=self)

    def attach(self, window: Window) -> None:
        self._hosts = window.hosts
        self._hosts.changed.connect(self._show_machine)

    def shut_down(self) -> None:
        self._tasks.finish()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.outcome.clear()
        self._show_machine()
        self._tasks.run(storage_rows, self._storage_rows.show_facts, self._fail)

    def _show_machine(self) -> None:
        hosts = self._hosts
        if machine := hosts.machine:
            cores = units.plural(machine.usable_cores, "usable core")
            self.heading.setText(f"{hosts.host or 'This machine'} has {cores}.")
            self._machine_rows.show_facts([("Name", machine.hostname), *machine_rows(machine)])
        else:
            self.heading.setText(
                f"Reaching {hosts.host}…" if hosts.is_asking else f"{hosts.host} is not connected."
            )
        self._machine_card.setVisible(machine is not None)

    def _clear(self) -> None:
        self.outcome.setText("Clearing…")
        self._tasks.run(clear_cache, self.outcome.setText, self._fail)
        self._tasks.run(storage_rows, self._storage_rows.show_facts, self._fail)

    def _fail(self, error: FullboreError) -> None:
        self.outcome.setText(str(error))
