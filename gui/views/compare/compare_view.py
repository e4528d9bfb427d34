"""The Compare view: a verdict and its cautions, over a table and plots on shared axes."""

import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QMimeData, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QTabBar, QWidget

from ....core.results.comparison import Comparison
from ....core.results.wording import printable
from ....core.runs.file import SUFFIX
from ...plots.time_plots import TimePlots
from ...plots.worker_plots import WorkerPlots
from ...theme import VERDICT, Theme
from ...widgets.cautions import Cautions
from ...widgets.controls import button, card, column, describe, label, row, scrolling, show_text
from ..view import View, Window
from .loading import Choice, Loaded, Loader
from .picker import RunPicker
from .table import ComparisonTable

MAX_RUNS = 12

_AXES = {"workers": "Scaling", "time": "Over time"}
_BESIDE_SHARE = 0.62  # of the width, the most that the table may take beside the plots
_TABLE_SHARE = 0.42  # of the height, when it stands above the plots


class CompareView(View):
    rebuilt_for_theme = True
    open_requested = Signal(Path)

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.comparison: Comparison | None = None
        self._choice, self._loaded = Choice(), Loaded((), [])
        self._refusal = ""
        self._loader = Loader(self)
        self._watch = QTimer(self, interval=1000)  # for the end of a run that is still going
        self._steps: Generator[None, None, None] | None = None  # of showing a comparison, a frame each
        self._stepping = QTimer(self, interval=0)
        self.picker, self.table, self.plots = RunPicker(), ComparisonTable(theme), QStackedWidget()
        over_time = TimePlots(theme, "Runs over time", "Each run from its own start.")
        self._plots_by_axis = {"time": over_time, "workers": WorkerPlots(theme)}
        for plots in self._plots_by_axis.values():
            self.plots.addWidget(plots)
        self.verdict = label(role="verdict", scale=VERDICT, wrap=True)
        self.cautions = Cautions(in_sight=2 if theme.presenting else 3)
        self.status = label(role="muted", wrap=True)
        self.problem = label(role="error", wrap=True)
        self.add = button("Add or remove…", "Choose the runs to compare.", self._pick)
        self.axes = QTabBar(drawBase=False, expanding=False)
        describe(
            self.axes,
            "Horizontal axis",
            "Plot against the number of workers, or one trial of each over time.",
        )
        self._lay_out()
        self.add.setHidden(theme.presenting)
        self._connect()
        self.setAcceptDrops(True)
        self._show(self._loaded)

    @property
    def run_files(self) -> list[Path]:
        return list(self._choice.run_files)

    @property
    def baseline(self) -> int:
        """An index into `run_files`."""
        chosen = self._choice.baseline
        return self._choice.run_files.index(chosen) if chosen in self._choice.run_files else 0

    @property
    def is_loading(self) -> bool:
        return self._loader.is_busy or self._steps is not None

    @property
    def has_content(self) -> bool:
        return bool(self.run_files)

    def attach(self, window: Window) -> None:
        window.exporter.attach(self.plots, lambda: self.run_files, lambda: self.baseline)
        self.open_requested.connect(window.open_run)

    def take_over(self, other: "CompareView") -> None:
        self.show_runs(other.run_files, other.baseline)

    def forget_runs(self, run_files: list[Path]) -> None:
        if set(self.run_files) & set(run_files):
            self.show_runs([path for path in self.run_files if path not in run_files])

    def show_runs(self, run_files: Sequence[Path], baseline: int = 0, names: Sequence[str] = ()) -> None:
        paths = [Path(path).absolute() for path in run_files]
        self._choose(
            Choice(
                tuple(paths), paths[baseline] if paths else None, names=dict(zip(paths, names, strict=False))
            )
        )

    def show_with_previous(self, run_file: Path) -> None:
        """Beside the last run of the same job. If there is none, the user is asked to choose."""
        self._choose(Choice((Path(run_file).absolute(),), adds_previous=True))

    def add_runs(self, run_files: Sequence[Path]) -> None:
        self._use([*self._choice.run_files, *(Path(path).absolute() for path in run_files)])

    def shut_down(self) -> None:
        """Wait for the threads, before the view is deleted."""
        self._loader.shut_down()
        self.picker.shut_down()
        self._watch.stop()
        self._stop_stepping()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(_run_files_in(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        self.add_runs(_run_files_in(event.mimeData()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        self._arrange()

    def _lay_out(self) -> None:
        self._table_card, plots_card, results = card(), card(), QWidget()
        column(self.table, on=self._table_card, margin=6)
        column(row(self.axes, None), self.plots, on=plots_card, margin=6, spacing=0)
        self._body = row(self._table_card)
        self._body.addWidget(plots_card, 1)
        top = row(self.verdict, column(self.add, None), spacing=16)
        top.setStretch(0, 1)
        column(top, self.cautions, on=results).addLayout(self._body, 1)
        self._results = scrolling(results)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.picker)
        self._pages.addWidget(self._results)
        column(self.problem, self._pages, self.status, on=self).setStretchFactor(self._pages, 1)

    def _connect(self) -> None:
        def at(index: int) -> Path:
            return self._loaded.run_files[index]

        self._loader.loaded.connect(self._show)
        self._watch.timeout.connect(self._look_for_endings)
        self.picker.chosen.connect(self._use)
        self.picker.dismissed.connect(lambda: self._pages.setCurrentWidget(self._results))
        self.table.baseline_chosen.connect(
            lambda index: self._choose(replace(self._choice, baseline=at(index)))
        )
        self.table.featured.connect(lambda index: self._choose(replace(self._choice, featured=at(index))))
        self.table.removed.connect(lambda index: self._use([p for p in self.run_files if p != at(index)]))
        self.table.opened.connect(lambda index: self.open_requested.emit(at(index)))
        self.axes.currentChanged.connect(self._draw)
        self._stepping.timeout.connect(self._step)

    def _use(self, run_files: Sequence[Path]) -> None:
        self._choose(replace(self._choice, run_files=tuple(run_files)))

    def _choose(self, choice: Choice) -> None:
        paths = tuple({os.path.realpath(path): path for path in choice.run_files}.values())
        self._refusal = ""
        if len(paths) > MAX_RUNS:
            self._refusal = (
                f"Only the first {MAX_RUNS} of {len(paths)} runs fit here: `fullbore report` takes more."
            )
        self._choice = replace(choice, run_files=paths[:MAX_RUNS])
        if self._choice.run_files != self._loaded.run_files or choice.adds_previous:
            self.status.setText("Reading the runs…")
            self.status.show()
            self._pages.setEnabled(False)  # what it shows is about to go
        self._loader.request(self._choice)

    def _show(self, loaded: Loaded) -> None:
        self._loaded, self.comparison = loaded, loaded.comparison
        self._choice = replace(self._choice, run_files=loaded.run_files, adds_previous=False)
        self.status.hide()
        self._pages.setEnabled(True)
        show_text(self.problem, " ".join([*loaded.problems, self._refusal]).strip())
        self._watch.stop()
        self._stop_stepping()
        if self.comparison is None:
            self._pick()
            return
        if any(own.result.status == "running" for own in self.comparison.runs):
            self._watch.start()
        self._steps = self._showing(self.comparison, loaded)
        self._stepping.start()

    def _showing(self, comparison: Comparison, loaded: Loaded) -> Generator[None, None, None]:
        yield from self.table.filling(comparison, loaded.edits)
        self.verdict.setText(printable(comparison.verdict))
        self.cautions.show_all(comparison.cautions)
        self._offer_axes([_AXES[stack.axis] for stack in loaded.stacks])
        self._pages.setCurrentWidget(self._results)
        self._arrange()
        yield
        self._draw()

    def _step(self) -> None:
        if self._steps is None or next(self._steps, "done"):
            self._stop_stepping()

    def _stop_stepping(self) -> None:
        self._stepping.stop()
        if self._steps:
            self._steps.close()
        self._steps = None

    def _offer_axes(self, names: list[str]) -> None:
        if len(names) != self.axes.count():
            self.axes.blockSignals(True)
            while self.axes.count():
                self.axes.removeTab(0)
            for name in names:
                self.axes.addTab(name)
            self.axes.blockSignals(False)
        self.axes.setVisible(len(names) > 1)

    def _draw(self) -> None:
        stack = self._loaded.stacks[self.axes.currentIndex()]
        self.plots.setCurrentWidget(plots := self._plots_by_axis[stack.axis])
        plots.draw(stack)

    def _pick(self) -> None:
        self.picker.begin_with(self.run_files)
        self._pages.setCurrentWidget(self.picker)

    def _look_for_endings(self) -> None:
        going = (
            [own for own in self.comparison.runs if own.result.status == "running"] if self.comparison else []
        )
        if not (self.is_loading or self.picker.isVisible() or all(own.recording.is_live() for own in going)):
            self._loader.request(self._choice)

    def _arrange(self) -> None:
        """The table stands beside the plots if it leaves them enough width, and else above them."""
        frame_px = 16
        least_px = self.table.needed().width() + frame_px
        is_beside = least_px <= _BESIDE_SHARE * self.width()
        self._body.setDirection(
            QBoxLayout.Direction.LeftToRight if is_beside else QBoxLayout.Direction.TopToBottom
        )
        self._table_card.setMinimumSize(0, 0)
        if is_beside:
            self._table_card.setMaximumSize(least_px, self.maximumHeight())
            self._table_card.setFixedWidth(max(least_px, round(0.36 * self.width())))
        else:
            needed_px = self.table.needed(self.width() - frame_px).height() + frame_px
            self._table_card.setMaximumWidth(self.maximumWidth())
            self._table_card.setFixedHeight(min(needed_px, round(_TABLE_SHARE * self.height())))


def _run_files_in(data: QMimeData) -> list[Path]:
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    return [path for path in paths if path.suffix == SUFFIX]
