"""Reading and comparing runs on a thread, so that long ones never hold the window up."""

import contextlib
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ....core.charts.comparison import comparison_charts
from ....core.charts.model import Stack
from ....core.errors import FullboreError
from ....core.results.change import previous_runs
from ....core.results.comparison import Comparison, compare, saved_name
from ....core.results.result import read_recording
from ....core.results.run_summary import RunSummary, summarize
from ....core.results.script_copies import script_edits
from ....core.runs.file import RunReader
from ...background import Tasks


@dataclass(frozen=True)
class Choice:
    run_files: tuple[Path, ...] = ()
    baseline: Path | None = None  # the first, if it is none of them
    featured: Path | None = None
    names: Mapping[Path, str | None] | None = None
    adds_previous: bool = False  # the last run of the first one's job is to be the baseline


@dataclass(frozen=True)
class Loaded:
    run_files: tuple[Path, ...]  # those that could be read
    problems: list[str]
    comparison: Comparison | None = None
    stacks: tuple[Stack, ...] = ()  # the one to show first comes first
    edits: tuple[str, ...] = ()  # to the script, from the baseline to the run that is featured


class Loader(QObject):
    """Announces only the answer to the newest request."""

    loaded = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._wanted: Choice | None = None
        self._tasks = Tasks(self)
        self._known: dict[Path, tuple[int, RunSummary]] = {}  # with its file's size. The thread's alone.

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy

    def request(self, choice: Choice) -> None:
        self._wanted = choice if self.is_busy else None
        if not self.is_busy:
            self._tasks.run(
                lambda: self._load(choice), self._take, lambda error: self._take(Loaded((), [str(error)]))
            )

    def shut_down(self) -> None:
        self._wanted = None
        self._tasks.finish()

    def _take(self, loaded: Loaded) -> None:
        if self._wanted:
            self.request(self._wanted)
        else:
            self.loaded.emit(loaded)

    def _load(self, choice: Choice) -> Loaded:
        known, problems, wanted = {}, [], choice.run_files
        with contextlib.suppress(FullboreError):  # which reading it will tell
            if choice.adds_previous:
                wanted = (*itertools.islice(previous_runs(RunReader(wanted[0]).header), 1), *wanted)
        for path in wanted:
            try:
                known[path] = self._read(path)
            except FullboreError as error:
                problems.append(str(error))
            except OSError as error:
                problems.append(f"Cannot read {path}: {error.strerror}.")
        self._known, paths = known, tuple(known)
        if len(paths) < 2:
            return Loaded(paths, problems)
        summaries = [summary for _, summary in known.values()]
        names = [(choice.names or {}).get(path) or saved_name(known[path][1].header.id) for path in paths]
        comparison = compare(
            summaries, paths.index(choice.baseline) if choice.baseline in paths else 0, names
        )
        if choice.featured in paths:
            comparison = comparison.featuring(paths.index(choice.featured))
        edits = script_edits(comparison.baseline.recording.path, comparison.featured.recording.path)
        return Loaded(paths, problems, comparison, tuple(comparison_charts(comparison)), tuple(edits))

    def _read(self, path: Path) -> tuple[int, RunSummary]:
        size_bytes, before = path.stat().st_size, self._known.get(path)
        if before and before[0] == size_bytes and before[1].result.status != "running":
            return before
        return size_bytes, summarize(read_recording(path))
