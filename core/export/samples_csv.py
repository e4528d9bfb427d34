"""Every sample of some runs as CSV, read from their files a piece at a time."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from ..results.wording import printable
from ..runs.events import PhaseBegan, Sample, TrialStarted
from ..runs.file import RunReader

_PIECE_BYTES = 1 << 18
_OWN_COLUMNS = (
    *("run", "host", "simulated", "trial", "workers", "value", "time_s"),
    *("phase", "item_unit", "items", "items_per_s", "memory_basis"),
)
_READINGS = (
    *("interval_s", "busy_cores", "cpu_s", "memory_bytes", "shared_bytes", "swapped_bytes"),
    *("read_bytes", "written_bytes", "major_faults", "throttled_s", "processes", "thread_count"),
)
# Where a spreadsheet may begin a cell: it splits at semicolons in many locales, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_samples(readers: Sequence[RunReader], file: TextIO) -> None:
    """A row for each sample. `file` must be open with `newline=""`."""
    cores = sorted({core for reader in readers for core in reader.header.machine.allowed_cores})
    loads = [f"core_{core}_{whose}_percent" for whose in ("job", "all") for core in cores]
    writer = csv.writer(file)
    writer.writerow([*_OWN_COLUMNS, *_READINGS, *loads])
    for reader in readers:
        writer.writerows(_rows(reader, cores))


def as_text(words: str | None) -> str | None:
    """`words` for a cell, with an apostrophe before what a spreadsheet would run."""
    return words and _FORMULA.sub(r"\1'", printable(words))


def _rows(reader: RunReader, cores: list[int]) -> Iterator[list[Any]]:
    header, allowed = reader.header, list(reader.header.machine.allowed_cores)
    run = [as_text(header.id), as_text(header.host), "true" if header.simulated else "false"]
    places = {core: place for place, core in enumerate(allowed)}

    def by_core(loads: list[int] | None) -> Sequence[int | None]:
        if loads is None or len(loads) != len(allowed):
            return [None] * len(cores)
        return loads if allowed == cores else [loads[places[c]] if c in places else None for c in cores]

    trial, phase, since = TrialStarted(workers=None), PhaseBegan(name=""), (0.0, 0)
    while True:
        for event in reader.read_new(max_bytes=_PIECE_BYTES):
            if isinstance(event, TrialStarted):
                trial, phase, since = event, PhaseBegan(name=""), (event.t, 0)
            elif isinstance(event, PhaseBegan):
                phase, since = event, (event.t, event.items)
            elif isinstance(event, Sample):
                counted: list[Any] = [None] * 3
                if event.items > phase.items or (phase.total and event.items == phase.items):
                    rate = (
                        round((event.items - since[1]) / (event.t - since[0]), 3)
                        if event.t > since[0]
                        else None
                    )
                    counted = [as_text(phase.unit), event.items - phase.items, rate]
                since = max(since, (event.t, event.items))
                yield [
                    *run,
                    *(event.trial, trial.workers, as_text(trial.value), round(event.t - trial.t, 6)),
                    *(as_text(phase.name), *counted, as_text(trial.memory_basis)),
                    *(getattr(event, name) for name in _READINGS),
                    *by_core(event.job_load),
                    *by_core(event.core_load),
                ]
        if not reader.is_behind:
            return
