"""This machine's cores and memory now, and its busiest programs."""

import math
from collections import deque
from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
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
_READINGS = 30
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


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
        self.cores.loads.clear()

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
    """A few cores have a lane each, which shows the last half minute. Many stand in rows of bars."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.loads: deque[Sequence[float]] = deque(maxlen=_READINGS)
        describe(self, "Cores", "How busy each core is, with any program.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_load(self, load: Sequence[float]) -> None:
        if self.loads and len(load) != len(self.loads[-1]):
            self.loads.clear()
        self.loads.append(load)
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(1, 4 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.loads:
            return
        now, line_px = self.loads[-1], self.fontMetrics().height()
        with QPainter(self) as painter:
            if len(now) > _CORES_IN_LANES:
                rows = math.ceil(len(now) / _CORES_IN_A_ROW)
                self._paint_bars(painter, QRectF(self.rect()), now, math.ceil(len(now) / rows), rows)
                return
            has_figures = self.height() >= len(now) * line_px
            room = QRectF(self.rect()).adjusted(0, 0, -2.8 * line_px * has_figures, 0)
            past = [*[[None] * len(now)] * (_READINGS - len(self.loads)), *self.loads]
            shares = [load[core] for core in range(len(now)) for load in past]
            self._paint_bars(painter, room, shares, _READINGS, len(now))
            painter.setPen(self.theme.colour("muted"))
            for core, share in enumerate(now if has_figures else ()):
                lane = QRectF(0, core * self.height() / len(now), self.width(), self.height() / len(now))
                painter.drawText(lane, _RIGHT, f"{share:.0%}")

    def _paint_bars(
        self, painter: QPainter, room: QRectF, shares: Sequence[float | None], columns: int, rows: int
    ) -> None:
        gap_x, gap_y = max(2, int(room.width() / columns / 6)), max(2, min(8, int(room.height() / rows / 6)))
        width, height = (room.width() + gap_x) / columns, (room.height() + gap_y) / rows
        unread, idle, busy = map(self.theme.colour, ("band", "idle", "cpu"))
        for index, share in enumerate(shares):
            left, right = (round((index % columns + edge) * width) for edge in (0, 1))
            bar = QRectF(left, round(index // columns * height), right - left - gap_x, height - gap_y)
            painter.fillRect(bar, unread if share is None else idle)
            if share:
                painter.fillRect(bar.adjusted(0, bar.height() * (1 - share), 0, 0), busy)
