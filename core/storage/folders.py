"""Where the history and the cache live. `FULLBORE_HOME` moves both."""

import os
from pathlib import Path

import platformdirs

from ..errors import FullboreError


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("fullbore", appauthor=False)


def runs_folder() -> Path:
    return data_folder() / "runs"


def cache_folder() -> Path:
    home = _home()
    return home / "cache" if home else platformdirs.user_cache_path("fullbore", appauthor=False)


def make_private(folder: Path) -> Path:
    """Create one of Fullbore's folders, for its user's eyes only."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise FullboreError(
            f"Cannot create {folder} ({error.strerror}): set FULLBORE_HOME to a folder that you can write."
        ) from error
    return folder


def _home() -> Path | None:
    home = os.environ.get("FULLBORE_HOME")
    return Path(home).expanduser().absolute() if home else None
