"""Finding room for the words that name a chart's points and lines."""

import itertools
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

_SIDES = ((1, 1), (0, -1), (1, -1), (-1, -1), (0, 1), (-1, 1), (1, 0), (-1, 0))  # in order of preference


class Label(NamedTuple):
    x: float
    y: float
    words: str
    colour: str
    is_main: bool = False


def find_room(at: QPointF, size: QSizeF, ink: np.ndarray, taken: list[QRectF], within: QRectF) -> QRectF:
    """A box near `at` that is clear of the boxes `taken`, and of the points in `ink`, if there is one."""

    def box(lines_away: float, side: tuple[int, int]) -> QRectF:
        away_px = lines_away * size.height()
        left = at.x() + side[0] * away_px + (side[0] - 1) * size.width() / 2
        top = at.y() + side[1] * away_px + (side[1] - 1) * size.height() / 2
        left = max(within.left(), min(left, within.right() - size.width()))
        return QRectF(QPointF(left, max(within.top(), min(top, within.bottom() - size.height()))), size)

    def clashes(box: QRectF) -> int:
        x, y = ink.T
        inside = (box.left() - 3 < x) & (x < box.right() + 3) & (box.top() < y) & (y < box.bottom())
        return int(inside.sum()) + 1000 * sum(map(box.intersects, taken))

    return min(itertools.starmap(box, itertools.product((0.3, 0.8, 1.4, 2.2), _SIDES)), key=clashes)
