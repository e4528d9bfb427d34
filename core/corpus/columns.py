"""Making a document of a table's row.

A tag from a table is always text, as it was written, so that every format gives the same model.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import FullboreError
from ..files import find_column
from .documents import Document
from .reading import Reading

# A file, "line" or "row", and which. It is put into words only for an error.
Place = tuple[Path, str, int]


def find_columns(names: Sequence[str], origin: Path | str, reading: Reading) -> list[int]:
    """The positions of the text, and then of the tags."""
    text = reading.text_column
    if text is None:
        likely = [name for name in names if name.strip().lower() == "text"]
        if len(likely) != 1:
            shown = ", ".join(f"{name!r:.40}" for name in names[:12])
            raise FullboreError(
                f"{origin} is a table: give --text-column to say which of {shown} holds the text, "
                "or --format text to read each whole line as a document.",
                field="text_column",
            )
        text = likely[0]
    found = [find_column(names, text, path=origin, field="text_column")]
    found += [find_column(names, name, path=origin, field="tag_columns") for name in reading.tag_columns]
    if not reading.noticed.columns:
        reading.noticed.columns = list(names)
        reading.noticed.detected.append(f"text in {names[found[0]]}")
    return found


def document_of(cells: Sequence[Any], reading: Reading, place: Place) -> Document:
    """`cells` are the text, and then the tags."""
    text = "" if cells[0] is None else cells[0]
    if not (isinstance(text, str) or (isinstance(text, list) and all(isinstance(w, str) for w in text))):
        raise _refusal(place, f"{text!r:.40} is neither text nor a list of words", "text_column")
    if len(cells) == 1:
        return text, None
    tags = []
    for cell in cells[1:]:
        for value in cell if isinstance(cell, list) else (cell,):
            if tag := value.strip() if isinstance(value, str) else _spelt(value, place):
                tags.append(tag)
    if not tags:
        wanted = " or ".join(reading.tag_columns)
        raise _refusal(place, f"the document has no {wanted}, so it would get no vector", "tag_columns")
    return text, tags


def _spelt(value: Any, place: Place) -> str:
    if isinstance(value, dict | list | tuple | bytes):
        raise _refusal(place, f"{value!r:.40} cannot be a tag", "tag_columns")
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None or value != value else str(value)


def _refusal(place: Place, problem: str, field: str) -> FullboreError:
    path, unit, number = place
    return FullboreError(f"{path}, {unit} {number}: {problem}.", field=field)
