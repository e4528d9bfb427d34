"""Samples that leave their bulk in the run file.

Nearly all of a sample is its lists of cores, threads and workers: 11 kB on 128 cores, and 300 MB over 12
hours. A long run keeps only the single figures of each sample in memory, with its place in the file.
"""

import functools
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from .events import Sample

if sys.platform == "win32":
    from ..windows_files import open_deletable
else:
    open_deletable = None

_BULK = ("core_load", "job_load", "threads", "workers")
_RECENT_SAMPLES = 16
_decode_sample = msgspec.json.Decoder(Sample).decode

_field: Any = msgspec.field  # whose overloads do not allow for passing both on, with one unset
# A sample's line decodes to this several times as quickly, since its lists are only passed over.
Outline: Any = msgspec.defstruct(
    "Outline",
    [
        (each.name, each.type, _field(default=each.default, default_factory=each.default_factory))
        for each in structs.fields(Sample)
        if each.name not in _BULK
    ],
    kw_only=True,
    tag_field="event",
    tag="sample",
)


class SampleStore:
    """Holds the file open, so that a run that is being looked at survives being moved or deleted."""

    def __init__(self, path: Path) -> None:
        self._file = open(path, "rb", buffering=0, opener=open_deletable)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def read(self, offset: int, size: int) -> Sample | None:
        try:
            with self._lock:
                self._file.seek(offset)
                line = self._file.read(size)
            return _decode_sample(line)
        except (OSError, ValueError, RecursionError):
            return None


class StoredSample(Sample, kw_only=True, tag="sample", gc=False):
    """Reads like any sample, but goes to the file for its lists."""

    store: SampleStore
    offset: int
    size: int


def whole(sample: Sample) -> Sample:
    """The sample with its lists in memory. If they prove damaged, it has none."""
    if not isinstance(sample, StoredSample):
        return sample
    found = _read(weakref.ref(sample.store), sample.offset, sample.size)
    if found and (found.seq, found.t, found.interval_s) == (sample.seq, sample.t, sample.interval_s):
        return found
    return Sample(**{name: getattr(sample, name) for name in Outline.__struct_fields__})


@functools.lru_cache(_RECENT_SAMPLES)
def _read(store: weakref.ref[SampleStore], offset: int, size: int) -> Sample | None:
    alive = store()
    return alive and alive.read(offset, size)


for _name in _BULK:
    setattr(StoredSample, _name, property(lambda sample, name=_name: getattr(whole(sample), name)))
