"""Running a `chunks` job with either reader."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ....errors import FullboreError
from ....files.hints import checked_hints
from ....loaders import ChunkedDataset
from ....loaders.tables.table import Table
from ....progress import reporting
from ....units import plural
from ...loaders.processes import worker_batches
from ...loaders.step import Step

if TYPE_CHECKING:
    from . import ChunksJob

_ROW = "fullbore row number"


class Tally:
    """Counts how often each row number arrives in an epoch."""

    def __init__(self, rows: int) -> None:
        self._seen = np.zeros(rows, bool)
        self._arrived = self.expected = self.missed = self.repeated = 0

    def count(self, numbers: np.ndarray) -> None:
        self._seen[numbers] = True
        self._arrived += len(numbers)

    def end_epoch(self) -> None:
        distinct = int(np.count_nonzero(self._seen))
        self.expected += len(self._seen)
        self.missed += len(self._seen) - distinct
        self.repeated += self._arrived - distinct
        self._seen[:], self._arrived = False, 0


def stream(job: "ChunksJob", workers: int) -> None:
    reporting.phase("indexing")
    options: dict[str, Any] = {
        "columns": job.columns or None,
        "types": dict.fromkeys(job.text_columns, "string"),
        "row_numbers": _ROW,
        "workers": workers,
    }
    step = Step(job.step_ms)
    tally = (_in_batches if job.reader == "batches" else _row_by_row)(job, options, step)
    reporting.audit(expected=tally.expected, missed=tally.missed, repeated=tally.repeated, unit="rows")
    step.report()


def _begin(job: "ChunksJob", rows: int) -> Tally:
    if not rows:
        raise FullboreError(f"There are no rows in {', '.join(job.paths)}.", field="paths")
    reporting.details(rows=rows)
    reporting.phase("loading", total=rows * job.epochs, unit="rows")
    return Tally(rows)


def _in_batches(job: "ChunksJob", options: dict[str, Any], step: Step) -> Tally:
    dataset = ChunkedDataset(
        job.paths,
        batch_size=job.batch_size,
        shuffle=job.shuffle,
        seed=job.seed,
        memory_bytes=job.memory_mb * 1_000_000,
        rank=0,
        world_size=1,
        **options,
        **job.hints(),
    )
    dataset.prepare()
    tally = _begin(job, dataset.num_rows)
    for epoch in range(job.epochs):
        dataset.set_epoch(epoch)
        for batch in step.feed_on(dataset):
            tally.count(batch[_ROW])
        tally.end_epoch()
    return tally


def _row_by_row(job: "ChunksJob", options: dict[str, Any], step: Step) -> Tally:
    table, workers = Table(job.paths, hints=checked_hints(**job.hints()), **options), options["workers"]
    if len(table.files) < workers:
        reporting.note(
            f"The rows reader gives whole files to workers, so with {plural(len(table.files), 'file')} the "
            f"other {plural(workers - len(table.files), 'worker')} will idle."
        )
    tally = None
    for epoch in range(job.epochs):
        with worker_batches(functools.partial(_iterrows, job, table, epoch), workers) as batches:
            tally = tally or _begin(job, table.num_rows)
            for batch in step.feed_on(batches):
                tally.count(batch[:, -1].astype(np.int64))
            tally.end_epoch()
    assert tally is not None
    return tally


def _iterrows(job: "ChunksJob", table: Table, epoch: int, worker: int, workers: int) -> Iterator[Any]:
    """The loader that people write: each worker loads whole files into pandas, and stacks single rows."""
    import pandas  # noqa: F401 - loaded before the clock starts

    yield "ready"
    rows = []
    for index in range(worker, len(table.files), workers):
        if not (count := table.files[index].starts[-1]):
            continue
        columns = {
            name: pa.chunked_array(pieces)
            for name, pieces in table.read(index, 0, count, table.names).items()
        }
        frame = pa.table(columns).to_pandas(use_threads=False)
        if job.shuffle:
            frame = frame.sample(frac=1, random_state=np.random.default_rng([job.seed, epoch, index]))
        for _, row in frame.iterrows():
            rows.append(row.to_numpy())
            reporting.advance()
            if len(rows) == job.batch_size:
                yield np.stack(rows)
                rows = []
    if rows:
        yield np.stack(rows)
