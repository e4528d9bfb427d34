"""A demo as slides that someone moves through, and preparing several demos, each on a thread of its own."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

from ..units import plural
from .catalogue import Demo
from .conclusion import caveat, conclusion
from .pacing import Timing
from .performance import Act, Performance


class Backstage:
    """Work on some performances, which begins once the work `after` which it comes has ended its jobs."""

    def __init__(self, performances: Sequence[Performance], after: "Backstage | None") -> None:
        self.performances = performances
        self._thread = threading.Thread(target=self._begin, args=(after,), name="fullbore-demo", daemon=True)
        self._thread.start()

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive()

    def caption(self) -> str:
        if not self.is_over:
            return "Compiling the demos, writing their data, and timing them on this machine."
        failed = sum(performance.problem is not None for performance in self.performances)
        return (
            f"{plural(failed, 'demo')} could not be prepared." if failed else "Every demo will start at once."
        )

    def cancel(self) -> None:
        for performance in self.performances:
            performance.cancel()

    def wait(self) -> None:
        self._thread.join()

    def _begin(self, after: "Backstage | None") -> None:
        if after:
            after.cancel()
            after.wait()
        self._work()

    def _work(self) -> None:
        for performance in self.performances:
            performance.prepare()


class Show(Backstage):
    """The slides are the problem, each step, and the conclusion. A step runs when it is first reached."""

    def __init__(self, demo: Demo, timing: Timing, after: Backstage | None = None) -> None:
        self.demo = demo
        self.performance = Performance(demo, timing)
        self.acts = self.performance.acts
        self.slide = 0
        self.last_slide = len(self.acts) + 1
        self._timing = timing
        self._cues = [threading.Event() for _ in self.acts]
        self._reached = 0
        self._still_since = time.monotonic()
        super().__init__([self.performance], after)

    @property
    def act(self) -> Act | None:
        """The step that this slide shows."""
        return self.acts[self.slide - 1] if 0 < self.slide < self.last_slide else None

    @property
    def run_files(self) -> list[Path]:
        return [act.run_file for act in self.acts if act.run_file]

    @property
    def would_skip(self) -> bool:
        """Whether moving on would end a step."""
        return self.slide == self._reached and self.act is not None and not self.act.is_over

    def caption(self) -> str:
        if self.slide == self.last_slide:
            return conclusion(self.demo, self.acts) if self.is_over else "Stopping…"
        return self.act.step.caption if self.act else self.demo.problem

    def caveat(self) -> str:
        return caveat(self.acts) if self.slide == self.last_slide and self.is_over else ""

    def forward(self) -> None:
        if self.would_skip and self.act:
            self.performance.skip(self.act)
        self.slide = min(self.slide + 1, self.last_slide)
        self._reached, self._still_since = max(self._reached, self.slide), time.monotonic()
        if self.slide == self.last_slide:
            self.cancel()  # the preparation, if every step was skipped before it was done
        else:
            self._cues[self.slide - 1].set()

    def back(self) -> None:
        """Show the slide before. Nothing is stopped, or run again."""
        self.slide = max(0, self.slide - 1)

    def drift(self) -> None:
        """Move on if this slide has had its time, for a viewer who is not presenting. Call it often."""
        if self.slide != self._reached or self.slide == self.last_slide:
            return
        pause_s = self._timing.pause_s if self.act else self._timing.opening_s
        if self.would_skip:
            self._still_since = time.monotonic()
        elif self.performance.is_ready and time.monotonic() - self._still_since >= pause_s:
            self.forward()

    def cancel(self) -> None:
        super().cancel()
        for cue in self._cues:
            cue.set()

    def _work(self) -> None:
        self.performance.prepare()
        for act, cue in zip(self.acts, self._cues, strict=True):
            if not self.performance.is_cancelled:
                cue.wait()
            self.performance.play(act)
