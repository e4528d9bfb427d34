"""The progress bar of a long library call, in a terminal or a notebook. A run shows progress itself."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import reporting
from .board import CELLS, ITEMS

DELAY_S = 0.5  # a call that ends sooner shows nothing
_REDRAW_S = 0.1
_NOTEBOOK_COLUMNS = 90
_TITLES = {"staging": "Preparing", "vocabulary": "Building the vocabulary", "saving": "Finishing"}
_WITH_TOTAL = "{desc} {percentage:3.0f}%|{bar}| {remaining} left, {rate_noinv_fmt}{postfix}"


@contextlib.contextmanager
def progress_bar(progress: bool | None) -> Iterator[None]:
    """Draw what is reported meanwhile: always, never, or with None only where a person is looking."""
    if reporting.is_counted() or not (_is_interactive() if progress is None else progress):
        yield
        return
    with contextlib.closing(_Bar()) as bar, reporting.listening(bar):
        yield


def bar_hidden() -> contextlib.AbstractContextManager[None]:
    """For the user's own code, which may print, and may make calls that report."""
    bar = reporting.listener()
    return bar.hidden() if isinstance(bar, _Bar) else contextlib.nullcontext()


def _is_interactive() -> bool:
    try:
        return _is_notebook() or sys.stderr.isatty()
    except (AttributeError, ValueError):  # there is no stream, or a closed one, or a program's stand-in
        return False


def _is_notebook() -> bool:
    return type(sys.stderr).__module__.startswith(("ipykernel.", "google.colab."))


class _Phase(NamedTuple):
    name: str
    total: int | None = None
    unit: str = "items"
    items: int = 0  # counted before it began


class _Bar:
    """Takes the reports in place of a run's board, and draws them from a thread, as workers hold no GIL."""

    def __init__(self) -> None:
        self._slots: list[memoryview] = []
        self._phase = _Phase("starting")
        self._metrics: dict[str, float] = {}
        self._line: Any = None
        self._drawn: _Phase | None = None
        self._is_shown, self._hiding = False, 0
        self._uncounted = 0  # items that were reported while it was hidden
        self._quiet_until = time.perf_counter() + DELAY_S
        self._drawing = threading.Lock()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_drawing, name="progress bar", daemon=True)
        self._thread.start()

    def claim(self) -> memoryview:
        self._slots.append(cells := memoryview(bytearray(CELLS * 8)).cast("q"))
        return cells

    def items(self) -> int:
        return sum(cells[ITEMS] for cells in self._slots) - self._uncounted

    def post(self, event: str, **fields: Any) -> None:
        if event == "phase":
            self._phase = _Phase(**fields)
        elif event == "metric":
            self._metrics = self._metrics | {fields["name"]: fields["value"]}
        elif event == "note" and fields["warning"]:  # it is logged next, and needs the line
            self._erase()

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        phase, items = self._phase, self.items()
        self._hiding += 1
        self._erase(for_s=0)
        try:
            yield
        finally:
            self._uncounted += self.items() - items
            self._phase = phase
            self._hiding -= 1

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        if self._line is not None:
            self._line.close()

    def _keep_drawing(self) -> None:
        while not self._closed.wait(_REDRAW_S):
            self._redraw()

    def _redraw(self) -> None:
        with self._drawing:
            if not self._hiding and time.perf_counter() >= self._quiet_until:
                self._draw(self._phase)

    def _draw(self, phase: _Phase) -> None:
        done = max(0, self.items() - phase.items)
        if phase is not self._drawn:
            self._open(phase, done)
        self._is_shown = True
        self._line.n = min(done, phase.total or done)
        self._line.bar_format = _WITH_TOTAL if phase.total else None if done else "{desc} {elapsed}"
        self._line.set_postfix_str(", ".join(f"{name} {value:.3g}" for name, value in self._metrics.items()))

    def _open(self, phase: _Phase, done: int) -> None:
        from tqdm import tqdm

        if self._line is not None:
            self._line.close()
        self._drawn = phase
        self._line = tqdm(
            desc=_TITLES.get(phase.name) or phase.name.capitalize(),
            total=phase.total,
            initial=min(done, phase.total or done),
            unit=f" {phase.unit}",
            unit_scale=True,
            bar_format="{desc}",
            ncols=_NOTEBOOK_COLUMNS if _is_notebook() else None,
            dynamic_ncols=not _is_notebook(),
            leave=False,
        )

    def _erase(self, for_s: float = _REDRAW_S) -> None:
        with self._drawing:
            self._quiet_until = max(self._quiet_until, time.perf_counter() + for_s)
            if self._is_shown:
                self._line.clear()
            self._is_shown = False
