"""The colours of a comparison's roles: grey for the baseline, the accent for one run, and a tint of it."""

from typing import NamedTuple

from PySide6.QtGui import QColor

from ...theme import Theme

_TINT = 0.55


class Ink(NamedTuple):
    line: str
    words: str  # for text on the panel
    on_line: str  # for text on a patch of `line`


def ink_of(role: str, theme: Theme) -> Ink:
    if role == "before":
        return Ink(theme.before, theme.muted, theme.panel)
    if role == "after":
        return Ink(theme.after, theme.after, theme.panel)
    after, panel = QColor(theme.after), QColor(theme.panel)
    channels = (QColor.red, QColor.green, QColor.blue)
    red, green, blue = (round(_TINT * of(after) + (1 - _TINT) * of(panel)) for of in channels)
    return Ink(QColor(red, green, blue).name(), theme.text, theme.text)
