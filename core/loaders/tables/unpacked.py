"""A column of one row group, copied to an Arrow file because its pages are too large to decode often.

pyarrow ends a page only after 1,024 values, so a page of images can be 100 MB.
"""

import bisect
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from .files import plain_type

BATCH_BYTES = 1 << 19


class Copy(NamedTuple):
    file_name: str
    starts: list[int]  # the first row of each record batch, and then the count of all


def write(batches: Iterator[pa.RecordBatch], path: Path) -> Copy:
    first, starts = next(batches), [0]
    schema = pa.schema([("values", plain_type(first.column(0).type))])
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, schema) as writer:
        for batch in itertools.chain([first], batches):
            writer.write_batch(pa.record_batch([batch.column(0).cast(schema.types[0])], schema=schema))
            starts.append(starts[-1] + batch.num_rows)
    return Copy(path.name, starts)


def read(folder: Path, copy: Copy, low: int, high: int) -> list[pa.Array]:
    starts = copy.starts
    with pa.OSFile(str(folder / copy.file_name)) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        pieces = []
        for index in range(bisect.bisect_right(starts, low) - 1, bisect.bisect_left(starts, high)):
            whole = reader.get_batch(index).column(0)
            piece = whole[max(low - starts[index], 0) : high - starts[index]]
            pieces.append(piece if len(piece) == len(whole) else pa.concat_arrays([piece]))
    return pieces
