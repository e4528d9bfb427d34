"""Short loops that give shuffled numpy batches of parquet files. Each shuffles four files at a time."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

FILES_AT_ONCE = 4

Columns = dict[str, np.ndarray]


def sliced(shuffled: Callable[[list[str]], Columns]) -> Callable[[list[str], int], Iterator[Columns]]:
    def loop(files: list[str], rows: int) -> Iterator[Columns]:
        for first in range(0, len(files), FILES_AT_ONCE):
            columns = shuffled(files[first : first + FILES_AT_ONCE])
            for start in range(0, len(columns["id"]), rows):
                yield {name: column[start : start + rows] for name, column in columns.items()}

    return loop


def any_order(rows: Any) -> np.ndarray:
    return np.random.default_rng().permutation(len(rows))


def polars_sample(files: list[str]) -> Columns:
    frame = pl.read_parquet(files).sample(fraction=1, shuffle=True)
    return {column.name: column.to_numpy() for column in frame}


def polars_gather(files: list[str]) -> Columns:
    frame = pl.read_parquet(files).rechunk()
    return {column.name: column.to_numpy() for column in frame[any_order(frame)]}


def pyarrow_take(files: list[str]) -> Columns:
    table = pq.read_table(files)
    table = table.take(any_order(table))
    return {name: table[name].to_numpy() for name in table.column_names}


def by_numpy(table: pa.Table) -> Columns:
    order = any_order(table)
    return {name: table[name].to_numpy()[order] for name in table.column_names}


def hugging_face(files: list[str], rows: int) -> Iterator[Columns]:
    """Streams Arrow blocks of four files' rows, which is far faster than its own shuffle and numpy format."""
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
    import datasets

    stream = datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)
    for block in stream.with_format("arrow").iter(FILES_AT_ONCE * pq.read_metadata(files[0]).num_rows):
        yield from sliced(lambda _, block=block: by_numpy(block))(files[:1], rows)


LOOPS = {
    "polars, sample": sliced(polars_sample),
    "polars, rechunk and gather": sliced(polars_gather),
    "pyarrow, take": sliced(pyarrow_take),
    "pyarrow and numpy": sliced(lambda files: by_numpy(pq.read_table(files))),
    "Hugging Face streaming": hugging_face,
}
