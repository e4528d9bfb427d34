"""The bar under the plots that chooses the moment to show: now, frozen, or somewhere in a replay."""

import time
from typing import Self

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from ....core.charts.layout import clock
from ...widgets.controls import ChoiceBox, button, describe, label, row, scaled_font

SPEEDS = (0.5, 1, 2, 5, 10, 30, 100, 300, 1000, 3000)

_FRAME_MS = 100
_STEPS = 10_000
_WATCHABLE_S = 90  # a replay starts at the least speed that gets through the run in this time


class _Scrubber(QSlider):
    def mousePressEvent(self, ev: QMouseEvent) -> None:
        """A click goes to that place, where Qt would only step towards it."""
        self.setValue(QStyle.sliderValueFromPosition(0, _STEPS, round(ev.position().x()), self.width()))
        super().mousePressEvent(ev)


class PlayBar(QWidget):
    moved = Signal()
    played = Signal()  # the replay starts, or goes on

    def __init__(self, *extras: QWidget, only_when_needed: bool = False) -> None:
        """`extras` stand at the right. With `only_when_needed`, there is no Replay or Freeze button."""
        super().__init__()
        self.at_s: float | None = None  # on the run's clock. None is now.
        self.is_frozen = False
        self._first_s = self._last_s = 0.0
        self._is_over = False
        self._only_when_needed = only_when_needed
        self._ticked_at = 0.0
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        self.replay_button = button("Replay", "Play this run again from its start.", self.replay, role="bar")
        self.freeze_button = button(
            "Freeze", "Hold the view still while the job goes on (Space).", self.toggle_freeze, role="bar"
        )
        self.play_button = button("Pause", "Play or pause (Space).", self._toggle_play, role="bar")
        self.play_button.setMinimumWidth(self.play_button.sizeHint().width())
        self.leave_button = button("End replay", "Show the run as it is now.", self.leave, role="bar")
        self.scrubber = _Scrubber(Qt.Orientation.Horizontal)
        self.scrubber.setMaximum(_STEPS)
        self.scrubber.setSingleStep(50)
        self.scrubber.setPageStep(1000)
        describe(self.scrubber, "Moment", "The moment of the run that is shown.")
        self.scrubber.valueChanged.connect(self._scrub)
        self.speed = ChoiceBox()
        self.speed.setProperty("role", "bar")
        self.speed.addItems([f"{speed:g}x" for speed in SPEEDS])
        self.speed.setMinimumContentsLength(3)
        self.speed.setCurrentIndex(SPEEDS.index(1))
        describe(self.speed, "Speed", "How much faster than it happened the run is played.")
        self.position = label(role="muted")
        self.position.setFont(scaled_font(self.font(), 1))
        self._beginners = [self.replay_button, self.freeze_button]
        self._controls = [self.play_button, self.scrubber, self.position, self.speed, self.leave_button]
        row(*self._beginners, *self._controls, None, *extras, on=self).setStretchFactor(self.scrubber, 1000)
        self._show_state()

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def label(self) -> str:
        """What the view is to call itself."""
        return "" if self.at_s is None else "Frozen" if self.is_frozen else "Replay"

    def set_run(self, first_s: float, last_s: float, *, is_over: bool) -> None:
        if (first_s, last_s, is_over) != (self._first_s, self._last_s, self._is_over):
            self._first_s, self._last_s, self._is_over = first_s, max(first_s, last_s), is_over
            self._show_state()

    def replay(self) -> None:
        least = max(1, (self._last_s - self._first_s) / _WATCHABLE_S)
        self.speed.setCurrentIndex(next((i for i, s in enumerate(SPEEDS) if s >= least), len(SPEEDS) - 1))
        self._play()
        self.seek(self._first_s)

    def seek(self, at_s: float) -> None:
        self.at_s, self.is_frozen = max(self._first_s, min(at_s, self._last_s)), False
        self._changed()

    def toggle_freeze(self) -> None:
        """Hold the view still, or let it go again. In a replay that is pause and play."""
        if self.is_frozen:
            self.leave()
        elif self.at_s is not None:
            self._toggle_play()
        elif not self._is_over:
            self.at_s, self.is_frozen = self._last_s, True
            self._changed()

    def leave(self) -> None:
        if self.at_s is not None:
            self._timer.stop()
            self.at_s, self.is_frozen = None, False
            self._changed()

    def take_over(self, other: Self) -> None:
        self.at_s, self.is_frozen = other.at_s, other.is_frozen
        self.speed.setCurrentIndex(other.speed.currentIndex())
        if other.is_playing:
            self._play()
        self._first_s, self._last_s, self._is_over = other._first_s, other._last_s, other._is_over
        self._show_state()

    def pause(self) -> None:
        self._timer.stop()
        self._show_state()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _play(self) -> None:
        self._ticked_at = time.monotonic()
        self._timer.start()
        self.played.emit()

    def _toggle_play(self) -> None:
        assert self.at_s is not None
        if self.is_playing:
            self.pause()
        else:
            self._play()
            self.seek(self._first_s if self._is_over and self.at_s >= self._last_s else self.at_s)

    def _tick(self) -> None:
        assert self.at_s is not None
        before, self._ticked_at = self._ticked_at, time.monotonic()
        if self.scrubber.isSliderDown():
            return
        at_s = self.at_s + (self._ticked_at - before) * SPEEDS[self.speed.currentIndex()]
        if at_s >= self._last_s and not self._is_over:
            self.leave()  # it has caught up with the job
            return
        if at_s >= self._last_s:
            self._timer.stop()
        self.seek(at_s)

    def _scrub(self, step: int) -> None:
        self.seek(self._last_s - (self._last_s - self._first_s) * (1 - step / _STEPS))

    def _changed(self) -> None:
        self._show_state()
        self.moved.emit()

    def _show_state(self) -> None:
        begin = self.replay_button if self._is_over else self.freeze_button
        wanted = self._controls if self.at_s is not None else [] if self._only_when_needed else [begin]
        for widget in wanted:
            widget.show()
        for widget in (*self._beginners, *self._controls):
            if widget not in wanted:
                if widget.hasFocus() and wanted:
                    wanted[0].setFocus()
                widget.hide()
        if self.at_s is None:
            return
        self.play_button.setText("Pause" if self.is_playing else "Play")
        leave = "Unfreeze" if self.is_frozen else "End replay" if self._is_over else "Back to live"
        self.leave_button.setText(leave)
        for each in (self.play_button, self.leave_button):
            each.setAccessibleName(each.text())
        since_s, whole_s = self.at_s - self._first_s, self._last_s - self._first_s
        decimals = int(whole_s < 60)
        self.position.setText(f"{clock(since_s, decimals=decimals)} of {clock(whole_s, decimals=decimals)}")
        widest = f"{clock(59, decimals=decimals)} of {clock(whole_s, decimals=decimals)}"
        widest = max(widest, f"{clock(whole_s)} of {clock(whole_s)}", key=len)
        self.position.setMinimumWidth(self.position.fontMetrics().horizontalAdvance(widest))
        self.scrubber.blockSignals(True)
        self.scrubber.setValue(round(_STEPS * since_s / whole_s) if whole_s else _STEPS)
        self.scrubber.blockSignals(False)
