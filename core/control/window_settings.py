"""What the window remembers about itself."""

import msgspec

from ..storage.folders import data_folder
from ..storage.records import Record, RecordFile


class Settings(Record, kw_only=True):
    format: str = "fullbore-window"
    geometry: bytes = b""  # Qt's own, which knows about screens that have gone
    theme: str | None = None  # None follows the system
    scale: float = 1.0
    shows_rail: bool = True
    kind: str = ""
    host: str | None = None
    typed_hosts: list[str] = msgspec.field(default_factory=list)


def read_settings() -> Settings:
    return _file().read()


def save_settings(settings: Settings) -> None:
    with _file().changing() as stored:
        for name, value in msgspec.structs.asdict(settings).items():
            setattr(stored, name, value)


def _file() -> RecordFile[Settings]:
    return RecordFile(data_folder() / "window.json", Settings)
