"""Lines of source, with their time in the margin."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from ....core.results.wording import printable
from ...theme import Theme, fixed_font
from ...widgets.code_lines import Pieces, coloured
from ...widgets.controls import describe
from .rows import LEFT, RIGHT, Rows, fill, write

_LEAST_SHARE = 0.02  # of the costliest line


class SourceList(Rows):
    line_chosen = Signal(int)

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.numbers: list[int | None] = []  # None stands for lines that are left out
        self.costs: dict[int, tuple[str, float]] = {}  # in words, and as a share of the highest
        self._lines: Mapping[int, str] = {}
        self._pieces: list[Pieces] = []
        self._margin_chars = self._number_chars = self._text_chars = 0
        self.setFont(fixed_font())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        describe(self, "Source", "Click a line to open it in your editor.")
        self.itemClicked.connect(self._choose)

    def show_lines(self, lines: Mapping[int, str]) -> None:
        if lines == self._lines:
            return
        self._lines, self.numbers = lines, []
        for number in sorted(lines):
            self.numbers += [None, number] if self.numbers and number - 1 not in lines else [number]
        texts = [
            "" if number is None else printable(lines[number]).replace("\n", " ") for number in self.numbers
        ]
        self._pieces = coloured(texts) if None not in self.numbers else [coloured([t])[0] for t in texts]
        self._number_chars = len(str(max(lines, default=0))) + 2
        self._text_chars = max(map(len, texts), default=0)
        self.clear()
        self.addItems(texts)

    def show_costs(self, seconds: Mapping[int, float], describe_cost: Callable[[float], str]) -> None:
        highest = max(seconds.values(), default=0)
        self.costs = {
            n: (describe_cost(s), s / highest) for n, s in seconds.items() if s > _LEAST_SHARE * highest
        }
        self._margin_chars = max((len(words) for words, _ in self.costs.values()), default=0) + 2
        self.doItemsLayout()

    def go_to(self, line: int | None) -> None:
        self.setCurrentRow(self.numbers.index(line) if line and line in self.numbers else -1)
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)
        self.horizontalScrollBar().setValue(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)

    def row_size(self) -> QSize:
        chars = self._margin_chars + self._number_chars + self._text_chars + 3
        return QSize(
            self.fontMetrics().horizontalAdvance("0" * chars), round(1.25 * self.fontMetrics().height())
        )

    def paint_row(self, painter: QPainter, rect: QRect, row: int, *, is_current: bool) -> None:
        theme, number, width_of = self.theme, self.numbers[row], self.fontMetrics().horizontalAdvance
        painter.setFont(self.font())
        margin = QRect(rect.left(), rect.top(), width_of("0" * self._margin_chars), rect.height())
        gutter = QRect(margin.right(), rect.top(), width_of("0" * self._number_chars), rect.height())
        if is_current:
            fill(painter, rect.adjusted(margin.width() + 3, 0, 0, 0), theme.tint("accent", 0.12))
        if number in self.costs:
            words, share = self.costs[number]
            bar = QRectF(
                margin.left(), margin.top() + 1, max(3.0, share * margin.width()), margin.height() - 2
            )
            fill(painter, bar, theme.tint(self.role, 0.4))
            write(painter, margin.adjusted(0, 0, -width_of("0"), 0), words, theme.colour("text"), RIGHT)
        write(painter, gutter, "⋯" if number is None else str(number), theme.colour("muted"), RIGHT)
        before = "  "
        for text, role in self._pieces[row]:
            painter.setPen(theme.colour(role))
            painter.drawText(
                rect.adjusted(gutter.right() - rect.left() + width_of(before), 0, 0, 0), LEFT, text
            )
            before += text

    def _choose(self) -> None:
        if self.currentRow() >= 0 and (number := self.numbers[self.currentRow()]):
            self.line_chosen.emit(number)
