"""Reading the files of the runs on show as they grow."""

import time
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ...core.control import link_problem
from ...core.runs.recording import Recording

_MIN_FRAME_MS = 250
_MAX_FRAME_MS = 1500
_BUDGET_SHARE = 0.025  # of one core. The window competes with the job, so slow frames come less often.
_READ_BYTES = 1 << 20  # at a time, so that a long run opens without freezing the window


class RunFollower(QObject):
    """Follows one run, and the sweep that the Tune view was last given."""

    began = Signal(object)  # a Recording
    advanced = Signal()
    changed = Signal()  # a run's status, or the connection to its host

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.recording: Recording | None = None
        self.sweep: Recording | None = None
        self._state: list[object] = []
        self._frame_cost_s = 0.0
        self._cpu_s = time.process_time()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._read)

    @property
    def is_busy(self) -> bool:
        return self.recording is not None and not self.recording.is_over

    def follow(self, run_file: Path) -> Recording:
        """Raises `FullboreError`, and goes on as before, if that is no run file."""
        self.recording = recording = Recording(run_file)
        if recording.header.sweep:
            self.sweep = recording
        self.began.emit(recording)
        self._read()
        return recording

    def forget(self, run_files: list[Path]) -> None:
        """Let go of runs that were deleted."""
        if self.sweep and self.sweep.path in run_files:
            self.sweep = None
        if self.recording and self.recording.path in run_files:
            self.recording = self.sweep

    def shut_down(self) -> None:
        self._timer.stop()

    def followed(self) -> list[Recording]:
        return [each for each in dict.fromkeys((self.sweep, self.recording)) if each]

    def _read(self) -> None:
        growing = [each for each in self.followed() if not each.is_over]
        has_news = [bool(each.refresh(max_bytes=_READ_BYTES)) or each.is_over for each in growing]
        is_behind = any(each.is_behind for each in growing)
        if not all(each.is_over for each in growing):
            self._timer.start(0 if is_behind else self._next_frame_ms())
        if any(has_news) and not is_behind:
            self.advanced.emit()
        state: list[object] = [(each, each.is_over, link_problem(each)) for each in self.followed()]
        if state != self._state:
            self._state = state
            self.changed.emit()

    def _next_frame_ms(self) -> int:
        # All of this process's time since the last frame, which takes in the painting that followed it.
        before_s, self._cpu_s = self._cpu_s, time.process_time()
        self._frame_cost_s += (min(0.1, self._cpu_s - before_s) - self._frame_cost_s) / 4
        return min(_MAX_FRAME_MS, max(_MIN_FRAME_MS, round(1000 * self._frame_cost_s / _BUDGET_SHARE)))
