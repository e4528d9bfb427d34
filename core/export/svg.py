"""Charts as SVG for the report. Shapes carry classes, and the page's style sheet gives them colours."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..charts.layout import Box, Tick, place_labels
from ..charts.lines import Chart, Line, Stack
from ..progress.reporting import PREPARATION
from ..results.wording import printable
from ..runs.trial import Trial

_WIDTH, _LEFT, _TOP, _BELOW = 900, 68, 10, 24
_LETTER_PX = 7.2  # a generous mean, as the reader's font is not known
_LABEL_PX = 18
_MAX_BANDS = 200


class Figure(NamedTuple):
    title: str
    caption: str
    svg: str
    legend: Sequence[tuple[str, str]] = ()  # words and their classes


def tag(name: str, inner: str = "", **attributes: object) -> str:
    """An element around markup. Words from a run go in through `text`, or as attributes."""
    values = {
        key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in attributes.items()
    }
    listed = "".join(
        f' {key.strip("_").replace("_", "-")}="{html.escape(printable(value))}"'
        for key, value in values.items()
    )
    return f"<{name}{listed}>{inner}</{name}>"


def text(words: str, x: float, y: float, style: str) -> str:
    return tag("text", html.escape(printable(words)), x=float(x), y=float(y), class_=style)


def path_through(x: np.ndarray, y: np.ndarray) -> str:
    """A path's steps. It lifts the pen over a gap, and leaves a dot for a point between two gaps."""
    known = np.isfinite(y)
    starts = known & ~np.append(False, known[:-1])
    points = zip(x[known], y[known], starts[known], strict=True)
    return "".join(f"M{a:.1f} {b:.1f}h0" if is_first else f"L{a:.1f} {b:.1f}" for a, b, is_first in points)


@dataclass(frozen=True)
class Frame:
    """The horizontal axis that some figures share, with the phases of a trial behind it."""

    stack: Stack
    extent: tuple[float, float]
    right: float
    trial: Trial | None = None

    @classmethod
    def around(cls, stack: Stack, trial: Trial | None = None) -> "Frame":
        longest = max((len(line.name) + 3 for c in stack.charts for line in c.lines if line.key), default=0)
        return cls(stack, stack.extent(), _WIDTH - max(36, min(200, 14 + longest * _LETTER_PX)), trial)

    def x(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.interp(np.asarray(values), self.extent, (_LEFT, self.right))

    def area(self, height: float) -> Box:
        return Box(_LEFT, _TOP, self.right - _LEFT, height)

    def svg(self, title: str, height: float, names: Iterable[Tick], parts: Iterable[str]) -> str:
        """`names` label the vertical axis, each at its distance from the top of the picture."""
        bands = (
            tag("rect", x=left, y=_TOP, width=right - left, height=height, class_="band")
            for name, left, right in self._phases()
            if name in PREPARATION
        )
        below = (text(label, self.x([at])[0], _TOP + height + 17, "tick") for at, label in self.stack.ticks())
        beside = (text(label, _LEFT - 8, y + 4, "tick end") for y, label in names)
        inner = "".join((*bands, *below, *beside, *parts))
        return tag(
            "svg", inner, viewBox=f"0 0 {_WIDTH} {_TOP + height + _BELOW:g}", role="img", aria_label=title
        )

    def phase_strip(self) -> Figure:
        parts = []
        for name, left, right in self._phases():
            style = "phase" if name in PREPARATION else "phase work"
            hint = tag("title", html.escape(printable(name)))
            parts.append(
                tag(
                    "rect", hint, x=left, y=2, width=max(0.5, right - left - 1), height=22, rx=3, class_=style
                )
            )
            if (len(name) + 1) * _LETTER_PX < right - left:
                parts.append(text(name, left + 6, 17, "phase-name"))
        return Figure(
            "Phases",
            "",
            tag("svg", "".join(parts), viewBox=f"0 0 {_WIDTH} 28", role="img", aria_label="Phases"),
        )

    def _phases(self) -> Iterator[tuple[str, float, float]]:
        """Of very many, the longest."""
        if trial := self.trial:
            for span in sorted(trial.spans, key=lambda span: -span.duration_s)[:_MAX_BANDS]:
                left, right = self.x([span.start_s - trial.started.t, span.end_s - trial.started.t])
                yield span.name, float(left), float(right)


def line_figure(frame: Frame, chart: Chart, height: float) -> Figure:
    if not chart.lines:
        return Figure(chart.title, chart.notice, "")
    ticks = chart.ticks(5 if height > 150 else 4)

    def down(values: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.interp(np.asarray(values), (ticks[0][0], ticks[-1][0]), (_TOP + height, _TOP))

    names = [(float(down([value])[0]), label) for value, label in ticks]
    parts = [tag("path", d="".join(f"M{_LEFT} {y:.1f}H{frame.right:.1f}" for y, _ in names), class_="grid")]
    lines = [*chart.guides, *chart.lines]
    paths = [(frame.x(line.x), down(line.y)) for line in lines]
    for line, (x, y) in zip(lines, paths, strict=True):
        shapes = [tag("path", d=path_through(x, y), class_="line")]
        if line.spread:
            bars = zip(x, *map(down, line.spread), strict=True)
            shapes.append(
                tag("path", d="".join(f"M{a:.1f} {b:.1f}V{c:.1f}" for a, b, c in bars), class_="line")
            )
        known = np.flatnonzero(np.isfinite(y))
        dotted = [] if line.role == "ideal" else known if frame.stack.axis == "workers" else known[-1:]
        for index in dotted:
            hint = tag("title", html.escape(chart.describe(line.y[index])))
            shapes.append(tag("circle", hint, cx=x[index], cy=y[index], r=3.5, class_="dot"))
        if line.chosen is not None:
            shapes.append(tag("circle", cx=x[line.chosen], cy=y[line.chosen], r=8.5, class_="ring"))
        parts.append(tag("g", "".join(shapes), class_=line.role))
    parts += _labels(lines, paths, Box(_LEFT, 0, _WIDTH - _LEFT, _TOP + height))
    has_rings = any(line.chosen is not None for line in lines)
    caption = chart.caption + (
        "; a ring marks the recommended count, and a bar the spread of trials" * has_rings
    )
    return Figure(chart.title, caption, frame.svg(chart.title, height, names, parts))


def _labels(lines: list[Line], paths: list[tuple[np.ndarray, np.ndarray]], within: Box) -> Iterator[str]:
    if not any(line.name for line in lines):
        return
    words = [f"{line.key} {line.name}".strip() for line in lines]
    boxes = place_labels(paths, [(len(each) + 1) * _LETTER_PX for each in words], _LABEL_PX, within)
    for line, label, box, (x, y) in zip(lines, words, boxes, paths, strict=True):
        if label:
            last, middle = np.flatnonzero(np.isfinite(y))[-1], box.top + box.height / 2
            is_before = box.left + box.width <= x[last]
            edge = box.left + box.width if is_before else box.left
            leader = tag("path", d=f"M{x[last]:.1f} {y[last]:.1f}L{edge:.1f} {middle:.1f}", class_="leader")
            name = text(
                label, edge + (-3 if is_before else 3), middle + 4, "name end" if is_before else "name"
            )
            yield tag("g", leader + name if abs(middle - y[last]) > 3 else name, class_=line.role)
