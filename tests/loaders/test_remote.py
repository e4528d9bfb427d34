"""Parquet on other file systems. Every S3 client here has an explicit endpoint on loopback, and a region."""

import itertools
import multiprocessing
import os
import pickle
import traceback
import uuid
from types import SimpleNamespace

import numpy as np
import pyarrow.compute as pc
import pyarrow.fs
import pytest
from loaders import s3_server
from loaders.table_files import ids_of, values_of, write, write_ids

from fullbore.core import ChunkedDataset, FullboreError

ROWS = 20_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("s3")
    with pytest.MonkeyPatch.context() as patch:
        s3_server.isolate(patch, root)
        with s3_server.serving(root) as (port, keys):
            yield root, port, keys


@pytest.fixture
def s3(server):
    """A new bucket, behind a relay of its own."""
    root, port, (key, secret) = server
    (folder := root / (bucket := uuid.uuid4().hex)).mkdir()
    with s3_server.Relay(port) as relay:
        where = {"endpoint_override": f"127.0.0.1:{relay.port}", "region": "us-east-1", "scheme": "http"}
        query = "&".join(f"{name}={value}" for name, value in where.items())
        yield SimpleNamespace(
            folder=folder,
            bucket=bucket,
            relay=relay,
            secret=secret,
            url=lambda path="", secret=secret: f"s3://{key}:{secret}@{bucket}/{path}?{query}",
            filesystem=lambda **more: pyarrow.fs.S3FileSystem(
                access_key=key, secret_key=secret, **where, **more
            ),
        )
        relay.shutdown()


def write_noise(folder, width=2, **options):
    numbers, noise = np.arange(ROWS), np.random.default_rng(0).random((width, ROWS))
    columns = {"id": numbers, "twice": 2.0 * numbers + 0.5} | {f"x{n}": noise[n] for n in range(width)}
    return write(folder / "a.parquet", columns, use_dictionary=False, compression="none", **options)


def test_a_bucket_is_read_by_url_glob_or_filesystem_with_its_partitions(s3):
    for year in (2023, 2024):
        (folder := s3.folder / "sales" / f"year={year}").mkdir(parents=True)
        write(folder / "part-0.parquet", {"id": [year * 10, year * 10 + 1], "name": ["a", "b"]})
        for litter in ("_SUCCESS", ".part-0.parquet.crc", "README.md"):
            (folder / litter).write_text("x")
    expected = values_of(ChunkedDataset(s3.folder / "sales", batch_size=3, shuffle=False))
    assert expected["year"] == [2023, 2023, 2024, 2024]
    for paths, filesystem in [
        (s3.url("sales"), None),
        (s3.url("sales/**/*.parquet"), None),
        ([s3.url(f"sales/year={year}/part-0.parquet") for year in (2023, 2024, 2023)], None),
        (f"{s3.bucket}/sales/year=202[34]", s3.filesystem()),
        (f"s3://{s3.bucket}/sales/", s3.filesystem()),
    ]:
        assert (
            values_of(ChunkedDataset(paths, batch_size=3, shuffle=False, filesystem=filesystem)) == expected
        )


@pytest.mark.parametrize("options", [{"segment_rows": 5000}, {"data_page_size": 20_000}], ids=str)
def test_only_the_wanted_columns_are_fetched_and_resuming_is_exact(s3, options):
    size_bytes = write_noise(s3.folder, 18, **options).stat().st_size
    options = {"batch_size": 500, "columns": ["id", "twice"], "memory_bytes": 1_000_000}
    dataset = ChunkedDataset(s3.url(), **options)
    whole = ids_of(dataset)
    assert sorted(whole) == list(range(ROWS))
    assert s3.relay.sent_bytes < 0.3 * size_bytes
    dataset.set_epoch(0)
    begun = ids_of(itertools.islice(dataset, 17))
    resumed = pickle.loads(pickle.dumps(ChunkedDataset(s3.url(), **options)))
    resumed.load_state_dict(dataset.state_dict())
    assert begun + ids_of(resumed) == whole


def test_a_cut_connection_is_tried_again(s3):
    write_noise(s3.folder, segment_rows=5000)
    dataset = ChunkedDataset(s3.url(), batch_size=500, filter=pc.field("id") >= 10)
    s3.relay.cuts = 2
    assert sorted(ids_of(dataset)) == list(range(10, ROWS))
    assert s3.relay.cuts == 0


@pytest.mark.parametrize("options", [{"segment_rows": 2500}, {"data_page_size": 30_000}], ids=str)
def test_cuts_that_go_on_give_an_error_after_which_the_epoch_can_be_finished(s3, options):
    write_noise(s3.folder, **options)
    filesystem = s3.filesystem(retry_strategy=pyarrow.fs.AwsStandardS3RetryStrategy(max_attempts=1))
    batches = iter(ChunkedDataset(s3.bucket, batch_size=500, memory_bytes=1_000_000, filesystem=filesystem))
    arrived = ids_of(itertools.islice(batches, 1))
    s3.relay.cuts = 10**6
    with pytest.raises(FullboreError, match=r"Cannot read rows .* of \w+/a\.parquet"):
        for batch in batches:
            arrived += batch["id"].tolist()
    s3.relay.cuts = 0
    assert sorted(arrived + ids_of(batches)) == list(range(ROWS))


def test_a_file_that_is_replaced_stops_the_dataset(s3):
    write_ids(s3.folder, [10])
    os.utime(s3.folder / "part-00.parquet", (1e9 + 0.5, 1e9 + 0.5))  # which is listed with one decimal
    dataset = ChunkedDataset(s3.url(), batch_size=5)
    assert len(ids_of(dataset)) == 10
    dataset.set_epoch(1)
    write_ids(s3.folder, [20])
    with pytest.raises(FullboreError, match="has changed"):
        list(dataset)


def test_errors_name_the_file_and_never_the_key(s3):
    (s3.folder / "a.csv").write_text("a,b\n1,2\n")
    for url, complaint in [
        (s3.url("a.csv"), r"s3://\w+/a\.csv as a parquet file"),
        (s3.url(), r"s3://\w+/? holds no parquet file"),
        (s3.url("absent"), "absent does not exist"),
        (s3.url("*.parquet"), "No file matches"),
        (s3.url("a.csv", secret=s3.secret + "x"), "Cannot read s3://"),
    ]:
        with pytest.raises(FullboreError, match=complaint) as caught:
            ChunkedDataset(url, batch_size=1)
        assert s3.secret not in "".join(traceback.format_exception(caught.value))


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_dataloader_workers_have_connections_of_their_own(s3, method):
    data = pytest.importorskip("torch.utils.data", reason="torch is not installed.")
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip("This system cannot fork.")
    write_noise(s3.folder, segment_rows=2000)
    dataset = ChunkedDataset(s3.url(), batch_size=500, memory_bytes=2_000_000)
    loader = data.DataLoader(
        dataset.to_torch(), None, num_workers=2, multiprocessing_context=method, timeout=200
    )
    for epoch, source in enumerate([dataset, loader, dataset, loader]):
        dataset.set_epoch(epoch)
        assert sorted(ids_of(source)) == list(range(ROWS))


def test_fsspec_is_used_by_url_or_as_the_filesystem(tmp_path):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    folder = f"/{uuid.uuid4().hex}"
    for path in write_ids(tmp_path, [5, 7]).iterdir():
        memory.pipe(f"{folder}/{path.name}", path.read_bytes())
    assert ids_of(ChunkedDataset(f"memory://{folder}/*.parquet", batch_size=4, shuffle=False)) == [*range(12)]
    assert ids_of(ChunkedDataset(folder, filesystem=memory, batch_size=4, shuffle=False)) == [*range(12)]


def test_large_remote_row_groups_are_said_to_mix_poorly(tmp_path, caplog):
    write_noise(tmp_path, segment_rows=5000)
    filesystem = pyarrow.fs.SubTreeFileSystem(str(tmp_path), pyarrow.fs.LocalFileSystem())
    ChunkedDataset("a.parquet", filesystem=filesystem, batch_size=4, memory_bytes=1_000_000)
    assert "to mix more, give memory_bytes=" in caplog.text


def test_a_file_url_is_a_local_file_and_a_filesystem_must_be_one(tmp_path):
    assert len(ChunkedDataset(write_ids(tmp_path, [5], "csv").as_uri(), batch_size=1)) == 5
    with pytest.raises(FullboreError, match="filesystem must be"):
        ChunkedDataset("a", batch_size=1, filesystem="s3")
