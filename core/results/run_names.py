"""The names that a user gives to runs. They are kept apart, because a run file is only ever appended to."""

import msgspec

from ..errors import FullboreError
from ..storage.folders import data_folder
from ..storage.records import Record, RecordFile

MAX_NAME_LENGTH = 200


class RunNames(Record, kw_only=True):
    format: str = "fullbore-run-names"
    names: dict[str, str] = msgspec.field(default_factory=dict)  # by run id


def names_file() -> RecordFile[RunNames]:
    return RecordFile(data_folder() / "run-names.json", RunNames)


def set_run_name(run_id: str, name: str) -> None:
    """A blank name takes the name away."""
    name = one_line(name)
    if len(name) > MAX_NAME_LENGTH:
        raise FullboreError(f"A name may have {MAX_NAME_LENGTH} characters, not {len(name):,}.", field="name")
    with names_file().changing() as record:
        record.names.pop(run_id, None)
        if name:
            record.names[run_id] = name


def one_line(text: str) -> str:
    """`text` without line breaks, and without the control characters that a terminal would obey."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())
