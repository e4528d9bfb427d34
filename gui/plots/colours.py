"""The colours of a comparison's roles: grey for the baseline, the accent for one run, and a tint of it."""

from typing import NamedTuple

from PySide6.QtGui import QColor

from ..theme import Theme

_TINT = 0.55


class LineColours(NamedTuple):
    line: str
    words: str  # for text on the panel
    on_line: str  # for text on a patch of `line`


def colours_of(role: str, theme: Theme) -> LineColours:
    if role == "before":
        return LineColours(theme.before, theme.muted, theme.panel)
    if role == "after":
        return LineColours(theme.after, theme.after, theme.panel)
    after, panel = QColor(theme.after), QColor(theme.panel)
    channels = (QColor.red, QColor.green, QColor.blue)
    red, green, blue = (round(_TINT * of(after) + (1 - _TINT) * of(panel)) for of in channels)
    return LineColours(QColor(red, green, blue).name(), theme.text, theme.text)
