"""Images and audio. benchmarks/loaders.py measures the same at full size."""

import itertools
import pickle
import subprocess
import sys

import pyarrow.compute as pc
import pytest
from loaders.table_files import write

from fullbore.core import ChunkedDataset
from fullbore.core.loaders.tables import pages

SHAPES = {
    "bytes": lambda cell: cell,
    "struct": lambda cell: cell and {"bytes": cell, "path": str(cell[0])},
    "list of structs": lambda cell: cell and [{"bytes": cell}, {"bytes": None}],
}


def cells(shape, count=120):
    return [SHAPES[shape](None if n % 50 == 7 else bytes([n]) * (9000 + n)) for n in range(count)]


def by_id(batches):
    return dict(sorted(pair for batch in batches for pair in zip(batch["id"], batch["image"], strict=True)))


@pytest.mark.parametrize("shape", SHAPES)
def test_pages_too_large_for_the_budget_are_decoded_only_once(tmp_path, monkeypatch, caplog, shape):
    images = cells(shape)
    path = write(tmp_path / "a.parquet", {"id": range(120), "image": images})
    dataset = ChunkedDataset(path, batch_size=8, memory_bytes=2_000_000)
    dataset.prepare()
    assert "an unpacked copy is kept" in caplog.text
    monkeypatch.setattr(pages, "decode", None)
    begun = list(itertools.islice(dataset, 6))
    resumed = pickle.loads(pickle.dumps(ChunkedDataset(path, batch_size=8, memory_bytes=2_000_000)))
    resumed.load_state_dict(dataset.state_dict())
    assert by_id([*begun, *resumed]) == dict(enumerate(images))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "options",
    [{"segment_rows": 10}, {"write_batch_size": 4, "data_page_size": 1, "use_dictionary": False}],
    ids=str,
)
def test_small_row_groups_and_small_pages_are_read_in_place(tmp_path, caplog, shape, options):
    images = cells(shape)
    path = write(tmp_path / "a.parquet", {"id": range(120), "image": images}, **options)
    dataset = ChunkedDataset(path, batch_size=8, memory_bytes=2_000_000, filter=pc.field("id") != 3)
    assert by_id(dataset) == {n: image for n, image in enumerate(images) if n != 3}
    assert not caplog.text


@pytest.mark.parametrize(("segment_rows", "repeats"), [(25, 1), (None, 4)])
def test_images_stay_within_the_budget_with_any_number_of_threads(tmp_path, segment_rows, repeats):
    images = [{"bytes": (n // repeats).to_bytes(2) * 10_000, "path": ""} for n in range(2000)]
    write(tmp_path / "a.parquet", {"image": images}, segment_rows, write_batch_size=200)
    script = """if True:
        import sys, pyarrow
        from fullbore.core import ChunkedDataset
        dataset = ChunkedDataset(sys.argv[1], batch_size=50, memory_bytes=20_000_000, workers=8)
        print(sum(len(batch["image"]) for batch in dataset), pyarrow.default_memory_pool().max_memory())
    """
    rows, peak_bytes = map(int, subprocess.check_output([sys.executable, "-c", script, tmp_path]).split())
    assert rows == 2000
    assert peak_bytes < 20_000_000
