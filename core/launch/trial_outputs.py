"""Collecting what each trial of a command produced, and comparing it with the sweep's baseline."""

import shutil
from collections.abc import Callable
from pathlib import Path

from ..errors import FullboreError
from ..jobs.spec import Setup
from ..runs.events import Noted, Output, TrialStarted
from ..storage.folders import runs_folder
from ..tuning.outputs.files import STDOUT, Produced, compare, read_source, stamps

MAX_STDOUT_BYTES = 1 << 30

# For each value of a second setting, what its first whole trial produced. It lives only in memory.
Baselines = dict[str | None, Produced]


class TrialOutputs:
    """Made just before the trial starts, to tell the files that it writes from those that were there."""

    def __init__(self, setup: Setup, scratch: Path, baselines: Baselines) -> None:
        self.stdout = scratch.with_name("stdout")
        self._setup = setup
        self._scratch = scratch
        self._baselines = baselines
        self._paths = {label: Path(path) for label, path in (setup.outputs or {}).items()}
        self._history = runs_folder().resolve()
        self._before = {label: stamps(path, skipping=self._history) for label, path in self._paths.items()}

    def check(self, started: TrialStarted, wall_s: float, should_stop: Callable[[], bool]) -> Output:
        """For a trial that ran to its end."""
        try:
            if not self._setup.stdout and self.stdout.stat().st_size >= MAX_STDOUT_BYTES:
                return Output(problem="too-large")
            sources = {STDOUT: read_source(self.stdout, [self.stdout], self._scratch, should_stop)}
            for label, path in self._paths.items():
                now = stamps(path, skipping=self._history)
                written = [file for file, stamp in now.items() if self._before[label].get(file) != stamp]
                sources[label] = read_source(path, written, self._scratch, should_stop)
        except (OSError, FullboreError):
            return Output(problem="unreadable")
        produced = Produced(started.trial or 0, started.workers or 0, wall_s, sources)
        baseline = self._baselines.setdefault(started.value, produced)
        if baseline is produced:
            output = Output(baseline=baseline.trial, compared=produced.describe())
        else:
            output = compare(baseline, produced)
        if not all(
            files for label, files in sources.items() if label in self._paths and label != "{scratch}"
        ):
            output.problem = "unwritten"
        elif not (baseline.has_answer() or produced.has_answer()):
            output.problem = "empty"
        return output

    def deliver_stdout(self) -> Noted | None:
        """Copy a whole trial's standard output to where the user asked for it. Returns a note on failure."""
        try:
            if self._setup.stdout:
                with self.stdout.open("rb") as source, open(self._setup.stdout, "wb") as target:
                    shutil.copyfileobj(source, target)
        except OSError as error:
            return Noted(message=f"Cannot write {self._setup.stdout}: {error.strerror}.", warning=True)
        return None
