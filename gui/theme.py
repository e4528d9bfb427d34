"""Light and dark themes, from the same named colour roles, and the size of the type."""

import functools
import tomllib
from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path
from string import Template

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

RESOURCES = Path(str(resources.files("fullbore.resources")))

SCALES = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5)
# Sizes of type, as multiples of the body's. Presenting makes them 14, 24, 28 and 36 pt.
TICKS, VERDICT, FIGURE, HEADLINE = 0.875, 1.5, 1.75, 2.25
_PRESENTING_PT = 16
_WORDS = {"before": "muted", "rival": "text", "waste": "waste_text"}  # for roles too pale to be read


@dataclass(frozen=True)
class Theme:
    name: str
    scale: float
    presenting: bool
    window: str
    panel: str
    field: str
    border: str
    band: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    before: str
    after: str
    rival: str
    cpu: str
    throughput: str
    memory: str
    shared: str
    loss: str
    other: str
    idle: str
    serial: str
    waste: str
    waste_text: str
    failure: str

    @property
    def body_pt(self) -> float:
        return self.scale * (_PRESENTING_PT if self.presenting else _system_pt())

    def colour(self, role: str) -> QColor:
        return QColor(getattr(self, role))

    def tint(self, role: str, alpha: float) -> QColor:
        colour = self.colour(role)
        colour.setAlphaF(alpha)
        return colour

    def words(self, role: str) -> QColor:
        """For words about something that is drawn in a role's colour."""
        return self.colour(_WORDS.get(role, role))

    def words_on(self, role: str) -> QColor:
        """For words on a patch of a role's colour."""
        return self.colour("text" if role == "rival" else "panel")


def load_theme(name: str | None = None, *, scale: float = 1.0, presenting: bool = False) -> Theme:
    """The theme called "light" or "dark". With no name, the one that the system asks for."""
    if name is None:
        name = "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    colours = tomllib.loads((RESOURCES / "themes.toml").read_text("utf-8"))[name]
    return Theme(name=name, scale=scale, presenting=presenting, **colours)


def next_scale(scale: float, steps: int) -> float:
    """The scale that many steps larger, or smaller if `steps` is negative."""
    nearest = min(range(len(SCALES)), key=lambda index: abs(SCALES[index] - scale))
    return SCALES[max(0, min(len(SCALES) - 1, nearest + steps))]


def fixed_font() -> QFont:
    """For logs and commands, at the size of the body."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font


def dress(window: QWidget, theme: Theme) -> None:
    """Give the window a theme's colours and type. Plots take both when they are built, so build them anew."""
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    for role, colour in {
        QPalette.ColorRole.WindowText: theme.text,
        QPalette.ColorRole.Text: theme.text,
        QPalette.ColorRole.ButtonText: theme.text,
        QPalette.ColorRole.Base: theme.field,
        QPalette.ColorRole.PlaceholderText: theme.muted,
        QPalette.ColorRole.Highlight: theme.accent,
        QPalette.ColorRole.HighlightedText: theme.on_accent,
    }.items():
        palette.setColor(role, QColor(colour))
    QGuiApplication.setPalette(palette)
    window.setStyleSheet("")  # a style sheet holds on to the fonts that it found
    _resize_type(theme.body_pt)
    # Qt posts this event, which would then arrive after the new style sheet had taken the old font.
    QApplication.sendEvent(window, QEvent(QEvent.Type.ApplicationFontChange))
    paths = sorted(RESOURCES.glob("*.qss"), key=lambda path: (path.name != "window.qss", path.name))
    sheet = Template("\n".join(path.read_text("utf-8") for path in paths))
    window.setStyleSheet(sheet.substitute(asdict(theme), resources=RESOURCES.as_posix()))


@functools.cache
def _system_pt() -> float:
    return QApplication.font().pointSizeF()


def _resize_type(body_pt: float) -> None:
    _system_pt()  # before it is changed for the first time
    body = QApplication.font()
    ratio = body_pt / body.pointSizeF()
    if ratio == 1:
        return
    own_fonts = [
        (widget, widget.font())
        for widget in QApplication.allWidgets()
        if widget.testAttribute(Qt.WidgetAttribute.WA_SetFont)
    ]
    body.setPointSizeF(body_pt)
    QApplication.setFont(body)
    for widget, font in own_fonts:
        font.setPointSizeF(font.pointSizeF() * ratio)
        widget.setFont(font)
