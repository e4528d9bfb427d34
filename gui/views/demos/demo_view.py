"""The demo view: a caption, the panel, and the buttons that move on and back."""

import math
import re

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ....core.demos.catalogue import Demo, all_demos, demo_named
from ....core.demos.pacing import Timing
from ....core.demos.runner import DemoRunner
from ....core.demos.slideshow import Preparation, Slideshow
from ....core.results.wording import printable
from ...theme import TICKS, VERDICT, Theme
from ...widgets.controls import ShortLabel, bind, button, column, label, row, scrolling, show_text
from ..view import View, Window
from .checklist import Checklist, preparing
from .slide import Slide

_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=(ms|s|[kMG]B?)\b)")
_LARGER = 1.3
_FRAME_MS = 300  # the window competes with the job that it shows


class DemoView(View):
    """Plays one demo at a time. It moves on by itself, but while presenting it waits to be told."""

    hides_form = True

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.timing = Timing()
        self.is_open = False
        self.work: Preparation | None = None
        self.panel: Slide | Checklist | None = None
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._advance)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.caption = label(role="verdict", scale=VERDICT, wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self.caveat = label(role="caution", wrap=True)
        self.caveat.hide()
        self.position, self.status = label(role="muted"), ShortLabel(role="muted")
        self.close_button = button("Close", "End this demo, and go back to the first screen.", self.stop)
        self.runs_button = button("Compare", "Look at this demo's runs in full.", self._open_runs)
        self.back_button = button("Back", "Show the step before (Left).", lambda: self.step(-1))
        self.next_button = button("Next", "Move on (Right).", lambda: self.step(1), role="primary")
        self._buttons = QWidget()
        row(self.close_button, self.runs_button, self.back_button, self.next_button, on=self._buttons)
        footer = row(self.position, None, self.status, self._buttons, spacing=16)
        heading = column(self.caption, self.caveat, spacing=2)
        heading.setContentsMargins(2, 4, 0, 0)
        self._area = scrolling(QWidget())
        column(heading, self._area, footer, on=self, spacing=8).setStretch(1, 1)
        # They work wherever the focus is, while this view is in sight. Presenting has keys of its own.
        self._keys = [
            bind(self, ["Right", "PgDown"], lambda: self.step(1)),
            bind(self, ["Left", "PgUp"], lambda: self.step(-1)),
            bind(self, ["Esc"], self.stop),
        ]
        self.set_theme(theme)

    @property
    def slideshow(self) -> Slideshow | None:
        return self.work if isinstance(self.work, Slideshow) else None

    @property
    def has_content(self) -> bool:
        return self.is_open

    def attach(self, window: Window) -> None:
        self._window = window

    def start(self, name: str | None) -> None:
        """With no name, prepare every demo."""
        if name is None:
            self.work = Preparation([DemoRunner(demo, self.timing) for demo in all_demos()], self.work)
        else:
            self.work = Slideshow(demo_named(name), self.timing, self.work)
        self.is_open = True
        self._set_panel()
        self._timer.start()
        self._set_busy(True)

    def step(self, direction: int) -> bool:
        """Move on, which skips a step that is running, or back. After a demo's end comes the next demo."""
        if not (self.is_open and self.work):
            return False
        if (show := self.slideshow) is None:
            if self.work.is_over:
                self.stop()
        elif direction < 0:
            show.back()
        elif show.slide < show.last_slide:
            show.forward()
        elif following := _after(show.demo):
            self.start(following.name)
        else:
            self.stop()
        self._redraw()
        return True

    def stop(self) -> None:
        """Close the demo. The view stays busy until its job is gone."""
        if self.work:
            self.work.cancel()
        if self.is_open:
            self.is_open = False
            self._set_panel()
            self._window.turn_to("demos")

    def shut_down(self) -> None:
        """End everything, and wait for that."""
        self._timer.stop()
        if self.work:
            self.work.cancel()
            self.work.wait()
        self.is_open = self.is_busy = False
        self._set_panel()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._buttons.setHidden(theme.presenting)
        for shortcut in self._keys:
            shortcut.setEnabled(not theme.presenting)
        self._size_type()
        self._set_panel()

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._size != self._fitting_size():
            self.set_theme(self._theme)

    def _advance(self) -> None:
        assert self.work
        is_over, show = self.work.is_over, self.slideshow  # asked first, so that the last frame is drawn
        if show and self.is_open and not self._theme.presenting:
            show.auto_advance()
        self._redraw()
        if is_over:
            self._set_busy(False)
            if not (show and self.is_open and show.slide < show.last_slide):
                self._timer.stop()

    def _set_busy(self, is_busy: bool) -> None:
        if is_busy != self.is_busy:
            self.is_busy = is_busy
            self._window.show_state()

    def _set_panel(self) -> None:
        """The scroll area deletes the panel that it had."""
        self.panel = None
        if self.is_open and self.work:
            show = self.slideshow
            self.panel = Slide(show, self._theme, self._size) if show else Checklist(self.work.runners)
        page = self.panel or QWidget()
        page.setObjectName("rows")
        self._area.setWidget(page)
        page.setAutoFillBackground(False)
        self._redraw()

    def _fitting_size(self) -> float:
        """A demo has the whole window for a few words, so they grow with it, unless the type is large."""
        room = max(1.0, math.floor(4 * min(self.width() / 1240, self.height() / 660)) / 4)
        return 1.0 if self._theme.presenting else max(1.0, _LARGER * room / max(1.0, self._theme.scale))

    def _size_type(self) -> None:
        theme = self._theme
        self._size = self._fitting_size()
        for widget, scale in (
            (self.caption, VERDICT * self._size),
            (self.caveat, self._size),
            *((small, TICKS if theme.presenting else 1) for small in (self.position, self.status)),
        ):
            font = widget.font()
            font.setPointSizeF(theme.body_pt * scale)
            widget.setFont(font)
        # Room for two lines, so that the panel stays put from one caption to the next.
        self.caption.setMinimumHeight(2 * self.caption.fontMetrics().lineSpacing() + 2)

    def _redraw(self) -> None:
        if self.panel is None or self.work is None or not self.isVisible():
            return
        self.panel.redraw()
        show = self.slideshow
        show_text(self.caveat, show.caveat() if show else "")
        self.back_button.setVisible(show is not None)
        self.next_button.setVisible(show is not None)
        self.runs_button.setVisible(show is not None and show.is_over and bool(show.run_files))
        if show:
            self._describe(show)
        else:
            self.caption.setText(self.work.caption())
            self.position.clear()
            self.status.clear()

    def _describe(self, show: Slideshow) -> None:
        runner, is_last = show.runner, show.slide == show.last_slide
        self.caption.setText(_BEFORE_A_UNIT.sub("\N{NO-BREAK SPACE}", printable(show.caption())))
        dots = " ".join("●" if slide == show.slide else "○" for slide in range(show.last_slide + 1))
        self.position.setText(f"{show.demo.title}   {dots}")
        self.position.setAccessibleName(f"{show.demo.title}, slide {show.slide + 1} of {show.last_slide + 1}")
        forward = "Skip" if show.would_skip else "Next"
        if is_last:
            forward = "Next demo" if _after(show.demo) else "Finish"
        problems = [step.problem for step in show.steps if step.state == "failed" and step.problem]
        hint = f"→ {forward.lower()}" if self._theme.presenting and not show.would_skip else ""
        busy = f"Preparing. {preparing(runner)}" if runner.task else ""
        self.status.setText(busy or next(iter(problems), hint))
        self.back_button.setEnabled(show.slide > 0)
        for widget, words in (
            (self.next_button, forward),
            (self.runs_button, "Compare" if len(show.run_files) > 1 else "Open"),
        ):
            widget.setText(words)
            widget.setAccessibleName(words)

    def _open_runs(self) -> None:
        assert self.slideshow
        first, *others = self.slideshow.run_files
        if others:
            self._window.compare_runs([first, *others])
        else:
            self._window.open_run(first)


def _after(demo: Demo) -> Demo | None:
    demos = all_demos()
    return demos[demos.index(demo) + 1] if demo in demos[:-1] else None
