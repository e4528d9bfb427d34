"""The figures that the history lists for each run. They take a diagnosis to work out, so they are kept."""

import contextlib
import functools
from importlib import metadata

import msgspec

from ..errors import FullboreError
from ..storage.folders import data_folder
from ..storage.records import Record, RecordFile


class RunFigures(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """A sweep's are those of its recommended count."""

    file_bytes: int  # of the run file that they were worked out from
    items_per_s: float | None = None
    item_unit: str | None = None
    busy_cores: float | None = None
    cause: str | None = None  # of the first finding
    recommended_workers: int | None = None


class StoredFigures(Record, kw_only=True):
    format: str = "fullbore-run-figures"
    release: str = ""  # another may diagnose otherwise
    runs: dict[str, RunFigures] = msgspec.field(default_factory=dict)  # by the name of the run file


def figures_file() -> RecordFile[StoredFigures]:
    return RecordFile(data_folder() / "run-figures.json", StoredFigures)


def read_figures() -> dict[str, RunFigures]:
    with contextlib.suppress(FullboreError):
        stored = figures_file().read()
        if stored.runs and stored.release == _release():
            return stored.runs
    return {}


def store_figures(new: dict[str, RunFigures], existing: set[str]) -> None:
    """Add to what is kept, and drop the runs whose files are not among `existing`."""
    with figures_file().changing() as stored:
        known = stored.runs if stored.release == _release() else {}
        stored.runs = {name: own for name, own in (known | new).items() if name in existing}
        stored.release = _release()


@functools.cache
def _release() -> str:
    return metadata.version("fullbore")
