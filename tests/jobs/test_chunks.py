import os

import numpy as np
import pytest
from loaders.table_files import write, write_ids

from fullbore.core import FullboreError, job, run, start
from fullbore.core.jobs.kinds.chunks.streaming import Tally
from fullbore.core.jobs.loaders.processes import worker_batches


@pytest.mark.parametrize("reader", ["batches", "rows"])
def test_every_row_of_every_epoch_is_counted_and_audited(tmp_path, reader):
    for index, rows in enumerate([300, 1, 99]):
        write(tmp_path / f"{index}.parquet", {"text": ["a"] * rows, "tokens": [[1, 2]] * rows})
    result = run(job("chunks", tmp_path, reader=reader, workers=2, epochs=2, batch_size=50, step_ms=5))
    assert (result.status, result.items, result.item_unit) == ("finished", 800, "rows")
    assert (result.audit.expected, result.audit.missed, result.audit.repeated) == (800, 0, 0)
    assert result.details["stepping_s"] >= 16 * 0.005
    assert "The step " in next(
        found.message for found in result.findings if found.cause in ("scales", "starved")
    )


def test_the_audit_sees_rows_that_are_lost_or_repeated():
    tally = Tally(5)
    for numbers in ([0, 1, 1], [1, 4]):
        tally.count(np.array(numbers))
    tally.end_epoch()
    assert (tally.expected, tally.missed, tally.repeated) == (5, 2, 2)


@pytest.mark.parametrize("reader", ["batches", "rows"])
def test_a_damaged_file_fails_the_run_from_any_worker(tmp_path, reader):
    with (write_ids(tmp_path, [50, 50]) / "part-01.parquet").open("r+b") as file:
        file.write(b"PAR1\x15" + b"\xff" * 30)
    result = run(job("chunks", tmp_path, reader=reader, workers=2))
    assert (result.status, result.error_cause) == ("failed", "bad-input")
    assert "part-01.parquet is damaged in row group 0" in result.error


@pytest.mark.skipif(not hasattr(os, "fork"), reason="A spawned worker cannot import this file.")
def test_a_worker_that_dies_is_an_error_and_no_hang():
    def produce(worker, _):
        yield "ready"
        if worker:
            os._exit(9)
        yield "batch"

    with pytest.raises(RuntimeError, match="exit code 9"), worker_batches(produce, 2, fork=True) as batches:
        list(batches)


def test_a_missing_path_is_refused_before_the_run(tmp_path):
    with pytest.raises(FullboreError, match="No file matches") as caught:
        start(job("chunks", tmp_path / "*.parquet"))
    assert caught.value.field == "paths"
