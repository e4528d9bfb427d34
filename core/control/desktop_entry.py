"""Fullbore in the desktop's list of applications, by the freedesktop.org specification."""

import re
import sys
from importlib import resources
from pathlib import Path

import platformdirs

from ..errors import FullboreError
from ..storage.atomic import replacing

# -P keeps the folder that the desktop starts it in off the import path.
_OPEN = ("-P", "-c", "from fullbore.core.cli.main import main; raise SystemExit(main())", "open")


def install_desktop_entry() -> Path:
    """Write the entry and its icon for this user, and return its path. It starts this very install."""
    entry, icon = _paths()
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        "Name=Fullbore",
        "GenericName=CPU job tuner",
        "Comment=See what every core is doing, and find the right number of workers",
        f"Exec={' '.join(map(_quoted, (sys.executable, *_OPEN)))} %F",
        f"Icon={_escaped(str(icon))}",
        "Terminal=false",
        "Categories=Development;Profiling;",
        "StartupWMClass=Fullbore",
    ]
    drawing = resources.files("fullbore.resources").joinpath("icon.svg").read_bytes()
    for path, content in ((icon, drawing), (entry, "\n".join([*lines, ""]).encode(errors="surrogateescape"))):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(content)
        except OSError as error:
            raise FullboreError(f"Cannot write {path}: {error.strerror}.") from error
    return entry


def remove_desktop_entry() -> bool:
    """Whether there was one."""
    entry, icon = _paths()
    existed = entry.exists()
    try:
        entry.unlink(missing_ok=True)
        icon.unlink(missing_ok=True)
    except OSError as error:
        raise FullboreError(f"Cannot remove {error.filename}: {error.strerror}.") from error
    return existed


def _paths() -> tuple[Path, Path]:
    if sys.platform in ("win32", "darwin"):
        raise FullboreError("Desktop entries are for Linux: here, make a shortcut to the fullbore command.")
    data = platformdirs.user_data_path()
    return data / "applications/fullbore.desktop", data / "icons/hicolor/scalable/apps/fullbore.svg"


def _quoted(word: str) -> str:
    if not re.fullmatch(r"[\w./-]+", word):
        word = '"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"'
    return _escaped(word).replace("%", "%%")


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("\n", "\\n")
