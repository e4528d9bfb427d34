"""Light and dark themes, from the same named colour roles."""

import tomllib
from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QWidget

RESOURCES = Path(str(resources.files("fullbore.resources")))


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    field: str
    border: str
    band: str
    text: str
    muted: str
    accent: str
    on_accent: str
    cpu: str
    throughput: str
    memory: str
    other: str
    idle: str
    waste: str
    failure: str


def load_theme(name: str | None = None) -> Theme:
    """The theme called "light" or "dark". With no name, the one that the system asks for."""
    if name is None:
        name = "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    return Theme(**tomllib.loads((RESOURCES / "themes.toml").read_text())[name])


def dress(window: QWidget, theme: Theme) -> None:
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
    sheet = Template((RESOURCES / "window.qss").read_text())
    window.setStyleSheet(sheet.substitute(asdict(theme), resources=RESOURCES.as_posix()))
