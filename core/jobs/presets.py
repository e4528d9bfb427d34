"""What a user has entered in the forms: the last values of each kind, and presets under a name."""

import msgspec

from ..errors import FullboreError
from ..storage.folders import data_folder
from ..storage.records import Record, RecordFile

# By option, as typed, so that a half-filled form can be kept. An option at its default is left out.
Entered = dict[str, str | bool]

MAX_NAME_LENGTH = 60


class Presets(Record, kw_only=True):
    format: str = "fullbore-presets"
    kinds: dict[str, dict[str, Entered]] = msgspec.field(default_factory=dict)  # by kind, then by name


class LastValues(Record, kw_only=True):
    format: str = "fullbore-last-values"
    kinds: dict[str, Entered] = msgspec.field(default_factory=dict)


def presets_of(kind: str) -> dict[str, Entered]:
    presets = _presets_file().read().kinds.get(kind, {})
    return {name: presets[name] for name in sorted(presets, key=str.casefold)}


def save_preset(kind: str, name: str, entered: Entered) -> None:
    """A preset of the same kind and name is replaced."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise FullboreError(f"Give the preset a name of 1 to {MAX_NAME_LENGTH} characters.")
    with _presets_file().changing() as presets:
        presets.kinds.setdefault(kind, {})[name] = entered


def delete_preset(kind: str, name: str) -> None:
    with _presets_file().changing() as presets:
        presets.kinds.get(kind, {}).pop(name, None)


def last_values() -> dict[str, Entered]:
    return _last_values_file().read().kinds


def remember_values(by_kind: dict[str, Entered]) -> None:
    """Other kinds keep theirs, which another window may have changed."""
    with _last_values_file().changing() as values:
        values.kinds.update(by_kind)


def _presets_file() -> RecordFile[Presets]:
    return RecordFile(data_folder() / "presets.json", Presets)


def _last_values_file() -> RecordFile[LastValues]:
    # Apart from the presets, so that typing never rewrites what took thought.
    return RecordFile(data_folder() / "last-values.json", LastValues)
