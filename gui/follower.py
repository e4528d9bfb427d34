"""Starting a run without holding the window up, and reading its file as it grows."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ..core.control import RunHandle, request_stop
from ..core.errors import FullboreError
from ..core.runs.recording import Recording
from .background import in_background

_MIN_FRAME_MS = 250
_MAX_FRAME_MS = 1500
_BUDGET_SHARE = 0.05  # of one core. The window competes with the job, so dear frames come less often.
_READ_BYTES = 1 << 20  # at a time, so that a long run opens without freezing the window


class RunFollower(QObject):
    """Follows one run at a time."""

    busy_changed = Signal(bool)
    refused = Signal(object)  # a FullboreError
    began = Signal(object)  # a Recording
    advanced = Signal()
    _launched = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.recording: Recording | None = None
        self._launch: Future[RunHandle] | None = None
        self._stop_wanted = False
        self._frame_cost_s = 0.0
        self._cpu_s = time.process_time()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._read)
        self._launched.connect(self._on_launched)

    @property
    def is_busy(self) -> bool:
        return self._launch is not None or (self.recording is not None and not self.recording.is_over)

    def launch(self, start: Callable[[], RunHandle]) -> None:
        self._stop_wanted = False
        self._launch = in_background(start, self._launched.emit)
        self.busy_changed.emit(True)

    def follow(self, run_file: Path) -> None:
        self.recording = Recording(run_file)
        self.began.emit(self.recording)
        self.busy_changed.emit(True)
        self._read()

    def stop(self) -> None:
        self._stop_wanted = True
        if self._launch is None and self.recording:
            request_stop(self.recording)

    def close(self) -> None:
        """Stop following. A run that is just starting is waited for, so that a Stop reaches it."""
        if self._launch is not None:
            self._launch.exception()
            self._on_launched(self._launch)
        self._timer.stop()

    def _on_launched(self, launch: Future[RunHandle]) -> None:
        if launch is not self._launch:
            return
        self._launch = None
        if error := launch.exception():
            self.busy_changed.emit(self.is_busy)
            self.refused.emit(error if isinstance(error, FullboreError) else FullboreError(str(error)))
            return
        self.follow(launch.result().run_file)
        if self._stop_wanted:
            self.stop()

    def _read(self) -> None:
        assert self.recording
        events = self.recording.refresh(max_bytes=_READ_BYTES)
        if (events or self.recording.is_over) and not self.recording.is_behind:
            self.advanced.emit()
        if self.recording.is_over:
            self.busy_changed.emit(False)
        else:
            self._timer.start(0 if self.recording.is_behind else self._next_frame_ms())

    def _next_frame_ms(self) -> int:
        # All of this process's time since the last frame, which takes in the painting that followed it.
        before_s, self._cpu_s = self._cpu_s, time.process_time()
        self._frame_cost_s += (min(0.1, self._cpu_s - before_s) - self._frame_cost_s) / 4
        return min(_MAX_FRAME_MS, max(_MIN_FRAME_MS, round(1000 * self._frame_cost_s / _BUDGET_SHARE)))
