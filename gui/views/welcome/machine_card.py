"""This machine's cores and memory now, and its busiest programs."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from ....core import units
from ....core.control.processes import LoadMeter, MachineLoad, RunningProcess
from ....core.errors import FullboreError
from ....core.results.wording import printable
from ...background import Tasks
from ...theme import VERDICT, Theme
from ...widgets.controls import ShortLabel, button, column, describe, label, plain_tip, row

_INTERVAL_MS = 1000
_PROGRAMS = 5
_CORES_IN_A_ROW = 32
_CORES_IN_LANES = 8


class MachineCard(QFrame):
    """It reads the machine only while it is in sight."""

    diagnose_requested = Signal(int)  # a process
    list_requested = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._meter: LoadMeter | None = None
        self._tasks = Tasks(self)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._read)
        self.heading = label("Reading the cores…", scale=VERDICT, wrap=True)
        self.cores = CoreBars(theme)
        self.memory, self._memory_bar = label(role="muted"), QProgressBar(textVisible=False)
        self._memory_bar.setObjectName("memoryBar")
        self._memory_bar.setAccessibleName("Memory in use")
        self.programs = [ProgramRow() for _ in range(_PROGRAMS)]
        for each in self.programs:
            each.chosen.connect(self.diagnose_requested)
        everything = button("All…", "Choose among all your processes.", self.list_requested.emit, role="link")
        self._list = QWidget()
        column(*self.programs, on=self._list, spacing=2)
        memory = row(label("Memory", role="muted"), self._memory_bar, self.memory, spacing=10)
        title = row(label("Busiest programs", scale=1.05), None, everything)
        title.setContentsMargins(0, 6, 0, 0)
        box = column(self.heading, self.cores, memory, title, self._list, on=self, margin=16)
        box.setStretchFactor(self.cores, 1)
        box.addStretch(0)

    def show_load(self, load: MachineLoad) -> None:
        self.heading.setText(f"{units.cores(sum(load.cores), len(load.cores))} busy")
        self.cores.show_load(load.cores)
        self.memory.setText(f"{units.size(load.used_bytes)} of {units.size(load.limit_bytes)}")
        self._memory_bar.setValue(round(100 * load.used_bytes / load.limit_bytes))
        programs = load.programs[:_PROGRAMS]
        is_in_use = self._list.underMouse() or any(each.button.hasFocus() for each in self.programs)
        if is_in_use and self.programs[0].program:  # a button must not come to mean another program
            now = {each.pid: each for each in load.programs}
            shown = [each.program for each in self.programs if each.program]
            programs = [now.get(each.pid, each._replace(busy_cores=0)) for each in shown]
        for index, each in enumerate(self.programs):
            each.show_program(programs[index] if index < len(programs) else None)
        if not programs:
            self.programs[0].cores.setText("None of your programs is busy.")

    def shut_down(self) -> None:
        self._timer.stop()
        self._tasks.forget()
        self._meter = None

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start(0)

    def hideEvent(self, event: QHideEvent) -> None:
        self.shut_down()

    def _read(self) -> None:
        self._meter = self._meter or LoadMeter()
        self._tasks.run(self._meter.read, self._take, self._fail)

    def _take(self, load: MachineLoad) -> None:
        self.show_load(load)
        self._timer.start(_INTERVAL_MS)

    def _fail(self, error: FullboreError) -> None:
        self.heading.setText(str(error))


class ProgramRow(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.program: RunningProcess | None = None
        self.name, self.cores = ShortLabel(), ShortLabel(role="muted")
        self.button = button("Diagnose", "Watch this program, and find what holds it back.", self._choose)
        self.button.setProperty("role", "small")
        policy = self.button.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.button.setSizePolicy(policy)
        row(self.name, self.cores, self.button, on=self, spacing=10).setStretch(0, 1)
        self.show_program(None)

    def show_program(self, program: RunningProcess | None) -> None:
        self.program = program
        self.name.setVisible(program is not None)
        self.button.setVisible(program is not None)
        self.cores.setText(f"{program.busy_cores:.1f} cores" if program else "")
        if program:
            self.name.setText(printable(program.name))
            self.name.setToolTip(plain_tip(f"Process {program.pid}: {program.command}"))
            self.button.setAccessibleName(f"Diagnose {program.name}")

    def _choose(self) -> None:
        if self.program:
            self.chosen.emit(self.program.pid)


class CoreBars(QWidget):
    """A bar for each core. A few lie one under another, and many stand in rows."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.load: Sequence[float] = ()
        describe(self, "Cores", "How busy each core is, with any program.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_load(self, load: Sequence[float]) -> None:
        if load != self.load:
            self.load = load
            self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(1, 3 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.load:
            return
        is_lying = len(self.load) <= _CORES_IN_LANES
        rows = len(self.load) if is_lying else math.ceil(len(self.load) / _CORES_IN_A_ROW)
        columns = math.ceil(len(self.load) / rows)
        gap = max(2, min(8, self.width() // columns // 6, self.height() // rows // 6))
        width, height = (self.width() + gap) / columns, (self.height() + gap) / rows
        idle, busy = self.theme.colour("idle"), self.theme.colour("cpu")
        with QPainter(self) as painter:
            for core, share in enumerate(self.load):
                bar = QRectF(core % columns * width, core // columns * height, width - gap, height - gap)
                painter.fillRect(bar, idle)
                spare_x, spare_y = (1 - share) * is_lying, (1 - share) * (not is_lying)
                painter.fillRect(bar.adjusted(0, bar.height() * spare_y, -bar.width() * spare_x, 0), busy)
