"""The loaders beside what people use today: `python benchmarks/loaders.py [PART...]`.

It needs the `benchmarks` extra and torch. Everything reads local files, which are in the page cache.
Contenders take turns, and a ratio is the median over rounds. Each time is of one shuffled epoch in batches of
256, from naming the files to the last batch. Only imports are left out.

numbers     2 million rows (an int64 id and 16 float32 columns) in 16 parquet files, beside the short loops
            of loader_peers.py, of which the fastest for each library counts. Mixing is the mean entropy of
            the files that a batch's rows came from.
text        The same for a million dictionary entries in 16 files.
images      The same for 8,000 cells of 100 kB in 16 files, in row groups of 100. Then 4,000 such cells in
            one row group, as bytes and in a struct, each in a new process with an empty cache.
iterrows    The numbers under a DataLoader with 2 workers, beside an IterableDataset that yields a tensor for
            each row of pandas' `sample(frac=1).iterrows()`. That is timed over the 5 s after its first batch.
memory      The peak resident memory of a fresh process over one epoch, at 2 and 20 million rows. The budget
            is 128 MB, so that the smaller dataset does not fit in it either; also with the default budget.
shuffle     Ten files of one class each, 400,000 rows a file, which is more than one window at the default
            budget. The figure is the mean entropy of a batch's classes, as a share of a true shuffle's.
records     A TSV of 50,000 vectors of 300 numbers, read at random in batches of 256. The usual way is `seek`,
            `readline` and `numpy.fromstring`. The index and the copy are built beforehand, and timed apart.
properties  Runs the seeded property tests of exactly-once delivery.
"""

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
from measuring import DATA, Targets, dictionary_corpus, interleaved, median_ratio, seconds

from fullbore.core import ChunkedDataset, IndexedRecords

BATCH, ROUNDS, EPOCH_ROUNDS, SLOW_S = 256, 3, 5, 5.0
FILE_ROWS, FILES = 125_000, 16
BUDGET_MB, IMAGE_BYTES = 512, 100_000

# Prints the peak memory, that of the imports alone, and the CPU seconds after them.
ONE_EPOCH = """
import sys, time, pandas, pyarrow.parquet, pyarrow.dataset
from fullbore.core import ChunkedDataset
def peak_bytes():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) * 1024
imports_bytes, began = peak_bytes(), time.process_time()
if sys.argv[2] == "read_table":
    pyarrow.parquet.read_table(sys.argv[1])
else:
    for batch in ChunkedDataset(sys.argv[1], batch_size=256, memory_bytes=int(sys.argv[2])):
        pass
print(peak_bytes(), imports_bytes, time.process_time() - began)
"""


def written(
    name: str, files: int, make: Callable[[int], dict[str, Any]], group_rows: int | None = None
) -> Path:
    folder = DATA / name
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        for index in range(files):
            pq.write_table(pa.table(make(index)), draft / f"part-{index:03}.parquet", group_rows)
        draft.rename(folder)
    return folder


def parquet_files(name: str, files: int, rows: int, *, labelled: bool = False) -> Path:
    def make(index: int) -> dict[str, Any]:
        values = np.random.default_rng(index).random((16, rows), np.float32)
        first = {"label": np.full(rows, index)} if labelled else {"id": np.arange(rows) + index * rows}
        return first | {f"x{column}": values[column] for column in range(16)}

    return written(name, files, make)


def text_files() -> Path:
    def make(index: int, rows: int = 62_500) -> dict[str, Any]:
        entries = pa.array(dictionary_corpus().read_text().splitlines())
        chosen = np.random.default_rng(index).permutation(len(entries))[:rows]
        return {"id": np.arange(rows) + index * rows, "text": entries.take(chosen), "label": chosen % 10}

    return written("loaders-text", FILES, make)


def image_files(name: str, files: int, rows: int, group_rows: int, *, in_struct: bool = False) -> Path:
    def make(index: int) -> dict[str, Any]:
        random = np.random.default_rng(index)  # as incompressible as JPEG
        cells = [random.bytes(IMAGE_BYTES) for _ in range(rows)]
        images = [{"bytes": cell, "path": f"{n}.jpg"} for n, cell in enumerate(cells)] if in_struct else cells
        return {"id": np.arange(rows) + index * rows, "image": images}

    return written(name, files, make, group_rows)


def one_epoch(folder: Path, how: int | str) -> tuple[float, float, float]:
    """In a new process: its peak MB, how many of those came after the imports, and the CPU seconds."""
    printed = subprocess.check_output([sys.executable, "-c", ONE_EPOCH, folder, str(how)])
    peak_bytes, imports_bytes, cpu_s = map(float, printed.split())
    return peak_bytes / 1e6, (peak_bytes - imports_bytes) / 1e6, cpu_s


def entropy_bits(classes: np.ndarray) -> float:
    """The mean over batches."""
    batches = classes[: len(classes) // BATCH * BATCH].reshape(-1, BATCH)
    shares = np.stack([(batches == label).mean(axis=1) for label in range(classes.max() + 1)])
    return float((shares * np.log2(1 / np.maximum(shares, 1e-12))).sum(axis=0).mean())


def race(targets: Targets, what: str, folder: Path, leads: dict[str, float | None]) -> float:
    """Time each library's loops, hold Fullbore to its lead over the best, and return its busy cores."""
    from loader_peers import LOOPS

    files = sorted(map(str, folder.glob("*.parquet")))
    loops = {"Fullbore": lambda files, rows: ChunkedDataset(files, batch_size=rows)}
    loops |= {name: loop for name, loop in LOOPS.items() if name.startswith(tuple(leads))}
    mixing, cores = {}, []
    for name, loop in loops.items():  # which also loads what each imports late
        ids = np.concatenate([batch["id"] for batch in loop(files, BATCH)])
        assert np.array_equal(np.sort(ids), np.arange(len(ids)))
        mixing[name] = entropy_bits(ids // (len(ids) // len(files)))

    def timed(name: str) -> float:
        began_cpu_s = time.process_time()
        wall_s = seconds(lambda: sum(len(batch["id"]) for batch in loops[name](files, BATCH)))
        cores.extend([(time.process_time() - began_cpu_s) / wall_s] * (name == "Fullbore"))
        return wall_s

    times = interleaved({name: lambda name=name: timed(name) for name in loops}, EPOCH_ROUNDS)
    for name, each_s in times.items():
        targets.figure(f"{what}: {name} (mixing {mixing[name]:.2f} bits)", statistics.median(each_s), "s")
    for library, lead in leads.items():
        best = min(
            (each_s for name, each_s in times.items() if name.startswith(library)), key=statistics.median
        )
        ratio = median_ratio(best, times["Fullbore"])
        if lead:
            targets.at_least(f"  over the best of {library}", ratio, lead)
        else:
            targets.figure(f"  over {library}", ratio, "x")
    ours = mixing.pop("Fullbore")
    targets.at_least("  mixing, over that of the best peer", ours / max(mixing.values()), 1)
    targets.at_most(
        "  peak memory beyond the imports", one_epoch(folder, BUDGET_MB * 10**6)[1], BUDGET_MB, "MB"
    )
    return statistics.median(cores)


def numbers(targets: Targets) -> None:
    folder = parquet_files("loaders-rows", FILES, FILE_ROWS)
    cores = race(targets, "Numbers", folder, {"polars": 2, "pyarrow": 2.5, "Hugging Face": None})
    targets.at_least("  busy cores", cores, 1.8, "")


def text(targets: Targets) -> None:
    race(targets, "Text", text_files(), {"polars": 1, "pyarrow": 1})


def images(targets: Targets) -> None:
    race(targets, "Images", image_files("loaders-images", FILES, 500, 100), {"polars": 1, "pyarrow": 1})
    for shape in ("bytes", "struct"):
        folder = image_files(f"loaders-one-group-{shape}", 1, 4000, 4000, in_struct=shape == "struct")
        (_, used_mb, first_s), (*_, later_s) = (one_epoch(folder, BUDGET_MB * 10**6) for _ in range(2))
        targets.at_most(f"One row group, {shape}: peak memory beyond the imports", used_mb, BUDGET_MB, "MB")
        targets.figure("  CPU time of the first epoch", first_s, "s")
        targets.figure("  CPU time of a later one", later_s, "s")
        targets.figure("  CPU time of read_table", one_epoch(folder, "read_table")[2], "s")


def iterrows(targets: Targets) -> None:
    import torch
    from torch.utils.data import DataLoader, IterableDataset, get_worker_info

    folder = parquet_files("loaders-rows", FILES, FILE_ROWS)

    class IterRows(IterableDataset):
        def __iter__(self) -> Iterator[torch.Tensor]:
            worker = get_worker_info()
            for file in sorted(folder.glob("*.parquet"))[worker.id :: worker.num_workers]:
                for _, row in pd.read_parquet(file).sample(frac=1).iterrows():
                    yield torch.tensor(row.to_numpy())

    def rows_per_s(make: Callable[[], Iterable[Any]]) -> float:
        began, rows, first = time.perf_counter(), 0, None
        for batch in make():
            now = time.perf_counter()
            first = first or now
            rows += len(batch["id"] if isinstance(batch, dict) else batch)
            if now - first > SLOW_S:
                return (rows - BATCH) / (now - first)
        return rows / (time.perf_counter() - began)

    contenders = {
        "iterrows, DataLoader": lambda: DataLoader(IterRows(), BATCH, num_workers=2),
        "ChunkedDataset": lambda: ChunkedDataset(folder, batch_size=BATCH),
        "ChunkedDataset, DataLoader": lambda: DataLoader(
            ChunkedDataset(folder, batch_size=BATCH).to_torch(), batch_size=None, num_workers=2
        ),
    }
    rates = interleaved({name: lambda m=make: rows_per_s(m) for name, make in contenders.items()}, ROUNDS)
    for name, figures in rates.items():
        targets.figure(name, statistics.median(figures), "rows/s")
    usual, direct, loaded = rates.values()
    targets.at_least("ChunkedDataset over iterrows", median_ratio(direct, usual), 150)
    targets.at_least("The same, both under a DataLoader", median_ratio(loaded, usual), 10)


def memory(targets: Targets) -> None:
    folders = [
        parquet_files("loaders-rows", FILES, FILE_ROWS),
        parquet_files("loaders-tenfold", 10 * FILES, FILE_ROWS),
    ]
    for budget_mb in (128, BUDGET_MB):
        small, large = (one_epoch(folder, budget_mb * 10**6)[0] for folder in folders)
        targets.figure(f"Peak memory with a budget of {budget_mb} MB, 2 million rows", small, "MB")
        targets.figure(f"Peak memory with a budget of {budget_mb} MB, 20 million rows", large, "MB")
        if budget_mb < BUDGET_MB:
            targets.at_most("Peak memory at ten times the data", large / small, 1.2)


def shuffle(targets: Targets) -> None:
    folder = parquet_files("loaders-classes", 10, 400_000, labelled=True)
    by_file = np.repeat(np.arange(10), 400_000)
    true = entropy_bits(np.random.default_rng(0).permutation(by_file))
    targets.figure("Class entropy of a batch, true shuffle", true, "bits")
    targets.figure("Shuffling within each file, as a share of that", entropy_bits(by_file) / true, "x")
    for name, options in (("the default budget", {}), ("a budget of 64 MB", {"memory_bytes": 64_000_000})):
        began = time.perf_counter()
        labels = np.concatenate(
            [b["label"].copy() for b in ChunkedDataset(folder, batch_size=BATCH, **options)]
        )
        rate = len(labels) / (time.perf_counter() - began)
        targets.at_least(f"ChunkedDataset with {name}, as a share of that", entropy_bits(labels) / true, 0.95)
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
    parts = {
        part.__name__: part
        for part in (numbers, text, images, iterrows, memory, shuffle, records, properties)
    }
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
