"""The loaders beside what people use today: `python benchmarks/loaders.py [PART...]`.

The peers are no dependencies of Fullbore. Install them into a folder of their own, and put it on the path:

    pip install --target peers --no-deps datasets litdata tifffile
    pip install --target peers "dill<0.4.2" "multiprocess<0.70.20" "huggingface-hub<3" xxhash tqdm pyyaml \\
        lightning-utilities boto3 obstore polars
    PYTHONPATH=peers python benchmarks/loaders.py

Everything reads local files, which are in the page cache. Contenders take turns, and a ratio is the median
of three rounds. A rate includes opening the dataset and starting its workers. If an epoch is slow, the rate
is instead taken over the 5 s after the first batch. Iterated directly, ChunkedDataset is timed
over 10 epochs, as one takes only a fraction of a second. The figure for a single epoch is shown too.

chunks      2 million rows (an int64 id and 16 float32 columns) in 16 parquet files, shuffled, in batches of
            256. `iterrows` is an IterableDataset that gives each of 2 DataLoader workers its own files, and
            yields a tensor for each row of pandas' `sample(frac=1).iterrows()`.
peers       The same files, through Hugging Face `datasets` streaming (shuffled, numpy batches) and litdata's
            parquet loader (shuffled, in the faster of 0 and 2 workers, and with its index already built).
memory      The peak resident memory of a fresh process over one epoch, at 2 and 20 million rows. The budget
            is 128 MB, so that the smaller dataset does not fit in it either; also with the default budget.
shuffle     Ten files of one class each, 400,000 rows a file, which is more than one window at the default
            budget. The figure is the mean entropy of a batch's classes, as a share of a true shuffle's.
records     A TSV of 50,000 vectors of 300 numbers, read at random in batches of 256. The usual way is `seek`,
            `readline` and `numpy.fromstring`. The index and the copy are built beforehand, and timed apart.
properties  Runs the seeded property tests of exactly-once delivery.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from measuring import DATA, Targets, interleaved, median_ratio, seconds
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from fullbore.core import ChunkedDataset, IndexedRecords

BATCH, ROUNDS, EPOCHS, SLOW_S = 256, 3, 10, 5.0
FILE_ROWS, FILES = 125_000, 16

PEAK_MEMORY = """
import sys
from fullbore.core import ChunkedDataset
options = {"memory_bytes": int(sys.argv[2])} if int(sys.argv[2]) else {}
for batch in ChunkedDataset(sys.argv[1], batch_size=256, **options):
    pass
print(int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) * 1024)
"""


def parquet_files(name: str, files: int, rows: int, *, labelled: bool = False) -> Path:
    folder = DATA / name
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        for index in range(files):
            values = np.random.default_rng(index).random((16, rows), np.float32)
            first = {"label": np.full(rows, index)} if labelled else {"id": np.arange(rows) + index * rows}
            table = pa.table(first | {f"x{column}": values[column] for column in range(16)})
            pq.write_table(table, draft / f"part-{index:03}.parquet")
        draft.rename(folder)
    return folder


class IterRows(IterableDataset):
    def __init__(self, folder: Path) -> None:
        self.files = sorted(folder.glob("*.parquet"))

    def __iter__(self) -> Iterator[torch.Tensor]:
        worker = get_worker_info()
        for file in self.files[worker.id :: worker.num_workers] if worker else self.files:
            for _, row in pd.read_parquet(file).sample(frac=1).iterrows():
                yield torch.tensor(row.to_numpy())


def rows_per_s(make: Callable[[], Iterable[Any]]) -> float:
    """The rate from start to end or, if the end is far off, over some seconds after the first batch."""
    began, rows, first = time.perf_counter(), 0, None
    for batch in make():
        now = time.perf_counter()
        first = first or now
        rows += len(batch["id"] if isinstance(batch, dict) else batch)
        if now - first > SLOW_S:
            return (rows - BATCH) / (now - first)
    assert rows % (FILES * FILE_ROWS) == 0
    return rows / (time.perf_counter() - began)


def epochs(folder: Path) -> Iterator[Any]:
    dataset = ChunkedDataset(folder, batch_size=BATCH)
    for epoch in range(EPOCHS):
        dataset.set_epoch(epoch)
        yield from dataset


def race(targets: Targets, contenders: dict[str, Callable[[], Iterable[Any]]]) -> dict[str, list[float]]:
    rates = interleaved({name: lambda m=make: rows_per_s(m) for name, make in contenders.items()}, ROUNDS)
    for name, figures in rates.items():
        targets.figure(name, statistics.median(figures), "rows/s")
    return rates


def chunks(targets: Targets) -> None:
    folder = parquet_files("loaders-rows", FILES, FILE_ROWS)
    usual, single, direct, loaded = race(
        targets,
        {
            "iterrows, DataLoader with 2 workers": lambda: DataLoader(IterRows(folder), BATCH, num_workers=2),
            "ChunkedDataset, a single epoch": lambda: ChunkedDataset(folder, batch_size=BATCH),
            f"ChunkedDataset, {EPOCHS} epochs": lambda: epochs(folder),
            "ChunkedDataset, DataLoader with 2 workers": lambda: DataLoader(
                ChunkedDataset(folder, batch_size=BATCH).to_torch(), batch_size=None, num_workers=2
            ),
        },
    ).values()
    targets.at_least("ChunkedDataset over iterrows", median_ratio(direct, usual), 150)
    targets.figure("The same, for a single epoch", median_ratio(single, usual), "x")
    targets.at_least("The same, both under a DataLoader with 2 workers", median_ratio(loaded, usual), 10)


def peers(targets: Targets) -> None:
    if not all(map(importlib.util.find_spec, ("datasets", "litdata"))):
        sys.exit("The peers are not installed: see the top of this file.")
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", LITDATA_DISABLE_VERSION_CHECK="1")
    import datasets
    import litdata
    from litdata.streaming.item_loader import ParquetLoader

    folder = parquet_files("loaders-rows", FILES, FILE_ROWS)
    files = sorted(map(str, folder.glob("*.parquet")))
    indexed = parquet_files("loaders-litdata", FILES, FILE_ROWS)  # litdata writes its index beside the files
    litdata.index_parquet_dataset(str(indexed))

    def hugging_face() -> Iterable[Any]:
        stream = datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)
        return stream.shuffle(seed=0).with_format("numpy").iter(BATCH)

    def lit(workers: int) -> Iterable[Any]:
        stream = litdata.StreamingDataset(str(indexed), item_loader=ParquetLoader(), shuffle=True)
        start = {"multiprocessing_context": "spawn"} if workers else {}  # it refuses to fork
        return litdata.StreamingDataLoader(stream, batch_size=BATCH, num_workers=workers, **start)

    ours, hugging, *lits = race(
        targets,
        {
            f"ChunkedDataset, {EPOCHS} epochs": lambda: epochs(folder),
            f"Hugging Face datasets {datasets.__version__}, streaming": hugging_face,
            f"litdata {litdata.__version__}, 0 workers": lambda: lit(0),
            f"litdata {litdata.__version__}, 2 workers": lambda: lit(2),
        },
    ).values()
    targets.at_least("ChunkedDataset over Hugging Face streaming", median_ratio(ours, hugging), 40)
    targets.figure("ChunkedDataset over litdata", median_ratio(ours, max(lits, key=statistics.median)), "x")


def memory(targets: Targets) -> None:
    folders = [
        parquet_files("loaders-rows", FILES, FILE_ROWS),
        parquet_files("loaders-tenfold", 10 * FILES, FILE_ROWS),
    ]
    for name, budget_bytes in (("a budget of 128 MB", 128_000_000), ("the default budget", 0)):
        small, large = (
            int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, folder, str(budget_bytes)]))
            for folder in folders
        )
        targets.figure(f"Peak memory with {name}, 2 million rows", small / 1e6, "MB")
        targets.figure(f"Peak memory with {name}, 20 million rows", large / 1e6, "MB")
        if budget_bytes:
            targets.at_most("Peak memory at ten times the data", large / small, 1.2)


def shuffle(targets: Targets) -> None:
    folder = parquet_files("loaders-classes", 10, 400_000, labelled=True)
    by_file = np.repeat(np.arange(10), 400_000)

    def entropy(labels: np.ndarray) -> float:
        batches = labels[: len(labels) // BATCH * BATCH].reshape(-1, BATCH)
        shares = np.stack([(batches == label).mean(axis=1) for label in range(10)])
        return float((shares * np.log2(1 / np.maximum(shares, 1e-12))).sum(axis=0).mean())

    true = entropy(np.random.default_rng(0).permutation(by_file))
    targets.figure("Class entropy of a batch, true shuffle", true, "bits")
    targets.figure("Shuffling within each file, as a share of that", entropy(by_file) / true, "x")
    for name, options in (("the default budget", {}), ("a budget of 64 MB", {"memory_bytes": 64_000_000})):
        began = time.perf_counter()
        labels = np.concatenate(
            [b["label"].copy() for b in ChunkedDataset(folder, batch_size=BATCH, **options)]
        )
        rate = len(labels) / (time.perf_counter() - began)
        targets.at_least(f"ChunkedDataset with {name}, as a share of that", entropy(labels) / true, 0.95)
        targets.figure("    at a rate of", rate, "rows/s")


def records(targets: Targets) -> None:
    path, count = DATA / "loaders-vectors.tsv", 50_000
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        frame = pd.DataFrame(np.random.default_rng(0).standard_normal((count, 300)))
        lines = frame.to_csv(sep=" ", header=False, float_format="%.6f").splitlines()
        path.with_suffix(".draft").write_text("".join(f"D{line.replace(' ', chr(9), 1)}\n" for line in lines))
        path.with_suffix(".draft").replace(path)
    IndexedRecords(path, delimiter="\t", cache=False).take([0])  # loads the native code
    targets.figure("Building the index", seconds(lambda: IndexedRecords(path, cache=False)), "s")
    targets.figure("Building the float32 copy", seconds(lambda: IndexedRecords(path)), "s")
    parsed, copied = IndexedRecords(path, cache=False), IndexedRecords(path)
    offsets = parsed.line_offsets()[1].tolist()
    batches = np.random.default_rng(0).integers(count, size=(4000, BATCH))

    with path.open() as file:

        def usual(positions: np.ndarray) -> np.ndarray:
            rows = []
            for position in positions.tolist():
                file.seek(offsets[position])
                rows.append(np.fromstring(file.readline().split("\t")[1], np.float32, sep=" "))
            return np.stack(rows)

        def rate(take: Callable[[np.ndarray], np.ndarray], count: int) -> float:
            return count * BATCH / seconds(lambda: sum(len(take(batch)) for batch in batches[:count]))

        assert np.array_equal(usual(batches[0]), parsed.take(batches[0]))
        assert np.array_equal(usual(batches[0]), copied.take(batches[0]))
        rates = interleaved(
            {
                "seek and fromstring": lambda: rate(usual, 60),
                "IndexedRecords, parsing": lambda: rate(parsed.take, 600),
                "IndexedRecords, mapped copy": lambda: rate(copied.take, 4000),
            },
            ROUNDS,
        )
    for name, figures in rates.items():
        targets.figure(name, statistics.median(figures), "rows/s")
    slow, parsing, mapped = rates.values()
    targets.at_least("The mapped copy over seek and fromstring", median_ratio(mapped, slow), 200)
    targets.at_least("Parsing over seek and fromstring", median_ratio(parsing, slow), 5)


def properties(targets: Targets) -> None:
    tests = Path(__file__).parents[1] / "tests" / "loaders" / "test_exactly_once.py"
    status = subprocess.run([sys.executable, "-m", "pytest", "-q", tests], check=False).returncode
    targets.at_most("Exit status of the exactly-once property tests", status, 0, "")


def main() -> None:
    parts = {part.__name__: part for part in (chunks, peers, memory, shuffle, records, properties)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"There is no part {unknown.pop()}: choose from {', '.join(parts)}.")
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        os.environ["FULLBORE_HOME"] = home
        for name in sys.argv[1:] or parts:
            parts[name](targets)
    targets.finish()


if __name__ == "__main__":
    main()
