"""Charts as SVG for the report. Shapes carry their roles as classes, which the page's style sheet colours."""

import base64
import html
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..charts.layout import Box, place_labels
from ..charts.model import MARKER_LINES, Chart, Lanes, Line, Stack
from ..charts.pixels import lane_pixels
from ..results.wording import printable

_WIDTH, _LEFT, _BELOW = 900, 68, 24
_LETTER_PX = 7.2  # a generous mean, as the reader's font is not known
_LINE_PX = 16
_HEIGHT_PX = 40  # for each unit of a chart's height
_LEVELS = 20  # of a heatmap. Steps of 5% compress far better than steps of 1%, and look the same.
# A picture cannot take its colours from the page, so the pale ones are a veil that suits both themes.
_VEILS = {"idle": (128, 140, 160, 56), "band": (128, 140, 160, 22)}


class Figure(NamedTuple):
    chart: Chart
    svg: str  # empty if the chart is


def figures(stack: Stack, colours: Mapping[str, str]) -> list[Figure]:
    """`colours` gives each role as `#rrggbb`, for the parts that are pictures."""
    longest = max((len(line.name) + 3 for c in stack.charts for line in c.lines if line.key), default=0)
    right = _WIDTH - max(52, min(200, 14 + longest * _LETTER_PX))
    return [
        Figure(chart, "" if chart.is_empty else _Drawing(stack, chart, right, colours).svg())
        for chart in stack.charts
    ]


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


class _Drawing:
    def __init__(self, stack: Stack, chart: Chart, right: float, colours: Mapping[str, str]) -> None:
        self._stack, self._chart, self._colours = stack, chart, colours
        self._names_bands = bool(stack.bands) and chart is stack.charts[0]
        height = max(_HEIGHT_PX * chart.height, 19.0 * min(16, sum(bool(line.key) for line in chart.lines)))
        self._area = Box(_LEFT, 10 + _LINE_PX * self._names_bands, right - _LEFT, height)
        self._bottom, self._top, self._ticks = chart.scale(height / _LINE_PX)

    def svg(self) -> str:
        chart, area = self._chart, self._area
        floor, right = area.top + area.height, area.left + area.width
        across = self._stack.ticks(*self._stack.extent, area.width / _LINE_PX)
        parts = [*self._bands(), *(text(words, self._x(x), floor + 17, "tick") for x, words in across)]
        parts += [text(words, _LEFT - 8, self._y(y) + 4, "tick end") for y, words in self._ticks]
        if chart.lanes:
            parts.append(self._picture(chart.lanes))
        else:
            rules = "".join(f"M{_LEFT} {self._y(y):.1f}H{right:.1f}" for y, _ in self._ticks)
            parts.append(tag("path", d=rules, class_="grid"))
        for bar in chart.bars:
            left, top = self._x(bar.x - bar.width / 2), self._y(bar.top)
            size = {"width": self._x(bar.x + bar.width / 2) - left, "height": self._y(bar.bottom) - top}
            parts.append(tag("rect", "", x=left, y=top, **size, class_=f"area {bar.role}"))
        parts += [tag("g", "".join(self._shapes(line)), class_=line.role) for line in chart.lines]
        parts += [
            text(note.text, right + 8, self._y(note.y) + 4, f"name {note.role}") for note in chart.notes
        ]
        view = f"0 0 {_WIDTH} {floor + _BELOW:g}"
        return tag(
            "svg", "".join([*parts, *self._labels()]), viewBox=view, role="img", aria_label=chart.title
        )

    def _x(self, x: float) -> float:
        return float(np.interp(x, self._stack.extent, (_LEFT, _LEFT + self._area.width)))

    def _y(self, y: float) -> float:
        return self._area.top + self._area.height * (self._top - y) / (self._top - self._bottom)

    def _path(self, line: Line) -> tuple[np.ndarray, np.ndarray]:
        return np.array([*map(self._x, line.x)]), np.array([*map(self._y, line.y)])

    def _bands(self) -> Iterator[str]:
        height = self._area.top + self._area.height
        for band in self._stack.bands:
            left, width = self._x(band.start), self._x(band.end) - self._x(band.start)
            hint, style = (
                tag("title", html.escape(printable(band.name))),
                "band" if band.is_shaded else "clear",
            )
            yield tag("rect", hint, x=left, y=0, width=width, height=height, class_=f"area {style}")
            if self._names_bands and (len(band.name) + 1) * _LETTER_PX < width:
                yield text(band.name, left + 5, _LINE_PX - 2, "tick start")

    def _shapes(self, line: Line) -> Iterator[str]:
        x, y = self._path(line)
        known = np.isfinite(y)
        if line.stroke:  # the pen is lifted over a gap, and leaves a dot for a point between two gaps
            starts = known & ~np.append(False, known[:-1])
            points = zip(x[known], y[known], starts[known], strict=True)
            steps = (f"M{a:.1f} {b:.1f}h0" if is_first else f"L{a:.1f} {b:.1f}" for a, b, is_first in points)
            yield tag("path", d="".join(steps), class_=f"line {line.stroke}")
        for index in np.flatnonzero(known) if line.marker else ():
            hint = tag("title", html.escape(self._chart.describe(line.y[index])))
            a, b, r = x[index], y[index], MARKER_LINES[line.marker] * _LINE_PX / 2
            if line.marker == "cross":
                steps = f"M{a - r:.1f} {b - r:.1f}l{2 * r} {2 * r}m0 {-2 * r}l{-2 * r} {2 * r}"
                yield tag("path", hint, d=steps, class_="line")
            else:
                yield tag("circle", hint, cx=a, cy=b, r=r, class_=line.marker)

    def _labels(self) -> Iterator[str]:
        lines, area = self._chart.lines, self._area
        words, paths = [f"{line.key} {line.name}".strip() for line in lines], [*map(self._path, lines)]
        widths = [(len(each) + 1) * _LETTER_PX if each else 0 for each in words]
        within = Box(_LEFT, area.top - 10, _WIDTH - _LEFT, area.height + 10)
        for index, (box, (x, y)) in place_labels(paths, widths, _LINE_PX + 2, within).items():
            middle, is_before = box.top + box.height / 2, box.left + box.width <= x
            edge = box.left + box.width if is_before else box.left
            leader = tag("path", d=f"M{x:.1f} {y:.1f}L{edge:.1f} {middle:.1f}", class_="leader")
            name = text(
                words[index], edge + (-3 if is_before else 3), middle + 4, "name" + " end" * is_before
            )
            yield tag("g", leader + name if abs(middle - y) > 3 else name, class_=lines[index].role)

    def _picture(self, lanes: Lanes) -> str:
        def colour(role: str) -> Sequence[int]:
            return _VEILS.get(role) or (*bytes.fromhex(self._colours[role][1:]), 255)

        area, left = self._area, self._x(lanes.start)
        lanes = lanes._replace(shares=np.rint(lanes.shares * _LEVELS) / _LEVELS)
        pixels = lane_pixels(lanes, int(area.height), [*map(colour, lanes.roles)], (*_VEILS["idle"][:3], 0))
        return tag(
            "image",
            href=f"data:image/png;base64,{base64.b64encode(_png(pixels)).decode()}",
            x=left,
            y=float(area.top),
            width=self._x(lanes.end) - left,
            height=area.height,
            preserveAspectRatio="none",
        )


def _png(pixels: np.ndarray) -> bytes:
    height, width, _ = pixels.shape
    chunks = {
        b"IHDR": struct.pack(">2I5B", width, height, 8, 6, 0, 0, 0),  # 8 bits a channel, RGBA
        b"IDAT": zlib.compress(np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0))).tobytes()),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )
