"""A few lines of code, a diff or a program's output, as text that can be selected."""

from collections.abc import Iterable, Sequence

from pygments.lexers.python import PythonLexer
from pygments.token import Token
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QSizePolicy, QTextEdit

from ...core.results.wording import printable
from ..theme import Theme, fixed_font

Pieces = list[tuple[str, str]]  # of text, each with its colour's role
Line = tuple[str, str, str]  # what stands in the margin, the text, and a key of `_LOOKS`

_LEXER = PythonLexer()  # made on import, which is off the window's thread
_MOST_COLOURED_LINES = 1500  # colouring more would hold the window up
_TOKEN_ROLES = (
    (Token.Comment, "muted"),
    (Token.String, "loss"),
    (Token.Number, "memory"),
    (Token.Keyword, "accent"),
    (Token.Operator.Word, "accent"),
)
# The role of the words, if they are not coloured as Python, and that of a tint behind them.
_LOOKS = {
    "code": ("", ""),
    "blamed": ("", "waste"),
    "added": ("", "cpu"),
    "removed": ("muted", "other"),
    "remark": ("muted", ""),
    "output": ("text", ""),
}
_MARKS = {"+": "added", "-": "removed", ">": "blamed", " ": "code"}


class CodeLines(QTextEdit):
    """As tall as its text. A long line wraps, and nothing in it is taken for markup."""

    def __init__(self, theme: Theme, *, scale: float = 1.0, fewest_lines: int = 0) -> None:
        """With `fewest_lines`, it keeps that much room even when it is empty."""
        super().__init__(readOnly=True)
        self.lines: list[Line] = []
        self._theme, self._fewest_lines = theme, fewest_lines
        self._font = fixed_font()
        self._font.setPointSizeF(theme.body_pt * scale)
        self.setObjectName("codeLines")
        self.setAccessibleName("Code")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setUndoRedoEnabled(False)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.hide()

    def show_text(self, lines: Iterable[str], look: str = "code") -> None:
        self.show_lines([("", line, look) for line in lines])

    def show_source(self, numbered: Sequence[tuple[int, str]], blamed: int | None) -> None:
        digits = max((len(str(number)) for number, _ in numbered), default=0)
        self.show_lines(
            [(f"{n:>{digits}}  ", text, "blamed" if n == blamed else "code") for n, text in numbered]
        )

    def show_edits(self, edits: Iterable[str]) -> None:
        """A line of code starts with a mark and a space: +, -, > or another space. Others are remarks."""
        self.show_lines(
            [
                (line[:2], line[2:], _MARKS[line[0]])
                if line[1:2] == " " and line[0] in _MARKS
                else ("", line, "remark")
                for line in edits
            ]
        )

    def show_lines(self, lines: list[Line]) -> None:
        if lines == self.lines:
            return
        self.lines = lines
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for index, (margin, text, look) in enumerate(lines):
            if index:
                cursor.insertBlock()
            self._write(cursor, margin, printable(text).expandtabs(4), *_LOOKS[look])
        cursor.endEditBlock()
        self.setVisible(bool(lines or self._fewest_lines))

    def _write(self, cursor: QTextCursor, margin: str, text: str, role: str, tint: str) -> None:
        block, words = QTextBlockFormat(), QTextCharFormat()
        hanging = len(margin) + min(12, len(text) - len(text.lstrip())) + 4  # where a wrapped line goes on
        block.setLeftMargin(hanging_px := QFontMetricsF(self._font).horizontalAdvance("0" * hanging))
        block.setTextIndent(-hanging_px)
        block.setBottomMargin(2)
        if tint:
            block.setBackground(self._theme.tint(tint, 0.24))
        cursor.setBlockFormat(block)
        words.setFont(self._font)
        cursor.setBlockCharFormat(words)
        for piece, colour in [(margin, "muted"), *([(text, role)] if role else coloured([text])[0])]:
            words.setForeground(self._theme.colour(colour))
            cursor.insertText(piece, words)

    def _fit(self) -> None:
        least_px = self._fewest_lines * (QFontMetricsF(self._font).height() + 2) + 8
        self.setFixedHeight(round(max(least_px, self.document().size().height())) + 2 * self.frameWidth())


def coloured(texts: list[str]) -> list[Pieces]:
    """Consecutive lines of Python."""
    if len(texts) > _MOST_COLOURED_LINES:
        return [[(text, "text")] for text in texts]
    rows: list[Pieces] = [[]]
    for _, kind, text in _LEXER.get_tokens_unprocessed("\n".join(texts) + "\n"):
        role = next((role for family, role in _TOKEN_ROLES if kind in family), "text")
        first, *rest = text.split("\n")
        rows[-1].append((first, role))
        rows += ([(part, role)] for part in rest)
    return rows[: len(texts)]
