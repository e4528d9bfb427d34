"""Tables of every format. As many rows must arrive as were counted."""

from loaders.table_files import FORMATS, write

from fullbore.core import ChunkedDataset


def seeds(folder):
    flat = {"id": list(range(40)), "x": [0.5, None] * 20, "text": ['a,"b"\nc', "NA"] * 20}
    nested = flat | {"list": [[1, 2], []] * 20, "point": [{"x": 1}, None] * 20}
    files = [write(folder / f"a.{suffix}", flat if suffix == "csv" else nested, 30) for suffix in FORMATS]
    files.append(
        write(folder / "b.parquet", nested, compression="none", data_page_size=50, write_batch_size=8)
    )
    files.append(write(folder / "b.arrow", flat, compression="zstd"))
    return [file.read_bytes() for file in files] + [b"Title;;\r\n\r\na; b;c\r\n1,5;007;x\r\n;;\r\n2;NA;y"]


def read(path):
    for memory_bytes in (20_000, 10**8):
        dataset = ChunkedDataset(path, batch_size=16, workers=1, memory_bytes=memory_bytes)
        assert sum(len(batch[dataset.columns[0]]) for batch in dataset) == dataset.num_rows
