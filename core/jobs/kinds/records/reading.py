"""Running a `records` job with any of its readers."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ....errors import FullboreError
from ....files.keyed.row_format import RowFormat
from ....loaders import IndexedRecords
from ....loaders.staging import stage
from ....progress import is_trial, reporting
from ....runs.causes import Cause
from ...loaders.processes import worker_batches
from ...loaders.step import Step

if TYPE_CHECKING:
    from . import RecordsJob

Read = Callable[[np.ndarray], np.ndarray]

_STEP_ROWS = 4096
_TRIAL_ROWS = 2000  # after which a trial, which may be stopped at any moment, reports what it has seen


class Comparison:
    """Compares what arrives with checksums of the file as read in order, by one process."""

    def __init__(self, records: IndexedRecords) -> None:
        self._records = records
        self._weights = np.random.RandomState(0).randint(2**32, size=records.width, dtype=np.uint32) | 1
        staged = stage("record-sums", self._write_sums, sources=[records.path], key=[1, repr(records.form)])
        self._sums = np.load(staged.path / "sums.npy")
        self.arrived = 0
        self._wrong_sums: list[np.ndarray] = []
        self._wrong_positions: list[np.ndarray] = []
        self._example: int | None = None

    @property
    def found_wrong_rows(self) -> bool:
        return self._example is not None

    def check(self, positions: np.ndarray, values: np.ndarray) -> None:
        sums = self._checksums(values)
        self.arrived += len(positions)
        if (is_wrong := sums != self._sums[positions]).any():
            self._wrong_sums.append(sums[is_wrong])
            self._wrong_positions.append(positions[is_wrong])
            self._example = self._example or int(positions[is_wrong][0])

    def report(self, expected: int, job: "RecordsJob", workers: int) -> None:
        wrong = np.concatenate([*self._wrong_sums, np.empty(0, np.uint32)])
        others = int(np.isin(wrong, self._sums).sum())
        missed = len(wrong) + max(expected - self.arrived, 0)
        reporting.audit(expected=expected, missed=missed, repeated=others, unit="records")
        if self._example is not None and job.reader == "shared-handle":
            reporting.details(wrong_read=self._wrong_read(wrong))
            reporting.finding(
                Cause.WRONG_DATA,
                f"{len(wrong):,} of {self.arrived:,} reads gave the wrong data: {workers} forked workers "
                "share one file position, so one's seek moves another's read.",
                evidence={
                    "reads": self.arrived,
                    "another_record": others,
                    "broken_line": len(wrong) - others,
                    "first_wrong_key": self._records.keys[self._example],
                },
                advice="Read by position, as IndexedRecords does, or open the file again in each worker.",
                action={"reader": "cached"},
            )

    def _wrong_read(self, wrong_sums: np.ndarray) -> dict[str, str]:
        """One example, in which another whole record came if that ever happened."""

        def quoted(position: int) -> str:
            numbers = "  ".join(f"{each:.4g}" for each in self._records.read(np.array([position]))[0, :3])
            return f"{self._records.keys[position]}  {numbers} …"

        index = int(np.isin(wrong_sums, self._sums).argmax())
        sources = np.flatnonzero(self._sums == wrong_sums[index])
        got = quoted(int(sources[0])) if len(sources) else "a broken piece of another line"
        return {"asked": quoted(int(np.concatenate(self._wrong_positions)[index])), "got": got}

    def _write_sums(self, folder: Path) -> None:
        positions = np.arange(len(self._records))
        parts = np.split(positions, positions[_STEP_ROWS::_STEP_ROWS])
        np.save(folder / "sums.npy", np.concatenate([self._checksums(self._records.read(p)) for p in parts]))

    def _checksums(self, values: np.ndarray) -> np.ndarray:
        # Parsers differ in the sign that they give to "-nan".
        return np.einsum(
            "ij,j->i", np.where(np.isnan(values), np.float32("nan"), values).view(np.uint32), self._weights
        )


def read_at_random(job: "RecordsJob", workers: int) -> None:
    reporting.phase("indexing")
    options: dict[str, Any] = job.hints()
    records = IndexedRecords(job.file, cache=False, **options)
    if not records.width:
        raise FullboreError(f"The lines of {job.file} are not a key followed by numbers.", field="file")
    comparison, step = Comparison(records), Step(job.step_ms)
    expected, report_early = len(records) * job.epochs, is_trial()
    reporting.details(records=len(records), numbers_in_a_record=records.width)
    with contextlib.ExitStack() as stack:
        if job.reader == "shared-handle":
            plain, offsets = records.line_offsets()
            read = functools.partial(
                _seek_and_parse, stack.enter_context(plain.open("rb")), offsets, records.form
            )
        else:
            read = (IndexedRecords(job.file, **options) if job.reader == "cached" else records).read
            read(np.arange(1))  # loads the parser once, before the workers fork
        produce = functools.partial(_read_share, job, read, len(records))
        batches = stack.enter_context(worker_batches(produce, workers, fork=job.reader == "shared-handle"))
        reporting.phase("loading", total=expected, unit="records")
        for positions, values in step.feed_on(batches):
            comparison.check(positions, values)
            if report_early and comparison.found_wrong_rows and comparison.arrived >= _TRIAL_ROWS:
                report_early = False
                comparison.report(comparison.arrived, job, workers)
        reporting.phase("auditing")
    if report_early or not is_trial():
        comparison.report(expected, job, workers)
    step.report()


def _read_share(job: "RecordsJob", read: Read, count: int, worker: int, workers: int) -> Iterator[Any]:
    for epoch in range(job.epochs):
        order = np.random.default_rng([job.seed, epoch]).permutation(count)
        if epoch == 0:
            yield "ready"
        for start in range(worker * job.batch_size, count, workers * job.batch_size):
            positions = order[start : start + job.batch_size]
            values = read(positions)
            reporting.advance(len(positions))
            yield positions, values


def _seek_and_parse(
    file: BinaryIO, offsets: np.ndarray, form: RowFormat, positions: np.ndarray
) -> np.ndarray:
    """The reader that people write. Where theirs would raise IndexError on a broken line, this gives NaN."""
    values = np.full((len(positions), form.width), np.nan, np.float32)
    with warnings.catch_warnings(action="ignore"):
        for row, position in zip(values, positions, strict=True):
            with contextlib.suppress(ValueError, OSError):
                start, end = offsets[position].tolist()
                file.seek(start)
                line = file.readline()
                while len(line) < end - start and line.count(b'"') % 2 and (more := file.readline()):
                    line += more  # a quoted line break
                text = form.numbers(line.decode()).replace(form.point, ".")
                row[:] = np.fromstring(text, sep=" " if form.separator == " " else ";").reshape(form.width)
    return values
