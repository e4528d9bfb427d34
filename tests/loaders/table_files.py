"""Writing small tables in every format, and reading what a dataset delivers."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

FORMATS = ("parquet", "arrow", "arrows", "csv", "jsonl")


def write(path, columns, segment_rows=None, **options):
    table = pa.table(columns)
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=segment_rows, **options)
    elif path.suffix in (".arrow", ".arrows"):
        new = pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream
        with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
            writer.write_table(table, segment_rows)
    elif path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path)
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    return path


def write_ids(folder, sizes, suffix="parquet", segment_rows=None):
    """Files whose `id` counts on from one to the next, with `twice` to show that rows stay together."""
    edges = np.cumsum([0, *sizes])
    for index in range(len(sizes)):
        numbers = np.arange(edges[index], edges[index + 1])
        write(
            folder / f"part-{index:02}.{suffix}", {"id": numbers, "twice": 2.0 * numbers + 0.5}, segment_rows
        )
    return folder


def batches_of(batches):
    found = []
    for batch in batches:
        assert (batch["twice"] == 2.0 * batch["id"] + 0.5).all()
        found.append(batch["id"].tolist())
    return found


def ids_of(batches):
    return [number for batch in batches_of(batches) for number in batch]


def values_of(batches):
    """Each column as plain Python values, with None for NaN."""

    def plain(value):
        if isinstance(value, np.ndarray):
            value = value.tolist()
        return list(map(plain, value)) if isinstance(value, list) else None if value != value else value

    found = {}
    for batch in batches:
        for name, column in batch.items():
            found.setdefault(name, []).extend(plain(column))
    return found
