"""The places, the costliest first, each with a bar."""

from msgspec.structs import replace
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QListWidgetItem

from ....core.results.profile import Profile, Source, excerpt, place_detail, place_name
from ....core.results.run_names import one_line
from ....core.runs.events import Place
from ...theme import Theme
from ...widgets.controls import describe, plain_tip
from .rows import RIGHT, Rows, fill, write

_MOST_PLACES = 50
_LEAST_SHARE = 0.005  # of the total


class PlaceList(Rows):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.places: list[Place] = []
        self._costs: list[tuple[str, float]] = []  # in words, and as a share of the highest
        self._details: list[str] = []
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        describe(self, "Places", "Choose a place to see its source. Enter opens it in your editor.")

    def show_profile(self, profile: Profile, source: Source) -> None:
        shown = [each for each in profile.places if each[1] >= _LEAST_SHARE * profile.total_s][:_MOST_PLACES]
        self.clear()
        self.places = [place for place, _ in shown]
        self._costs = [(profile.describe(seconds), seconds / shown[0][1]) for _, seconds in shown]
        self._details = [_details(place, source) for place in self.places]
        for place, (cost, _) in zip(self.places, self._costs, strict=True):
            item = QListWidgetItem(f"{place_name(place)}: {cost}", self)
            item.setToolTip(plain_tip(item.text()))

    def row_size(self) -> QSize:
        return QSize(1, round(2.9 * self.fontMetrics().height()))

    def paint_row(self, painter: QPainter, rect: QRect, row: int, *, is_current: bool) -> None:
        theme, place, (cost, share) = self.theme, self.places[row], self._costs[row]
        line_px, plain = self.fontMetrics().height(), self.font()
        if is_current:
            fill(painter, rect.adjusted(0, 1, 0, -1), theme.tint("accent", 0.12), 5)
        upper = QRect(
            rect.left() + line_px // 2, rect.top() + line_px * 2 // 5, rect.width() - line_px, line_px
        )
        lower = upper.translated(0, line_px + 1)
        bold = QFont(plain)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        cost_px = max(painter.fontMetrics().horizontalAdvance(words) for words, _ in self._costs)
        write(painter, upper, cost, theme.words(self.role), RIGHT)
        name = place_name(replace(place, inside=None) if place.file else place)
        room = upper.adjusted(0, 0, -cost_px - line_px // 2, 0)
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room.width())
        write(painter, room, name, theme.colour("text"))
        painter.setFont(plain)
        write(painter, room.translated(0, line_px + 1), self._details[row], theme.colour("muted"))
        track = QRectF(lower.right() - cost_px, lower.top() + 0.35 * line_px, cost_px, 0.35 * line_px)
        fill(painter, track, theme.colour("idle"), 2)
        track.setWidth(max(2.0, track.width() * share))
        fill(painter, track, theme.colour(self.role), 2)


def _details(place: Place, source: Source) -> str:
    """The call that it is in, or else the line itself, and the process."""
    line = "".join(text for _, text in excerpt(source, place, around=0))
    what = (place.inside or line) if place.file else ""
    return one_line(" · ".join(filter(None, [place_detail(place), what])))
