"""A demo as slides that someone moves through, and preparing several demos, each on a thread of its own."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

from ..units import plural
from .catalogue import Demo
from .conclusion import caveat, conclusion
from .pacing import Timing
from .pictures import CodeLine, changed_lines, named_lines
from .runner import DemoRunner, StepRun


class Preparation:
    """Work on some runners, which begins once the work `after` which it comes has ended its jobs."""

    def __init__(self, runners: Sequence[DemoRunner], after: "Preparation | None") -> None:
        self.runners = runners
        self._thread = threading.Thread(target=self._begin, args=(after,), name="fullbore-demo", daemon=True)
        self._thread.start()

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive()

    def caption(self) -> str:
        if not self.is_over:
            return "Compiling the demos, writing their data, and timing them on this machine."
        failed = sum(runner.problem is not None for runner in self.runners)
        return (
            f"{plural(failed, 'demo')} could not be prepared." if failed else "Every demo will start at once."
        )

    def cancel(self) -> None:
        for runner in self.runners:
            runner.cancel()

    def wait(self) -> None:
        self._thread.join()

    def _begin(self, after: "Preparation | None") -> None:
        if after:
            after.cancel()
            after.wait()
        self._work()

    def _work(self) -> None:
        for runner in self.runners:
            runner.prepare()


class Slideshow(Preparation):
    """The slides are the problem, each step, and the conclusion. A step runs when it is first reached."""

    def __init__(self, demo: Demo, timing: Timing, after: Preparation | None = None) -> None:
        self.demo = demo
        self.runner = DemoRunner(demo, timing)
        self.steps = self.runner.steps
        self.slide = 0
        self.last_slide = len(self.steps) + 1
        self._timing = timing
        self._may_start = [threading.Event() for _ in self.steps]
        self._reached = 0
        self._still_since = time.monotonic()
        super().__init__([self.runner], after)

    @property
    def step(self) -> StepRun | None:
        """The step that this slide shows."""
        return self.steps[self.slide - 1] if 0 < self.slide < self.last_slide else None

    @property
    def run_files(self) -> list[Path]:
        return [step.run_file for step in self.steps if step.run_file]

    @property
    def would_skip(self) -> bool:
        """Whether moving on would end a step."""
        return self.slide == self._reached and self.step is not None and not self.step.is_over

    def caption(self) -> str:
        if self.slide == self.last_slide:
            return conclusion(self.demo, self.steps) if self.is_over else "Stopping…"
        if self.step and self.step.is_over and self.step.finding:
            return self.step.finding.message
        return self.step.definition.caption if self.step else self.demo.problem

    def code(self) -> list[CodeLine]:
        """The usual way's code, and from then on what each step changes in it."""
        step = self.step or self.steps[-1 if self.slide else 0]
        named = named_lines(self.demo, step) if step.is_over and step is self.step else []
        return named or changed_lines(self.steps[0], step)

    def caveat(self) -> str:
        return caveat(self.steps) if self.slide == self.last_slide and self.is_over else ""

    def forward(self) -> None:
        if self.would_skip and self.step:
            self.runner.skip(self.step)
        self.slide = min(self.slide + 1, self.last_slide)
        self._reached, self._still_since = max(self._reached, self.slide), time.monotonic()
        if self.slide == self.last_slide:
            self.cancel()  # the preparation, if every step was skipped before it was done
        else:
            self._may_start[self.slide - 1].set()

    def back(self) -> None:
        """Show the slide before. Nothing is stopped, or run again."""
        self.slide = max(0, self.slide - 1)

    def auto_advance(self) -> None:
        """Move on if this slide has had its time, for a viewer who is not presenting. Call it often."""
        if self.slide != self._reached or self.slide == self.last_slide:
            return
        pause_s = self._timing.pause_s if self.step else self._timing.opening_s
        if self.step and self.step.finding:
            pause_s = self._timing.finding_s
        if self.would_skip:
            self._still_since = time.monotonic()
        elif self.runner.is_ready and time.monotonic() - self._still_since >= pause_s:
            self.forward()

    def cancel(self) -> None:
        super().cancel()
        for may_start in self._may_start:
            may_start.set()

    def _work(self) -> None:
        self.runner.prepare()
        for step, may_start in zip(self.steps, self._may_start, strict=True):
            if not self.runner.is_cancelled:
                may_start.wait()
            self.runner.play(step)
